"""Raises the C++ standard of a compilation to the one that its headers demand."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from thc_torch._compiler.options import FOR_HOST_COMPILER, Command
from thc_torch._report import report

_STANDARD = re.compile(r"-std=(c|gnu)\+\+(\w\w)")
# In years from 2000.
_YEARS = {"98": -2, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}


def standard_of(torch_folder: Path) -> int:
    """The oldest C++ that these headers accept, as their own #error says."""
    demand = re.search(r"#\s*error C\+\+(\d\d)", (torch_folder / "ATen/ATen.h").read_text(errors="replace"))
    return int(demand[1]) if demand else 17


def raise_standard(command: Command, needed: int, by: str) -> None:
    def raised(given: re.Match[str]) -> str:
        dialect, version = given.groups()
        if _YEARS.get(version, int(version) if version.isdigit() else needed) >= needed:
            return given[0]
        report(f"replaced {given[0]} with -std={dialect}++{needed}, which {by} needs")
        return f"-std={dialect}++{needed}"

    for option in command.find(*FOR_HOST_COMPILER):
        command.words[option.stop - 1] = _STANDARD.sub(raised, command.words[option.stop - 1])
    options = [option for option in command.find("-std", "--std") if "++" in option.value]
    for option in reversed(options):
        given = f"-std={option.value}"
        if (mended := _STANDARD.sub(raised, given)) != given:
            command.replace(option, mended)
    if not options and _default_of(command.compiler) < needed:
        command.words.append(f"-std=c++{needed}")
        report(f"added -std=c++{needed}, which {by} needs")


def _default_of(compiler: str) -> int:
    command = [compiler, "-x", "c++", "-E", "-dM", os.devnull]
    macros = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    date = re.search(r"__cplusplus (\d{4})", macros)
    # nvcc does not answer, and 17 is its default.
    return int(date[1]) - 2000 if date else 17
