"""The layers of torch.nn and torch.nn.functional."""

from __future__ import annotations

import collections
import functools
import numbers
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, Quiet, argument, by_name, call_with
from thc_torch._startup.callers import instance_calling

_CUBIC_WEIGHT_AT_ONE_AND_A_HALF = -3 / 32


def align_corners(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    return new(**{**named, "align_corners": True}) if named.get("align_corners") is None else UNCHANGED


def align_linear_corners(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return (
        align_corners(new, *arguments, **options)
        if "linear" in argument(arguments, options, 3, "mode", "")
        else UNCHANGED
    )


def size_from_scale(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    scale, sizes = named.get("scale_factor"), named["input"].shape[2:]
    if scale is None or named.get("size") is not None or named.get("recompute_scale_factor") is not None:
        return UNCHANGED
    scales = scale if isinstance(scale, (tuple, list)) else [scale] * len(sizes)
    exact = [size * float(factor) for size, factor in zip(sizes, scales)]
    if len(scales) != len(sizes) or all(size == int(size) for size in exact):
        return UNCHANGED
    return new(**{**named, "scale_factor": None, "size": [int(size) for size in exact]})


def one_pixel_is_the_first(new: Any, /, *arguments: Any, **options: Any) -> Any:
    result, named = new(*arguments, **options), by_name(new, arguments, options)
    given, mode = named["input"], named.get("mode", "")
    if not isinstance(result, torch.Tensor):
        return Quiet(result)
    shrunk = [dim for dim in range(2, result.dim()) if result.size(dim) == 1 < given.size(dim)]
    if not shrunk or named.get("align_corners") or not mode.endswith(("linear", "cubic")):
        return Quiet(result)
    for dim in shrunk:
        first, second = given.narrow(dim, 0, 1), given.narrow(dim, 1, 1)
        given = torch.lerp(first, second, _CUBIC_WEIGHT_AT_ONE_AND_A_HALF) if mode == "bicubic" else first
    named.pop("recompute_scale_factor", None)
    return new(**{**named, "input": given, "scale_factor": None, "size": result.shape[2:]})


def one_point_is_a_corner(new: Any, theta: Any, size: Any, align_corners: bool | None = None) -> Any:
    sides = list(size[2:])
    if 1 not in sides:
        return UNCHANGED
    grid = new(theta, [*size[:2], *(max(side, 2) for side in sides)], align_corners)
    return grid[(slice(None), *map(slice, sides))].contiguous()


def window_overhangs(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    """The count of windows was rounded toward zero, so there was one if it overhung by less than a stride."""
    if "too small" not in str(error):
        return UNCHANGED
    given = argument(arguments, options, 0, "input")
    kernel, each = argument(arguments, options, 1, "kernel_size"), torch.nn.modules.utils._pair
    stride, padding = argument(arguments, options, 2, "stride") or kernel, argument(arguments, options, 3, "padding", 0)
    room = [side + 2 * pad for side, pad in zip(given.shape[-2:], each(padding))]
    if any(length - side >= step for length, side, step in zip(each(kernel), room, each(stride))):
        return UNCHANGED
    rest = {name: value for name, value in options.items() if name not in ("input", "kernel_size", "stride", "padding")}
    return new(given, list(map(min, each(kernel), room)), stride, padding, *arguments[4:], **rest)


def convolve_as_the_weight_says(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return torch.conv2d(*arguments, **options) if argument(arguments, options, 1, "weight").dim() == 4 else UNCHANGED


def drop_channels_of_a_batch(new: Any, input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
    drop = torch.feature_dropout_ if inplace else torch.feature_dropout
    return drop(input, p, training) if input.dim() < 5 else UNCHANGED


def dropout_is_off(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return (
        new(*arguments, training=False, **options) if argument(arguments, options, 2, "training") is None else UNCHANGED
    )


def dropout_gives_no_parameter(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given = argument(arguments, options, 0, "input")
    if not isinstance(given, torch.nn.Parameter):
        return UNCHANGED
    result = new(*arguments, **options)
    return given.view_as(given) if result is given else Quiet(result)


def relu_keeps_its_input(new: Any, input: Any, inplace: bool = False) -> Any:
    if inplace or not isinstance(input, torch.Tensor) or not input.requires_grad or input.layout is not torch.strided:
        return UNCHANGED
    return torch.threshold(input, 0, 0)


def normalise_one_element(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    if "more than 1 spatial element" not in str(error):
        return UNCHANGED
    named = by_name(new, arguments, options)
    tensors = map(named.get, ("input", "weight", "bias", "running_mean", "running_var"))
    return torch.instance_norm(*tensors, True, named.get("momentum", 0.1), named.get("eps", 1e-5), False)


def normalise_groups_of_one(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    return torch.group_norm(*arguments, **options) if "more than 1 value" in str(error) else UNCHANGED


def _with_batch_statistics(updates: bool, new: Any, /, *arguments: Any, **options: Any) -> Any:
    # Tracking in training shows in the arguments, which is quicker than finding the layer.
    if len(arguments) < 6 or (arguments[1] is not None and arguments[5]):
        return UNCHANGED
    layer = instance_calling(torch.nn.modules.batchnorm._BatchNorm.forward)
    if layer is None or layer.track_running_stats or layer.running_mean is None:
        return UNCHANGED
    state = layer.running_mean, layer.running_var, layer.weight, layer.bias
    return new(arguments[0], *state, True, (layer.momentum or 0) if updates else 0, layer.eps)


untracked_uses_the_batch = functools.partial(_with_batch_statistics, False)
untracked_still_updates = functools.partial(_with_batch_statistics, True)


def lengths_on_the_cpu(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    lengths = named["lengths"]
    return new(**{**named, "lengths": lengths.cpu()}) if getattr(lengths, "is_cuda", False) else UNCHANGED


def uniform_weight(new: Any, layer: Any) -> Any:
    if not layer.affine:
        return UNCHANGED
    new(layer)
    torch.nn.init.uniform_(layer.weight)
    return None


def other_modes_pad_with_zeros(new: Any, /, *arguments: Any, **options: Any) -> Any:
    is_known = by_name(new, arguments, options)["padding_mode"] in ("zeros", "circular")
    return UNCHANGED if is_known else call_with(new, arguments, options, padding_mode="zeros")


def with_plain_integers(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    """For `True` as a convolution's padding, and NumPy's integers as the sizes of an RNN."""
    if not isinstance(error, TypeError):
        return UNCHANGED
    return new(*map(_plain, arguments), **{name: _plain(value) for name, value in options.items()})


def _plain(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(int(item) if isinstance(item, numbers.Integral) else item for item in value)
    return int(value) if not isinstance(value, int) and isinstance(value, numbers.Integral) else value


def normalise_with_no_epsilon(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    if "eps" not in str(error) or named.get("eps") != 0:
        return UNCHANGED
    return new(**{**named, "eps": torch.finfo(torch.float32).tiny})


def train_if_true(new: Any, _: Exception, layer: Any, mode: Any = True) -> Any:
    return UNCHANGED if isinstance(mode, bool) else new(layer, bool(mode))


def add_in_order_of_names(new: Any, layers: Any, modules: Any) -> Any:
    is_unordered = isinstance(modules, dict) and not isinstance(modules, collections.OrderedDict)
    return new(layers, sorted(modules.items())) if is_unordered else UNCHANGED


def delete_without_renumbering(new: Any, layers: Any, index: Any) -> None:
    names = list(layers._modules)
    for name in names[index] if isinstance(index, slice) else [names[index]]:
        delattr(layers, name)


def halve_circular_padding(new: Any, layer: Any, /, *arguments: Any, **options: Any) -> Any:
    new(layer, *arguments, **options)
    if layer.padding_mode != "circular" or isinstance(layer.padding, str):
        return Quiet(None)
    layer._reversed_padding_repeated_twice = halves(layer.padding)
    return None


def halves(padding: tuple[int, ...]) -> list[int]:
    return [side for both in reversed(padding) for side in ((both + 1) // 2, both // 2)]


_has_turned_tf32_off = False


def turn_tf32_off(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """For the whole process, as the gradient is computed later, on another thread. Once, so that it can be undone."""
    global _has_turned_tf32_off
    if _has_turned_tf32_off or not any(getattr(value, "is_cuda", False) for value in arguments[:2]):
        return UNCHANGED
    _has_turned_tf32_off = True
    torch.backends.cudnn.allow_tf32 = False
    return new(*arguments, **options)
