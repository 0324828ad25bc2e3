"""Lets mends replace the operands of NumPy's arithmetic and indexing, by putting operands.c in front of those."""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import Any

import numpy

from thc_torch import _PACKAGE
from thc_torch._cache import compiled
from thc_torch._mends import UNCHANGED
from thc_torch._report import report
from thc_torch._startup import choices, slots
from thc_torch._startup.callers import NUMPY_DELEGATES, version_at
from thc_torch._startup.children import c_compiler
from thc_torch._startup.instructions import asks_for

# In the order of operands.c. The scalars that are left out are as wide as Python's numbers.
_SCALARS = "lqbhiBHILQefF"
# The ufunc of each operator, and its place in PyNumberMethods.
_OPERATORS = {
    **{"add": 0, "subtract": 1, "multiply": 2, "remainder": 3, "divmod": 4, "left_shift": 11, "right_shift": 12},
    **{"bitwise_and": 13, "bitwise_xor": 14, "bitwise_or": 15, "floor_divide": 29, "divide": 30, "power": 5},
}
# Python's own functions that use an operator for their caller. All comparisons of scalars go by the name of one.
_BUILTINS = {
    **{"add": "sum", "subtract": "sub", "multiply": "mul", "divide": "truediv", "floor_divide": "floordiv"},
    **{"left_shift": "lshift", "right_shift": "rshift", "bitwise_and": "and_", "bitwise_or": "or_"},
    **{"bitwise_xor": "xor", "less": "min max sorted lt le gt ge eq ne", "less_equal": "le"},
    **{"greater": "gt", "greater_equal": "ge", "equal": "eq", "not_equal": "ne"},
}


class _Judge:
    def __init__(self, follows_delegates: bool = False) -> None:
        self.follows_delegates = follows_delegates
        self.mends: list[choices.Mend] = []
        # operands.c reads this, and does not ask about them again.
        self.exempt_files: dict[str, bool] = {}
        self.chosen: dict[Any, list[tuple[Any, str]]] = {}

    def replace(
        self, ufunc: Any, first: Any, second: Any, keywords: tuple[str, ...] | None, is_direct: bool = False
    ) -> Any:
        frame: Any = sys._getframe(1)
        # An array's == has a stand-in of its own.
        while frame.f_globals is choices.__dict__ and frame.f_back:
            frame = frame.f_back
        is_delegate = self.follows_delegates and str(frame.f_globals.get("__name__")).startswith(NUMPY_DELEGATES)
        version = version_at(frame, is_delegate)
        mends = self.chosen.get(version)
        if mends is None:
            mends = self.chosen[version] = [(mend.load(), mend.says) for mend in self.mends if mend.applies(version)]
        if not mends and not is_delegate and frame.f_globals.get("__file__"):
            self.exempt_files[frame.f_globals["__file__"]] = True
        # The caller has chosen the type.
        if keywords and ("dtype" in keywords or "signature" in keywords):
            return None
        for mend, says in mends:
            operands = mend(ufunc, first, second)
            if operands is not UNCHANGED and (is_direct or is_delegate or asks_for(frame, ufunc, _names_of(ufunc))):
                report(says)
                return operands
        return None


_JUDGES = {
    "promotion": _Judge(follows_delegates=True),
    **{name: _Judge() for name in ("indexing", "assignment", "division")},
}


def add_operand_mend(subject: str, mend: choices.Mend) -> None:
    since, hook = {
        "promotion": ("2.0.0", _hook_arithmetic),
        "indexing": ("1.23.0", _hook_indexing),
        # The hook for indexing does this too.
        "assignment": ("2.0.0", lambda _: None),
        "division": ("1.23.0", _hook_division),
    }[subject]
    if numpy.lib.NumpyVersion(numpy.__version__) < since:
        return
    library, judge = _library(), _JUDGES[subject]
    if library is None:
        return
    judge.mends.append(mend)
    if len(judge.mends) == 1:
        _give(library, subject, judge.replace, judge.exempt_files)
        hook(library)


