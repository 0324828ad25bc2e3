"""PyTorch's allocator. That is a C++ class which changes with each version, so ours is compiled on first use."""

from __future__ import annotations

import ctypes
import os
import re
import shlex
from pathlib import Path
from typing import Any

from thc._install.cache import compiled
from thc._install.sharing import receive_pages, send_pages
from thc._library import PACKAGE, Error
from thc._native import route_blocks

_SOURCES = Path(__file__).with_name("backend")
_OLDEST = (2, 11)
_HEADERS = ("c10/cuda/CUDACachingAllocator.h", "c10/core/CachingDeviceAllocator.h")
# The virtual functions whose defaults serve us. backend.cpp overrides all the others that we know.
_LEFT_ALONE = {"Execute", "getMemoryInfo"}


def has_allocated(torch: Any) -> bool:
    return torch.cuda.is_initialized() and any(map(torch.cuda.memory_reserved, range(torch.cuda.device_count())))


def install(torch: Any) -> None:
    # The count comes from NVML, so the process can still fork.
    if not torch.version.cuda or not torch.cuda.device_count():
        return
    backend = ctypes.CDLL(build(torch))
    backend.thc_install.restype = ctypes.c_char_p
    backend.thc_blocks.restype = ctypes.c_void_p
    expandable = os.environ.get("THC_ALLOCATOR", "").strip().lower() in ("", "expandable")
    if refusal := backend.thc_install(expandable, torch.cuda.device_count() if torch.cuda.is_initialized() else 0):
        raise Error(refusal.decode(errors="replace"), "state")
    route_blocks(backend.thc_blocks())
    send_pages(torch)
    receive_pages(torch)


def build(torch: Any, *flags: str) -> str:
    root = Path(torch.__file__).parent
    headers, refusal = root / "include", f"libTHC cannot be the allocator of PyTorch {torch.__version__}"
    if tuple(map(int, torch.__version__.split(".")[:2])) < _OLDEST:
        raise Error(f"{refusal}: it needs 2.11 or later", "state")
    virtual = set(re.findall(r"\bvirtual [^(~;]*?(\w+)\(", "".join((headers / name).read_text() for name in _HEADERS)))
    ours = set(re.findall(r"(\w+)\(", (_SOURCES / "backend.cpp").read_text()))
    if unknown := sorted(virtual - ours - _LEFT_ALONE):
        raise Error(f"{refusal}, whose interface has {', '.join(unknown)}", "state")
    standard = re.search(r"#\s*error C\+\+(\d\d)", (headers / "ATen/ATen.h").read_text())
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        *(f"-std=c++{standard[1] if standard else 17}", "-shared", "-O2", "-DNDEBUG", *flags),
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch._C._GLIBCXX_USE_CXX11_ABI)}",
        *(f"-DHAS_{name}" for name in sorted(virtual)),
        *(
            f"-I{PACKAGE / 'include'}",
            f"-isystem{headers}",
            f"-idirafter{_cuda_headers(root)}",
            f"-idirafter{_SOURCES}",
        ),
        *map(str, sorted(_SOURCES.glob("*.cpp"))),
        *(f"-L{root / 'lib'}", "-lc10", "-lc10_cuda"),
    ]
    depends = [
        root / "version.py",
        *sorted(_SOURCES.rglob("*.[ch]*")),
        *sorted((PACKAGE / "include/THC").rglob("*.h*")),
    ]
    try:
        return str(compiled("libthc_torch_allocator.so", command, depends))
    except OSError as error:
        raise Error(f"{refusal}. It needs a C++ compiler, and an interface that it knows: {error}", "state") from None


def _cuda_headers(root: Path) -> Path:
    """Those of the runtime that PyTorch came with."""
    beside = (header.parent for header in root.parent.glob("nvidia/*/include/cuda_runtime_api.h"))
    return max(beside, default=Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda", "include"))
