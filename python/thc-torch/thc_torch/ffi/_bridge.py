"""Loads libTHC, and the compiled half of this package, which depends on the installed PyTorch."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
from pathlib import Path
from typing import Any

from thc_torch import _PACKAGE, _classic_folders
from thc_torch._torch_library import compiled_for_torch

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
    arguments = [
        # One head is read through the handle types of every element type.
        "-fno-strict-aliasing",
        *(f"-I{folder}" for folder in _classic_folders()),
        *(str(_PACKAGE / "ffi/bridge/bridge.cpp"), "-ldl", f"-Wl,-soname,{_SONAME}"),
    ]
    ours = [path for folder in ("ffi", "classic/THC", "include/TH") for path in (_PACKAGE / folder).rglob("*.[ch]*")]
    sources = sorted(path for path in ours if path.suffix in (".h", ".hpp", ".cpp"))
    return compiled_for_torch(_SONAME, "torch.utils.ffi", arguments, sources)
