"""Cython 3, and the declarations of NumPy 2."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from thc_torch._cache import cache_folder
from thc_torch._mends import UNCHANGED, Quiet
from thc_torch._project.owners import version_of_file
from thc_torch._project.versions import parse
from thc_torch._report import report

_FIRST_WITH_CYTHON_3 = parse("2.1.0")
_TYPES = {"int_t": "npy_long", "uint_t": "npy_ulong", "long_t": "npy_longlong", "ulong_t": "npy_ulonglong"}


def declare_old_types(new: Any, context: Any, name: str, /, *arguments: Any, **options: Any) -> Any:
    found = new(context, name, *arguments, **options) if name == "numpy" else None
    if not found:
        return UNCHANGED
    text = Path(found).read_text("utf-8")
    missing = [f"ctypedef {_TYPES[old]} {old}\n" for old in _TYPES if not re.search(rf"(?m)^ctypedef .*\b{old}$", text)]
    if not missing:
        return Quiet(found)
    text += "\n" + "".join(missing)
    # Cython takes the name of the package from the path.
    copy = cache_folder(text.encode()) / "numpy" / Path(found).name
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        partial = copy.with_suffix(f".{os.getpid()}")
        partial.write_text(text, "utf-8")
        partial.rename(copy)
    return str(copy)


def default_to_python_2(main: Any) -> None:
    """By the project of the source, as its setup.py may be far up the stack."""
    run_pipeline = main.run_pipeline

    def run(source: str, options: Any, *arguments: Any, **rest: Any) -> Any:
        if options.language_level is None and version_of_file(source) < _FIRST_WITH_CYTHON_3:
            report("compiling Cython with the language level 2 that was its default")
            options.language_level = 2
        return run_pipeline(source, options, *arguments, **rest)

    main.run_pipeline = run
