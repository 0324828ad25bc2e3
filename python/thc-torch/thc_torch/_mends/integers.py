"""Arithmetic on tensors of integers, from before PyTorch promoted types."""

from __future__ import annotations

import math
import numbers
from typing import Any

import torch

from thc_torch._mends import UNCHANGED

_INTEGERS = {torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}


def _is_integer_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in _INTEGERS


def _is_whole(value: Any) -> bool:
    return _is_integer_tensor(value) or isinstance(value, numbers.Integral)


def _cast(value: Any, tensor: Any) -> Any:
    """A number, or a tensor with no dimensions beside one that has some, took the tensor's type."""
    if isinstance(value, torch.Tensor):
        is_scalar = value.dim() == 0 < tensor.dim()
        return value.to(tensor.dtype) if is_scalar and value.dtype not in _INTEGERS else value
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        return value
    if tensor.dtype == torch.bool:
        return bool(value)
    return value if _is_whole(value) else int(float(value))


def cast_scalars(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if not arguments or not _is_integer_tensor(arguments[0]):
        return UNCHANGED
    tensor, *given = (*arguments, *options.values())
    cast = [_cast(value, tensor) for value in given]
    if all(after is before for after, before in zip(cast, given)):
        return UNCHANGED
    return new(tensor, *cast[: len(arguments) - 1], **dict(zip(options, cast[len(arguments) - 1 :])))


def cast_scalars_after(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return cast_scalars(new, *arguments, **options)


def reduction_is_a_number(new: Any, tensor: Any, other: Any) -> Any:
    is_number = tensor.dtype in _INTEGERS and tensor.dim() == 0 and not getattr(other, "shape", ())
    if not is_number or (_is_whole(other) and "div" not in new.__name__):
        return UNCHANGED
    return new(tensor.double(), other)


def truncate(new: Any, /, *operands: Any, **options: Any) -> Any:
    if len(operands) != 2 or "rounding_mode" in options or not all(map(_is_whole, operands)):
        return UNCHANGED
    return torch.div(*operands, rounding_mode="trunc", **options)


def truncate_in_place(new: Any, _: Exception, tensor: Any, other: Any) -> Any:
    return tensor.div_(_cast(other, tensor), rounding_mode="trunc") if _is_integer_tensor(tensor) else UNCHANGED


def truncate_reciprocal(new: Any, tensor: Any, number: Any) -> Any:
    return (tensor.double().reciprocal() * number).to(tensor.dtype) if _is_integer_tensor(tensor) else UNCHANGED


def floor_toward_zero(new: Any, dividend: Any, divisor: Any, **options: Any) -> Any:
    if not isinstance(divisor, (torch.Tensor, numbers.Real)):
        return UNCHANGED
    return torch.div(dividend, divisor, rounding_mode="trunc", **options)


def floor_toward_zero_reflected(new: Any, divisor: Any, dividend: Any) -> Any:
    return torch.div(dividend, divisor, rounding_mode="trunc") if isinstance(dividend, numbers.Real) else UNCHANGED


def floor_toward_zero_in_place(new: Any, dividend: Any, divisor: Any) -> Any:
    return dividend.div_(divisor, rounding_mode="trunc")


def power_stays_whole(new: Any, base: Any, exponent: Any) -> Any:
    is_fraction = isinstance(exponent, numbers.Real) and not _is_whole(exponent)
    return new(base.double(), exponent).to(base.dtype) if is_fraction and _is_integer_tensor(base) else UNCHANGED


def default_to_float(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """For functions that make a tensor."""
    has_float = any(isinstance(value, float) for value in (*arguments, *options.values()))
    if has_float or options.get("dtype") or options.get("out") is not None:
        return UNCHANGED
    return new(*arguments, **{**options, "dtype": torch.get_default_dtype()})


def numpy_integers_as_floats(new: Any, /, *arguments: Any, **options: Any) -> Any:
    is_numpys = any(isinstance(value, numbers.Integral) and not isinstance(value, int) for value in arguments)
    return default_to_float(new, *arguments, **options) if is_numpys else UNCHANGED
