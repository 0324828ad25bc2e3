"""Lists a project's files, and reads their code without its comments."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

NATIVE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".cuh")
# The files that say what to install.
REQUIREMENTS = re.compile(
    r"(?i).*requirements.*\.(txt|in)|.*(env|conda).*\.ya?ml|setup\.(py|cfg)|pyproject\.toml|Pipfile"
)

_C_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_PYTHON_COMMENT_OR_STRING = re.compile(
    r"#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'", re.DOTALL
)


def files_in(root: Path, enters: Callable[[Path], bool], unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    """In order, and a folder's files before `enters` is asked about the folders in it."""
    for parent, folders, names in os.walk(root, onerror=unreadable):
        if parent != str(root) and (
            parent.endswith("-packages") or any(name.endswith(".dist-info") for name in folders)
        ):
            # pip has installed these.
            folders.clear()
            continue
        yield from (Path(parent, name) for name in sorted(names) if _is_read(name))
        inside = (Path(parent, name) for name in sorted(folders))
        folders[:] = [folder.name for folder in inside if enters(folder) and not _is_foreign(folder)]


def _is_read(name: str) -> bool:
    """Quick, for a folder of a million pictures."""
    return not name.lower().endswith((".jpg", ".jpeg", ".png", ".npy", ".wav", ".xml"))


def _is_foreign(folder: Path) -> bool:
    """Whether it is hidden, an environment, or what setuptools has built."""
    is_environment = any(os.path.exists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))
    return folder.name.startswith((".", "lib.linux-", "temp.linux-")) or is_environment


def read(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def without_comments(path: Path, text: str) -> str:
    """Docstrings go too. Each line keeps its number."""
    is_native = path.suffix in NATIVE_SUFFIXES
    tokens, starts = (_C_COMMENT_OR_STRING, ("/",)) if is_native else (_PYTHON_COMMENT_OR_STRING, ("#", '"""', "'''"))
    return tokens.sub(lambda token: "\n" * token[0].count("\n") if token[0].startswith(starts) else token[0], text)


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1
