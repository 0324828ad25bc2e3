"""NumPy 1's types of results, which NEP 50 changed. Scalars are cast, so that NumPy 2 arrives at the same type.

A Python number counted as a scalar of 64 bits. Beside an array of its kind or a higher one, any scalar counted as
the smallest type that holds its value.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from thc_torch._mends import UNCHANGED, Quiet, argument

_KINDS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_WIDE = {int: numpy.int64, float: numpy.float64, complex: numpy.complex128}
_WIDE_SCALARS = {numpy.int64, numpy.float64, numpy.complex128}
_SCALARS = {numpy.dtype(code).type for code in "bhilqBHILQefdgFDG"}
_NARROW_SCALARS = _SCALARS - _WIDE_SCALARS
_NUMBERS = {*_SCALARS, *_WIDE, bool, numpy.bool_}
_COMPARISONS = {numpy.less, numpy.less_equal, numpy.greater, numpy.greater_equal, numpy.equal, numpy.not_equal}
_SHORT_INTEGERS = {numpy.int8, numpy.uint8, numpy.int16, numpy.uint16}
# Looking it up would give the mended one, as this module acts for the project.
_todays_result_type = vars(numpy)["result_type"]
_CLIP_OPERANDS = {0, 1, 2, "a", "a_min", "a_max", "min", "max"}
# These took the first of their loops that fitted, and a signed one comes before the unsigned one of its size.
_SIGNED_FIRST = {
    *(numpy.power, numpy.floor_divide, numpy.remainder, numpy.fmod, numpy.divmod),
    *(numpy.left_shift, numpy.right_shift, numpy.bitwise_and, numpy.bitwise_or, numpy.bitwise_xor),
}


class _Scalar(NamedTuple):
    """All that the rules take from a scalar, so that their answer can be cached."""

    dtype: Any
    smallest: Any
    # The signed type of that size, if that holds it too.
    signed: Any
    python_type: type | None


def cast_operands(ufunc: Any, first: Any, second: Any) -> Any:
    # The short way, for loops over scalars.
    if type(first) in _SCALARS and type(second) in _WIDE and abs(second) < 2**63:
        return UNCHANGED if type(first) in _WIDE_SCALARS else (first, _WIDE[type(second)](second))
    if type(second) in _SCALARS and type(first) in _WIDE and abs(first) < 2**63:
        return UNCHANGED if type(second) in _WIDE_SCALARS else (_WIDE[type(first)](first), second)
    return _cast((first, second), ufunc)


def divide_in_single_precision(_: Any, first: Any, second: Any) -> Any:
    types = type(first), type(second)
    # Where the first type cannot hold the second, the ufunc divided them.
    is_short = _SHORT_INTEGERS.issuperset(types) and numpy.can_cast(types[1], types[0])
    return (numpy.float32(first), numpy.float32(second)) if is_short else UNCHANGED


def cast_choices(new: Any, /, *arguments: Any, **options: Any) -> Any:
    choices = _cast(arguments[1:]) if len(arguments) == 3 else UNCHANGED
    return UNCHANGED if choices is UNCHANGED else new(arguments[0], *choices, **options)


def cast_list_of_choices(new: Any, /, *arguments: Any, **options: Any) -> Any:
    choices = _cast(arguments[1]) if len(arguments) > 1 and isinstance(arguments[1], (list, tuple)) else UNCHANGED
    return UNCHANGED if choices is UNCHANGED else new(arguments[0], choices, *arguments[2:], **options)


def cast_arguments(new: Any, /, *arguments: Any, **options: Any) -> Any:
    cast = _cast(arguments)
    return UNCHANGED if cast is UNCHANGED else new(*cast, **options)


def _cast_arrays(new: Any, arguments: tuple[Any, ...], options: dict[str, Any], operands: slice) -> Any:
    """For a function that makes an array of each Python number."""
    changed = list(arguments)
    cast = _cast([numpy.asarray(one) if type(one) in _WIDE else one for one in changed[operands]])
    if cast is UNCHANGED or "dtype" in options:
        return UNCHANGED
    changed[operands] = cast
    return new(*changed, **options)


def cast_factors(new: Any, /, *arguments: Any, **options: Any) -> Any:
    has_subscripts = arguments and isinstance(arguments[0], str)
    return _cast_arrays(new, arguments, options, slice(1, None) if has_subscripts else slice(0, -1, 2))


def cast_outer(new: Any, /, *arguments: Any, **options: Any) -> Any:
    # The first operand gets the dimensions of the second.
    is_second_scalar = len(arguments) == 3 and numpy.ndim(arguments[2]) == 0
    return _cast_arrays(new, arguments, options, slice(1, None)) if is_second_scalar else UNCHANGED


def cast_flattened(new: Any, /, *arguments: Any, **options: Any) -> Any:
    is_flattened = argument(arguments, options, 1, "axis", 0) is None and isinstance(arguments[0], (list, tuple))
    cast = _cast(arguments[0]) if is_flattened and "dtype" not in options else UNCHANGED
    return UNCHANGED if cast is UNCHANGED else new(cast, *arguments[1:], **options)


def can_cast_value(new: Any, /, from_: Any, to: Any, casting: str = "safe") -> Any:
    scalar = _describe(from_) if type(from_) in _NUMBERS or isinstance(from_, numpy.ndarray) else None
    if not isinstance(scalar, _Scalar):
        return UNCHANGED
    return any(new(one, to, casting) for one in (scalar.dtype, scalar.smallest, scalar.signed))


def round_to_floats(new: Any, /, *arguments: Any, **options: Any) -> Any:
    result = new(*arguments, **options)
    dtype = getattr(result, "dtype", None)
    if options or not isinstance(dtype, numpy.dtype) or dtype.kind not in "biu":
        return Quiet(result)
    return result.astype(numpy.promote_types(dtype, numpy.float16))


def space_in_double_precision(new: Any, /, start: Any, stop: Any, *rest: Any, **options: Any) -> Any:
    if not _is_narrow(start) and not _is_narrow(stop):
        return UNCHANGED
    ends = [end if _is_narrow(end) else _widened(end) for end in (start, stop)]
    cast = _cast(ends) if numpy.ndim(start) or numpy.ndim(stop) else [_widened(end) for end in ends]
    return new(*(ends if cast is UNCHANGED else cast), *rest, **options)


def join_spaces_in_double_precision(new: Any, joiner: Any, key: Any) -> Any:
    def widen(item: Any) -> Any:
        is_space = isinstance(item, slice) and isinstance(item.step, complex) and item.start is not None
        return slice(_widened(item.start), _widened(item.stop), item.step) if is_space else item

    return Quiet(new(joiner, tuple(map(widen, key)) if isinstance(key, tuple) else widen(key)))


def step_with_wide_numbers(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if len(arguments) < 2 or _NARROW_SCALARS.isdisjoint(map(type, arguments)):
        return UNCHANGED
    with_step = arguments if len(arguments) > 2 or "step" in options else (*arguments, 1)
    return new(*(_WIDE[type(one)](one) if type(one) in _WIDE else one for one in with_step), **options)


def rank_in_double_precision(new: Any, /, a: Any, q: Any, *rest: Any, **options: Any) -> Any:
    return new(a, _widened(q), *rest, **options) if numpy.ndim(q) and _is_narrow(q) else UNCHANGED


def transform_in_double_precision(new: Any, /, a: Any, *rest: Any, **options: Any) -> Any:
    values = numpy.asarray(a)
    return new(_widened(values), *rest, **options) if _is_narrow(values) else UNCHANGED


def _is_narrow(value: Any) -> bool:
    return bool(numpy.asarray(value).dtype.char in "efF")


def _widened(value: Any) -> Any:
    array = numpy.asarray(value)
    return array.astype(numpy.promote_types(array.dtype, float))


def cast_bounds(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given: dict[Any, Any] = {**dict(enumerate(arguments)), **options}
    places = [place for place in given if place in _CLIP_OPERANDS and given[place] is not None]
    operands = [given[place] for place in places]
    # Today's clip makes an array of a Python number, which then does not yield to the bounds' type.
    if operands and type(operands[0]) in _WIDE:
        operands[0] = numpy.asarray(operands[0])
    cast = UNCHANGED if "dtype" in options else _cast(operands)
    if cast is UNCHANGED:
        return UNCHANGED
    given.update(zip(places, cast))
    return new(*(given[place] for place in range(len(arguments))), **{name: given[name] for name in options})


def _cast(operands: Sequence[Any], ufunc: Any = None) -> Any:
    types = _casts_for(ufunc, *map(_describe, operands))
    if not types:
        return UNCHANGED
    return tuple([one if to is None else numpy.asarray(one).astype(to) for one, to in zip(operands, types)])


def _describe(operand: Any) -> Any:
    """An array's dtype, or a _Scalar, or None for what is left alone."""
    if isinstance(operand, numpy.ndarray):
        if operand.dtype.kind not in _KINDS:
            return None
        if operand.ndim:
            return operand.dtype
        # A cast would lose what a subclass adds, such as a mask.
        return _describe_number(operand.flat[0]) if type(operand) is numpy.ndarray else None
    if type(operand) in _NUMBERS:
        return _describe_number(operand)
    if isinstance(operand, (int, float, complex, list, tuple)):
        return _describe(numpy.asarray(operand))
    return None


