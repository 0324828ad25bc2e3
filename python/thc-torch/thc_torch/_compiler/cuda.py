"""Mends what today's CUDA toolkit has renamed, moved, added or come to demand."""

from __future__ import annotations

import os
import re
from pathlib import Path

from thc_torch._compiler.options import Command
from thc_torch._compiler.sources import Sources
from thc_torch._compiler.standards import raise_standard
from thc_torch._compiler.toolkit import toolkit_in
from thc_torch._report import report

_RENAMED = {
    "cudaThreadExit": "cudaDeviceReset",
    **{
        f"cudaThread{name}": f"cudaDevice{name}"
        for name in ("Synchronize", "GetLimit", "SetLimit", "GetCacheConfig", "SetCacheConfig")
    },
}
_CORE_LIBRARIES = r"(thrust|cub|cuda)/.*|cooperative_groups.*"
_OWN_ATOMIC_ADD = rb"\bdouble\s+atomicAdd\s*\(\s*double\b[^;{]*{"
_TEST_FOR_SM_60 = rb"__CUDA_ARCH__\s*[<>]=?\s*[56]\d\d"


def mend_for_toolkit(command: Command, sources: Sources) -> None:
    for old, new in _RENAMED.items():
        if sources.mention(rf"\b{old}\b") and not sources.mention(rf"define\s+{old}\b"):
            report(f"replaced {old} with {new}")
            command.words.append(f"-D{old}={new}")
    if command.compiles_cpp() and sources.include(_CORE_LIBRARIES):
        _mend_for_thrust(command)
    own = (re.search(_OWN_ATOMIC_ADD, text) and not re.search(_TEST_FOR_SM_60, text) for text in sources.texts)
    if command.compiles_cuda() and any(own):
        report("renamed atomicAdd, so that the project's own for doubles does not clash with CUDA's")
        command.words += ["-include", str(Path(__file__).with_name("own_atomic_add.cuh"))]


def _mend_for_thrust(command: Command) -> None:
    folders = command.include_folders()
    toolkit = toolkit_in(Path(command.compiler).resolve().parents[1]) if command.is_nvcc else None
    folders += [toolkit / "include"] if toolkit else []
    for folder in (given / inside for given in folders for inside in ("", "cccl")):
        if os.path.isfile(folder / "thrust/version.h"):
            # From CUDA 13 it is in a folder of its own, which only nvcc knows of.
            if not command.is_nvcc and folder not in folders:
                command.words += ["-isystem", str(folder)]
            raise_standard(command, _standard_of_thrust(folder), "Thrust")
            return


def _standard_of_thrust(folder: Path) -> int:
    """As its own #error says. Versions that only warn of an old standard need C++11."""
    dialect = folder / "thrust/detail/config/cpp_dialect.h"
    demand = dialect.is_file() and re.search(rb"#\s*error Thrust requires at least C\+\+(\d\d)", dialect.read_bytes())
    return int(demand[1]) if demand else 11
