"""Turns the mends on as Python starts. thc_torch.pth and path/sitecustomize.py call it."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from typing import Any

from thc_torch._mends.isolation import undo_build_isolation
from thc_torch._mends.pkg_resources import PipsCopy
from thc_torch._mends.removed_names import REMOVED_MODULES, REMOVED_NAMES, restore_names
from thc_torch._report import report
from thc_torch._settings import LEDGER, enabled
from thc_torch._startup.imports import ImportHooks

# Most of ours import PyTorch, so each is loaded only when the module that it mends has been.
_MENDERS = {
    "pip._internal.cli.main": "thc_torch._mends.pip",
    "torch": "thc_torch._mends.autograd",
    "torch.torch_version": "thc_torch._mends.version",
    "torch.utils.cpp_extension": "thc_torch._mends.cpp_extension",
    "torch.utils.ffi": "thc_torch.ffi",
}


def activate() -> None:
    if any(isinstance(finder, ImportHooks) for finder in sys.meta_path):
        return
    hooks = ImportHooks()
    try:
        if not enabled():
            return
    except ValueError:
        # Python would print an error of its start-up and carry on. This raises it where the program cannot miss it.
        hooks.after_import("torch", lambda _: _check_setting())
    else:
        _add_mends(hooks)
    sys.meta_path.insert(0, hooks)


def _check_setting() -> None:
    enabled()


def _add_mends(hooks: ImportHooks) -> None:
    if LEDGER not in os.environ:
        from thc_torch._startup.children import prepare_children

        try:
            prepare_children()
        except OSError as error:
            report(f"compilers' arguments will not be mended: {error}")
    undo_build_isolation()
    sys.meta_path.append(PipsCopy())
    for name in REMOVED_MODULES:
        hooks.supply(name)
    # PyTorch 1.x has a module of this name that only raises.
    hooks.supply("torch.utils.ffi", replace=True)
    for name in REMOVED_NAMES:
        hooks.after_import(name, restore_names)
    for name, mender in _MENDERS.items():
        hooks.after_import(name, functools.partial(_mend, mender))


def _mend(mender: str, module: Any) -> None:
    importlib.import_module(mender).mend(module)