@functools.lru_cache(maxsize=1024, typed=True)
def _describe_number(number: Any) -> _Scalar:
    dtype, smallest = numpy.asarray(number).dtype, numpy.min_scalar_type(number)
    fits = smallest.kind == "u" and int(number) < 1 << (8 * smallest.itemsize - 1)
    signed = numpy.dtype(smallest.char.lower()) if fits else smallest
    return _Scalar(dtype, smallest, signed, type(number) if type(number) in _WIDE else None)


@functools.lru_cache(maxsize=None)
def _casts_for(ufunc: Any, *operands: Any) -> list[Any]:
    """A dtype or None for each operand. Empty if NumPy 2 gives the old type anyway."""
    scalars = [one for one in operands if isinstance(one, _Scalar)]
    arrays = [one for one in operands if isinstance(one, numpy.dtype)]
    if not scalars or len(scalars) + len(arrays) < len(operands):
        return []
    types = _old_types(arrays, scalars, ufunc in _SIGNED_FIRST)
    old = _todays_result_type(*arrays, *types)
    new = _todays_result_type(*arrays, *(one.python_type() if one.python_type else one.dtype for one in scalars))
    # Integers are compared exactly, whatever their types.
    if old == new or (ufunc in _COMPARISONS and old.kind in "biu"):
        return []
    # A float's smallest type holds its size, but not all its digits.
    casts = (old if one.kind in "fc" else one for one in types)
    return [next(casts) if isinstance(one, _Scalar) else None for one in operands]


def _old_types(arrays: list[Any], scalars: list[_Scalar], signed_first: bool) -> list[Any]:
    # An integer of more than 64 bits is an object, which is the highest kind.
    if not arrays or max(_KINDS[one.kind] for one in arrays) < max(_KINDS.get(one.dtype.kind, 3) for one in scalars):
        return [one.dtype for one in scalars]
    types = [one.smallest for one in scalars]
    widens = signed_first and types[0].itemsize > arrays[0].itemsize
    return [one.signed for one in scalars] if widens or any(one.kind == "i" for one in (*arrays, *types)) else types
