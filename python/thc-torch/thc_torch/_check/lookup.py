"""Looks names up in the installed packages, as they are with the mends. Importing those is kept to another process."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from thc_torch import _PACKAGE

_MOST_SECONDS = 300
# Importing these does something.
_PROGRAMS = {"__main__", "antigravity", "this"}


class Answers(NamedTuple):
    # For each name that is not there, as much of it as was needed to tell.
    missing: dict[str, str]
    # By package, why its names could not be looked up.
    unread: dict[str, str]


def look_up(names: set[str]) -> Answers:
    answers = Answers({}, {})
    pending = sorted(names)
    while pending:
        lines = _ask(pending)
        for name, (missing, problem) in zip(pending, lines):
            if missing:
                answers.missing[name] = missing
            if problem:
                answers.unread[name.partition(".")[0]] = problem
        pending = pending[len(lines) :]
        if pending:
            package = pending[0].partition(".")[0]
            answers.unread[package] = "crashed or hung as it was imported"
            pending = [name for name in pending if name.partition(".")[0] != package]
    return answers


def _ask(names: list[str]) -> list[list[str]]:
    # An empty folder, so that none of the project's files is imported.
    with tempfile.TemporaryDirectory() as folder:
        start = f"import sys; sys.path.append({str(_PACKAGE.parent)!r}); import {__name__} as m; m.answer(sys.argv[1])"
        output = Path(folder, "answers")
        output.touch()
        with contextlib.suppress(subprocess.TimeoutExpired):
            command = [sys.executable, "-c", start, str(output)]
            environment = {**os.environ, "THC_TORCH": ""}
            question = json.dumps(names).encode()
            subprocess.run(
                command, input=question, cwd=folder, env=environment, capture_output=True, timeout=_MOST_SECONDS
            )
        return [json.loads(line) for line in output.read_text().splitlines()]


def answer(output: str) -> None:
    from thc_torch._startup.applying import apply_table
    from thc_torch._startup.imports import ImportHooks

    names = json.load(sys.stdin)
    hooks = ImportHooks()
    sys.meta_path.insert(0, hooks)
    apply_table(hooks)
    with open(output, "w") as file:
        for name in names:
            try:
                found = _find(name.split("."))
            except (Exception, SystemExit) as error:
                found = "", f"cannot be imported: {type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            print(json.dumps(found), file=file, flush=True)


def _find(parts: list[str]) -> tuple[str, str]:
    if _PROGRAMS & set(parts):
        return "", ""
    if parts[0] not in sys.modules and not importlib.util.find_spec(parts[0]):
        return "", "is not installed"
    value: Any = importlib.import_module(parts[0])
    for count, part in enumerate(parts[1:], 2):
        if not isinstance(value, ModuleType):
            break
        name = f"{value.__name__}.{part}"
        # A module comes first, as a function of its package may hide it.
        if count < len(parts) and name in sys.modules and not hasattr(getattr(value, part, None), parts[count]):
            value = sys.modules[name]
        elif hasattr(value, part):
            value = getattr(value, part)
        elif name in sys.modules or (hasattr(value, "__path__") and importlib.util.find_spec(name)):
            value = importlib.import_module(name)
        else:
            return ".".join(parts[:count]), ""
    return "", ""
