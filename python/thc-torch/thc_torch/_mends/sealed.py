"""Nodes that do not show Python what they have saved. sealed.cpp is compiled once such a node is met."""

from __future__ import annotations

import ctypes
import functools
import sysconfig
from pathlib import Path
from typing import Any

import torch

from thc_torch._cache import compiled
from thc_torch._mends.native import compiler
from thc_torch._report import report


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
    source, package = Path(__file__).with_suffix(".cpp"), Path(torch.__file__).parent
    command = [compiler(), "-shared", "-std=c++2a", "-fno-access-control", str(source)]
    command += [f"-D_GLIBCXX_USE_CXX11_ABI={int(torch._C._GLIBCXX_USE_CXX11_ABI)}"]
    command += ["-isystem", str(package / "include"), "-isystem", sysconfig.get_path("include")]
    command += [f"-L{package}/lib", "-ltorch_python", "-ltorch_cpu", "-lc10"]
    announce = functools.partial(report, "compiling a helper for `x.data = y`, once for this PyTorch")
    try:
        library = ctypes.PyDLL(
            str(compiled("libthc_torch_sealed.so", command, [source, package / "version.py"], announce))
        )
    except OSError as error:
        report(f"`x.data = y` will not be mended under a Function in C++ or a change in place of a view: {error}")
        return None
    for function in (library.wrapped_node, library.keep_aliases):
        function.argtypes, function.restype = [ctypes.py_object], ctypes.py_object
    return library
