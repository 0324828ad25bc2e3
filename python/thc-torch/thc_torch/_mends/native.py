"""Compiles ties.cpp and ties.cu on first use, for one type of key, and calls them with tensors and integers."""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
from pathlib import Path
from typing import Any

import torch

from thc_torch._cache import compiled

_KEYS = {torch.float32: "float", torch.float64: "double", torch.int64: "long"}


def as_keys(tensor: Any) -> Any:
    """The same values, contiguous, in a type that can be compiled for."""
    wider = torch.float32 if tensor.is_floating_point() else torch.int64
    return tensor.detach().to(tensor.dtype if tensor.dtype in _KEYS else wider).contiguous()


def _words(values: tuple[Any, ...]) -> list[ctypes.c_int64]:
    return [ctypes.c_int64(value.data_ptr() if isinstance(value, torch.Tensor) else value) for value in values]


def call(name: str, keys: Any, *rest: Any) -> None:
    getattr(_library(_KEYS[keys.dtype]), name)(*_words((keys, *rest)))


@functools.lru_cache(maxsize=None)
def _library(key: str) -> ctypes.CDLL:
    source, compiler = Path(__file__).with_name("ties.cpp"), shutil.which("c++") or os.environ.get("CXX", "c++")
    command = [compiler, "-shared", "-std=c++11", "-O2", f"-DKEY={key}", str(source)]
    return ctypes.CDLL(str(compiled("libthc_torch_ties.so", command, [source])))


def launch_sort(blocks: int, threads: int, keys: Any, *rest: Any) -> None:
    """On the current stream. PyTorch must have launched work from this thread, which makes its context current."""
    words = _words((keys, *rest))
    addresses = (ctypes.c_void_p * len(words))(*map(ctypes.addressof, words))
    with torch.cuda.device(keys.device):
        kernel = _kernel(_KEYS[keys.dtype], keys.device)
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        _cuda("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, stream, addresses, None)


@functools.lru_cache(maxsize=None)
def _kernel(key: str, device: Any) -> ctypes.c_void_p:
    program, module, kernel, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
    source = Path(__file__).with_name("ties.cu").read_bytes()
    options = [b"-arch=sm_%d%d" % torch.cuda.get_device_capability(device), f"-DKEY={key}".encode()]
    _cuda("nvrtcCreateProgram", ctypes.byref(program), source, None, 0, None, None)
    try:
        _cuda("nvrtcCompileProgram", program, len(options), (ctypes.c_char_p * len(options))(*options))
        _cuda("nvrtcGetCUBINSize", program, ctypes.byref(size))
        code = ctypes.create_string_buffer(size.value)
        _cuda("nvrtcGetCUBIN", program, code)
    finally:
        _cuda("nvrtcDestroyProgram", ctypes.byref(program))
    _cuda("cuModuleLoadData", ctypes.byref(module), code)
    _cuda("cuModuleGetFunction", ctypes.byref(kernel), module, b"sort_rows")
    return kernel


def _cuda(name: str, *arguments: Any) -> None:
    status = getattr(_cuda_libraries(), name)(*arguments)
    if status:
        raise OSError(f"{name} failed with status {status}")


@functools.lru_cache(maxsize=None)
def _cuda_libraries() -> ctypes.CDLL:
    # It links the driver, and the NVRTC that came with this PyTorch.
    return ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libcaffe2_nvrtc.so"))
