"""Runs PyTorch jobs on one allocator: job_server.py [thc]. With no argument, that is PyTorch's own.

It answers commands as programs/serve.h does: `ready`, and `run JOB`.
"""

import gc
import importlib
import sys
import time
from collections.abc import Callable

import torch
import whole_jobs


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


def answer(words: list[str]) -> str:
    if words == ["ready"]:
        return "="
    try:
        _, job = words
        figures = [*cold_and_warm(job), torch.cuda.max_memory_reserved(), torch.cuda.max_memory_allocated()]
        return "= " + " ".join(map(str, figures))
    except Exception as error:
        return "! " + " ".join(repr(error).split())


def clear() -> None:
    """Leaves the device to the next contender."""
    gc.collect()
    # What is left are modules. Going through them again would take as long as a pass.
    gc.freeze()
    torch.cuda.synchronize()
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()


def main() -> None:
    if sys.argv[1:]:
        importlib.import_module("thc").install()
    # cuDNN's attention compiles a kernel for each new length, which would hide everything else.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.cuda.init()
    for line in sys.stdin:
        reply = answer(line.split())
        clear()
        print(f"\n{reply}", flush=True)


if __name__ == "__main__":
    main()
