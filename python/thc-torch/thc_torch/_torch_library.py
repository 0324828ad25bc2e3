"""Our own C++ that is linked with the installed PyTorch, and so is compiled on first use."""

from __future__ import annotations

import functools
import os
import shlex
import sysconfig
from pathlib import Path

import torch

from thc_torch._cache import compiled
from thc_torch._compiler.standards import standard_of
from thc_torch._report import report


def compiled_for_torch(name: str, purpose: str, arguments: list[str], sources: list[Path]) -> Path:
    """Folders in `arguments` come before PyTorch's."""
    root = Path(torch.__file__).parent
    python_headers = Path(sysconfig.get_path("include"))
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        f"-std=c++{standard_of(root / 'include')}",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch._C._GLIBCXX_USE_CXX11_ABI)}",
        *("-shared", "-O2", "-DNDEBUG", *arguments),
        *(f"-I{root / 'include'}", f"-I{python_headers}", f"-L{root / 'lib'}", "-lc10", "-ltorch_cpu"),
    ]
    announce = functools.partial(report, f"compiling {purpose} for this PyTorch, once")
    return compiled(name, command, [*sources, root / "version.py", python_headers / "patchlevel.h"], announce)
