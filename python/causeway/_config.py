"""How calls are traced. The values live in the tracer, where `causeway run` puts its own."""

from __future__ import annotations

from collections.abc import Iterable

from . import _native


def _change(option: str, value: int) -> None:
    _native.set_options(**{**_native.get_options(), option: value})


class _Switch:
    def __init__(self, option: str, bit: int = 1) -> None:
        self.option = option
        self.bit = bit

    def __get__(self, instance: object, owner: object = None) -> bool:
        return bool(_native.get_options()[self.option] & self.bit)

    def __set__(self, instance: object, value: bool) -> None:
        others = _native.get_options()[self.option] & ~self.bit
        _change(self.option, others | self.bit if value else others)


class _Patterns:
    def __init__(self, number: int) -> None:
        self.number = number

    def __get__(self, instance: object, owner: object = None) -> list[str]:
        return _native.patterns(self.number)

    def __set__(self, instance: object, patterns: str | Iterable[str]) -> None:
        _native.patterns(self.number, [patterns] if isinstance(patterns, str) else list(patterns))


class Config:
    """A change applies at once, on every thread. Reading a list gives a copy."""

    __slots__ = ()

    trace_c = _Switch("c_calls")
    annotate_trace = _Switch("annotate")
    include_internal = _Switch("internal")

    # The numbers are those of src/format/python_settings.h.
    include_args = _Switch("label", 1)
    include_line = _Switch("label", 2)
    include_filename = _Switch("label", 4)
    full_filepath = _Switch("label", 8)

    restrict_functions = _Patterns(0)
    include_functions = _Patterns(1)
    exclude_functions = _Patterns(2)
    restrict_modules = _Patterns(3)
    include_modules = _Patterns(4)
    exclude_modules = _Patterns(5)

    @property
    def verbosity(self) -> int:
        return _native.get_options()["verbosity"]

    @verbosity.setter
    def verbosity(self, level: int) -> None:
        _change("verbosity", level)


config = Config()
