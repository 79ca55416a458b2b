"""GPU sensors, against a double of NVML and made-up files of the amdgpu driver."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support import ROOT, TIMEOUT_S, Report, compile_program

GIB = 1 << 30
FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"


@pytest.fixture
def idle_gpus(program, executable):
    libraries = executable.parent.parent / "lib"
    flags = [f"-I{ROOT / 'src'}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lcauseway-device"]
    return program("idle_gpus.c", *flags)


def with_nvml(causeway, *flags, mode=""):
    library = causeway.folder / "libnvidia-ml.so.1"
    compile_program(ROOT / "tests" / "doubles" / "nvml.c", library, "-shared", "-fPIC", *flags)
    return causeway.behind("env", f"LD_LIBRARY_PATH={causeway.folder}", f"NVML_DOUBLE={mode}")


def with_devices(causeway, files):
    """Mounts a folder with these files over the machine's PCI devices. None makes a folder."""
    for name, text in files.items():
        path = causeway.folder / "bus" / "pci" / "devices" / name
        (path if text is None else path.parent).mkdir(parents=True, exist_ok=True)
        if text is not None:
            path.write_text(f"{text}\n")
    script = 'mount --bind "$0" /sys/bus && exec "$@"'
    prefix = ["unshare", "-rm", "sh", "-c", script, causeway.folder / "bus"]
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
        pytest.skip("mount namespaces are not allowed here")
    return causeway.behind(*prefix)


def sensors(report):
    counters = (row for row in report["counters"] if row["name"].startswith("GPU "))
    return {row["name"]: (row["last"], row["unit"]) for row in counters if row["pid"] is None}


def complaints(report):
    return sorted(problem for problem in report["problems"] if "could not be read" in problem)


def record_until(causeway, command, is_enough):
    """Keeps the program alive until the recording so far is enough, however slow the machine."""
    deadline = time.monotonic() + TIMEOUT_S / 2
    so_far = causeway.folder / "so-far.cway"
    arguments = ["run", "-o", causeway.recording, "--", *command]
    with causeway.start(*arguments, stdin=subprocess.PIPE) as process:
        while time.monotonic() < deadline:
            time.sleep(0.1)
            # A copy, since a reader would wait some seconds for the recorder to end.
            if causeway.recording.exists():
                shutil.copytree(causeway.recording, so_far, dirs_exist_ok=True)
            text, _ = causeway.start("report", so_far, "--json").communicate()
            if text and is_enough(Report(json.loads(text))):
                break
        process.communicate("")
    assert process.returncode == 0
    report = causeway.report()
    report.assert_whole()
    return report


def test_each_nvidia_gpu_gets_four_tracks(causeway, idle_gpus):
    expected = {}
    for number in (0, 1):
        expected[f"GPU {number} utilisation"] = (91 + number, "%")
        expected[f"GPU {number} memory used"] = ((5 + number) * GIB, "bytes")
        expected[f"GPU {number} power"] = (301 + number, "W")
        expected[f"GPU {number} temperature"] = (61 + number, "°C")
    command = [idle_gpus, "cuda", FIRST, SECOND]
    report = record_until(with_nvml(causeway), command, lambda now: sensors(now) == expected)
    assert sensors(report) == expected
    assert not complaints(report)
    counts = {row["name"]: row["count"] for row in report["counters"]}
    assert (counts["GPU 0 utilisation"], counts["GPU 0 power"]) == (2, 1)


def test_a_missing_sensor_or_gpu_costs_only_itself(causeway, idle_gpus):
    expected = {"GPU 0 utilisation": (91, "%"), "GPU 0 memory used": (6 * GIB, "bytes")}
    report = record_until(
        with_nvml(causeway, "-DOLD_DRIVER", mode="no-power"),
        [idle_gpus, "cuda", FIRST, "0000:1b:00.0", "../../x:y"],
        lambda now: sensors(now) == expected and len(complaints(now)) >= 4,
    )
    assert sensors(report) == expected
    assert complaints(report) == [
        "GPU 0 power could not be read: Not Supported",
        "GPU 0 temperature could not be read: Unknown Error",
        "the sensors of GPU 1 could not be read: Not Found",
        "the sensors of GPU 2 could not be read: it is not known as a PCI device of NVIDIA or AMD",
    ]


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("no-driver", "Driver Not Loaded"),
        ("crashes", "the driver's library crashed, or was killed"),
    ],
)
def test_nvml_that_cannot_start_is_listed(causeway, idle_gpus, mode, cause):
    command = [idle_gpus, "cuda", FIRST]
    report = record_until(with_nvml(causeway, mode=mode), command, complaints)
    assert complaints(report) == [f"the sensors of GPU 0 could not be read: {cause}"]


def test_nvml_that_hangs_holds_nothing_up(causeway, idle_gpus):
    pid_file = causeway.folder / "nvml-hangs"
    report = record_until(
        with_nvml(causeway, mode="hangs"),
        [idle_gpus, "cuda", FIRST],
        lambda now: pid_file.exists() and pid_file.read_text(),
    )
    assert report.counts == {"Memset": 1}
    assert not sensors(report)
    reader, deadline = Path("/proc", pid_file.read_text()), time.monotonic() + TIMEOUT_S
    while (reader / "exe").exists():
        assert time.monotonic() < deadline, "the reader outlived the run"
        time.sleep(0.01)


@pytest.mark.parametrize("backend", ["rocm", "opencl"])
def test_amd_gpus_are_read_from_whichever_files_they_have(causeway, idle_gpus, backend):
    files = {
        f"{FIRST}/vendor": "0x1002",
        f"{FIRST}/gpu_busy_percent": 37,
        f"{FIRST}/mem_info_vram_used": 6 * GIB,
        f"{FIRST}/hwmon/hwmon3/power1_average": 212_600_000,
        f"{FIRST}/hwmon/hwmon3/temp1_input": 54_000,
        f"{FIRST}/hwmon/hwmon3/temp2_input": 71_000,
        f"{SECOND}/vendor": "0x1002",
        f"{SECOND}/gpu_busy_percent": "N/A",
        f"{SECOND}/hwmon/hwmon11/power1_average": None,
        f"{SECOND}/hwmon/hwmon11/power1_input": 550_000_000,
        f"{SECOND}/hwmon/hwmon11/temp2_input": 83_000,
    }
    expected = {
        "GPU 0 utilisation": (37, "%"),
        "GPU 0 memory used": (6 * GIB, "bytes"),
        "GPU 0 power": (213, "W"),
        "GPU 0 temperature": (54, "°C"),
        "GPU 1 power": (550, "W"),
        "GPU 1 temperature": (83, "°C"),
    }
    # ROCm gives a partition of a GPU a function number of its own.
    second = SECOND[:-1] + "3" if backend == "rocm" else SECOND
    report = record_until(
        with_devices(causeway, files),
        [idle_gpus, backend, FIRST, second],
        lambda now: sensors(now) == expected,
    )
    assert sensors(report) == expected
    assert complaints(report) == [
        "GPU 1 memory used could not be read: the driver has no file for it",
        "GPU 1 utilisation could not be read: its file holds no number",
    ]
