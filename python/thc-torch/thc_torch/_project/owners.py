"""Gives the version whose results a file gets, and says so once for each project."""

from __future__ import annotations

import functools
import os
import sys
import sysconfig
from pathlib import Path

from thc_torch import _PACKAGE
from thc_torch._project.evidence import Age, find_version
from thc_torch._project.installed import origins_in
from thc_torch._project.roots import holds_many_projects, root_of
from thc_torch._project.versions import LIBRARY, TODAY, Version
from thc_torch._report import report
from thc_torch._settings import written_for


def version_of_file(file: str) -> Version:
    path = Path(file).resolve()
    origin = _origin_of(path)
    if origin is None:
        return LIBRARY
    if isinstance(origin, Age):
        return _choose(origin, is_main=False)
    root, main = root_of(origin), _main_root()
    # What was copied into a project ran on the project's PyTorch, whatever its own notes say.
    is_copied_in = main in root.parents and not holds_many_projects(main) and not (root / ".git").is_dir()
    return _version_of_root(main if is_copied_in else root)


def main_version() -> Version:
    """Of the script's project, or else of the working directory's, as for a notebook."""
    return _version_of_root(_main_root())


def _main_root() -> Path:
    return _scripts_root() or _root_of_folder(os.getcwd())


@functools.lru_cache(maxsize=None)
def _root_of_folder(folder: str) -> Path:
    """Asked at each call from a notebook, where making a Path would take longer than the call."""
    return root_of(Path(folder))


@functools.lru_cache(maxsize=None)
def _scripts_root() -> Path | None:
    script = Path(getattr(sys.modules["__main__"], "__file__", None) or sys.argv[0]).resolve()
    origin = _origin_of(script) if script.is_file() else None
    return root_of(origin) if isinstance(origin, Path) else None


def _origin_of(path: Path) -> Age | Path | None:
    """The folder of its source, or what its build recorded. None for a library."""
    if _PACKAGE in path.parents:
        return None
    for packages in path.parents:
        origins, top = origins_in(packages), path.relative_to(packages).parts[0].partition(".")[0]
        if top in origins or packages.name in ("site-packages", "dist-packages"):
            return origins.get(top)
    return None if any(folder in path.parents for folder in _pythons_folders()) else path.parent


@functools.lru_cache(maxsize=None)
def _pythons_folders() -> list[Path]:
    return [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "scripts")]


@functools.lru_cache(maxsize=None)
def _version_of_root(root: Path) -> Version:
    return _choose(find_version(root, with_folders=not holds_many_projects(root)), root == _main_root())


def _choose(found: Age, is_main: bool) -> Version:
    asked = written_for()
    # A newer library that was built from its source is not what the option is about.
    if asked and (is_main or asked >= found.floor):
        found = found.as_asked(asked)
    if is_main or found.version != TODAY:
        report(str(found))
    return found.version
