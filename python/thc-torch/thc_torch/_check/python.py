"""Checks Python source: its syntax, the table's signs, and each name that it takes from a package."""

from __future__ import annotations

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from thc_torch._check.findings import Finding, signs_in
from thc_torch._check.lookup import look_up
from thc_torch._check.names import Use, assigned_in, uses_in
from thc_torch._mends.syntax import without_async
from thc_torch._project.evidence import Age
from thc_torch._project.files import without_comments
from thc_torch._rows import BUILD, DIFFERS, LEFT, MENDED, NAME, PYTHON, Restore, expand
from thc_torch._table import ROWS

_BUILDS = re.compile(r"\b(cpp_extension|setuptools|distutils|create_extension|nvcc)\b")
_STANDARD = getattr(sys, "stdlib_module_names", ())
_RESTORED = {
    f"{owner}.{name}"
    for row in ROWS
    for action in row.actions
    if isinstance(action, Restore)
    for owner in expand(action.owner)
    for name in action.homes
}
_SUPPLIED = {action.owner for row in ROWS for action in row.actions if isinstance(action, Restore) and action.supply}


def check_python(
    texts: dict[Path, str], files: list[Path], age: Age, unread: list[str]
) -> Iterator[tuple[Path, Finding]]:
    own = _own_modules(files)
    uses: list[tuple[Path, Use]] = []
    assigned: set[str] = set()
    for path, text in texts.items():
        code = without_comments(path, text)
        for source in (PYTHON, BUILD) if _BUILDS.search(code) else (PYTHON,):
            yield from ((path, finding) for finding in signs_in(code, source, age))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # As bytes, which Python decodes as it would on import.
                tree = ast.parse(without_async(path.read_text("latin-1")).encode("latin-1"))
        except (SyntaxError, ValueError, RecursionError) as error:
            yield path, Finding(getattr(error, "lineno", None) or 1, LEFT, f"Python 2, or broken: {error.args[0]}")
            unread.append(f"the names in {path}, which does not parse")
            continue
        beside = {file.name.partition(".")[0] for file in path.parent.iterdir()} - {path.stem} - set(_STANDARD)
        uses += [(path, use) for use in uses_in(tree) if use.name.partition(".")[0] not in own | beside]
        assigned |= assigned_in(tree)
    yield from _check_names([(path, use) for path, use in uses if not _starts_with(use.name, assigned)], files, unread)


def _own_modules(files: list[Path]) -> set[str]:
    """Those that hide an installed package of the same name, when their folder is on the path."""
    packages = {file.parent for file in files if file.name == "__init__.py"}
    modules = {*packages, *(file for file in files if file.suffix in (".py", ".pyx", ".so"))}
    return {module.name.partition(".")[0] for module in modules if module.parent not in packages}


def _starts_with(name: str, prefixes: set[str]) -> str:
    parts = name.split(".")
    starts = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((start for start in starts if start in prefixes), "")


def _check_names(uses: list[tuple[Path, Use]], files: list[Path], unread: list[str]) -> Iterator[tuple[Path, Finding]]:
    unknown = []
    for path, use in uses:
        row = next((row for row in ROWS if row.seen_in == NAME and re.match(row.sign, use.name)), None)
        restored = _starts_with(use.name, _RESTORED)
        if restored:
            yield path, Finding(use.line, MENDED, f"{restored} is restored where it is missing")
        elif use.name in _SUPPLIED:
            yield path, Finding(use.line, MENDED, f"the removed {use.name} is supplied where it is missing")
        if row and (row.verdict == MENDED or not use.is_guarded):
            yield path, Finding(use.line, row.verdict, row.says)
        if not row and not (use.is_guarded and use.name.partition(".")[0] in _STANDARD):
            unknown.append((path, use))
    answers = look_up({use.name for _, use in unknown})
    for path, use in unknown:
        if use.name in answers.missing:
            missing = f"the installed packages have no {answers.missing[use.name]}"
            if use.is_guarded:
                yield path, Finding(use.line, DIFFERS, f"{missing}, so the code may take its other way")
            else:
                yield path, Finding(use.line, LEFT, missing)
    # A folder of the project that is put on the path at run time, or an extension that is not built yet.
    anywhere = {part.partition(".")[0] for file in files for part in file.parts}
    unread += [f"the names from {name}, which {why}" for name, why in answers.unread.items() if name not in anywhere]
