"""Moves PyTorch's storages to where another process can open them. See Note [Sharing] in backend.cpp."""

from __future__ import annotations

import ctypes
import functools
import importlib
import io
import pickle
import sys
from collections.abc import Callable
from typing import Any

from thc._library import Error

# These return before another thread has pickled their arguments. A move there could lose the caller's next write.
_SENT_LATER = {
    "multiprocessing.queues": {"Queue": ["put"], "JoinableQueue": ["put"]},
    "multiprocessing.pool": {"Pool": ["apply_async", "map_async", "starmap_async", "imap", "imap_unordered"]},
    "concurrent.futures.process": {"ProcessPoolExecutor": ["submit"]},
}


def move_shared_storages(torch: Any, path: str) -> None:
    # It keeps the GIL, so that no other thread moves the storage too, or starts an operation on it meanwhile.
    backend = ctypes.PyDLL(path)
    backend.thc_make_shareable.restype = ctypes.c_char_p

    def move(storage: Any, *_: Any, **__: Any) -> None:
        if refusal := backend.thc_make_shareable(ctypes.c_void_p(storage._cdata)):
            raise Error(refusal.decode(errors="replace"), "state")

    def lend(tensor: Any, *_: Any, **__: Any) -> None:
        if isinstance(tensor, torch.Tensor) and tensor.is_cuda and torch._C._has_storage(tensor):
            backend.thc_note_lent(ctypes.c_void_p(tensor.untyped_storage()._cdata))

    def move_arguments(sender: Any, *arguments: Any, **options: Any) -> None:
        if torch.cuda.is_initialized() and not isinstance(sender, sys.modules["multiprocessing.pool"].ThreadPool):
            for argument in (*arguments, *options.values()):
                _Finder(torch, move).search(argument)

    torch.UntypedStorage._share_cuda_ = _after(move, torch.UntypedStorage._share_cuda_)
    for module, classes in _SENT_LATER.items():
        for name, methods in classes.items():
            sender = getattr(importlib.import_module(module), name)
            for method in methods:
                setattr(sender, method, _after(move_arguments, getattr(sender, method)))

    torch.Tensor.__dlpack__ = _after(lend, torch.Tensor.__dlpack__)
    torch.Tensor.__cuda_array_interface__ = property(_after(lend, torch.Tensor.__cuda_array_interface__.fget))
    # Also in the modules that have imported it already.
    plain, lending = torch.to_dlpack, _after(lend, torch.to_dlpack)
    for names in [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]:
        if names.get("to_dlpack") is plain:
            names["to_dlpack"] = lending


def _after(first: Callable[..., None], function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def both(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return function(*arguments, **options)

    return both


class _Finder(pickle.Pickler):
    """Finds the device storages that pickling would. It writes no tensor and no array."""

    def __init__(self, torch: Any, found: Callable[[Any], None]) -> None:
        super().__init__(io.BytesIO(), protocol=5, buffer_callback=lambda _: None)
        self._torch, self._found = torch, found

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, self._torch.Tensor):
            if value.is_cuda and self._torch._C._has_storage(value):
                self._found(value.untyped_storage())
            return int, ()
        is_storage = isinstance(value, (self._torch.UntypedStorage, self._torch.TypedStorage))
        return (int, ()) if is_storage else NotImplemented

    def search(self, value: Any) -> None:
        try:
            self.dump(value)
        except Error:
            raise
        except Exception:
            # Only the real pickler can send it, or else that will report it.
            return
