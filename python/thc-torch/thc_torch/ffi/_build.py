"""create_extension, which an old project's build.py calls."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from thc_torch import _classic_folders
from thc_torch._compiler.toolkit import find_toolkit
from thc_torch.ffi._bridge import load_bridge
from thc_torch.ffi._calls import TYPES
from thc_torch.ffi._symbols import check_symbols_after_builds

_HANDLES = ["THCState", *(prefix + kind for prefix, _ in TYPES for kind in ("Tensor", "Storage"))]

_PACKAGE_SOURCE = """\
# Written by torch.utils.ffi.create_extension.
from torch.utils.ffi import _wrap_function

from .{module} import ffi as _ffi
from .{module} import lib as _lib

__all__ = dir(_lib)
globals().update({{name: _wrap_function(getattr(_lib, name), _ffi) for name in __all__}})
"""

_COMPILE_FLAGS = [
    # Errors are thrown through the C code.
    "-fexceptions",
    # Warnings in those years, and errors from GCC 14. _symbols.py names a function that really is missing.
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-fcommon",
]


def create_extension(
    name: str,
    headers: str | Sequence[str],
    sources: Sequence[str],
    verbose: bool = True,
    with_cuda: bool = False,
    package: bool = False,
    relative_to: str = ".",
    **options: Any,
) -> Any:
    """Return a cffi.FFI whose ``build()`` makes the package `name`, with a function for each one in `headers`.

    Paths start at the folder of the file `relative_to`. With `package`, the result also serves as one of
    setuptools' ``cffi_modules``. `options` are those of ``setuptools.Extension``.
    """
    import cffi

    base = Path(os.path.abspath(os.path.dirname(relative_to)))
    names = [headers] if isinstance(headers, str) else headers
    declarations = "\n".join((base / header).read_text("utf-8-sig", errors="replace") for header in names)
    module = "_" + name.rpartition(".")[2]
    folder = _write_package(base, name, module)

    check_symbols_after_builds()
    cuda = find_toolkit() if with_cuda else None
    ours = {
        "include_dirs": _classic_folders(),
        "extra_compile_args": [*_COMPILE_FLAGS, *(_cuda_headers(cuda) if cuda else [])],
        "extra_link_args": [load_bridge().__spec__.origin, "-lstdc++", "-lm", *(_cuda_libraries(cuda) if cuda else [])],
    }
    for key, values in ours.items():
        options[key] = [*options.get(key, []), *values]
    # ffi.build() compiles in another folder.
    for key in ("include_dirs", "library_dirs", "extra_objects"):
        options[key] = [os.path.abspath(path) for path in options.get(key, [])]

    ffi = cffi.FFI()
    ffi.cdef("".join(f"typedef ... {handle};\n" for handle in _HANDLES))
    ffi.cdef(declarations)
    ffi.set_source(
        f"{name}.{module}" if package else module,
        f"#include <THC/THC.h>\n{declarations}",
        sources=[str(base / source) for source in sources],
        **options,
    )

    def build() -> None:
        with tempfile.TemporaryDirectory() as work:
            library = ffi.compile(tmpdir=work, verbose=verbose)
            # One from an earlier build may be loaded, or have a suffix that Python prefers.
            for old in [*folder.glob(f"{module}.so"), *folder.glob(f"{module}.*.so")]:
                old.unlink()
            shutil.copy(library, folder / f"{module}.so")

    ffi.build = build
    return ffi


def _write_package(base: Path, name: str, module: str) -> Path:
    folder = base
    for part in name.split("."):
        folder /= part
        folder.mkdir(exist_ok=True)
        (folder / "__init__.py").touch()
    (folder / "__init__.py").write_text(_PACKAGE_SOURCE.format(module=module))
    return folder


def _cuda_headers(cuda: Path) -> list[str]:
    """As a system folder, because some are full of warnings in C. Naming /usr/include so would change its rank."""
    return [] if cuda == Path("/usr") else [f"-isystem{cuda}/include"]


def _cuda_libraries(cuda: Path) -> list[str]:
    """PyTorch used to put these into the process. The static runtime need not be of PyTorch's CUDA version."""
    folders = [cuda / "lib64", cuda / "lib"]
    flags = [*(f"-L{folder}" for folder in folders), "-lcudart_static", "-ldl", "-lrt", "-lpthread", "-lstdc++"]
    for folder in folders:
        if (folder / "libcublas.so").exists():
            return [*flags, "-Wl,--as-needed", "-lcublas", f"-Wl,-rpath,{folder}"]
    return flags
