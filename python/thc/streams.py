"""Streams and events, as torch.cuda has them."""

from __future__ import annotations

import threading
import weakref
from ctypes import c_bool, c_double, c_int, c_void_p
from typing import Any

from ._library import Handle, bind, bind_unchecked

CURRENT_DEVICE = -1
_EVENT_TIMING = 1

_exchange_device = bind("THCDevice_exchange", c_int, c_int)
_restore_device = bind_unchecked("THCDevice_restore", None, c_int)

_from_pool = bind("THCStream_fromPool", c_void_p, c_int, c_int)
_wrap = bind("THCStream_wrap", c_void_p, c_void_p, c_int)
_current = bind("THCStream_current", c_void_p, c_int)
_exchange = bind("THCStream_exchange", c_void_p, c_void_p)
_retain_stream = bind("THCStream_retain", None, c_void_p)
free_stream = bind_unchecked("THCStream_free", None, c_void_p)
_stream_device = bind("THCStream_device", c_int, c_void_p)
_native_stream = bind("THCStream_stream", c_void_p, c_void_p)
_priority = bind("THCStream_priority", c_int, c_void_p)
_query_stream = bind("THCStream_query", c_bool, c_void_p)
_synchronize_stream = bind("THCStream_synchronize", None, c_void_p)
_wait_stream = bind("THCStream_waitStream", None, c_void_p, c_void_p)

_new_event = bind("THCEvent_new", c_void_p, c_int)
_free_event = bind_unchecked("THCEvent_free", None, c_void_p)
_record = bind("THCEvent_record", None, c_void_p, c_void_p)
_block = bind("THCEvent_block", None, c_void_p, c_void_p)
_query_event = bind("THCEvent_query", c_bool, c_void_p)
_synchronize_event = bind("THCEvent_synchronize", None, c_void_p)
_elapsed_time = bind("THCEvent_elapsedTime", c_double, c_void_p, c_void_p)
_event_device = bind("THCEvent_device", c_int, c_void_p)
_native_event = bind("THCEvent_event", c_void_p, c_void_p)


class _Entered(threading.local):
    def __init__(self) -> None:
        self.previous: list[tuple[int, int]] = []


_entered = _Entered()
_wrapped: weakref.WeakValueDictionary[int, Stream] = weakref.WeakValueDictionary()


def _release(address: int, _owner: object) -> None:
    free_stream(address)


def _checked(value: Any, *kinds: type) -> Any:
    """ctypes would take any number or handle for the pointer."""
    if not isinstance(value, kinds):
        raise TypeError(f"expected a thc.{kinds[0].__name__}, not {type(value).__qualname__}")
    return value


class Stream(Handle):
    """A pool stream of the current device, urgent if `priority` is negative; or the `THCStream *` in `_cdata`, shared.

    Inside `with stream:` it is this thread's current stream, and its device the current device.
    """

    def __init__(self, priority: int = 0, _cdata: int = 0) -> None:
        address = _cdata or _from_pool(-1 if priority < 0 else 0, CURRENT_DEVICE)
        _retain_stream(address)
        self._own(address, _release, _wrapped.get(address))

    @classmethod
    def current(cls, device: int = CURRENT_DEVICE) -> Stream:
        return cls(_cdata=_current(device))

    @classmethod
    def wrap(cls, stream: Any, device: int = CURRENT_DEVICE) -> Stream:
        """A stream of PyTorch or CuPy, which is kept alive; or a `cudaStream_t` as a number, which the caller keeps."""
        native = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        if not isinstance(native, int):
            raise TypeError(f"expected a stream of PyTorch or CuPy, or a number, not {type(stream).__qualname__}")
        if device == CURRENT_DEVICE:
            device = getattr(stream, "device_index", getattr(stream, "device_id", CURRENT_DEVICE))
        self = cls.__new__(cls)
        self._own(_wrap(native, device), _release, stream)
        _wrapped[self._cdata] = self
        return self

    @property
    def device(self) -> int:
        return int(_stream_device(self))

    @property
    def cuda_stream(self) -> int:
        return int(_native_stream(self) or 0)

    @property
    def priority(self) -> int:
        return int(_priority(self))

    def query(self) -> bool:
        return bool(_query_stream(self))

    def synchronize(self) -> None:
        _synchronize_stream(self)

    def wait_stream(self, other: Stream) -> None:
        _wait_stream(self, _checked(other, Stream))

    def __enter__(self) -> Stream:
        device = _exchange_device(self.device)
        try:
            _entered.previous.append((device, _exchange(self)))
        except BaseException:
            _restore_device(device)
            raise
        return self

    def __exit__(self, *_exception: object) -> None:
        device, stream = _entered.previous.pop()
        try:
            free_stream(_exchange(stream))
        finally:
            free_stream(stream)
            _restore_device(device)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and (self.device, self.cuda_stream) == (other.device, other.cuda_stream)

    def __hash__(self) -> int:
        return hash((self.device, self.cuda_stream))

    def __repr__(self) -> str:
        return f"<thc.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"


class Event(Handle):
    """A point in a stream. It belongs to the device of its first record. No stream means the current one."""

    def __init__(self, enable_timing: bool = False) -> None:
        self._own(_new_event(_EVENT_TIMING if enable_timing else 0), _free_event)

    def record(self, stream: Stream | None = None) -> None:
        _record(self, _checked(stream, Stream, type(None)))

    def wait(self, stream: Stream | None = None) -> None:
        """Later work on the stream waits for the event. The caller does not."""
        _block(self, _checked(stream, Stream, type(None)))

    def query(self) -> bool:
        return bool(_query_event(self))

    def elapsed_time(self, end_event: Event) -> float:
        """In milliseconds."""
        return float(_elapsed_time(self, _checked(end_event, Event)))

    def synchronize(self) -> None:
        _synchronize_event(self)

    @property
    def device(self) -> int | None:
        """None until recorded."""
        device = int(_event_device(self))
        return None if device < 0 else device

    @property
    def cuda_event(self) -> int:
        """The `cudaEvent_t`: 0 until recorded."""
        return int(_native_event(self) or 0)
