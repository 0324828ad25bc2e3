"""Masks, which were bytes.

A comparison still gives bool, since today's libraries need that. It turns into bytes only where the two would differ.
"""

from __future__ import annotations

from typing import Any

import torch

from thc_torch._mends import UNCHANGED

_BOOL, _BYTE = torch.bool, torch.uint8


def _has_type(value: Any, dtype: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype is dtype


def _retyped(new: Any, before: Any, after: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    for value in arguments:
        if _has_type(value, before):
            return new(*(one.to(after) if _has_type(one, before) else one for one in arguments), **options)
    return UNCHANGED


def as_bytes(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return _retyped(new, _BOOL, _BYTE, arguments, options)


def as_bytes_after(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return _retyped(new, _BOOL, _BYTE, arguments, options)


def as_bools_after(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    values = [*arguments, *options.values()]
    if not any(_has_type(value, _BYTE) for value in values):
        return UNCHANGED
    values = [value.bool() if _has_type(value, _BYTE) else value for value in values]
    return new(*values[: len(arguments)], **dict(zip(options, values[len(arguments) :])))


def as_bytes_beside_a_scalar(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """A product or a comparison of two tensors has the same values either way."""
    is_scalar = len(arguments) == 2 and _has_type(arguments[0], _BOOL) and not getattr(arguments[1], "shape", ())
    return _retyped(new, _BOOL, _BYTE, arguments, options) if is_scalar else UNCHANGED


def type_is_bytes(new: Any, tensor: Any) -> Any:
    return _BYTE if new(tensor) is _BOOL else UNCHANGED


def cast_to_bytes(new: Any, tensor: Any, other: Any) -> Any:
    is_narrowed = other.dtype is _BOOL and tensor.dtype is not _BOOL
    return tensor.to(other.device, _BYTE) if is_narrowed else UNCHANGED


def share_as_bytes(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    return new(tensor.view(_BYTE), *arguments, **options) if tensor.dtype is _BOOL else UNCHANGED


def become_bytes(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if tensor.dtype is not _BOOL:
        return UNCHANGED
    tensor.data = tensor.view(_BYTE)
    return new(tensor, *arguments, **options)


def become_bytes_for_a_number(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if tensor.dtype is not _BOOL or not arguments:
        return UNCHANGED
    value = arguments[-1]
    is_truth = value.dtype is _BOOL if isinstance(value, torch.Tensor) else isinstance(value, int) and value in (0, 1)
    return UNCHANGED if is_truth else become_bytes(new, tensor, *arguments, **options)


def write_bytes(new: Any, _: Exception, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if tensor.dtype is not _BYTE or not arguments or not _has_type(arguments[-1], _BOOL):
        return UNCHANGED
    return new(tensor, *arguments[:-1], arguments[-1].to(_BYTE), **options)


def invert_logically(new: Any, tensor: Any) -> Any:
    return 1 - tensor if tensor.dtype is _BYTE else UNCHANGED


def take_bytes(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    position = 0 if new.__name__ == "where" and not hasattr(new, "__objclass__") else 1
    values = list(arguments)
    if position < len(values) and _has_type(values[position], _BYTE):
        values[position] = values[position].bool()
    elif _has_type(options.get("mask"), _BYTE):
        options["mask"] = options["mask"].bool()
    else:
        return UNCHANGED
    return new(*values, **options)
