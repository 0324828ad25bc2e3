"""Gives a compilation the headers of TH and THC: for PyTorch 1.x if it has PyTorch's, and otherwise libTHC's."""

from __future__ import annotations

import os
from pathlib import Path

from thc_torch import _classic_folders, get_compile_args, get_include
from thc_torch._compiler.options import INCLUDE_FOLDER, Command, Option
from thc_torch._compiler.sources import Sources
from thc_torch._compiler.standards import raise_standard, standard_of
from thc_torch._report import report
from thc_torch._settings import written_for

_TH_HEADER = r"THC?/TH\w*\.\w+|THC?\.h|THC[A-Z]\w+\.(h|cuh)|THGenerate\w+\.h"
_FIRST_WITH_INT8 = (0, 4, 0)


def add_headers(command: Command, sources: Sources) -> None:
    torch = next((one for one in command.find(*INCLUDE_FOLDER) if os.path.isfile(f"{one.value}/ATen/ATen.h")), None)
    if torch and command.compiles_cpp():
        _add_torch_headers(command, torch)
        raise_standard(command, standard_of(Path(torch.value)), "this PyTorch")
        return
    # Not by THC.h, because some projects give that name to a file of their own.
    folders = command.include_folders()
    has_thc = any(os.path.isfile(folder / name) for folder in folders for name in ("THC/THCStorage.h", "THCStorage.h"))
    if not has_thc and sources.include(_TH_HEADER):
        report("added libTHC's headers, for code of PyTorch 0.3 and 0.4")
        command.words += [f"-I{folder}" for folder in _classic_folders()]
    if Path(_classic_folders()[0]) in command.include_folders():
        _choose_char(command, sources)


def _add_torch_headers(command: Command, torch: Option) -> None:
    if os.path.isfile(f"{torch.value}/THC/THC.h"):
        return
    report("added the headers and names that PyTorch has removed")
    # Just before PyTorch's folder, which has leftovers of the same names, and so behind the project's own.
    ours = [Path(get_include(), name) for name in ("", "TH", "THC")]
    lacking = [folder for folder in ours if folder not in command.include_folders()]
    command.words[torch.start : torch.start] = [word for folder in lacking for word in (torch.name, str(folder))]
    if not command.has(get_compile_args()[-1]):
        command.words += get_compile_args()


def _choose_char(command: Command, sources: Sources) -> None:
    """Finding the version reads the whole project, so only for code that can tell the types apart."""
    if not sources.mention("Char|Generate(All|Int)Types") or any("THC_CHAR_TYPE" in word for word in command.words):
        return
    from thc_torch._project.evidence import find_version
    from thc_torch._project.roots import holds_many_projects, root_of

    root = root_of(command.sources()[0].resolve().parent)
    version = written_for() or find_version(root, with_folders=not holds_many_projects(root)).version
    # The type changed between releases, so an earlier project that names the new one had it.
    if version >= _FIRST_WITH_INT8 or sources.mention(r"\bint8_t\b"):
        command.words.append("-DTHC_CHAR_TYPE=int8_t")
