"""Raises the C++ standard of a compilation to the one that PyTorch's headers demand."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from thc_torch._compiler.options import find_options
from thc_torch._report import report

# In years from 2000.
_YEARS = {"98": -2, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}


def standard_of(torch_folder: Path) -> int:
    """The oldest C++ that these headers accept, as their own #error says."""
    demand = re.search(r"#\s*error C\+\+(\d\d)", (torch_folder / "ATen/ATen.h").read_text(errors="replace"))
    return int(demand[1]) if demand else 17


def raise_standard(compiler: str, arguments: list[str], needed: int) -> list[str]:
    mended = list(arguments)
    options = [option for option in find_options(arguments, "-std", "--std") if "++" in option.value]
    for option in reversed(options):
        dialect, _, version = option.value.partition("++")
        if _YEARS.get(version, int(version) if version.isdigit() else needed) < needed:
            mended[option.start : option.stop] = [f"-std={dialect}++{needed}"]
            report(f"replaced -std={option.value} with -std={dialect}++{needed}, which this PyTorch needs")
    if not options and _default_of(compiler) < needed:
        mended.append(f"-std=c++{needed}")
        report(f"added -std=c++{needed}, which this PyTorch needs")
    return mended


def _default_of(compiler: str) -> int:
    command = [compiler, "-x", "c++", "-E", "-dM", os.devnull]
    macros = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    date = re.search(r"__cplusplus (\d{4})", macros)
    # nvcc does not answer, and 17 is its default.
    return int(date[1]) - 2000 if date else 17
