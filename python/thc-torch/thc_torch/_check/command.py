"""`thc-torch check`: reads a project's files, and runs none of them."""

from __future__ import annotations

import collections
import os
import re
from collections.abc import Iterator
from pathlib import Path

from thc_torch._check.findings import Finding, signs_in
from thc_torch._check.native import check_native, defined_in
from thc_torch._check.python import check_python
from thc_torch._check.requirements import check_requirements
from thc_torch._project.evidence import Age, find_version
from thc_torch._project.files import NATIVE_SUFFIXES, REQUIREMENTS, files_in, read, without_comments
from thc_torch._project.roots import root_of
from thc_torch._rows import BUILD, CYTHON, LEFT, Verdict
from thc_torch._settings import written_for

_OTHER_CODE = {".ipynb": "notebooks", ".lua": "Lua files", ".m": "MATLAB files"}


def print_findings(folder: Path) -> int:
    """Return the exit status."""
    age, asked = find_version(root_of(folder.resolve())), written_for()
    age = age.as_asked(asked) if asked else age
    unread: list[str] = []
    found = sorted(set(_findings(folder, age, unread)), key=lambda pair: (pair[0], pair[1].line, pair[1].message))
    lines = [str(age), *(f"not read: {what}" for what in unread)]
    # What needs the reader comes last, where a terminal leaves it in sight.
    for verdict in Verdict:
        lines += [f"{path}:{one.line}: {verdict.value}: {one.message}" for path, one in found if one.verdict == verdict]
    counts = collections.Counter(finding.verdict for _, finding in found)
    lines.append(
        ", ".join([*(f"{verdict.value}: {counts[verdict]}" for verdict in Verdict), f"not read: {len(unread)}"])
    )
    print(os.fsencode("\n".join(lines)).decode(errors="replace"))
    return 1 if counts[LEFT] else 0


def _is_script(path: Path) -> bool:
    return path.suffix in (".sh", ".mk", ".cmake") or path.name in ("Makefile", "makefile", "CMakeLists.txt")


def _is_requirements(path: Path) -> bool:
    return bool(REQUIREMENTS.fullmatch(path.name)) or (path.parent.name == "requirements" and path.suffix == ".txt")


def _findings(folder: Path, age: Age, unread: list[str]) -> Iterator[tuple[Path, Finding]]:
    def unreadable(error: OSError) -> None:
        unread.append(f"{error.filename}: {error.strerror}")

    def enters(inside: Path) -> bool:
        if inside.is_symlink():
            unread.append(f"{inside}, which is a link")
        return True

    files = [path for path in files_in(folder, enters, unreadable) if path.is_file()]
    for suffix, kind in _OTHER_CODE.items():
        if paths := [path for path in files if path.suffix == suffix]:
            unread.append(f"{kind} ({len(paths)}), such as {paths[0]}")
    texts = {}
    for path in files:
        if path.suffix in (".py", ".pyx", *NATIVE_SUFFIXES) or _is_script(path) or _is_requirements(path):
            try:
                texts[path] = read(path)
            except OSError as error:
                yield path, Finding(1, LEFT, f"cannot be read: {error.strerror}")
    native = {path: without_comments(path, text) for path, text in texts.items() if path.suffix in NATIVE_SUFFIXES}
    own = {path.name for path in files}.union(*map(defined_in, native.values()))
    for path, text in texts.items():
        findings = list(check_requirements(text)) if _is_requirements(path) else []
        if path in native:
            findings += check_native(path, native[path], own, age)
        elif _is_script(path):
            findings += signs_in(re.sub(r"(?m)(^|[ \t])#.*", "", text), BUILD, age)
        elif path.suffix == ".pyx":
            findings += signs_in(without_comments(path, text), CYTHON, age)
        yield from ((path, finding) for finding in findings)
    yield from check_python({path: text for path, text in texts.items() if path.suffix == ".py"}, files, age, unread)
