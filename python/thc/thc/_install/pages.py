"""Lets another process map the pages of `expandable` mode, which CUDA's own IPC handles cannot name.

The driver gives a page as a file descriptor, and only a Unix socket can carry one wherever CUDA's IPC works: PyTorch's
way, `pidfd_getfd`, needs the right to trace the sender. So a handle names a socket, where the sender has a thread.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import hmac
import itertools
import os
import socket
import struct
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator
from ctypes import byref, c_int, c_uint64
from typing import Any

from thc._library import Error

# PyTorch takes the first byte for a later version's, and refuses it.
MARK = b"\x7fthc"
# The mark, the socket's name, the sender's secret, and where the pages start. The size of each follows.
_HEAD = struct.Struct("4s16s32sQ")
# One receiver that has stopped holds up the others for this long.
_PATIENCE_SECONDS = 10
_FILE_DESCRIPTOR, _ON_DEVICE, _READ_WRITE, _RELAXED = 1, 1, 3, 2


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: Any) -> None:
    if code := getattr(_driver(), name)(*(c_uint64(one) if isinstance(one, int) else one for one in arguments)):
        raise Error(f"{name} failed with code {code}, for memory that processes share", "driver")


def _output(name: str, *arguments: Any) -> int:
    result = c_uint64()
    _call(name, byref(result), *arguments)
    return result.value


@functools.cache
def _context_of(device: int) -> int:
    return _output("cuDevicePrimaryCtxRetain", device)


@contextlib.contextmanager
def _on(device: int) -> Iterator[None]:
    """In its context, and so that no call breaks a graph capture."""
    mode = c_int(_RELAXED)
    with contextlib.ExitStack() as restore:
        _call("cuCtxPushCurrent_v2", _context_of(device))
        restore.callback(_output, "cuCtxPopCurrent_v2")
        _call("cuThreadExchangeStreamCaptureMode", byref(mode))
        restore.callback(_call, "cuThreadExchangeStreamCaptureMode", byref(mode))
        yield


def _pages_of(handle: bytes) -> list[range]:
    sizes = memoryview(handle)[_HEAD.size :].cast("Q")
    starts = itertools.accumulate(sizes, initial=_HEAD.unpack_from(handle)[3])
    return [range(start, start + size) for start, size in zip(starts, sizes)]


def _socket_address(name: bytes) -> bytes:
    """Abstract, so that no file is left behind."""
    return b"\0thc-" + name.hex().encode()


class _Server:
    def __init__(self) -> None:
        self.name, self.secret = os.urandom(16), os.urandom(32)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.settimeout(None)
        self._listener.bind(_socket_address(self.name))
        self._listener.listen()
        # Or else a receiver would wait for ever, once only a forked child is left.
        os.register_at_fork(after_in_child=self._listener.close)
        threading.Thread(target=self._serve, name="thc-sharing", daemon=True).start()

    def _serve(self) -> None:
        while True:
            # The receiver reports a failure, as the connection closes.
            with contextlib.suppress(Exception), self._listener.accept()[0] as connection:
                connection.settimeout(_PATIENCE_SECONDS)
                self._answer(connection)

    def _answer(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as request:
            handle = request.read(_HEAD.size)
            if len(handle) < _HEAD.size or not hmac.compare_digest(_HEAD.unpack(handle)[2], self.secret):
                return
            handle += request.read()
        for addresses in _pages_of(handle):
            with contextlib.ExitStack() as held:
                page, file = _output("cuMemRetainAllocationHandle", addresses.start), c_int()
                held.callback(_call, "cuMemRelease", page)
                _call("cuMemExportToShareableHandle", byref(file), page, _FILE_DESCRIPTOR, 0)
                held.callback(os.close, file.value)
                socket.send_fds(connection, [b"."], [file.value])


_server = functools.cache(_Server)


def handle_of(address: int, size: int, device: int) -> tuple[bytes, int]:
    """Names the pages under that memory, and gives its offset in them. Keep it while a receiver has the `Mapping`."""
    page_size = c_uint64()
    with _on(device):
        start = _output("cuMemGetAddressRange_v2", byref(page_size), address)
        sizes, end = [page_size.value], start + page_size.value
        while end < address + size:
            _output("cuMemGetAddressRange_v2", byref(page_size), end)
            sizes.append(page_size.value)
            end += page_size.value
    server = _server()
    return _HEAD.pack(MARK, server.name, server.secret, start) + struct.pack(f"{len(sizes)}Q", *sizes), address - start


class Mapping:
    """The pages are at `start` for as long as this lives."""

    def __init__(self, start: int) -> None:
        self.start = start


# Small tensors share a page, and mapping one takes about a millisecond.
_mappings: weakref.WeakValueDictionary[tuple[bytes, int], Mapping] = weakref.WeakValueDictionary()
# Nothing is unmapped between a mapping and its access, which can corrupt driver 580's heap. A finaliser can run there.
_changing = threading.Lock()
_unused: list[tuple[int, contextlib.ExitStack]] = []


def mapping_of(handle: bytes, device: int, peers: Iterable[int]) -> Mapping:
    """Those of `peers` get access that the driver allows."""
    with _changing:
        if (mapping := _mappings.get((handle, device))) is None:
            with _on(device):
                start, unmap = _map(handle, device, peers)
            mapping = _mappings[handle, device] = Mapping(start)
            weakref.finalize(mapping, _discard, os.getpid(), device, unmap).atexit = False
    _unmap_unused()
    return mapping


def _map(handle: bytes, device: int, peers: Iterable[int]) -> tuple[int, contextlib.ExitStack]:
    theirs = _pages_of(handle)
    size = sum(map(len, theirs))
    with contextlib.ExitStack() as unmap, contextlib.closing(_receive(handle)) as received:
        start = _output("cuMemAddressReserve", size, 0, 0, 0)
        unmap.callback(_call, "cuMemAddressFree", start, size)
        for addresses, page in zip(theirs, received):
            address = start + addresses.start - theirs[0].start
            _call("cuMemMap", address, len(addresses), 0, page, 0)
            unmap.callback(_call, "cuMemUnmap", address, len(addresses))
        _grant_access(start, size, device)
        for peer in peers:
            with contextlib.suppress(Error):
                _grant_access(start, size, peer)
        return start, unmap.pop_all()


def _grant_access(start: int, size: int, device: int) -> None:
    _call("cuMemSetAccess", start, size, struct.pack("3i", _ON_DEVICE, device, _READ_WRITE), 1)


def _receive(handle: bytes) -> Generator[int, None, None]:
    """The driver's handle of each page in turn, which is valid until the next."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(_socket_address(_HEAD.unpack_from(handle)[1]))
            connection.sendall(handle)
            connection.shutdown(socket.SHUT_WR)
            while files := socket.recv_fds(connection, 1, 1)[1]:
                with contextlib.ExitStack() as held:
                    held.callback(os.close, files[0])
                    page = _output("cuMemImportFromShareableHandle", files[0], _FILE_DESCRIPTOR)
                    held.callback(_call, "cuMemRelease", page)
                    yield page
            raise ConnectionError("it gave no page")
    except OSError as error:
        message = f"the process that shared this memory has ended or freed it, or cannot be reached: {error}"
        raise Error(message, "state") from None


def _discard(process: int, device: int, unmap: contextlib.ExitStack) -> None:
    # A forked child cannot use CUDA.
    if process == os.getpid():
        _unused.append((device, unmap))
        _unmap_unused()


def _unmap_unused() -> None:
    while _unused and _changing.acquire(blocking=False):
        try:
            while _unused:
                device, unmap = _unused.pop()
                with _on(device):
                    _wait_for_device()
                    unmap.close()
        finally:
            _changing.release()


def _wait_for_device() -> None:
    """Unmapping does not wait for work that uses the memory. A free does, and breaks no capture."""
    try:
        _call("cuMemFree_v2", _output("cuMemAlloc_v2", 512))
    except Error:
        _call("cuCtxSynchronize")
