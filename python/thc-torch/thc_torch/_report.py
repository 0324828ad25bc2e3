"""Prints one line for each change, once for a whole tree of processes.

pip, ninja and CMake hide or repeat what their children print. So the first process holds a nameless file of the lines
printed so far, and the others reach that file, and its standard error, through /proc. Nothing is left to clean up.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat
import tempfile

from thc_torch._settings import LEDGER

_printed: set[str] = set()


def open_ledger() -> None:
    """Make this process the one whose standard error gets the lines."""
    with tempfile.TemporaryFile() as file:
        # Inherited across exec, and above the descriptors that shell scripts use.
        descriptor = fcntl.fcntl(file, fcntl.F_DUPFD, 100)
    os.environ[LEDGER] = f"{os.getpid()} {descriptor} {os.fstat(descriptor).st_ino}"
    # Otherwise its own output would overwrite lines that others have added to a log file. GNU make does the same.
    with contextlib.suppress(OSError):
        if stat.S_ISREG(os.fstat(2).st_mode):
            fcntl.fcntl(2, fcntl.F_SETFL, fcntl.fcntl(2, fcntl.F_GETFL) | os.O_APPEND)


def report(change: str) -> None:
    if change in _printed:
        return
    _printed.add(change)
    line = os.fsencode(f"thc-torch: {change}\n")
    try:
        _print_through_first_process(line)
    except (OSError, ValueError):
        # It has exited, or its standard error is a socket.
        with contextlib.suppress(OSError):
            os.write(2, line)


def _print_through_first_process(line: bytes) -> None:
    process, descriptor, inode = map(int, os.environ.get(LEDGER, "").split())
    path = f"/proc/{process}/fd/{descriptor}"
    if os.stat(path).st_ino != inode:
        raise ProcessLookupError("another process has its number now")
    with open(path, "r+b") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        if line in ledger.readlines():
            return
        ledger.write(line)
        # Not blocking, because opening a pipe that has lost its reader would wait for ever.
        errors = os.open(f"/proc/{process}/fd/2", os.O_WRONLY | os.O_APPEND | os.O_NOCTTY | os.O_NONBLOCK)
        os.set_blocking(errors, True)
        with open(errors, "wb") as stream:
            stream.write(line)
