"""Times a torch.utils.ffi call against one of PyTorch's own operators: thc-torch run python ffi_call.py"""

from __future__ import annotations

import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.utils.ffi import create_extension

CALLS, ROUNDS = 2000, 15
HOST = "void add_cpu(THFloatTensor *a, THFloatTensor *b, THFloatTensor *sum)"
HOST_BODY = """{
  THFloatTensor_resizeAs(sum, a);
  float *x = THFloatTensor_data(a), *y = THFloatTensor_data(b), *z = THFloatTensor_data(sum);
  for (long i = 0; i < a->size[0]; i++) z[i] = x[i] + y[i];
}
"""
DEVICE = "void add_cuda(THCudaTensor *a, THCudaTensor *b, THCudaTensor *sum)"
KERNEL = """
#include <THC/THC.h>
extern THCState *state;
__global__ void add(float *a, float *b, float *sum) { sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }
extern "C" void add_cuda(THCudaTensor *a, THCudaTensor *b, THCudaTensor *sum) {
  THCudaTensor_resizeAs(state, sum, a);
  add<<<1, a->size[0], 0, THCState_getCurrentStream(state)>>>(
      THCudaTensor_data(state, a), THCudaTensor_data(state, b), THCudaTensor_data(state, sum));
}
"""


def build(folder: Path, with_cuda: bool) -> Any:
    (folder / "add.h").write_text(f"{HOST};\n" + (f"{DEVICE};\n" if with_cuda else ""))
    (folder / "add.c").write_text(f"#include <TH/TH.h>\n{HOST} {HOST_BODY}")
    objects = []
    if with_cuda:
        (folder / "kernel.cu").write_text(KERNEL)
        subprocess.run(["nvcc", "-c", "-O2", "-arch=native", "-Xcompiler=-fPIC", "kernel.cu"], cwd=folder, check=True)
        objects.append(str(folder / "kernel.o"))
    script = str(folder / "build.py")
    create_extension("add", "add.h", ["add.c"], False, with_cuda, relative_to=script, extra_objects=objects).build()
    sys.path.insert(0, str(folder))
    return importlib.import_module("add")


def microseconds(call: Callable[[], object], device: str) -> float:
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    if device == "cuda":
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def compare(label: str, function: Any, device: str) -> None:
    a, b, result = (torch.rand(256, device=device) for _ in range(3))
    function(a, b, result)
    torch.testing.assert_close(result, a + b)
    calls = (lambda: function(a, b, result), lambda: torch.add(a, b, out=result), lambda: torch.add(a, b))
    rounds = [[microseconds(call, device) for call in calls] for _ in range(ROUNDS)]
    ours, *peers = map(statistics.median, zip(*rounds))
    theirs = min(peers)
    print(f"{label:22}{ours:6.2f} us, torch.add {theirs:6.2f} us, ratio {ours / theirs:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        extension = build(Path(folder), torch.cuda.is_available())
    compare("CPU", extension.add_cpu, "cpu")
    if not torch.cuda.is_available():
        print("GPU: skipped, there is none")
        return
    compare("GPU, default stream", extension.add_cuda, "cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        compare("GPU, side stream", extension.add_cuda, "cuda")


if __name__ == "__main__":
    main()
