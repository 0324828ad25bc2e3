"""DLPack's versioned struct, and the capsules that carry it between Python libraries."""

import contextlib
import ctypes
import sys
from collections import deque
from ctypes import c_char_p, c_int, c_int32, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p, py_object

from ._library import bind_unchecked

CPU, CUDA = 1, 2
VERSION = (1, 0)
# A capsule keeps a pointer to its name, so these must stay alive.
_FRESH, _USED = b"dltensor_versioned", b"used_dltensor_versioned"

_new = bind_unchecked("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p, source=ctypes.pythonapi)
_is_valid = bind_unchecked("PyCapsule_IsValid", c_int, py_object, c_char_p, source=ctypes.pythonapi)
_pointer = bind_unchecked("PyCapsule_GetPointer", c_void_p, py_object, c_char_p, source=ctypes.pythonapi)
_rename = bind_unchecked("PyCapsule_SetName", c_int, py_object, c_char_p, source=ctypes.pythonapi)


class ManagedTensor(ctypes.Structure):
    """DLManagedTensorVersioned, as far as the element type."""

    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
        ("flags", c_uint64),
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
    )


def contents(capsule: object) -> ManagedTensor:
    if not _is_valid(capsule, _FRESH):
        raise BufferError(f"expected an unused, versioned DLPack capsule, not {capsule!r}")
    return ManagedTensor.from_address(_pointer(capsule, _FRESH))


def mark_used(capsule: object) -> None:
    _rename(capsule, _USED)


# A destructor written in Python would swallow the exception of a consumer that refuses the capsule.
# So ours have none, and wait here until they are taken or abandoned.
_offered: deque[object] = deque()


def offer(managed: int) -> object:
    release_abandoned()
    capsule = _new(managed, _FRESH, None)
    _offered.append(capsule)
    return capsule


def release_abandoned() -> None:
    # Another thread may empty the queue first.
    with contextlib.suppress(IndexError):
        for _ in range(len(_offered)):
            capsule, unshared = _offered.popleft(), object()
            if sys.getrefcount(capsule) > sys.getrefcount(unshared):
                _offered.append(capsule)
            elif _is_valid(capsule, _FRESH):
                managed = contents(capsule)
                managed.deleter(ctypes.addressof(managed))
