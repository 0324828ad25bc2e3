"""libTHC: streams, events, memory and fast copies, and an allocator for PyTorch, CuPy and Numba."""

from __future__ import annotations

from typing import NamedTuple

# First, because the native module needs the library that this loads.
from thc._library import Error, bind

# isort: split
from thc._install import install
from thc._native import (
    Event,
    Stream,
    Tensor,
    backend,
    copy,
    empty,
    empty_cache,
    figures,
    from_dlpack,
    set_limit,
    set_target,
    synchronize,
)

__all__ = [
    "Error",
    "Event",
    "MemoryStats",
    "Stream",
    "Tensor",
    "backend",
    "bind",
    "copy",
    "empty",
    "empty_cache",
    "from_dlpack",
    "install",
    "memory_stats",
    "set_limit",
    "set_target",
    "synchronize",
]


class MemoryStats(NamedTuple):
    """In bytes, but for `driver_allocations`. `reserved` is `allocated` + `cached` + `pending`."""

    allocated: int
    cached: int
    pending: int
    reserved: int
    peak_allocated: int
    peak_reserved: int
    driver_allocations: int
    graphs: int


def memory_stats(device: int = -1) -> MemoryStats:
    """What the allocator holds on a device, by default the current one."""
    return MemoryStats(*figures(device))
