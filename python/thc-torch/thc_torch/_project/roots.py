"""Finds the top folder of the project that a folder belongs to."""

from __future__ import annotations

import functools
import os
import tempfile
from pathlib import Path

from thc_torch._project.evidence import states_a_version


@functools.lru_cache(maxsize=None)
def root_of(folder: Path) -> Path:
    folders = [one for one in (folder, *folder.parents) if not holds_many_projects(one)]
    for one in folders:
        if os.path.exists(one / ".git") or (not _is_package(one) and states_a_version(one)):
            return one
    outside_packages = [one for one in folders if not _is_package(one)]
    with_readme = (one for one in outside_packages if any(one.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")))
    return next(with_readme, None) or (outside_packages[0] if _is_package(folder) and outside_packages else folder)


def holds_many_projects(folder: Path) -> bool:
    shared = (Path(os.path.expanduser("~")).resolve(), Path(tempfile.gettempdir()).resolve())
    return any(folder in (one, *one.parents) for one in shared)


def _is_package(folder: Path) -> bool:
    """Some projects have an __init__.py at their very top."""
    return os.path.exists(folder / "__init__.py") and not any(folder.glob("LICEN[CS]E*"))
