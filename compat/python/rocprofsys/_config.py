"""The tracer's options, with rocprof-sys's defaults, as properties of a class."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import causeway
from causeway import _native

# CW_PYTHON_LABEL_BARE, in src/format/python_settings.h.
_BARE_NAMES = 16
_ANY_BRACKETED = "^<.*>$"
_OPTIONS = frozenset(name for name in vars(causeway.Config) if not name.startswith("_"))


class _Properties(type):
    def __getattr__(cls, name: str) -> Any:
        if name not in _OPTIONS:
            raise AttributeError(f"config has no option {name!r}")
        return getattr(causeway.config, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if name == "_is_running":
            super().__setattr__(name, value)
            return
        old = getattr(cls, name)
        if isinstance(old, list):
            added: Iterable[str] = [value] if isinstance(value, str) else value
            value = list(dict.fromkeys([*old, *added]))
        setattr(causeway.config, name, value)

    def __dir__(cls) -> list[str]:
        return [*super().__dir__(), *_OPTIONS]


class Config(metaclass=_Properties):
    """Has the options of `causeway.config`, but assigning a list adds to it."""

    _is_running = False

    def __getattr__(self, name: str) -> Any:
        return getattr(Config, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(Config, name, value)


def _set_defaults() -> None:
    options = _native.get_options()
    _native.set_options(**{**options, "label": options["label"] | _BARE_NAMES})
    Config().exclude_functions = [_ANY_BRACKETED]
    Config().exclude_modules = ["(encoder|decoder|threading).py$", _ANY_BRACKETED]


_set_defaults()
