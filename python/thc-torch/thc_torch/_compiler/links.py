"""Adds to a link what its inputs need: PyTorch's old global state, and waits around the NULL stream."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from pathlib import Path

from thc_torch import get_compile_args, get_link_args
from thc_torch._cache import compiled
from thc_torch._compiler.options import Command
from thc_torch._compiler.standards import standard_of
from thc_torch._compiler.toolkit import find_toolkit
from thc_torch._report import report

_NO_LINK = ("-c", "-E", "-S", "-M", "-MM", "-r", "-dc", "-dlink", "-ptx", "-lib")
_NULL_STREAM = Path(__file__).with_name("null_stream.cpp")
_LIBRARIES_WITH_HANDLES = ("cublas", "cudnn", "cufft", "curand", "cusolverDn", "cusparse")
_MAKES_HANDLE = "(Create|Create_v2|CreateGenerator|Plan[123]d|PlanMany)"
# These queue no work, or are given their stream, or return a number where the others return a status.
_NOT_WRAPPED = re.compile(r"Create|Destroy|Descr|Error|Status|Version|^cublasLt|(dot[uc]?|nrm2|asum)$")


def mend_link(link: Command) -> None:
    if not link.has(*_NO_LINK):
        objects = [path.read_bytes() for path in link.inputs(".o", ".a") if os.path.isfile(path)]
        link.words += [*_state(link, objects), *_null_stream(link, objects)]


def _state(link: Command, objects: list[bytes]) -> list[str]:
    """For code that was, or is now, compiled with the headers."""
    (script,) = get_link_args()
    has_headers = link.has(get_compile_args()[-1]) or any(b"thc_torch_state" in code for code in objects)
    return ["-Xlinker", script] if has_headers and not link.has(script) else []


def _null_stream(link: Command, objects: list[bytes]) -> list[str]:
    folders = [Path(option.value) for option in link.find("-L")]
    folders += [library.parent for library in link.inputs(".so")]
    libraries = next((folder.absolute() for folder in folders if (folder / "libc10_cuda.so").is_file()), None)
    names = re.findall(r"(?m)^WRAP\((\w+)", _NULL_STREAM.read_text())
    calls = re.compile("|".join(names).encode())
    library_calls = _calls_with_no_stream(link) if libraries else []
    if not libraries or not (library_calls or link.inputs(".cu") or any(map(calls.search, objects))):
        return []
    headers = libraries.parent / "include"
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        *(f"-std=c++{standard_of(headers)}", "-O2", "-c", f"-I{headers}", f"-I{find_toolkit(folders)}/include"),
        "-DLIBRARY_CALLS=" + " ".join(f"WRAP_LIBRARY({name})" for name in library_calls),
        str(_NULL_STREAM),
    ]
    waits = compiled("null_stream.o", command, [_NULL_STREAM, headers / "c10/cuda/CUDAStream.h"])
    report("ordering the extension's work on the NULL stream with PyTorch's current stream")
    wraps = [word for name in names + library_calls for word in ("-Xlinker", f"--wrap={name}")]
    return [str(waits), *wraps, f"-L{libraries}", "-lc10_cuda", "-lc10"]


def _calls_with_no_stream(link: Command) -> list[str]:
    """Those of each library for which the objects make a handle, and never set its stream."""
    files = link.inputs(".o", ".a")
    listing = subprocess.run(["nm", "-uP", *files], capture_output=True, text=True).stdout if files else ""
    calls = []
    for library in _LIBRARIES_WITH_HANDLES:
        names = sorted(set(re.findall(rf"(?m)^({library}\w+) U", listing)))
        makes_handle = any(re.fullmatch(library + _MAKES_HANDLE, name) for name in names)
        if makes_handle and not any("SetStream" in name for name in names):
            calls += [name for name in names if not _NOT_WRAPPED.search(name)]
    return calls
