"""Builds and runs PyTorch 0.3 to 1.10 projects, unchanged, on today's PyTorch."""

from __future__ import annotations

import os
from pathlib import Path

__all__ = ["get_compile_args", "get_include", "get_link_args"]

_PACKAGE = Path(__file__).resolve().parent


def get_include() -> str:
    """Return the folder that holds ``THC/THC.h``."""
    return str(_PACKAGE / "include")


def get_compile_args() -> list[str]:
    """Return the flags, for the C++ compiler and nvcc alike, that mend files which include no THC header."""
    # PyTorch chooses no GPU architecture if a flag has these letters, so then it is found through get_include().
    folder = "" if "arch" in get_include() else get_include()
    return ["-include", str(Path(folder, "TH", "THRemovedATen.h"))]


def get_link_args() -> list[str]:
    """Return the linker flags that supply ``extern THCState *state``."""
    return [str(Path(get_include(), "state.ld"))]


def _classic_folders() -> list[str]:
    """The headers for code of PyTorch 0.3 and 0.4: libTHC's, behind those that add what is forwarded to PyTorch."""
    return [str(_PACKAGE / name) for name in ("ffi/include", "classic", "classic/THC")]


# Also for a notebook, whose Python started before the variable was set. A compiler's helper needs no mends.
if os.environ.get("THC_TORCH") and not os.environ.get("_THC_TORCH_INSIDE_COMPILER"):
    from thc_torch._startup.activate import activate

    activate()
