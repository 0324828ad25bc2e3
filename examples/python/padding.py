"""Runs padding.c on the arrays and the stream of PyTorch, CuPy or NumPy, without copying them.

usage: padding.py EXTENSION torch|cupy|numpy
"""

import ctypes
import importlib
import sys
from ctypes import c_float, c_int, c_long, c_void_p
from typing import Any

import thc


class Padding:
    """The functions of the compiled extension. They queue their work on libTHC's current stream."""

    def __init__(self, path: str) -> None:
        extension = ctypes.CDLL(path)
        self._fill_border = thc.bind("fill_border", c_int, c_void_p, c_long, c_float, source=extension)
        self._pad_forward = thc.bind("pad_forward", c_int, c_void_p, c_void_p, c_long, c_float, source=extension)

    def fill_border(self, image: Any, width: int, value: float) -> None:
        self._fill_border(_matrix(image), width, value)

    def pad(self, image: Any, width: int, value: float) -> thc.Tensor:
        output = thc.Tensor()
        self._pad_forward(_matrix(image), output, width, value)
        return output


def _matrix(array: Any) -> thc.Tensor:
    tensor = thc.from_dlpack(array)
    if tensor.dtype != "float32" or len(tensor.shape) != 2:
        raise ValueError(f"expected a matrix of float32, not {tensor.dtype} with the shape {tensor.shape}")
    return tensor


def main(extension: str, library: str) -> None:
    arrays = importlib.import_module(library)
    if library == "torch":
        image, stream = arrays.ones(2, 3, device="cuda"), thc.Stream.wrap(arrays.cuda.current_stream())
    elif library == "cupy":
        image, stream = arrays.ones((2, 3), "float32"), thc.Stream.wrap(arrays.cuda.get_current_stream())
    else:
        image, stream = arrays.ones((2, 3), "float32"), thc.Stream()
    with stream:
        padded = arrays.from_dlpack(Padding(extension).pad(image, 1, 7.0))
    print(padded)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in ("torch", "cupy", "numpy"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
