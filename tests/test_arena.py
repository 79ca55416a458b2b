"""The memory that a program shares with the recorder: spoilt by the one, and closed to others."""

import os
import socket
import struct
import subprocess
import sys

import pytest
from support import BUILD, NOBODY, ROOT, TIMEOUT_S, compile_program

EXPECTED = dict.fromkeys(["before", "after", "thread", "child"], 5000)


@pytest.fixture
def scribble(program):
    return program("scribble.c", "-pthread")


@pytest.fixture(scope="module")
def layout(workshop):
    """Sizes and offsets, from the headers."""
    facts = {
        "version": "CW_ARENA_VERSION",
        "control": "sizeof(struct cw_control)",
        "grant": "sizeof(struct cw_grant)",
        "request": "sizeof(struct cw_request)",
        "pages": "offsetof(struct cw_grant, nr_pages)",
    }
    for field in ("gate", "recorder_life", "next_page", "opened", "free_blocks", "backlog_bytes"):
        facts[field] = f"offsetof(struct cw_control, {field})"
    for field in ("doorbell", "drains", "last_image", "last_thread", "last_name"):
        facts[field] = f"offsetof(struct cw_control, {field})"
    source = workshop / "layout.c"
    prints = "".join(f'printf("%zu ", (size_t){fact});' for fact in facts.values())
    source.write_text(f'#include <stdio.h>\n#include "format/handshake.h"\nint main() {{{prints}}}')
    printer = compile_program(source, workshop / "layout", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}")
    return dict(zip(facts, map(int, subprocess.check_output([printer]).split())))


@pytest.mark.parametrize("seed", range(8))
def test_the_recorder_survives_spoilt_blocks(causeway, scribble, seed):
    result = causeway.run(scribble, "blocks", seed)
    assert "the recorder has died" not in result.stderr
    assert causeway.report().mentions("written over the memory")


@pytest.mark.parametrize("byte", [0, 0x7F, 0xFF])
@pytest.mark.parametrize(
    "field",
    [
        *("gate", "recorder_life", "next_page", "opened", "free_blocks", "backlog_bytes"),
        *("doorbell", "drains", "last_image", "last_thread", "last_name", "all"),
    ],
)
def test_spoilt_control_words_never_stop_the_program(causeway, scribble, layout, field, byte):
    size = 8 if field in ("free_blocks", "backlog_bytes") else 4
    place = (0, layout["control"]) if field == "all" else (layout[field], size)
    result = causeway.run(scribble, "control", *place, byte, flags=["-q", "--grace=1"])
    assert "the recorder has died" not in result.stderr
    report = causeway.report()
    assert not report["complete"] or report.counts == EXPECTED


ASK = """
import os, socket, sys
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
    client.connect("\\0causeway-" + sys.argv[1])
    client.send(bytes.fromhex(sys.argv[2]))
    print(len(socket.recv_fds(client, 1 << 16, 1)[1]))
"""


def test_only_the_token_opens_the_arena(causeway, layout):
    """The socket's name is public. The token is in environments, which are not."""
    script = 'echo "$CAUSEWAY_RUN $$"; read line'
    with causeway.start("run", "-q", "--", "sh", "-c", script, stdin=subprocess.PIPE) as run:
        value, pid = run.stdout.readline().split()
        name, token = value[:16], value[16:48]
        stranger = NOBODY if os.getuid() == 0 else []

        def descriptors_for(guess):
            request = (guess.encode() + struct.pack("I", layout["version"])).ljust(
                layout["request"], b"\0"
            )
            command = [*stranger, sys.executable, "-c", ASK, name, request.hex()]
            return int(subprocess.check_output(command, timeout=TIMEOUT_S))

        assert [descriptors_for(guess) for guess in ("", token[:-1] + "x", token)] == [0, 0, 1]
        with open(f"/proc/{pid}/maps") as maps:
            mapping = next(line.split()[0] for line in maps if "memfd:causeway" in line)
        private = [f"/proc/{pid}/environ", f"/proc/{pid}/map_files/{mapping}"]
        for path in [*private, *causeway.folder.glob("*.cway/*")] if stranger else []:
            read = subprocess.run(
                [*stranger, "head", "-c1", path], capture_output=True, check=False
            )
            assert read.returncode and not read.stdout
        run.communicate("\n")


@pytest.mark.parametrize("knows_countersign", [False, True])
def test_a_process_takes_no_arena_from_an_impostor(layout, knows_countersign):
    """A daemon's children outlive the recorder, whose socket's name anyone may then take."""
    name, token, countersign = os.urandom(8).hex(), "a" * 32, "b" * 32
    environment = {
        "CAUSEWAY_RUN": f"{name}{token}{countersign}0",
        "LD_PRELOAD": str(BUILD / "lib" / "libcauseway-runtime.so"),
    }
    grant = bytearray(layout["grant"])
    grant[:32] = (countersign if knows_countersign else token).encode()
    struct.pack_into("I", grant, layout["pages"], 256)
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
        open(os.memfd_create("forged"), "wb") as arena,
    ):
        arena.truncate(1 << 20)
        listener.bind(f"\0causeway-{name}")
        listener.listen()
        listener.settimeout(TIMEOUT_S)
        command = ["/bin/cat", "/proc/self/maps"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            with listener.accept()[0] as client:
                assert countersign.encode() not in client.recv(1000)
                socket.send_fds(client, [grant], [arena.fileno()])
            assert (b"memfd:forged" in process.stdout.read()) == knows_countersign
    assert process.returncode == 0
