"""Layouts, views, indices and Variables."""

from __future__ import annotations

import functools
import numbers
import weakref
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, Quiet, argument, by_name, call_with

# For each name of a pass's first gradients, that of what they belong to.
_OUTPUTS = {"gradient": "self", "grad_outputs": "outputs", "grad_tensors": "tensors"}
# By the id of each living result of `.data`: that result, and the tensor that it came from.
_owners: dict[int, tuple[Any, Any]] = {}


def note_owner_of_data(new: Any, tensor: Any) -> Any:
    alias = new(tensor)
    key = id(alias)
    _owners[key] = weakref.ref(alias, functools.partial(_owners.pop, key)), weakref.ref(tensor)
    return Quiet(alias)


def reshape_owner_too(new: Any, alias: Any, /, *arguments: Any, **options: Any) -> Any:
    owner = _owners[id(alias)][1]() if id(alias) in _owners else None
    if owner is None:
        return UNCHANGED
    new(alias, *arguments, **options)
    owner.data = alias
    return alias


def is_scattered(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.layout is torch.strided and not value.is_contiguous()


def pack_result(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Old kernels ignore strides, and took these results to be contiguous."""
    if not any(map(is_scattered, arguments[:2])) or "memory_format" in options or "out" in options:
        return UNCHANGED
    result = new(*arguments, **options)
    return result.contiguous() if result is not arguments[0] and is_scattered(result) else result


def pack_mixed_result(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Operands that agreed on a layout did pass it on."""
    is_mixed = len(arguments) == 2 and is_scattered(arguments[0]) and getattr(arguments[1], "ndim", 0) > 0
    return pack_result(new, *arguments, **options) if is_mixed and not is_scattered(arguments[1]) else UNCHANGED


def pack_any_result(new: Any, /, *arguments: Any, **options: Any) -> Any:
    result = new(*arguments, **options)
    return result.contiguous() if is_scattered(result) and options.get("out") is None else Quiet(result)


def pack_input(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if not arguments or not is_scattered(arguments[0]):
        return UNCHANGED
    return new(arguments[0].contiguous(), *arguments[1:], **options)


def pack_input_on_the_cpu(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return pack_input(new, *arguments, **options) if arguments and getattr(arguments[0], "is_cpu", False) else UNCHANGED


def make_packed(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if not is_scattered(argument(arguments, options, 0, "input")) or options.keys() & {"memory_format", "layout"}:
        return UNCHANGED
    return new(*arguments, memory_format=torch.contiguous_format, **options)


def view_as_reshape(new: Any, error: Exception, tensor: Any, /, *shape: Any) -> Any:
    if "view size is not compatible" not in str(error):
        return UNCHANGED
    return new(tensor.contiguous(), *shape)


def _older_index(tensor: Any, index: Any, error: Exception) -> Any:
    if isinstance(index, tuple):
        parts = [_on_device_of(tensor, part) for part in index]
        return tuple(parts) if any(after is not before for after, before in zip(parts, index)) else index
    is_mask = isinstance(index, torch.Tensor) and index.dtype in (torch.bool, torch.uint8)
    if is_mask and isinstance(error, IndexError) and index.shape != tensor.shape and index.numel() == tensor.numel():
        return index.reshape(tensor.shape)
    return _on_device_of(tensor, index)


def _on_device_of(tensor: Any, index: Any) -> Any:
    is_elsewhere = isinstance(index, torch.Tensor) and index.is_cuda and index.device != tensor.device
    return index.to(tensor.device) if is_elsewhere else index


def read_with_older_index(new: Any, error: Exception, tensor: Any, index: Any) -> Any:
    older = _older_index(tensor, index, error)
    return UNCHANGED if older is index else new(tensor, older)


def write_with_older_index(new: Any, error: Exception, tensor: Any, index: Any, value: Any) -> Any:
    older = _older_index(tensor, index, error)
    return UNCHANGED if older is index else new(tensor, older, value)


def rows_of_array_as_indices(new: Any, tensor: Any, index: Any, *value: Any) -> Any:
    if not _is_array(index) or index.ndim < 2 or not 0 < len(index) <= tensor.dim() or index.dtype.kind != "i":
        return UNCHANGED
    return new(tensor, tuple(torch.as_tensor(row, dtype=torch.int64, device="cpu") for row in index.tolist()), *value)


def array_of_bytes_as_indices(new: Any, tensor: Any, index: Any, *value: Any) -> Any:
    return new(tensor, index.astype("int64"), *value) if _is_array(index) and index.dtype == "uint8" else UNCHANGED


def _is_array(value: Any) -> bool:
    # By name, as a project need not have NumPy.
    return type(value).__name__ == "ndarray"


def scatter_a_scalar(new: Any, _: Exception, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if len(arguments) != 3 or getattr(arguments[2], "shape", None) != ():
        return UNCHANGED
    return new(tensor, *arguments[:2], arguments[2].item(), **options)


def doubles_as_default_floats(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """NumPy's float64 is a subclass of Python's float, and was taken for one."""
    result = new(*arguments, **options)
    if result.dtype is not torch.float64 or argument(arguments, options, 1, "dtype") is not None:
        return Quiet(result)
    if not _has_only_numbers(argument(arguments, options, 0, "data")):
        return Quiet(result)
    return result.detach().to(torch.get_default_dtype()).requires_grad_(result.requires_grad)


def _has_only_numbers(data: Any) -> bool:
    return all(map(_has_only_numbers, data)) if isinstance(data, (list, tuple)) else isinstance(data, numbers.Real)


def write_other_type(new: Any, _: Exception, tensor: Any, index: Any, value: Any) -> Any:
    if not isinstance(value, torch.Tensor) or (value.dtype, value.device) == (tensor.dtype, tensor.device):
        return UNCHANGED
    return new(tensor, index, value.to(tensor))


def write_to_leaf(new: Any, error: Exception, tensor: Any, index: Any, value: Any) -> Any:
    # A value that needs a gradient would not get it.
    if "leaf Variable" not in str(error) or getattr(value, "requires_grad", False):
        return UNCHANGED
    with torch.no_grad():
        return new(tensor, index, value)


def first_of_scalar(new: Any, _: Exception, tensor: Any, index: Any) -> Any:
    return tensor.item() if tensor.dim() == 0 and isinstance(index, int) and index == 0 else UNCHANGED


def first_of_scalar_as_tensor(new: Any, tensor: Any, index: Any) -> Any:
    return tensor if type(index) is int and index == 0 and tensor.dim() == 0 else UNCHANGED


def let_parts_change(new: Any, /, *arguments: Any, **options: Any) -> Any:
    tensor = argument(arguments, options, 0, "input")
    if not _needs_gradient(tensor) or tensor.layout is not torch.strided:
        return UNCHANGED
    parts = new(*arguments, **options)
    autograd = torch._C._autograd
    for part in parts:
        if part._is_view() and autograd._get_creation_meta(part) == autograd.CreationMeta.MULTI_OUTPUT_NODE:
            autograd._set_creation_meta(part, autograd.CreationMeta.DEFAULT)
    # Once the base has changed, autograd can renew a view only if that is its node's first output.
    return tuple(part.view_as(part) for part in parts)


def let_rows_change(new: Any, tensor: Any) -> Any:
    rows = let_parts_change(torch.unbind, tensor) if tensor.dim() else UNCHANGED
    return rows if rows is UNCHANGED else iter(rows)


def copy_functions_view(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Changing the view itself would drop the Function's own backward."""
    result = new(*arguments, **options)
    is_view = isinstance(result, torch.Tensor) and result.requires_grad and result._is_view()
    return result.clone() if is_view and all(result is not given for given in arguments) else Quiet(result)


def clamp_passes_gradient_at_bounds(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given = argument(arguments, options, 0, "input")
    if not _needs_gradient(given) or passes_gradient_at_bounds():
        return UNCHANGED
    if any(getattr(bound, "requires_grad", False) for bound in (*arguments[1:], *options.values())):
        return UNCHANGED
    clamped = new(given.detach().clone(), *arguments[1:], **options)
    result = torch.where(clamped == given, given, clamped)
    return given.copy_(result) if new.__name__.endswith("_") else result


@functools.lru_cache(maxsize=None)
def passes_gradient_at_bounds() -> bool:
    bound = torch.zeros((), device="cpu", requires_grad=True)
    return bool(torch.autograd.grad(bound.clamp(min=0), bound)[0] == 1)


def _needs_gradient(*operands: Any) -> bool:
    are_tensors = all(isinstance(one, torch.Tensor) for one in operands)
    return are_tensors and torch.is_grad_enabled() and any(one.requires_grad for one in operands)


def second_gets_tied_gradient(new: Any, /, *arguments: Any, **options: Any) -> Any:
    operands = [*arguments, *options.values()]
    if len(operands) != 2 or set(options) - {"other"} or not _needs_gradient(*operands):
        return UNCHANGED
    first, second = operands
    wins = first > second if new.__name__ == "max" else first < second
    return torch.where(wins | first.isnan(), first, second)


def each_tie_gets_gradient(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if len(arguments) != 1 or options or not _needs_gradient(*arguments):
        return UNCHANGED
    result = new(*arguments)
    # Today they share it.
    ties = (arguments[0] == result).sum()
    result.register_hook(lambda gradient: gradient if gradient is None else gradient * ties)
    return result


def seed_of_equal_count(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    """Of `backward` or `grad`, as in `loss.backward(torch.FloatTensor([1]))`."""
    if "Mismatch in shape" not in str(error):
        return UNCHANGED
    named = by_name(new, arguments, options)
    name = next(name for name in _OUTPUTS if name in named)
    outputs, seeds = ([one] if isinstance(one, torch.Tensor) else one for one in (named[_OUTPUTS[name]], named[name]))
    shaped = [seed if seed is None or output.dim() else seed.squeeze() for output, seed in zip(outputs, seeds)]
    return call_with(new, arguments, options, **{name: shaped[0] if name == "gradient" else shaped})


def not_in_place(new: Any, tensor: Any, other: Any) -> Any:
    # Python then tries the plain operator.
    return NotImplemented


def hundred_steps(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return new(*arguments, steps=100, **options) if len(arguments) < 3 and "steps" not in options else UNCHANGED


def get_all_dtypes() -> list[Any]:
    """Those that every version had, which are all that an old extension handles."""
    return [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64, torch.float16, torch.float32, torch.float64]
