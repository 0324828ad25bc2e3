"""Shared libraries that are compiled on first use, because they depend on this machine's Python or PyTorch."""

from __future__ import annotations

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from thc_torch._report import report
from thc_torch._settings import INSIDE_COMPILER


def compiled(name: str, command: list[str], depends: Iterable[Path], notice: str = "") -> Path:
    """Return the library that `command` writes, compiling it unless that was done for the same `depends`."""
    digest = hashlib.sha256(repr((os.uname().machine, command)).encode())
    for path in depends:
        digest.update(path.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    library = cache / "thc-torch" / digest.hexdigest()[:16] / name
    if library.exists():
        return library
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        lock = (library.parent / "lock").open("w")
    except OSError as error:
        raise OSError(f"{error}; set XDG_CACHE_HOME to a folder that can be written") from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            if notice:
                report(notice)
            _compile(command, library)
    return library


def _compile(command: list[str], library: Path) -> None:
    partial = library.with_suffix(".part")
    result = subprocess.run(
        [*command, "-shared", "-fPIC", "-o", str(partial)],
        env={**os.environ, INSIDE_COMPILER: "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise OSError(f"{command[0]} could not compile {library.name}:\n{result.stderr}")
    partial.rename(library)
