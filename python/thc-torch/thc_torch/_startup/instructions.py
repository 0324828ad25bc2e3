"""Tells an operation that a frame asked for from one inside a compiled library, which has no frame of its own."""

from __future__ import annotations

import collections
import dis
import functools
from types import CodeType, FrameType

_PREFIXES = ("BINARY_", "INPLACE_", "STORE_SUBSCR", "COMPARE_OP", "CONTAINS_OP")
_OPERATORS = {code for name, code in dis.opmap.items() if name.startswith(_PREFIXES)}


def asks_for(frame: FrameType, function: object, names: frozenset[str]) -> bool:
    """Whether it is at an operator, or on a line that has one of the function's names, or a global that holds it."""
    code = frame.f_code
    if code.co_code[frame.f_lasti] in _OPERATORS:
        return True
    on_line = _names_by_line(code)[frame.f_lineno]
    return any(name in names or (function is not None and frame.f_globals.get(name) is function) for name in on_line)


@functools.lru_cache(maxsize=1024)
def _names_by_line(code: CodeType) -> dict[int | None, set[str]]:
    names: dict[int | None, set[str]] = collections.defaultdict(set)
    starts, line = dict(dis.findlinestarts(code)), None
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset, line)
        if instruction.opcode in dis.hasname:
            names[line].add(instruction.argval)
    return names
