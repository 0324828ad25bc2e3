"""The one parser of a compiler's command line."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import NamedTuple

INCLUDE_FOLDER = ("-I", "-isystem", "--include-path", "--system-include")
FOR_HOST_COMPILER = ("-Xcompiler", "--compiler-options")

# What follows one of these is meant for another program.
_PASSED_ON = ("-Xlinker", "-Xptxas", "-Xcudafe", "-Xnvlink", *FOR_HOST_COMPILER)
_NVCC_LISTS = (*INCLUDE_FOLDER, "-L", "--library-path")
_CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C", ".cu")


class Option(NamedTuple):
    """An option that takes up ``words[start:stop]``."""

    name: str
    value: str
    start: int
    stop: int


class Command:
    """Files of options are read in, and nvcc's lists of folders are split."""

    def __init__(self, compiler: str, words: list[str]) -> None:
        self.compiler, self.words = compiler, list(words)
        self.is_nvcc = "nvcc" in os.path.basename(compiler)
        files = self.find("--options-file", "-optf")
        files += [Option("@", word[1:], at, at + 1) for at, word in enumerate(words) if word.startswith("@")]
        for file in sorted(files, key=lambda option: -option.start):
            if os.path.isfile(file.value):
                self.replace(file, *shlex.split(os.fsdecode(Path(file.value).read_bytes())))
        for option in reversed(self.find(*_NVCC_LISTS) if self.is_nvcc else []):
            if "," in option.value:
                self.replace(option, *(word for one in option.value.split(",") if one for word in (option.name, one)))

    def find(self, *names: str) -> list[Option]:
        """Find ``NAME VALUE`` and ``NAME=VALUE``, and for a folder also ``NAMEVALUE``."""
        found = []
        for at, word in enumerate(self.words):
            if at > 0 and self.words[at - 1] in _PASSED_ON:
                continue
            for name in names:
                if word == name and at + 1 < len(self.words):
                    found.append(Option(name, self.words[at + 1], at, at + 2))
                elif word.startswith(f"{name}="):
                    found.append(Option(name, word[len(name) + 1 :], at, at + 1))
                elif word.startswith(name) and name in ("-I", "-isystem", "-L"):
                    found.append(Option(name, word[len(name) :], at, at + 1))
        return found

    def replace(self, option: Option, *words: str) -> None:
        """Options that were found behind this one are stale afterwards."""
        self.words[option.start : option.stop] = words

    def has(self, *flags: str) -> bool:
        return any(flag in self.words for flag in flags)

    def include_folders(self) -> list[Path]:
        return [Path(option.value) for option in self.find(*INCLUDE_FOLDER)]

    def inputs(self, *suffixes: str) -> list[Path]:
        outputs = {option.value for option in self.find("-o")}
        return [Path(word) for word in self.words if word.endswith(suffixes) and word not in outputs]

    def sources(self) -> list[Path]:
        return [path for path in self.inputs(".c", *_CPP_SUFFIXES) if os.path.isfile(path)]

    def compiles_cuda(self) -> bool:
        return self.is_nvcc and bool(self.inputs(".cu") or any(option.value == "cu" for option in self.find("-x")))

    def compiles_cpp(self) -> bool:
        # A C++ compiler takes a .c file for C++, and PyTorch's ninja build gives it every file.
        takes_any = "++" in os.path.basename(self.compiler) or self.compiles_cuda()
        return any(takes_any or source.suffix in _CPP_SUFFIXES for source in self.sources())
