"""Makes libTHC the allocator of other libraries. The module for each has `has_allocated` and `install`."""

from __future__ import annotations

import sys

from thc._install import cupy, numba, torch
from thc._install.imports import ImportHooks
from thc._library import Error
from thc._native import set_defaults

_LIBRARIES = {"torch": torch, "cupy": cupy, "numba.cuda": numba}
_hooks = ImportHooks()


def install(target: float | None = None) -> None:
    """Make libTHC the allocator of PyTorch, CuPy and Numba, imported before or after.

    It raises `Error` if one of them has already allocated. The mode is `expandable`, unless THC_ALLOCATOR is set.
    `target` keeps reserved memory near that many times the peak of live memory.
    """
    is_first = _hooks not in sys.meta_path
    for name, support in _LIBRARIES.items():
        if is_first and name in sys.modules and support.has_allocated(sys.modules[name]):
            raise Error(f"{name} has already allocated device memory: call thc.install() before that", "state")
    set_defaults(True, target or 0.0)
    if is_first:
        for name, support in _LIBRARIES.items():
            _hooks.after_import(name, support.install)
        sys.meta_path.insert(0, _hooks)
