"""Gives the tests the example extension, and the parts of the C interface that the package leaves out."""

import contextlib
import ctypes
import importlib
import os
import sys
import threading
import unittest
from ctypes import c_float, c_int, c_long, c_uint64, c_void_p
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
EXAMPLE = ROOT / "examples/python"
sys.path.insert(0, str(EXAMPLE))
os.environ["THC_HOST_DEVICES"] = "2"
# Streams that share one of the GPU's queues would be held back together.
os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "32"

thc = importlib.import_module("thc")
padding = importlib.import_module("padding").Padding(os.environ["PADDING_EXTENSION"])

Callback = ctypes.CFUNCTYPE(None, c_void_p)
add_callback = thc.bind("THCStream_addCallback", None, c_void_p, Callback, c_void_p)
new_stream = thc.bind("THCStream_newOnDevice", c_void_p, c_int, c_int, c_int)
free_stream = thc.bind("THCStream_free", None, c_void_p)
stream_refcount = thc.bind("THCStream_refcount", c_int, c_void_p)
device_count = thc.bind("THCDevice_count", c_int)
current_device = thc.bind("THCDevice_get", c_int)
allocated = thc.bind("THCCachingAllocator_currentMemoryAllocated", c_uint64, c_int)
resize = thc.bind("THCudaTensor_resize2d", None, c_void_p, c_void_p, c_long, c_long)
fill = thc.bind("THCudaTensor_fill", None, c_void_p, c_void_p, c_float)
get = thc.bind("THCudaTensor_get2d", c_float, c_void_p, c_void_p, c_long, c_long)

# NumPy has these. The twelfth is bfloat16.
TYPES = ["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128", "bool"]

_callbacks = []


def require(module, backend):
    if thc.backend() != backend:
        raise unittest.SkipTest(f"needs the {backend} backend")
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise unittest.SkipTest(str(error)) from None


def require_numpy(backend):
    numpy = require("numpy", backend)
    if numpy.lib.NumpyVersion(numpy.__version__) < "2.1.0":
        raise unittest.SkipTest("NumPy has versioned capsules from 2.1 on")
    return numpy


def matrix(rows, columns, value):
    tensor = thc.Tensor()
    resize(None, tensor, rows, columns)
    fill(None, tensor, value)
    return tensor


def values(tensor):
    rows, columns = tensor.shape
    return [[get(None, tensor, row, column) for column in range(columns)] for row in range(rows)]


@contextlib.contextmanager
def held(stream):
    """Holds the stream back inside the block, or until the function that it gives is called."""
    opened, stuck = threading.Event(), threading.Event()
    _callbacks.append(Callback(lambda _: opened.wait(20) or stuck.set()))
    add_callback(stream, _callbacks[-1], None)
    try:
        yield opened.set
    finally:
        opened.set()
        stream.synchronize()
    assert not stuck.is_set(), "something waited for the stream while it was held"
