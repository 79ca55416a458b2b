"""The recorder that writes rocprof-sys's outputs, and the user library."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import causeway
from causeway import _native
from causeway._paths import LIBRARIES
from causeway._session import ask_for_recorder, join_recorder, own_command, session

if TYPE_CHECKING:
    import ctypes


class Spelling:
    """Importing `omnitrace` changes these."""

    command = "rocprof-sys"
    package = "rocprofsys"
    user_library = "librocprof-sys-user.so.1"


def variable(name: str) -> str:
    return f"{Spelling.package.upper()}_{name}"


def _start_recorder(words: Sequence[str]) -> None:
    """It gets a copy of stdout, for COUT_OUTPUT."""
    try:
        console = os.dup(1)
    except OSError:
        console = os.open(os.devnull, os.O_WRONLY)
    try:
        os.set_inheritable(console, True)
        variables = ask_for_recorder(
            os.path.join(LIBRARIES, "causeway-compat"),
            [f"{Spelling.command}-script", str(console), *words],
        )
    finally:
        os.close(console)
    if variables != b"off":
        join_recorder(variables)


def initialize(command: str | Sequence[str] | None = None) -> None:
    """Starts recording. The first word names the program. Raises RuntimeError if called twice."""
    with session.lock:
        if session.has_begun:
            raise RuntimeError(f"{Spelling.package} is already initialized")
        words = [command] if isinstance(command, str) else list(command or ())
        if words and not isinstance(command, str):
            os.environ.setdefault(variable("COMMAND_LINE"), " ".join(words))
        if not _native.attach():
            _start_recorder(words if words and words[0] else own_command())
        session.has_begun = True


def begin() -> None:
    """For the calls that initialize by themselves, which never stop the script."""
    with session.lock:
        try:
            if not session.has_begun:
                initialize()
        except RuntimeError as error:
            print(f"causeway: {error}. The script runs on, unrecorded", file=sys.stderr)
            session.has_begun = True


def finalize() -> None:
    """Returns once the outputs are written. Raises RuntimeError if called twice."""
    if session.has_ended:
        raise RuntimeError(f"{Spelling.package} is already finalized")
    # So that a profile on the console comes after what the script has printed.
    with contextlib.suppress(AttributeError, OSError, ValueError):
        sys.stdout.flush()
    causeway.finalize()


def finalize_at_exit() -> None:
    if session.has_begun and not session.has_ended:
        finalize()


@functools.cache
def user_library() -> ctypes.PyDLL:
    # The import is no call of the script's.
    with causeway.noprofile():
        import ctypes

        library = ctypes.PyDLL(os.path.join(LIBRARIES, Spelling.user_library))
        library.rocprofsys_user_error_string.restype = ctypes.c_char_p
    return library


@functools.cache
def user_function(name: str) -> ctypes._NamedFuncPointer:
    begin()
    with causeway.noprofile():
        user_library().cw_user_bind()
        return user_library()[f"rocprofsys_user_{name}"]