@functools.lru_cache(maxsize=None)
def _names_of(ufunc: Any) -> frozenset[str]:
    if ufunc is None:
        return frozenset()
    aliases = [name for name, value in vars(numpy).items() if value is ufunc]
    return frozenset(aliases + _BUILTINS.get(ufunc.__name__, "").split())


@functools.lru_cache(maxsize=None)
def _library() -> ctypes.CDLL | None:
    source, compiler = _PACKAGE / "_startup/operands.c", c_compiler()
    try:
        if not compiler:
            raise OSError("there is no C compiler")
        if object.__basicsize__ != 2 * ctypes.sizeof(ctypes.c_size_t):
            raise OSError("this Python lays its objects out in another way")
        command = [compiler, "-shared", "-std=gnu99", "-O2", str(source)]
        library = ctypes.CDLL(str(compiled("libthc_torch_operands.so", command, [source])))
    except OSError as error:
        report(f"NumPy's arithmetic and indexing will not be mended: {error}")
        return None
    for name, value in {"file_key": "__file__", "array_type": numpy.ndarray, "double_type": numpy.float64}.items():
        _give(library, name, value)
    return library


def _give(library: ctypes.CDLL, name: str, *values: Any) -> None:
    words = (ctypes.c_size_t * len(values)).in_dll(library, name)
    for position, value in enumerate(values):
        # For good: the hooks are still there while Python shuts down.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
        words[position] = id(value)


def _address(library: ctypes.CDLL, name: str) -> int:
    return ctypes.addressof(ctypes.c_char.in_dll(library, name))


def _hook_arithmetic(library: ctypes.CDLL) -> None:
    judge = _JUDGES["promotion"]
    _give(library, "direct_promotion", functools.partial(judge.replace, is_direct=True), judge.exempt_files)
    original = ctypes.c_size_t.in_dll(library, "ufunc_original")
    original.value = slots.call_slot(numpy.add).value
    for ufunc in vars(numpy).values():
        # The operands of ldexp have no common type.
        is_binary = isinstance(ufunc, numpy.ufunc) and ufunc.nin == 2 and not ufunc.signature
        if is_binary and ufunc is not numpy.ldexp and slots.call_slot(ufunc).value == original.value:
            slots.call_slot(ufunc).value = _address(library, "ufunc_hook")

    count = len(_OPERATORS) + 1
    operators = (ctypes.c_size_t * 2 * count * len(_SCALARS)).in_dll(library, "operators")
    hooks = (ctypes.c_size_t * count * len(_SCALARS)).in_dll(library, "scalar_hooks")
    for row, code in enumerate(_SCALARS):
        scalar = numpy.dtype(code).type
        places = {name: slots.number_slot(scalar, index) for name, index in _OPERATORS.items()}
        for column, (name, slot) in enumerate({**places, "less": slots.comparison_slot(scalar)}.items()):
            if slot.value:
                operators[row][column][:] = [slot.value, id(getattr(numpy, name))]
                slot.value = hooks[row][column]


def _hook_indexing(library: ctypes.CDLL) -> None:
    for name, method in (("get", "__getitem__"), ("set", "__setitem__")):
        original = ctypes.c_size_t.in_dll(library, f"{name}_original")
        original.value = slots.mapping_slot(numpy.ndarray, method).value
        slots.replace_mapping_slot(numpy.ndarray, method, _address(library, f"{name}_hook"))


def _hook_division(library: ctypes.CDLL) -> None:
    _give(library, "divide_ufunc", numpy.divide)
    originals, hooks = ((ctypes.c_size_t * 4).in_dll(library, f"divide_{name}") for name in ("originals", "hooks"))
    for position, code in enumerate("bBhH"):
        slot = slots.number_slot(numpy.dtype(code).type, _OPERATORS["divide"])
        originals[position], slot.value = slot.value, hooks[position]
