"""Checks C, C++ and CUDA against the headers that are supplied."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from thc_torch import _classic_folders, get_include
from thc_torch._check.findings import Finding, signs_in
from thc_torch._project.evidence import Age
from thc_torch._project.files import line_of
from thc_torch._rows import LEFT, MENDED, NATIVE, WARP

_TH_NAME = r"\bTH(?:C|Cuda)?(?:[A-Z][a-z]+)*(?:Tensor|Storage|Blas|State|Random|Stream|NN)_\w+"
_TH_CALL = re.compile(rf"{_TH_NAME}(?= *\()")
_TH_DEFINITION = re.compile(rf"#\s*define\s+({_TH_NAME})|({_TH_NAME})\s*\([^;{{}}()]*\)\s*{{")
_TH_TYPE = re.compile(r"^TH(Cuda)?(?:Byte|Char|Short|Int|Long|Half|Float|Double)?(?=Tensor_|Storage_)")


def defined_in(code: str) -> set[str]:
    return {macro or function for macro, function in _TH_DEFINITION.findall(code)}


def check_native(path: Path, code: str, own: set[str], age: Age) -> Iterator[Finding]:
    """`own` has the names of the project's files and functions."""
    yield from signs_in(code, NATIVE, age)
    if not re.search(r"\b__\w+_sync\b|HIP", code):
        yield from signs_in(code, WARP, age)
    uses_aten = bool(re.search(r"\b(at|torch)::|include *[<\"](ATen|torch)/", code))
    # A header or a kernel may belong to either era, so it has the benefit of the doubt.
    folders = [] if uses_aten else _classic_folders()
    if path.suffix != ".c":
        folders.append(get_include())

    for include in re.finditer(r"(?m)^[ \t]*#[ \t]*include *[<\"]([^>\"\n]+)", code):
        name = include[1]
        if name == "ATen/Functions.h":
            # PyTorch still has it. Ours only adds to it.
            continue
        if any(Path(folder, name).is_file() for folder in folders):
            yield Finding(line_of(include), MENDED, f"{name} is supplied")
        elif re.match(r"THC?/|THCUNN|THNN|THC?[A-Z][a-z]+\w*\.(h|cuh)$", name) and Path(name).name not in own:
            yield Finding(line_of(include), LEFT, f"{name} is not supplied")
    known = _functions_in(tuple(folders))
    for call in _TH_CALL.finditer(code):
        generic = _TH_TYPE.sub(lambda kind: "THC" if kind[1] else "TH", call[0])
        if call[0] not in known and generic not in known and call[0] not in own:
            yield Finding(line_of(call), LEFT, f"{call[0]} is not supplied")


@functools.lru_cache(maxsize=None)
def _functions_in(folders: tuple[str, ...]) -> set[str]:
    """The functions that these headers declare. One that exists for every element type is given without a type."""
    headers = {path for folder in folders for path in Path(folder).rglob("*.h")}
    text = "\n".join(path.read_text() for path in headers)
    names = {kind + name for kind, name in re.findall(r"\b(THC?(?:Tensor|Storage)_)\((\w+)\)", text)}
    names.update(re.findall(r"\bTH\w+", text))
    for name in re.findall(r"THC_API \w+ [\w#]*Tensor##_(\w+)", text):
        names.update((f"THTensor_{name}", f"THCTensor_{name}"))
    # The headers for PyTorch 1.x paste these names together.
    for name in re.findall(r"##Blas_(\w+)", text):
        names.update((f"THFloatBlas_{name}", f"THDoubleBlas_{name}"))
    for name in re.findall(r"THCudaBlas_##P##(\w+)", text):
        names.update((f"THCudaBlas_S{name}", f"THCudaBlas_D{name}"))
    return names
