"""Finds the CUDA toolkit."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path


def find_toolkit(library_folders: Iterable[Path] = ()) -> Path:
    nvcc = shutil.which("nvcc")
    # The kernels were compiled by the nvcc on the PATH, and old scripts set CUDA_PATH to versions that are long gone.
    homes = [
        *(folder.absolute().parent for folder in library_folders),
        nvcc and Path(nvcc).resolve().parents[1],
        *map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")),
        "/usr/local/cuda",
    ]
    for home in homes:
        if home and (toolkit := toolkit_in(Path(home))):
            return toolkit
    raise OSError("this build needs the CUDA toolkit: put its nvcc on the PATH, or set CUDA_HOME")


def toolkit_in(home: Path) -> Path | None:
    """The folder of its `include` and `lib`, which conda keeps apart from `bin`."""
    folders = (home, *sorted(home.glob("targets/*")))
    return next((folder for folder in folders if (folder / "include/cuda_runtime.h").exists()), None)
