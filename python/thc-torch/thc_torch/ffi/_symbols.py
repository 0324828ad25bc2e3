"""Fails the build of an extension that could not be imported. The linker cannot tell: Python supplies many names."""

from __future__ import annotations

import ctypes
import functools
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import torch

from thc_torch.ffi._bridge import load_bridge


@functools.lru_cache(maxsize=None)
def check_symbols_after_builds() -> None:
    """Both ``ffi.build()`` and setuptools' ``cffi_modules`` come through this method."""
    from setuptools.command.build_ext import build_ext

    base: Any = next(one for one in reversed(build_ext.__mro__) if "build_extension" in vars(one))
    build = base.build_extension

    def build_and_check(command: Any, extension: Any) -> None:
        build(command, extension)
        if load_bridge().__spec__.origin in extension.extra_link_args:
            _check(Path(command.get_ext_fullpath(extension.name)), extension.library_dirs)

    base.build_extension = build_and_check


def _check(library: Path, library_folders: list[str]) -> None:
    folders = [Path(load_bridge().__spec__.origin).parent, Path(torch.__file__).with_name("lib"), *library_folders]
    path = os.pathsep.join(map(str, [*folders, *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]))
    environment = {**os.environ, "LD_LIBRARY_PATH": path}
    listed = subprocess.run(["ldd", "-r", library], env=environment, capture_output=True, text=True, check=False)
    process = ctypes.CDLL(None)
    names = re.findall(r"undefined symbol: (\w+)", listed.stdout + listed.stderr)
    if "=> not found" in listed.stdout:
        # That library may be on the path by the time of the import, and have any name but ours.
        names = [name for name in names if name.startswith("TH")]
    missing = sorted({name for name in names if not hasattr(process, name)})
    if missing:
        from setuptools.errors import LinkError

        # Or the next build would take it for up to date.
        library.unlink()
        raise LinkError(f"neither the project, libTHC nor thc-torch defines {', '.join(missing)}")
