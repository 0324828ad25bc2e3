"""PyTorch's storages in `expandable` mode, shared with another process where they lie.

PyTorch still counts the receivers, keeps the block for them, and orders them after the sender. Only the handle is ours.
"""

from __future__ import annotations

import functools
import importlib
import os
import weakref
from typing import Any

from thc._install import pages


class _Handle(bytes):
    """Unpickling it teaches a process to open it, so a receiver needs no `install()`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (bytes(self),)


def _unpickled(handle: bytes) -> _Handle:
    receive_pages(importlib.import_module("torch"))
    return _Handle(handle)


def send_pages(torch: Any) -> None:
    share = torch.UntypedStorage._share_cuda_

    def share_cuda(storage: Any) -> tuple[Any, ...]:
        device, handle, size, offset, *rest = share(storage)
        # The backend leaves it empty for pages.
        if handle == b"":
            handle, offset = pages.handle_of(storage.data_ptr(), size, device)
            handle = _Handle(handle)
        return device, handle, size, offset, *rest

    torch.UntypedStorage._share_cuda_ = share_cuda


@functools.cache
def receive_pages(torch: Any) -> None:
    open_others = torch.UntypedStorage._new_shared_cuda

    def new_shared_cuda(device: int, handle: bytes, *rest: Any) -> Any:
        if not handle.startswith(pages.MARK):
            return open_others(device, handle, *rest)
        size, offset, counter_file, counter_offset, event, must_wait = rest
        peers = (peer for peer in range(torch.cuda.device_count()) if torch.cuda.can_device_access_peer(peer, device))
        mapping = pages.mapping_of(handle, device, peers)
        storage = torch._C._construct_storage_from_data_pointer(
            mapping.start + offset, torch.device("cuda", device), size
        )
        # PyTorch keeps this object for as long as any tensor has the storage.
        storage._received = _Received(torch, device, mapping, counter_file, counter_offset)
        if must_wait:
            torch.cuda.current_stream(device).wait_event(torch.cuda.Event.from_ipc_handle(device, event))
        return storage

    torch.UntypedStorage._new_shared_cuda = staticmethod(new_shared_cuda)


class _Received:
    """Tells the sender when it goes, or else at exit. It waits for the current stream first, as PyTorch does."""

    def __init__(self, torch: Any, device: int, mapping: pages.Mapping, *counter: Any) -> None:
        self._mapping, process = mapping, os.getpid()

        def tell_sender() -> None:
            # A forked child cannot use CUDA.
            if process == os.getpid():
                torch.cuda.current_stream(device).synchronize()
                torch.UntypedStorage._release_ipc_counter_cuda(*counter)

        weakref.finalize(self, tell_sender)

    def __del__(self) -> None:
        """Before the sender is told, since it may then put other pages under the same handle."""
        del self._mapping
