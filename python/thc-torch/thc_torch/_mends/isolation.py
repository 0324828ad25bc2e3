"""Lets an old setup.py import PyTorch under today's pip, which hides the installed packages from every build.

--no-build-isolation would also reach the dependencies that pip builds on the way, and break those that rely on it.
"""

from __future__ import annotations

import os
import re
import site
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from thc_torch._report import report
from thc_torch._settings import PIPS_PATH


def record_pips_path() -> None:
    """Tell pip's builds where it finds packages, which may be through PYTHONPATH, a .pth file or the user's folder."""
    os.environ[PIPS_PATH] = os.pathsep.join(map(os.path.abspath, sys.path))


def undo_build_isolation() -> None:
    if "pip-build-env-" not in os.environ.get("PYTHONPATH", "") or not os.path.isfile("setup.py"):
        return
    # A setup.py may leave the import to a build.py beside it, or to the project's own package.
    scripts = (path for path in Path().rglob("*.py") if path.is_file())
    if any(re.search(rb"(import|from) +torch\b", path.read_bytes()) for path in scripts):
        sys.meta_path.append(_InstalledPackages())


class _InstalledPackages:
    """The last finder, so what the project declared as its build requirements still comes first."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        folders = [*filter(None, os.environ.get(PIPS_PATH, "").split(os.pathsep)), *site.getsitepackages()]
        spec = PathFinder.find_spec(name, folders) if path is None else None
        if spec and name == "torch":
            report("letting the build import the installed PyTorch, which pip hides from it")
        return spec
