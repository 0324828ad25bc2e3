"""Libraries and objects that are compiled on first use, because they depend on this machine's Python or PyTorch."""

from __future__ import annotations

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from thc_torch._report import report
from thc_torch._settings import INSIDE_COMPILER


def cache_folder(key: bytes) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    folder = cache / "thc-torch" / hashlib.sha256(key).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(f"{error}; set XDG_CACHE_HOME to a folder that can be written") from None
    return folder


def compiled(name: str, command: list[str], depends: Iterable[Path], notice: str = "") -> Path:
    """Return the file that `command` writes, compiling it unless that was done for the same `depends`."""
    library = (
        cache_folder(repr((os.uname().machine, command)).encode() + b"".join(map(Path.read_bytes, depends))) / name
    )
    if library.exists():
        return library
    with (library.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            if notice:
                report(notice)
            _compile(command, library)
    return library


def _compile(command: list[str], library: Path) -> None:
    partial = library.with_suffix(".part")
    result = subprocess.run(
        [*command, "-fPIC", "-o", str(partial)],
        env={**os.environ, INSIDE_COMPILER: "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise OSError(f"{command[0]} could not compile {library.name}:\n{result.stderr}")
    partial.rename(library)
