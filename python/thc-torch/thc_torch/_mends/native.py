"""Compiles C++ and CUDA files of this folder on first use, for one type, and calls them with tensors and integers."""

from __future__ import annotations

import ctypes
import functools
import os
import shutil
from pathlib import Path
from typing import Any

import torch

from thc_torch._cache import compiled
from thc_torch._report import report

_KEYS = {torch.float32: "float", torch.float64: "double", torch.int64: "long"}
_TYPES = {**_KEYS, torch.int32: "int", torch.bool: "bool"}


def is_on(device: str, tensor: Any) -> bool:
    """And its memory is all that there is to it. A trace would keep our results as constants."""
    if not isinstance(tensor, torch.Tensor) or not getattr(tensor, f"is_{device}"):
        return False
    return not (
        torch.jit.is_tracing() or tensor.is_quantized or torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    )


def as_keys(tensor: Any) -> Any:
    """The same values, contiguous, in a type that can be compiled for."""
    wider = torch.float32 if tensor.is_floating_point() else torch.int64
    return tensor.detach().to(tensor.dtype if tensor.dtype in _KEYS else wider).contiguous()


def _words(values: tuple[Any, ...]) -> list[int]:
    return [value.data_ptr() if hasattr(value, "data_ptr") else value for value in values]


def call(name: str, keys: Any, *rest: Any) -> None:
    getattr(_library(_KEYS[keys.dtype]), name)(*map(ctypes.c_int64, _words((keys, *rest))))


@functools.lru_cache(maxsize=None)
def _library(key: str) -> ctypes.CDLL:
    source, compiler = Path(__file__).with_name("ties.cpp"), shutil.which("c++") or os.environ.get("CXX", "c++")
    command = [compiler, "-shared", "-std=c++11", "-O2", f"-DKEY={key}", str(source)]
    return ctypes.CDLL(str(compiled("libthc_torch_ties.so", command, [source])))


@functools.lru_cache(maxsize=None)
def can_launch(file: str, device: int) -> bool:
    try:
        with torch.cuda.device(device):
            torch.cuda.current_stream().query()
            _module(file, "float", device)
    except OSError as error:
        report(f"what needs {file}.cu will not be mended: {error}")
        return False
    return True


def launch(name: str, blocks: int, threads: int, keys: Any, *rest: Any) -> None:
    """Launches the kernel FILE.FUNCTION on the current stream."""
    words, context = (ctypes.c_int64 * (1 + len(rest)))(*_words((keys, *rest))), ctypes.c_void_p()
    first, device = ctypes.addressof(words), keys.get_device()
    addresses = (ctypes.c_void_p * len(words))(*range(first, first + 8 * len(words), 8))
    with torch.cuda._DeviceGuard(device):
        _cuda("cuCtxGetCurrent", ctypes.byref(context))
        if not context:
            # This thread has not used the GPU yet.
            torch.cuda.synchronize()
        kernel = _kernel(name, _TYPES[keys.dtype], device)
        stream = ctypes.c_void_p(torch._C._cuda_getCurrentRawStream(device))
        _cuda("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, stream, addresses, None)


@functools.lru_cache(maxsize=None)
def _kernel(name: str, key: str, device: Any) -> ctypes.c_void_p:
    (file, function), kernel = name.split("."), ctypes.c_void_p()
    _cuda("cuModuleGetFunction", ctypes.byref(kernel), _module(file, key, device), function.encode())
    return kernel


@functools.lru_cache(maxsize=None)
def _module(file: str, key: str, device: Any) -> ctypes.c_void_p:
    program, module, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
    source = Path(__file__).with_name(f"{file}.cu").read_bytes()
    options = [b"-arch=sm_%d%d" % torch.cuda.get_device_capability(device), b"-std=c++17", f"-DKEY={key}".encode()]
    _cuda("nvrtcCreateProgram", ctypes.byref(program), source, None, 0, None, None)
    try:
        _cuda("nvrtcCompileProgram", program, len(options), (ctypes.c_char_p * len(options))(*options))
        _cuda("nvrtcGetCUBINSize", program, ctypes.byref(size))
        code = ctypes.create_string_buffer(size.value)
        _cuda("nvrtcGetCUBIN", program, code)
    finally:
        _cuda("nvrtcDestroyProgram", ctypes.byref(program))
    _cuda("cuModuleLoadData", ctypes.byref(module), code)
    return module


def _cuda(name: str, *arguments: Any) -> None:
    status = getattr(_cuda_libraries(), name)(*arguments)
    if status:
        raise OSError(f"{name} failed with status {status}")


@functools.lru_cache(maxsize=None)
def _cuda_libraries() -> ctypes.CDLL:
    # It links the driver, and the NVRTC that came with this PyTorch.
    return ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libcaffe2_nvrtc.so"))
