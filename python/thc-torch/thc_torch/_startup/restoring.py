"""Gives back names that a library has dropped."""

from __future__ import annotations

import functools
import importlib
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from thc_torch import _PACKAGE
from thc_torch._report import report
from thc_torch._rows import Restore


def find(home: str) -> Any:
    module, _, path = home.partition(":")
    is_ours = (_PACKAGE / f"_mends/{module}.py").exists()
    return follow(importlib.import_module(f"thc_torch._mends.{module}" if is_ours else module), path)


def follow(start: Any, path: str) -> Any:
    return functools.reduce(getattr, filter(None, path.split(".")), start)


def restore(action: Restore, owner: Any) -> None:
    if isinstance(owner, ModuleType) and not action.replace:
        _restore_when_missed(owner, action.homes)
        return
    for name, home in action.homes.items():
        if action.replace or not hasattr(owner, name):
            function = _forwarding(owner.__name__, name, home)
            if isinstance(owner, ModuleType):
                setattr(owner, name, function)
            else:
                from thc_torch._startup.slots import set_on_class

                set_on_class(owner, name, function)


def _forwarding(owner: str, name: str, home: str) -> Callable[..., Any]:
    def forward(*arguments: Any, **options: Any) -> Any:
        report(f"restored {owner}.{name}")
        return find(home)(*arguments, **options)

    forward.__name__ = forward.__qualname__ = name
    forward.__module__ = owner
    return forward


def _restore_when_missed(module: Any, homes: dict[str, str]) -> None:
    own_getattr = vars(module).get("__getattr__")
    restored: dict[str, Any] = {}

    def getattr_or_restore(name: str) -> Any:
        if name not in homes:
            if own_getattr:
                return own_getattr(name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        if name not in restored:
            restored[name] = first_lookup(name)
        return restored[name]

    def first_lookup(name: str) -> Any:
        if own_getattr:
            # NumPy warns about some of these before it refuses them.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", FutureWarning)
                try:
                    return own_getattr(name)
                except AttributeError:
                    pass
        value = find(homes[name])
        report(f"restored {module.__name__}.{name}")
        return value

    module.__getattr__ = getattr_or_restore
