"""Loads libTHC, and binds C functions through ctypes, which releases the GIL during each call."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent

_NAME = "libTHC.so.0"
_ERRORS_RETURN = 1
_KINDS = dict(enumerate(["argument", "out of memory", "state", "driver", "io", "internal"], start=1))


def _load() -> ctypes.CDLL:
    """Globally: the native module and old extensions do not link it, and whatever does gets this copy, by its name."""
    try:
        return ctypes.CDLL(_NAME, os.RTLD_GLOBAL | os.RTLD_NOLOAD)
    except OSError:
        path = os.path.expanduser(os.environ.get("THC_LIBRARY") or PACKAGE / "lib" / _NAME)
    try:
        return ctypes.CDLL(path, os.RTLD_GLOBAL)
    except OSError as error:
        raise ImportError(f"thc needs libTHC ({error})") from None


library = _load()
if not hasattr(library, "THC_copyArrays"):
    raise ImportError(f"this process has an older {_NAME} than thc needs: import thc first, and unset THC_LIBRARY")
library.THC_lastErrorMessage.restype = ctypes.c_char_p
# This package launches no kernels, so it can run on the host backend where there is no driver.
library.THC_noteCode(False)


class Error(RuntimeError):
    """A failed call. `kind` is "argument", "out of memory", "state", "driver", "io" or "internal"."""

    __module__ = "thc"

    def __init__(self, message: str, kind: str = "internal") -> None:
        super().__init__(message)
        self.kind = kind


def error_of(code: int, message: str) -> Error:
    return Error(message, _KINDS.get(code, "internal"))


def bind(name: str, result: Any, *arguments: Any, source: ctypes.CDLL = library) -> Callable[..., Any]:
    """A C function of libTHC, or of an extension in `source`, that raises `Error` if libTHC fails during the call."""
    function = source[name]
    function.restype, function.argtypes = result, arguments

    def checked(*values: Any) -> Any:
        mode = library.THC_setErrorMode(_ERRORS_RETURN)
        try:
            library.THC_clearError()
            value = function(*values)
            if code := library.THC_lastError():
                raise error_of(code, library.THC_lastErrorMessage().decode(errors="replace"))
            return value
        finally:
            library.THC_setErrorMode(mode)

    return checked
