"""Mends the command line of a C or C++ compiler or of nvcc. One that needs nothing is returned as it came."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from thc_torch import _classic_folders, get_compile_args, get_include
from thc_torch._compiler.architectures import mend_architectures
from thc_torch._compiler.links import mend_link
from thc_torch._compiler.options import Option, find_options
from thc_torch._compiler.standards import raise_standard, standard_of
from thc_torch._report import report
from thc_torch._settings import PROJECT_FOLDER, enabled

_CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C", ".cu")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)


class _Folder(NamedTuple):
    path: Path
    option: Option


def mend(compiler: str, given: list[str]) -> list[str]:
    if not enabled():
        return given
    expanded = _expand_option_files(given)
    arguments = _add_project_folders(expanded)
    if "nvcc" in os.path.basename(compiler):
        arguments = mend_architectures(compiler, arguments)
    arguments = mend_link(_mend_for_headers(compiler, arguments))
    return given if arguments == expanded else arguments


def _expand_option_files(arguments: list[str]) -> list[str]:
    """CMake keeps include folders in such files."""
    files = find_options(arguments, "--options-file", "-optf")
    files += [Option("@", word[1:], at, at + 1) for at, word in enumerate(arguments) if word.startswith("@")]
    expanded = list(arguments)
    for file in sorted(files, key=lambda option: -option.start):
        if os.path.isfile(file.value):
            expanded[file.start : file.stop] = shlex.split(os.fsdecode(Path(file.value).read_bytes()))
    return expanded


def _include_folders(arguments: list[str]) -> list[_Folder]:
    options = find_options(arguments, "-I", "-isystem", "--include-path", "--system-include")
    return [_Folder(Path(option.value), option) for option in options]


def _add_project_folders(arguments: list[str]) -> list[str]:
    """PyTorch now starts the compiler in the build folder, where a relative folder means something else."""
    project = os.environ.get(PROJECT_FOLDER)
    mended = list(arguments)
    for path, option in reversed(_include_folders(arguments)):
        if project and not path.is_absolute() and (project / path).is_dir():
            mended[option.stop : option.stop] = [option.name, str(project / path)]
            report(f"looking for the include folder {path} in {project}")
    return mended


def _mend_for_headers(compiler: str, arguments: list[str]) -> list[str]:
    folders = _include_folders(arguments)
    torch = next((folder for folder in folders if (folder.path / "ATen/ATen.h").is_file()), None)
    sources = [Path(word) for word in arguments if word.endswith((".c", *_CPP_SUFFIXES)) and os.path.isfile(word)]
    # A C++ compiler takes a .c file for C++, and PyTorch's ninja build gives it every file.
    if torch and any(source.suffix in _CPP_SUFFIXES or "++" in os.path.basename(compiler) for source in sources):
        return raise_standard(compiler, _add_torch_headers(arguments, torch), standard_of(torch.path))
    has_thc = any((folder.path / name).is_file() for folder in folders for name in ("THC/THC.h", "THC.h"))
    if not has_thc and _includes_th(sources, [folder.path for folder in folders]):
        report("added libTHC's headers, for code of PyTorch 0.3 and 0.4")
        return [*arguments, *(f"-I{folder}" for folder in _classic_folders())]
    return arguments


def _add_torch_headers(arguments: list[str], torch: _Folder) -> list[str]:
    if (torch.path / "THC/THC.h").is_file():
        return arguments
    report("added the headers and names that PyTorch has removed")
    mended = list(arguments)
    # Just before PyTorch's folder, which has leftovers of the same names, and so behind the project's own.
    if not any(folder.path == Path(get_include()) for folder in _include_folders(arguments)):
        mended[torch.option.start : torch.option.start] = [torch.option.name, get_include()]
    if get_compile_args()[-1] not in arguments:
        mended += get_compile_args()
    return mended


def _includes_th(sources: list[Path], folders: list[Path]) -> bool:
    """Whether one of the sources includes a header of TH or THC, itself or through the project's own headers."""
    pending = [source.resolve() for source in sources]
    seen = set(pending)
    while pending:
        file = pending.pop()
        for name in map(os.fsdecode, _INCLUDE.findall(file.read_bytes())):
            if re.fullmatch(r"THC?/TH\w*\.\w+|THC?\.h|THC[A-Z]\w+\.(h|cuh)", name):
                return True
            found = {(folder / name).resolve() for folder in (file.parent, *folders) if (folder / name).is_file()}
            pending += found - seen
            seen |= found
    return False
