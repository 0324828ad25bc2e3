"""The plug-in that setuptools calls for every ``setup()``. It does nothing unless THC_TORCH is on.

It puts the headers into the build's own commands, where ninja notices them and a compiler cache sees them.
Extensions that it cannot recognise get them when the compiler starts.
"""

from __future__ import annotations

from typing import Protocol

from thc_torch import get_compile_args, get_include, get_link_args
from thc_torch._report import HEADERS_ADDED, report
from thc_torch._settings import enabled


class _Extension(Protocol):
    libraries: list[str]
    include_dirs: list[str]
    extra_compile_args: list[str] | dict[str, list[str]]
    extra_link_args: list[str]


class _Distribution(Protocol):
    ext_modules: list[_Extension] | None


def finalize_distribution(distribution: _Distribution) -> None:
    """Give the headers to each extension that links PyTorch."""
    if not enabled():
        return
    for extension in distribution.ext_modules or []:
        if "c10" in getattr(extension, "libraries", []):
            _add_headers(extension)


def _add_headers(extension: _Extension) -> None:
    report(HEADERS_ADDED)
    # New lists throughout: a setup.py often hands the same one to several extensions.
    extension.include_dirs = [get_include(), *extension.include_dirs]
    extension.extra_link_args = [*extension.extra_link_args, *get_link_args()]
    flags = extension.extra_compile_args
    if isinstance(flags, dict):
        ours = {compiler: [*get_compile_args(), *flags.get(compiler, [])] for compiler in ("cxx", "nvcc")}
        extension.extra_compile_args = {**flags, **ours}
    else:
        extension.extra_compile_args = [*get_compile_args(), *flags]
