"""CuPy's allocator."""

from __future__ import annotations

import ctypes
from typing import Any

from thc._library import Error
from thc._native import Block, Stream, figures

# libTHC can pass a stream's freed memory to others only while it has a wrapper, which keeps the stream alive.
_MOST_WRAPPED = 32
_wrapped: dict[int, Stream] = {}


def has_allocated(cupy: Any) -> bool:
    return _has_cuda_started() and bool(cupy.get_default_memory_pool().used_bytes())


def _has_cuda_started() -> bool:
    """Asking CuPy would start it, and then a forked child could not use it."""
    try:
        return not ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(ctypes.c_void_p()))
    except OSError:
        return False


def install(cupy: Any) -> None:
    cuda = cupy.cuda

    def allocate(size: int) -> Any:
        stream = cuda.get_current_stream()
        # Others are the default streams, and those that CuPy does not own.
        if stream.ptr > 2 and isinstance(stream, cuda.Stream):
            known = _wrapped.pop(stream.ptr, None)
            _wrapped[stream.ptr] = known or Stream.wrap(stream)
            if len(_wrapped) > _MOST_WRAPPED:
                _wrapped.pop(list(_wrapped)[0], None)
        try:
            block = Block(size, stream.ptr)
        except Error as error:
            if error.kind != "out of memory":
                raise
            raise cuda.memory.OutOfMemoryError(size, figures(-1)[0]) from error
        return cuda.MemoryPointer(cuda.UnownedMemory(block.address, size, block, cuda.runtime.getDevice()), 0)

    cuda.set_allocator(allocate)
