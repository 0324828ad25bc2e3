"""Gives back names that a library has dropped."""

from __future__ import annotations

import contextlib
import functools
import importlib
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from thc_torch import _PACKAGE
from thc_torch._report import report
from thc_torch._rows import Restore
from thc_torch._startup.choices import add_missing
from thc_torch._startup.slots import set_on_class


def find(home: str) -> Any:
    module, _, path = home.partition(":")
    is_ours = (_PACKAGE / f"_mends/{module}.py").exists()
    return follow(importlib.import_module(f"thc_torch._mends.{module}" if is_ours else module), path)


def follow(start: Any, path: str) -> Any:
    return functools.reduce(getattr, filter(None, path.split(".")), start)


def restore(action: Restore, owner: Any) -> None:
    for name, home in action.homes.items():
        if not isinstance(owner, ModuleType):
            # NumPy 2.0 to 2.2 leave a property that raises.
            if action.replace or not callable(getattr(owner, name, None)):
                set_on_class(owner, name, _forwarding(owner.__name__, name, home))
        elif action.replace:
            setattr(owner, name, _forwarding(owner.__name__, name, home))
        else:
            add_missing(owner, name, functools.partial(_find_missing, owner, name, home))


def _forwarding(owner: str, name: str, home: str) -> Callable[..., Any]:
    def forward(*arguments: Any, **options: Any) -> Any:
        report(f"restored {owner}.{name}")
        return find(home)(*arguments, **options)

    forward.__name__ = forward.__qualname__ = name
    forward.__module__ = owner
    return forward


def _find_missing(module: ModuleType, name: str, home: str) -> Any:
    if "__getattr__" in vars(module):
        # NumPy warns about some of these before it refuses them.
        with warnings.catch_warnings(), contextlib.suppress(AttributeError):
            warnings.simplefilter("ignore", FutureWarning)
            return vars(module)["__getattr__"](name)
    value = find(home)
    report(f"restored {module.__name__}.{name}")
    return value
