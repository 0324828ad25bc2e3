"""Gives a setup.py the pkg_resources that setuptools has dropped. pip carries a whole copy of it."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from thc_torch._mends.isolation import find_installed
from thc_torch._report import report


class PipsCopy:
    """A finder for the end of ``sys.meta_path``, so a real pkg_resources comes first."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Anywhere else, importing pip would switch off setuptools' own distutils.
        if name != "pkg_resources" or not _inside_setup_py():
            return None
        loader: Any = self
        return ModuleSpec(name, loader)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        try:
            _import_hidden_pip()
            sys.modules[module.__name__] = importlib.import_module("pip._vendor.pkg_resources")
        except ImportError:
            raise ModuleNotFoundError("No module named 'pkg_resources'", name=module.__name__) from None
        report("restored pkg_resources for setup.py")


def _import_hidden_pip() -> None:
    spec = None if importlib.util.find_spec("pip") else find_installed("pip")
    if spec and spec.loader:
        sys.modules["pip"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["pip"])


def _inside_setup_py() -> bool:
    # Not by sys.argv or the code's file name, which say something else when pip runs the script.
    frame: FrameType | None = sys._getframe()
    while frame and os.path.basename(str(frame.f_globals.get("__file__"))) != "setup.py":
        frame = frame.f_back
    return frame is not None
