"""Numba's memory manager. Numba names no stream, so a block must be idle when it is given and when it is freed."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import weakref
from typing import Any

from thc._library import Error
from thc._native import Block, Stream, synchronize

_OUT_OF_MEMORY = 2


def has_allocated(cuda: Any) -> bool:
    """A context keeps the manager that it was made with."""
    return any(device.primary_context for device in vars(cuda.cudadrv.driver.driver).get("devices", {}).values())


def install(cuda: Any) -> None:
    # Its simulator has none.
    if hasattr(cuda, "HostOnlyCUDAMemoryManager"):
        bases = (_Manager, cuda.GetIpcHandleMixin, cuda.HostOnlyCUDAMemoryManager)
        cuda.set_memory_manager(type("Manager", bases, {"cuda": cuda}))


def _free(held: tuple[Block, int]) -> None:
    with contextlib.suppress(Error):
        synchronize(held[1])


class _Manager:
    interface_version = 1
    cuda: Any
    context: Any
    deallocations: Any
    _attempt_allocation: Any

    @functools.cached_property
    def _idle_stream(self) -> Stream:
        return Stream()

    def initialize(self) -> None:
        if not self.deallocations.memory_capacity:
            self.deallocations.memory_capacity = self.get_memory_info().total

    def get_memory_info(self) -> Any:
        return self.cuda.MemoryInfo(*self.cuda.cudadrv.driver.driver.cuMemGetInfo())

    def memalloc(self, size: int) -> Any:
        stream = self._idle_stream
        block = self._attempt_allocation(lambda: self._allocate(size, stream))
        stream.synchronize()
        # Put off as Numba's own frees are.
        held = [(block, stream.device)]
        return self.cuda.MemoryPointer(
            weakref.proxy(self.context),
            ctypes.c_void_p(block.address),
            size,
            finalizer=lambda: self.deallocations.add_item(_free, held.pop(), size),
        )

    def _allocate(self, size: int, stream: Stream) -> Block:
        try:
            return Block(size, stream.cuda_stream)
        except Error as error:
            if error.kind != "out of memory":
                raise
            raise self.cuda.cudadrv.driver.CudaAPIError(_OUT_OF_MEMORY, str(error)) from None
