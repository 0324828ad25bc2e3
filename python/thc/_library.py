"""Loads libTHC, and turns its errors into exceptions. ctypes releases the GIL during every call."""

import ctypes
import os
import weakref
from collections.abc import Callable
from ctypes import c_char_p, c_int
from typing import Any

library = ctypes.CDLL(os.environ.get("THC_LIBRARY") or "libTHC.so.0")
library.THC_lastErrorMessage.restype = c_char_p
# This package launches no kernels, so it can run on the host backend where there is no driver.
library.THC_noteCode(False)

_ERRORS_RETURN = 1
_KINDS = dict(enumerate(["argument", "out of memory", "state", "driver", "io", "internal"], start=1))


class Error(RuntimeError):
    """A failed call. `kind` is "argument", "out of memory", "state", "driver", "io" or "internal"."""

    def __init__(self, message: str, kind: str = "internal") -> None:
        super().__init__(message)
        self.kind = kind


def bind_unchecked(name: str, result: Any, *arguments: Any, source: ctypes.CDLL = library) -> Callable[..., Any]:
    """For what never raises. A finaliser may use only these: it can run between a call and the check of its error."""
    function = source[name]
    function.restype, function.argtypes = result, arguments
    return function


def bind(name: str, result: Any, *arguments: Any, source: ctypes.CDLL = library) -> Callable[..., Any]:
    """A C function of libTHC, or of an extension in `source`, that raises `Error` if libTHC fails during the call."""
    function = bind_unchecked(name, result, *arguments, source=source)

    def checked(*values: Any) -> Any:
        mode = library.THC_setErrorMode(_ERRORS_RETURN)
        try:
            library.THC_clearError()
            value = function(*values)
            if code := library.THC_lastError():
                raise Error(library.THC_lastErrorMessage().decode(errors="replace"), _KINDS.get(code, "internal"))
            return value
        finally:
            library.THC_setErrorMode(mode)

    return checked


class Handle:
    """Owns one reference to an object of libTHC, and can be passed where C wants a pointer to it."""

    _as_parameter_: ctypes.c_void_p

    def _own(self, address: int, free: Callable[..., None], *kept_until_freed: Any) -> None:
        self._as_parameter_ = ctypes.c_void_p(address)
        finaliser = weakref.finalize(self, free, address, *kept_until_freed)
        # Other exit handlers may still use the object.
        finaliser.atexit = False

    @property
    def _cdata(self) -> int:
        return self._as_parameter_.value or 0

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")


_backend = bind("THC_backend", c_char_p)
current_device = bind("THCDevice_get", c_int)


def backend() -> str:
    """Either "cuda" or "host"."""
    return str(_backend().decode())
