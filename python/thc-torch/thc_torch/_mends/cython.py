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


def default_to_python_2(new: Any, context: Any, source: Any, /, *arguments: Any, **options: Any) -> Any:
    """By the project of the source, as its setup.py may be far up the stack."""
    file = getattr(source, "filename", "")
    if context.language_level is not None or not file.endswith(".pyx") or version_of_file(file) >= _FIRST_WITH_CYTHON_3:
        return UNCHANGED
    context.set_language_level(2)
    return new(context, source, *arguments, **options)


def check_str_at_run_time(new: Any, call: Any, wanted: Any, scope: Any) -> Any:
    """Code for Python 2 keeps the result of str() as bytes, in functions that a project may never call."""
    from Cython.Compiler import Builtin, PyrexTypes

    if wanted is not Builtin.bytes_type or getattr(call.function, "name", None) != "str":
        return UNCHANGED
    call.type = PyrexTypes.py_object_type
    return new(call, wanted, scope)


def skip_missing_sources(new: Any, settings: Any, /, *arguments: Any, **options: Any) -> Any:
    """Cython's build_ext did not read these comments, so copies of a file kept the paths of its first home."""
    new(settings, *arguments, **options)
    sources = settings.values.get("sources", [])
    if all(map(os.path.exists, sources)):
        return Quiet(None)
    settings.values["sources"] = list(filter(os.path.exists, sources))
    return None
