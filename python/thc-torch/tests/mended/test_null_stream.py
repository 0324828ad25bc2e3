"""An extension's work with no stream stays in order with PyTorch's current one. Run under `thc-torch run`."""

import ctypes
import tempfile
import unittest
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

SOURCE = """
#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/reverse.h>
__global__ void add_one(int *values) { values[threadIdx.x]++; }
extern "C" void launch(int *values) { add_one<<<1, 2>>>(values); }
extern "C" void copy(int *values) { cudaMemcpy(values, values + 1, 4, cudaMemcpyDeviceToDevice); }
extern "C" void clear(int *values) { cudaMemset(values, 0, 4); }
extern "C" void reverse(int *values) { thrust::reverse(thrust::device, values, values + 2); }
// Small integers are tiny floats, which this doubles exactly. It has more arguments than registers.
extern "C" void twice(float *values) {
  static cublasHandle_t handle;
  if (!handle) cublasCreate(&handle);
  const float two = 2, zero = 0;
  cublasSgeam(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, &two, values, 2, &zero, values, 2, values, 2);
}
"""


@unittest.skipUnless(torch.cuda.is_available(), "needs a GPU")
class NullStream(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "old.cu").write_text(SOURCE)
            load(
                "old", [f"{folder}/old.cu"], extra_ldflags=["-lcublas"], build_directory=folder, is_python_module=False
            )
            cls.extension = ctypes.CDLL(f"{folder}/old.so")

    def call(self, name, values):
        getattr(self.extension, name)(ctypes.c_void_p(values.data_ptr()))

    def test_each_call_runs_between_the_operators_around_it(self):
        side, late = torch.cuda.Stream(), torch.tensor([10, 20], dtype=torch.int32).cuda()
        calls = {"launch": [11, 21], "copy": [20, 20], "clear": [0, 20], "reverse": [20, 10], "twice": [20, 40]}
        for name, wanted in calls.items():
            # The first round also loads the kernels, which waits for the device.
            for busy in (side, side, torch.cuda.default_stream()):
                values = torch.ones_like(late)
                torch.cuda.synchronize()
                with torch.cuda.stream(busy):
                    torch.cuda._sleep(50_000_000)
                with torch.cuda.stream(side), self.subTest(name):
                    self.call(name, values.copy_(late))
                    self.assertEqual(values.tolist(), wanted)

    def test_a_kernel_is_captured(self):
        graph, values = torch.cuda.CUDAGraph(), torch.zeros(2, dtype=torch.int32).cuda()
        with torch.cuda.graph(graph):
            self.call("launch", values)
        graph.replay()
        graph.replay()
        self.assertEqual(values.tolist(), [2, 2])
