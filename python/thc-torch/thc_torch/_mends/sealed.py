"""Nodes that do not show Python what they have saved. sealed.cpp is compiled once such a node is met."""

from __future__ import annotations

import ctypes
import functools
from pathlib import Path
from typing import Any

from thc_torch._report import report
from thc_torch._torch_library import compiled_for_torch


def unwrapped(node: Any) -> Any:
    """A change in place of a view is a node inside another."""
    if type(node).__name__ != "CopySlices":
        return node
    if hasattr(node, "_wrapped_node"):
        return node._wrapped_node or node
    return (_library() and _library().wrapped_node(node)) or node


def is_function_in_cpp(node: Any) -> bool:
    return type(node).__name__ == "CppFunction" and node.name().startswith("torch::autograd::CppNode<")


def keep_aliases(node: Any) -> bool:
    return bool(_library() and _library().keep_aliases(node))


@functools.lru_cache(maxsize=None)
def _library() -> Any:
    source = Path(__file__).with_suffix(".cpp")
    arguments = ["-fno-access-control", "-fno-strict-aliasing", str(source), "-ltorch_python"]
    try:
        path = compiled_for_torch("libthc_torch_sealed.so", "a helper for `x.data = y`", arguments, [source])
        library = ctypes.PyDLL(str(path))
    except OSError as error:
        report(f"`x.data = y` will not be mended under a Function in C++ or a change in place of a view: {error}")
        return None
    for function in (library.wrapped_node, library.keep_aliases):
        function.argtypes, function.restype = [ctypes.py_object], ctypes.py_object
    return library
