"""Mends the command line of a C or C++ compiler or of nvcc. One that needs nothing is returned as it came."""

from __future__ import annotations

import os
from pathlib import Path

from thc_torch._compiler.architectures import mend_architectures
from thc_torch._compiler.cuda import mend_for_toolkit
from thc_torch._compiler.headers import add_headers
from thc_torch._compiler.links import mend_link
from thc_torch._compiler.options import INCLUDE_FOLDER, Command
from thc_torch._compiler.sources import read_sources
from thc_torch._report import report
from thc_torch._settings import PROJECT_FOLDER, enabled


def mend(compiler: str, given: list[str]) -> list[str]:
    if not enabled():
        return given
    command = Command(compiler, given)
    parsed = list(command.words)
    _add_project_folders(command)
    sources = read_sources(command)
    if command.is_nvcc:
        mend_architectures(command)
    add_headers(command, sources)
    mend_for_toolkit(command, sources)
    mend_link(command)
    return given if command.words == parsed else command.words


def _add_project_folders(command: Command) -> None:
    """PyTorch now starts the compiler in the build folder, where a relative folder means something else."""
    project = os.environ.get(PROJECT_FOLDER)
    for option in reversed(command.find(*INCLUDE_FOLDER)):
        path = Path(option.value)
        if project and not path.is_absolute() and (project / path).is_dir():
            command.words[option.stop : option.stop] = [option.name, str(project / path)]
            report(f"looking for the include folder {path} in {project}")
