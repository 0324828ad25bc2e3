"""Loads libTHC, and the compiled half of this package, which depends on the installed PyTorch."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import shlex
import sysconfig
from pathlib import Path
from typing import Any

import torch

from thc_torch import _PACKAGE, _classic_folders
from thc_torch._cache import compiled
from thc_torch._compiler.standards import standard_of
from thc_torch._report import report

# Extensions record this name, and find the library under it because it is loaded before them.
_SONAME = "libthc_torch_bridge.so"


@functools.lru_cache(maxsize=None)
def load_bridge() -> Any:
    _load_libthc()
    if not importlib.util.find_spec("cffi"):
        raise ImportError("torch.utils.ffi needs cffi: pip install cffi")
    try:
        spec = importlib.util.spec_from_file_location("bridge", _compile())
    except OSError as error:
        raise ImportError(f"torch.utils.ffi needs a C++ compiler and Python's headers: {error}") from None
    assert spec
    return importlib.util.module_from_spec(spec)


def _load_libthc() -> None:
    """Globally, because extensions expect THC to be in the process, and do not link it."""
    if importlib.util.find_spec("thc"):
        importlib.import_module("thc")
        return
    try:
        ctypes.CDLL(os.path.expanduser(os.environ.get("THC_LIBRARY") or "libTHC.so.0"), os.RTLD_GLOBAL)
    except OSError as error:
        raise ImportError(
            f"torch.utils.ffi needs libTHC ({error}). Install the wheel libthc, or set THC_LIBRARY to the path of "
            "libTHC.so.0."
        ) from None


def _compile() -> Path:
    root = Path(torch.__file__).parent
    python_headers = Path(sysconfig.get_path("include"))
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        f"-std=c++{standard_of(root / 'include')}",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch._C._GLIBCXX_USE_CXX11_ABI)}",
        # One head is read through the handle types of every element type.
        *("-shared", "-O2", "-DNDEBUG", "-fno-strict-aliasing"),
        *(f"-I{folder}" for folder in (*_classic_folders(), root / "include", python_headers)),
        str(_PACKAGE / "ffi/bridge/bridge.cpp"),
        *(f"-L{root / 'lib'}", "-lc10", "-ltorch_cpu", "-ldl", f"-Wl,-soname,{_SONAME}"),
    ]
    ours = [path for folder in ("ffi", "classic/THC", "include/TH") for path in (_PACKAGE / folder).rglob("*.[ch]*")]
    sources = sorted(path for path in ours if path.suffix in (".h", ".hpp", ".cpp"))
    announce = functools.partial(report, "compiling torch.utils.ffi for this PyTorch, once")
    return compiled(_SONAME, command, [*sources, root / "version.py", python_headers / "patchlevel.h"], announce)
