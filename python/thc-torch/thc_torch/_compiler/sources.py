"""Reads what a compilation will read of the project's own files."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from thc_torch._compiler.options import Command

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
# A folder with one of these is a library's, and too large to read for each compilation.
_LIBRARIES = ("ATen/ATen.h", "torch/extension.h", "cuda_runtime.h", "thrust/version.h", "Python.h", "THCForwarded.h")


class Sources(NamedTuple):
    texts: list[bytes]
    # The included names that are none of those files.
    foreign: set[str]

    def mention(self, pattern: str) -> bool:
        return any(re.search(pattern.encode(), text) for text in self.texts)

    def include(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in self.foreign)


def read_sources(command: Command) -> Sources:
    folders = [one for one in command.include_folders() if not any(os.path.isfile(one / name) for name in _LIBRARIES)]
    pending = [source.resolve() for source in command.sources()]
    seen, sources = set(pending), Sources([], set())
    while pending:
        file = pending.pop()
        sources.texts.append(file.read_bytes())
        for name in map(os.fsdecode, _INCLUDE.findall(sources.texts[-1])):
            places = (folder / name for folder in (file.parent, *folders))
            found = next((place.resolve() for place in places if os.path.isfile(place)), None)
            if found is None:
                sources.foreign.add(name)
            elif found not in seen:
                seen.add(found)
                pending.append(found)
    return sources
