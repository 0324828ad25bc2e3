"""Lets an old setup.py import PyTorch under today's installers, which hide the installed packages from every build.

--no-build-isolation would also reach the dependencies that are built on the way, and break those that rely on it.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from thc_torch._report import report
from thc_torch._settings import INSTALLED_PACKAGES, UNISOLATED

# An extension works only with the one that it was compiled against, so the build must not get another.
PYTORCH = ("torch", "torchvision", "torchaudio")


def record_installed_packages() -> None:
    """Tell builds where this Python finds packages, also through PYTHONPATH, a .pth file or the user's folder."""
    os.environ[INSTALLED_PACKAGES] = os.pathsep.join([sys.implementation.cache_tag, *map(os.path.abspath, sys.path)])


def find_installed(name: str) -> ModuleSpec | None:
    return PathFinder.find_spec(name, _installed_folders())


def _installed_folders() -> list[str]:
    python, *folders = os.environ.get(INSTALLED_PACKAGES, "").split(os.pathsep)
    return folders if python == sys.implementation.cache_tag else []


def undo_in_known_builds() -> None:
    """pip names the backend in the environment. A build by uv shows only once it imports setuptools' backend."""
    if {UNISOLATED, "_PYPROJECT_HOOKS_BUILD_BACKEND", "PEP517_BUILD_BACKEND"} & os.environ.keys():
        undo_build_isolation(None)


def undo_build_isolation(_: object) -> None:
    if any(isinstance(finder, _InstalledPackages) for finder in sys.meta_path):
        return
    if UNISOLATED in os.environ or _builds_with_pytorch():
        # For the Pythons that setup.py starts.
        os.environ[UNISOLATED] = "1"
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _InstalledPackages(only=PYTORCH))
        sys.meta_path.append(_InstalledPackages())


def _builds_with_pytorch() -> bool:
    # A setup.py may leave the import to a build.py beside it, or to the project's own package.
    scripts = (path.read_bytes() for path in Path().rglob("*.py") if path.is_file())
    return os.path.isfile("setup.py") and any(re.search(rb"(import|from) +torch\b", text) for text in scripts)


class _InstalledPackages:
    def __init__(self, only: Sequence[str] = ()) -> None:
        self._only = only

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = find_installed(name) if path is None and (name in self._only or not self._only) else None
        if spec and name == "torch":
            report("letting the build import the installed PyTorch, which the installer hides from it")
        return spec

    def find_distributions(self, context: Any) -> Iterable[Any]:
        """setuptools finds its own commands in a package's metadata."""
        if self._only or context.path is not sys.path:
            return ()
        return PathFinder.find_distributions(type(context)(name=context.name, path=_installed_folders()))
