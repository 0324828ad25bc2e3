"""THC tensors that share memory with other libraries' arrays."""

from __future__ import annotations

import ctypes
from ctypes import c_int, c_long, c_void_p
from typing import Any

from . import _capsules
from ._library import Handle, backend, bind, bind_unchecked, current_device
from .streams import Stream, free_stream

# Each type's infix in THC's names, and its code and bits in DLPack.
_TYPES = {
    "uint8": ("Byte", 1, 8),
    "int8": ("Char", 0, 8),
    "int16": ("Short", 0, 16),
    "int32": ("Int", 0, 32),
    "int64": ("Long", 0, 64),
    "float16": ("Half", 2, 16),
    "float32": ("", 2, 32),
    "float64": ("Double", 2, 64),
    "bool": ("Bool", 6, 8),
    "bfloat16": ("BFloat16", 4, 16),
    "complex64": ("ComplexFloat", 5, 64),
    "complex128": ("ComplexDouble", 5, 128),
}
# DLPack's numbers for the NULL stream, and for a consumer that orders its own work.
_DEFAULT_STREAM, _NO_ORDERING = 1, -1

_exchange_stream = bind_unchecked("THCStream_exchange", c_void_p, c_void_p)
_record_stream = bind("THCCachingAllocator_recordStream", None, c_void_p, c_void_p)
_synchronize_device = bind("THCDevice_synchronize", None, c_int)


class _Functions:
    """Those of one element type. Each takes a state first, and NULL is the default one."""

    def __init__(self, infix: str) -> None:
        prefix = f"THCuda{infix}Tensor_"
        self.new = bind(prefix + "new", c_void_p, c_void_p)
        self.from_dlpack = bind(prefix + "fromDLPack", c_void_p, c_void_p, c_void_p)
        self.to_dlpack = bind(prefix + "toDLPack", c_void_p, c_void_p, c_void_p)
        self.rank = bind(prefix + "nDimension", c_int, c_void_p, c_void_p)
        self.size = bind(prefix + "size", c_long, c_void_p, c_void_p, c_int)
        self.data = bind(prefix + "data", c_void_p, c_void_p, c_void_p)
        self.device = bind(prefix + "getDevice", c_int, c_void_p, c_void_p)
        self._free = bind_unchecked(prefix + "free", None, c_void_p, c_void_p)

    def free(self, address: int, stream: Stream) -> None:
        """libTHC gives imported memory back after the current stream's work, and Python may collect at any time."""
        previous = _exchange_stream(stream)
        self._free(None, address)
        _capsules.release_abandoned()
        free_stream(_exchange_stream(previous))
        free_stream(previous)


_FUNCTIONS = {name: _Functions(infix) for name, (infix, _, _) in _TYPES.items()}


def _device_type() -> int:
    return _capsules.CUDA if backend() == "cuda" else _capsules.CPU


class Tensor(Handle):
    """A `THCuda<T>Tensor *`, empty until C code resizes it. It belongs to the stream that is current now."""

    def __init__(self, dtype: str = "float32") -> None:
        if dtype not in _TYPES:
            raise TypeError(f"THC has no type {dtype!r}; it has {', '.join(_TYPES)}")
        stream = Stream.current()
        self._adopt(_FUNCTIONS[dtype].new(None), dtype, stream)

    def _adopt(self, address: int, dtype: str, stream: Stream) -> None:
        self._dtype, self._functions, self._stream = dtype, _FUNCTIONS[dtype], stream
        self._own(address, self._functions.free, stream)

    @property
    def dtype(self) -> str:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._functions.size(None, self, axis) for axis in range(self._functions.rank(None, self)))

    @property
    def device(self) -> int:
        device = int(self._functions.device(None, self))
        return int(current_device()) if device < 0 else device

    def data_ptr(self) -> int:
        return int(self._functions.data(None, self) or 0)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _device_type(), self.device if _device_type() == _capsules.CUDA else 0

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if max_version is None or max_version[0] < 1:
            raise BufferError("only versioned DLPack capsules are exported: pass max_version=(1, 0)")
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a THC tensor is exported only as it is: not as a copy, nor to another device")
        if stream != _NO_ORDERING:
            self._order_before(stream or _DEFAULT_STREAM)
        return _capsules.offer(self._functions.to_dlpack(None, self))

    def _order_before(self, native_stream: int) -> None:
        if _device_type() == _capsules.CPU:
            _synchronize_device(self.device)
            return
        consumer = Stream.wrap(0 if native_stream == _DEFAULT_STREAM else native_stream, self.device)
        for producer in {self._stream, Stream.current(self.device)} - {consumer}:
            consumer.wait_stream(producer)
        _record_stream(self.data_ptr(), consumer)


def from_dlpack(source: Any) -> Tensor:
    """Shares the memory of an array, or of a versioned capsule. The current stream waits for the array's own work."""
    capsule = source
    if hasattr(source, "__dlpack__"):
        device_type, device = source.__dlpack_device__()
        streams_matter = _capsules.CPU not in (device_type, _device_type())
        native_stream = (Stream.current(device).cuda_stream or _DEFAULT_STREAM) if streams_matter else None
        capsule = source.__dlpack__(stream=native_stream, max_version=_capsules.VERSION)
    managed = _capsules.contents(capsule)
    dtype = next((name for name, (_, *kind) in _TYPES.items() if kind == [managed.code, managed.bits]), None)
    if dtype is None:
        raise BufferError(f"THC has no type for DLPack's code {managed.code} with {managed.bits} bits")
    stream = Stream.current(managed.device)
    tensor = Tensor.__new__(Tensor)
    tensor._adopt(_FUNCTIONS[dtype].from_dlpack(None, ctypes.addressof(managed)), dtype, stream)
    _capsules.mark_used(capsule)
    return tensor
