"""The recording's beginning and end, and switching it off and on."""

from __future__ import annotations

import _thread
import atexit
import os
import sys
from collections.abc import Sequence

from . import _native
from ._paths import COMMAND, RUNTIME


class _Session:
    has_begun = False
    has_ended = False
    knows_rank = False
    variables: tuple[bytes, ...] = ()
    lock = _thread.RLock()


session = _Session()
# Under `causeway run`, its options should show in `config` from the start.
_native.attach()


def ask_for_recorder(program: str, words: list[str]) -> bytes:
    """Returns the variables by which it is found. It has said why if there are none."""
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        try:
            actions = [(os.POSIX_SPAWN_DUP2, writing, 1)]
            pid = os.posix_spawn(program, words, os.environ, file_actions=actions)
        except OSError as error:
            raise RuntimeError(f"cannot run {program}: {error.strerror}") from None
        finally:
            os.close(writing)
        variables = pipe.read()
    try:  # noqa: SIM105
        os.waitpid(pid, 0)
    except ChildProcessError:
        pass  # The script ignores SIGCHLD, or reaps its children in a handler.
    return variables


def join_recorder(variables: bytes) -> None:
    # Not in os.environ, which stays as the script knows it.
    for variable in variables.split(b"\0")[:-1]:
        name, value = variable.split(b"=", 1)
        os.putenv(name, value)
        session.variables += (name,)
    if not variables or not _native.load_runtime(os.fsencode(RUNTIME)):
        raise RuntimeError("the recorder could not be started")


def own_command() -> list[str]:
    return sys.argv if sys.argv and sys.argv[0][:1] not in ("", "-") else ["python"]


def note_rank() -> None:
    """Importing mpi4py would start MPI, so only what the script has imported is asked."""
    mpi = None if session.knows_rank else sys.modules.get("mpi4py.MPI")
    if mpi and hasattr(mpi, "COMM_WORLD") and mpi.Is_initialized() and not mpi.Is_finalized():
        session.knows_rank = True
        _native.note_rank(mpi.COMM_WORLD.Get_rank())


def initialize(
    command: str | Sequence[str] | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    options: Sequence[str] = (),
) -> None:
    """Starts a recorder, unless the script runs under one already.

    `command` is what the recording calls the program. `output` and `options` are as for
    `causeway run`. Raises RuntimeError if called twice, or if no recorder can be started.
    """
    with session.lock:
        if session.has_begun:
            raise RuntimeError("Causeway is already initialized")
        if not _native.attach():
            words = [command] if isinstance(command, str) else command
            place = [] if output is None else ["--output", os.fspath(output)]
            run = [COMMAND, "run", "--for-script", *place, *options]
            join_recorder(ask_for_recorder(COMMAND, [*run, "--", *(words or own_command())]))
        session.has_begun = True
    atexit.register(note_rank)
    note_rank()


def begin() -> None:
    """For the calls that initialize by themselves, which never stop the script."""
    with session.lock:
        if session.has_begun:
            return
        try:
            if os.environ.get("CAUSEWAY_AUTOSTART") not in ("0", "no") or _native.attach():
                initialize()
        except RuntimeError as error:
            print(f"causeway: {error}. The script runs on, unrecorded", file=sys.stderr)
        session.has_begun = True


def finalize() -> None:
    """Ends this process's recording. One that it started itself is whole when this returns.

    Without this call that happens at exit. Raises RuntimeError if called twice.
    """
    with session.lock:
        if session.has_ended:
            raise RuntimeError("Causeway is already finalized")
        session.has_begun = session.has_ended = True
    note_rank()
    _native.finish()
    for name in session.variables:
        if name in os.environb:
            os.putenv(name, os.environb[name])
        else:
            os.unsetenv(name)


def is_initialized() -> bool:
    """Stays true after finalize()."""
    return session.has_begun


def is_finalized() -> bool:
    return session.has_ended


def start() -> None:
    """Has this process record again after stop(), or after `causeway run --paused`."""
    begin()
    _native.set_paused(session.has_ended)


def stop() -> None:
    """Has this process record nothing, samples included, until start()."""
    begin()
    _native.set_paused(True)


def start_thread() -> None:
    """Undoes stop_thread()."""
    begin()
    _native.set_thread_paused(False)


def stop_thread() -> None:
    """Has this thread record nothing until start_thread()."""
    begin()
    _native.set_thread_paused(True)


def _renew_lock() -> None:
    session.lock = _thread.RLock()


os.register_at_fork(after_in_child=_renew_lock)
