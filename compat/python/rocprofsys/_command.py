"""`python -m rocprofsys`, and rocprof-sys-python."""

from __future__ import annotations

import argparse
import builtins
import importlib.machinery
import importlib.util
import os
import pkgutil
import runpy
import shutil
import sys
import types
from typing import NoReturn

from causeway import _native

from ._session import Spelling, initialize, variable
from .profiler import Config, FakeProfiler, Profiler

PATTERN_FLAGS = {
    "include_functions": ("-I", "--function-include", "trace these, whatever other patterns say"),
    "exclude_functions": ("-E", "--function-exclude", "leave these out, with all that they call"),
    "restrict_functions": ("-R", "--function-restrict", "trace only these"),
    "include_modules": ("-MI", "--module-include", "the same three, for the functions' files"),
    "exclude_modules": ("-ME", "--module-exclude", None),
    "restrict_modules": ("-MR", "--module-restrict", None),
}
SWITCH_FLAGS = {
    "full_filepath": (("-F", "--full-filepath"), "put the file's whole path in labels"),
    "trace_c": (("--trace-c",), "also trace functions that are written in C"),
    "annotate_trace": (("-a", "--annotate-trace"), "give each call its file, line and more"),
}
LABELS = {"args": "include_args", "file": "include_filename", "line": "include_line"}
ON = ("on", "true", "yes", "1", "t", "y")
OFF = ("off", "false", "no", "0", "f", "n")


def fail(message: str) -> NoReturn:
    print(f"causeway: {message}", file=sys.stderr)
    sys.exit(2)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(f"{message}; see `{self.prog} --help`")


def truth(word: str) -> bool:
    if word.lower() not in ON + OFF:
        raise argparse.ArgumentTypeError(f"expected ON or OFF, not {word!r}")
    return word.lower() in ON


def make_parser() -> Parser:
    parser = Parser(
        prog=f"{Spelling.command}-python",
        usage="%(prog)s [OPTIONS] -- (SCRIPT | -m MODULE | -c CODE) [ARGS]",
        description="Traces a script's calls. It may use @profile and @noprofile with no import.",
    )
    add = parser.add_argument
    add("-v", "--verbosity", type=int, default=0, metavar="N", help="show what the patterns do")
    add("-b", "--builtin", action="store_true", help="trace only what @profile marks")
    add("-c", "--config", metavar="FILE", help="a further config file")
    add("-s", "--setup", metavar="FILE", help="a script to run first, untraced")
    add("--label", nargs="*", choices=LABELS, default=[], help="what labels hold besides the name")
    for name, (flags, text) in SWITCH_FLAGS.items():
        add(*flags, dest=name, type=truth, nargs="?", const=True, metavar="BOOL", help=text)
    for name, (short, long, about) in PATTERN_FLAGS.items():
        add(short, long, dest=name, nargs="+", action="extend", metavar="REGEX", help=about)
    return parser


def parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = make_parser()
    if words and (words[0] == "-m" or not words[0].startswith("-")):
        words = ["--", *words]
    end = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:end])
    command = words[end + 1 :]
    if not command or command in (["-m"], ["-c"]):
        parser.error("name a script after --")
    return options, command


def configure(options: argparse.Namespace) -> None:
    Config().verbosity = options.verbosity
    for label in options.label:
        setattr(Config, LABELS[label], True)
    for name in (*SWITCH_FLAGS, *PATTERN_FLAGS):
        try:
            if getattr(options, name) is not None:
                setattr(Config, name, getattr(options, name))
        except ValueError as error:
            fail(str(error))
    if options.config and _native.attach():
        way = "the command that started this script is recording, so give the file to that"
        print(f"causeway: --config comes too late: {way}", file=sys.stderr)
    elif options.config:
        files = [os.environ.get(variable("CONFIG_FILE")), options.config]
        os.environ[variable("CONFIG_FILE")] = ":".join(filter(None, files))


def find_script(name: str) -> str:
    path = name if os.path.exists(name) else shutil.which(name)
    if not path:
        fail(f"cannot find the script {name}")
    return path


def load_module(name: str, program: types.ModuleType) -> types.CodeType:
    """With the helper that `python -m` itself uses."""
    error = runpy._Error  # type: ignore[attr-defined]
    try:
        _, spec, code = runpy._get_module_details(name, error)  # type: ignore[attr-defined]
    except error as failure:
        fail(str(failure))
    vars(program).update(vars(importlib.util.module_from_spec(spec)), __name__="__main__")
    assert isinstance(code, types.CodeType)
    return code


def load_script(path: str, program: types.ModuleType) -> types.CodeType:
    if pkgutil.get_importer(path):
        sys.path[0] = path
        del sys.modules["__main__"]
        return load_module("__main__", program)
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    path = os.path.abspath(path)
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    vars(program).update(__file__=path, __loader__=loader, __cached__=None)
    try:
        return compile(loader.get_data(path), path, "exec", dont_inherit=True)
    except OSError as error:
        fail(f"cannot read {path}: {error.strerror}")


def load(command: list[str], program: types.ModuleType) -> types.CodeType:
    """Also sets sys.argv and sys.path as the interpreter would."""
    if command[0] == "-c":
        sys.argv = ["-c", *command[2:]]
        return compile(command[1], "<string>", "exec", dont_inherit=True)
    if command[0] != "-m":
        sys.argv = [find_script(command[0]), *command[1:]]
        return load_script(sys.argv[0], program)
    sys.argv = ["-m", *command[2:]]
    code = load_module(command[1], program)
    sys.argv[0] = str(program.__file__)
    return code


def hide_our_frames() -> None:
    """From the traceback that the interpreter is about to print."""
    original = sys.excepthook

    def hook(
        kind: type[BaseException], error: BaseException, step: types.TracebackType | None
    ) -> None:
        while step and step.tb_frame.f_code is not run.__code__:
            step = step.tb_next
        while step and step.tb_frame.f_globals.get("__package__") == __package__:
            step = step.tb_next
        original(kind, error.with_traceback(step), step)

    sys.excepthook = hook


def run(options: argparse.Namespace, command: list[str]) -> None:
    program = types.ModuleType("__main__")
    vars(program).update(__builtins__=builtins, __annotations__={})
    profiler, pauser = Profiler(), FakeProfiler()
    vars(builtins).update(profile=profiler, trace=profiler, noprofile=pauser, notrace=pauser)
    setup = None
    if options.setup:
        here = sys.path[0]
        setup = load([options.setup], types.ModuleType("setup"))
        sys.path.insert(0, here)
    code = load(command, program)
    sys.modules["__main__"] = program
    try:
        initialize({"-m": command[1:], "-c": ["python", *command]}.get(command[0], command))
    except RuntimeError:
        sys.exit(2)  # The recorder has said why.
    if setup:
        exec(setup, vars(program))
    if options.builtin:
        exec(code, vars(program))
    else:
        profiler.runctx(code, vars(program), None)


def main() -> None:
    options, command = parse(sys.argv[1:])
    configure(options)
    try:
        run(options, command)
    except BaseException:
        hide_our_frames()
        raise
