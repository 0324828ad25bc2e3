"""Libraries and objects that are compiled on first use, because they depend on this machine's Python or PyTorch."""

from __future__ import annotations

import fcntl
import hashlib
import os
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

# Keeps thc-torch from mending the command. The package thc has this file too, so it imports nothing of either.
_INSIDE_COMPILER = "_THC_TORCH_INSIDE_COMPILER"


def cache_folder(key: bytes) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute()
    folder = cache / __name__.partition(".")[0].replace("_", "-") / hashlib.sha256(key).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(f"{error}; set XDG_CACHE_HOME to a folder that can be written") from None
    return folder


def compiled(
    name: str, command: list[str], depends: Iterable[Path], announce: Callable[[], None] = lambda: None
) -> Path:
    """Return the file that `command` writes, compiling it unless that was done for the same `depends`."""
    library = (
        cache_folder(repr((os.uname().machine, command)).encode() + b"".join(map(Path.read_bytes, depends))) / name
    )
    if library.exists():
        return library
    with (library.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            announce()
            _compile(command, library)
    return library


def _compile(command: list[str], library: Path) -> None:
    partial = library.with_suffix(".part")
    result = subprocess.run(
        [*command, "-fPIC", "-o", str(partial)],
        env={**os.environ, _INSIDE_COMPILER: "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise OSError(f"{command[0]} could not compile {library.name}:\n{result.stderr}")
    partial.rename(library)
