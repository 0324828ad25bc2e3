"""NumPy."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy

from thc_torch._mends import UNCHANGED, argument

_NEVER_IN_ARRAYS = {slice, type(None), type(...)}


def _is_ragged(error: Exception) -> bool:
    return "inhomogeneous shape" in str(error)


def ragged_as_objects(new: Any, error: Exception, items: Any, /, *arguments: Any, **options: Any) -> Any:
    if not _is_ragged(error) or argument(arguments, options, 0, "dtype") is not None:
        return UNCHANGED
    return new(items, object, *arguments[1:], **{name: value for name, value in options.items() if name != "dtype"})


def first_as_objects(new: Any, error: Exception, items: Any, /, *arguments: Any, **options: Any) -> Any:
    return new(numpy.array(items, object), *arguments, **options) if _is_ragged(error) else UNCHANGED


def copy_if_needed(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return new(*arguments, **{**options, "copy": None}) if options.get("copy") is False else UNCHANGED


def count_as_integer(new: Any, _: Exception, start: Any, stop: Any, num: Any = 50, *rest: Any, **options: Any) -> Any:
    is_float = isinstance(num, (float, numpy.floating)) and math.isfinite(num)
    return new(start, stop, int(num), *rest, **options) if is_float else UNCHANGED


def sum_a_generator(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return sum(arguments[0]) if len(arguments) == 1 and inspect.isgenerator(arguments[0]) else UNCHANGED


def stack_any_iterable(new: Any, error: Exception, arrays: Any, /, *arguments: Any, **options: Any) -> Any:
    is_iterable = isinstance(arrays, Iterable) and '"sequence" type' in str(error)
    return new(list(arrays), *arguments, **options) if is_iterable else UNCHANGED


def read_bytes(new: Any, error: Exception, string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    return UNCHANGED if sep else numpy.frombuffer(string, dtype, count).copy()


def only_element(new: Any, _: Exception, array: Any) -> Any:
    return new(array.reshape(())) if array.size == 1 and array.ndim and type(array) is not numpy.matrix else UNCHANGED


def unlike_shapes_differ(new: Any, error: Exception, array: Any, other: Any) -> Any:
    return new.__name__ == "__ne__" if "could not be broadcast" in str(error) else UNCHANGED


def list_of_slices_as_tuple(_: None, array: Any, index: list[Any]) -> Any:
    """No array of indices can hold these, so the list has no other meaning."""
    return UNCHANGED if _NEVER_IN_ARRAYS.isdisjoint(map(type, index)) else (array, tuple(index))


def list_of_sequences_as_tuple(_: None, array: Any, index: list[Any]) -> Any:
    # With more items than dimensions it raised, so a project that has one was run on a later NumPy.
    if len(index) > array.ndim:
        return UNCHANGED
    # Text names the fields of a record.
    nested = any(isinstance(item, (numpy.ndarray, Sequence)) and not isinstance(item, str) for item in index)
    return (array, tuple(index)) if nested else UNCHANGED


def _wrapped(value: Any, dtype: Any) -> Any:
    integers = numpy.asarray(value)
    return integers.astype(dtype) if dtype is not None and integers.dtype.kind in "iu" else UNCHANGED


def wrap_assigned(_: None, array: Any, value: Any) -> Any:
    wrapped = _wrapped(value, array.dtype)
    return UNCHANGED if wrapped is UNCHANGED else (array, wrapped)


def wrap_items(new: Any, error: Exception, items: Any, /, *arguments: Any, **options: Any) -> Any:
    wrapped = _wrapped(items, argument(arguments, options, 0, "dtype")) if type(error) is OverflowError else UNCHANGED
    return UNCHANGED if wrapped is UNCHANGED else new(wrapped, *arguments, **options)


def wrap_filling(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    """These cast an array without a check."""
    if type(error) is not OverflowError or len(arguments) < 2:
        return UNCHANGED
    return new(arguments[0], numpy.int64(arguments[1]), *arguments[2:], **options)


def asscalar(array: Any) -> Any:
    return array.item()


def asfarray(items: Any, dtype: Any = float) -> Any:
    return numpy.asarray(items, dtype if numpy.issubdtype(dtype, numpy.inexact) else float)


def in1d(items: Any, among: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return numpy.isin(items, among, assume_unique, invert).ravel()


def tostring(array: Any, order: str = "C") -> Any:
    return array.tobytes(order)


def tensors_of_one_as_numbers(new: Any, /, *arguments: Any, **options: Any) -> Any:
    items: Any = arguments[0] if arguments else None
    first = items
    while type(first) in (list, tuple) and first:
        first = first[0]
    if first is items or not _is_tensor_of_one(first) or not first.dim():
        return UNCHANGED
    if argument(arguments, options, 1, "dtype") in (object, "O", "object"):
        return UNCHANGED
    return new(_map_tensors_of_one(items, lambda one: one.reshape(())), *arguments[1:], **options)


def tensors_by_their_numbers(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    """Those that need a gradient or are on a GPU."""
    if "to numpy" not in str(error) and "numpy()" not in str(error) or not isinstance(arguments[0], (list, tuple)):
        return UNCHANGED
    return new(_map_tensors_of_one(arguments[0], lambda one: one.item()), *arguments[1:], **options)


def _is_tensor_of_one(value: Any) -> bool:
    torch: Any = sys.modules.get("torch")
    return bool(torch and isinstance(value, torch.Tensor) and value.numel() == 1)


def _map_tensors_of_one(item: Any, change: Any) -> Any:
    if type(item) in (list, tuple):
        return [_map_tensors_of_one(one, change) for one in item]
    return change(item) if _is_tensor_of_one(item) else item
