"""Runs PyTorch jobs on one allocator: job_server.py [PLUG]. Without libTHC's plug, that is PyTorch's own.

It answers commands as programs/serve.h does: `ready`, and `run JOB`.
"""

import ctypes
import gc
import sys
import time
from collections.abc import Callable
from typing import Protocol

import torch
import whole_jobs


class Allocator(Protocol):
    def reset(self) -> None:
        """Gives back all that is cached, and forgets the peaks."""

    def peaks(self) -> list[int]:
        """The most bytes reserved, and then the most bytes live."""


class Native:
    def reset(self) -> None:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()

    def peaks(self) -> list[int]:
        return [torch.cuda.max_memory_reserved(), torch.cuda.max_memory_allocated()]


class Plugged:
    def __init__(self, plug: str) -> None:
        memory = torch.cuda.memory
        memory.change_current_allocator(memory.CUDAPluggableAllocator(plug, "plug_malloc", "plug_free"))
        # The plug links libTHC, so its handle finds those functions too.
        self.library = ctypes.CDLL(plug)
        self.library.THCCachingAllocator_maxMemoryCached.restype = ctypes.c_uint64
        self.library.THCCachingAllocator_maxMemoryAllocated.restype = ctypes.c_uint64
        # Only a stream that libTHC has been told of can give its idle memory to others.
        for stream in whole_jobs.streams():
            self.library.THCStream_wrap(ctypes.c_void_p(stream.cuda_stream), 0)

    def reset(self) -> None:
        self.library.THCCachingAllocator_emptyCache()
        self.library.THCCachingAllocator_resetPeaks(0)

    def peaks(self) -> list[int]:
        return [
            self.library.THCCachingAllocator_maxMemoryCached(0),
            self.library.THCCachingAllocator_maxMemoryAllocated(0),
        ]


def milliseconds(one_pass: Callable[[], None]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    one_pass()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e3


def cold_and_warm(job: str) -> list[float]:
    torch.manual_seed(1)
    one_pass = whole_jobs.JOBS[job]()
    return [milliseconds(one_pass), milliseconds(one_pass)]


def answer(allocator: Allocator, words: list[str]) -> str:
    if words == ["ready"]:
        return "="
    try:
        _, job = words
        return "= " + " ".join(map(str, [*cold_and_warm(job), *allocator.peaks()]))
    except Exception as error:
        return "! " + " ".join(repr(error).split())


def clear(allocator: Allocator) -> None:
    """Leaves the device to the next contender."""
    gc.collect()
    # What is left are modules. Going through them again would take as long as a pass.
    gc.freeze()
    torch.cuda.synchronize()
    torch._C._cuda_clearCublasWorkspaces()
    allocator.reset()


def main() -> None:
    allocator: Allocator = Plugged(sys.argv[1]) if sys.argv[1:] else Native()
    # cuDNN's attention compiles a kernel for each new length, which would hide everything else.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.cuda.init()
    for line in sys.stdin:
        reply = answer(allocator, line.split())
        clear(allocator)
        print(f"\n{reply}", flush=True)


if __name__ == "__main__":
    main()
