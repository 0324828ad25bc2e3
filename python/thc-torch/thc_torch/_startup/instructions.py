"""Tells an operation that a frame asked for from one inside a compiled library, which has no frame of its own."""

from __future__ import annotations

import collections
import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from thc_torch._project.versions import LIBRARY
from thc_torch._startup.callers import version_of_module

_PREFIXES = ("BINARY_", "INPLACE_", "STORE_SUBSCR", "STORE_SLICE", "COMPARE_OP", "CONTAINS_OP")
_OPERATORS = {code for name, code in dis.opmap.items() if name.startswith(_PREFIXES)}
_NAMING = {*dis.hasname, *dis.haslocal, *dis.hasfree}
# A longer list or dictionary is data, not a table of functions.
_LONGEST_TABLE = 64
# To a snapshot: the frame's, a variable's, and that of the call which counts them.
_OWN_REFERENCES = 3


def asks_for(frame: FrameType, function: object, names: frozenset[str]) -> bool:
    """Whether it is at an operator, or on a line that leads to the function or to a project's own compiled code."""
    code = frame.f_code
    if code.co_code[frame.f_lasti] in _OPERATORS:
        return True
    on_line = _names_by_line(code)[frame.f_lineno]
    if not names.isdisjoint(on_line):
        return True
    values = (value for value in _values_of(frame, on_line) if value is not None)
    return any(value is function or _is_projects_compiled_code(value) for value in values)


def _values_of(frame: FrameType, names: list[str]) -> Iterator[object]:
    """What each name means as a variable, or as an attribute of the name before it. It runs no property."""
    variables = _variables_of(frame, names)
    values: list[Any] = []
    for name in names:
        values = [variables[name], *(inspect.getattr_static(one, name, None) for one in values if one is not None)]
        yield from values
        for table in (one for one in values if type(one) in (dict, list, tuple)):
            items = table.values() if type(table) is dict else table
            yield from list(items) if len(items) <= _LONGEST_TABLE else ()


def _variables_of(frame: FrameType, names: list[str]) -> dict[str, object]:
    local, code = frame.f_locals, frame.f_code
    variables = {name: local.get(name, frame.f_globals.get(name)) for name in names}
    # Before Python 3.13 a function keeps that snapshot, and with it its old tensors. The program may hold it too.
    if type(local) is dict and code.co_flags & inspect.CO_OPTIMIZED and sys.getrefcount(local) <= _OWN_REFERENCES:
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            local.pop(name, None)
    return variables


def _is_projects_compiled_code(value: object) -> bool:
    # Cython has a type of its own for functions, whose name ends as that of Python's builtins does.
    is_function = type(value).__name__.endswith("function_or_method")
    owner = value if is_function or type(value) is type else type(value)
    names = getattr(sys.modules.get(getattr(owner, "__module__", "")), "__dict__", {})
    return str(names.get("__file__")).endswith(".so") and version_of_module(names) != LIBRARY


@functools.lru_cache(maxsize=1024)
def _names_by_line(code: CodeType) -> dict[int | None, list[str]]:
    names: dict[int | None, list[str]] = collections.defaultdict(list)
    starts, line = dict(dis.findlinestarts(code)), None
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset, line)
        if instruction.opcode in _NAMING:
            # From Python 3.13, one instruction may load two variables.
            names[line] += instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
    return names
