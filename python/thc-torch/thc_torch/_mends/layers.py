"""torch.nn and torch.nn.functional."""

from __future__ import annotations

import math
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, Quiet, argument, by_name

_BCE_EPSILON = 1e-12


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
    if inplace or not input.requires_grad or input.layout is not torch.strided:
        return UNCHANGED
    return torch.threshold(input, 0, 0)


def zero_if_all_ignored(new: Any, /, *arguments: Any, **options: Any) -> Any:
    loss, target = new(*arguments, **options), argument(arguments, options, 1, "target")
    if loss.dim() or not target.numel() or target.is_floating_point():
        return Quiet(loss)
    # Its gradient is zero already, so autograd need not know. A test on the host would wait for the GPU.
    loss.data.masked_fill_(torch.eq(target, argument(arguments, options, 4, "ignore_index", -100)).all(), 0)
    return loss


def bce_of_equal_count(new: Any, _: Exception, input: Any, target: Any, /, *arguments: Any, **options: Any) -> Any:
    if input.shape == target.shape or input.numel() != target.numel():
        return UNCHANGED
    return new(input, target.reshape(input.shape), *arguments, **options)


def _reduced(losses: Any, named: dict[str, Any]) -> Any:
    reduction, legacy = named.get("reduction", "mean"), (named.get("size_average"), named.get("reduce"))
    if legacy != (None, None):
        reduction = torch.nn._reduction.legacy_get_string(*legacy, emit_warning=False)
    if named.get("weight") is not None:
        losses = losses * named["weight"]
    return [lambda: losses, losses.mean, losses.sum][torch.nn._reduction.get_enum(reduction)]()


def bce_with_epsilon(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    chance, target = named["input"], named["target"]
    if chance.shape != target.shape or chance.dtype not in (torch.float32, torch.float64):
        return UNCHANGED
    return _reduced(-(target * _safe_log(chance) + (1 - target) * _safe_log(1 - chance)), named)


def _safe_log(value: Any) -> Any:
    """The epsilon always entered the gradient, and the value only at zero."""
    smooth = (value + _BCE_EPSILON).log()
    exact = value.detach().log().masked_fill_(value == 0, math.log(_BCE_EPSILON))
    return exact + (smooth - smooth.detach())


def bce_of_any_target(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """The loss is linear in the target. On a GPU, today's check of the target ends the process."""
    named = by_name(new, arguments, options)
    chance, target = named["input"], named["target"]
    if chance.shape != target.shape:
        return UNCHANGED
    if_true, if_false = (new(chance, torch.full_like(target, value), reduction="none") for value in (1, 0))
    return _reduced(target * if_true + (1 - target) * if_false, named)


def cosine_clamps_the_product(new: Any, x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Any:
    # In half precision, the squares would overflow.
    if x1.dtype not in (torch.float32, torch.float64):
        return UNCHANGED
    first, second = torch.broadcast_tensors(x1, x2)
    squares = (first * first).sum(dim) * (second * second).sum(dim)
    return (first * second).sum(dim) / squares.clamp_min(eps * eps).sqrt()


def normalise_one_element(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    if "more than 1 spatial element" not in str(error):
        return UNCHANGED
    named = by_name(new, arguments, options)
    tensors = map(named.get, ("input", "weight", "bias", "running_mean", "running_var"))
    return torch.instance_norm(*tensors, True, named.get("momentum", 0.1), named.get("eps", 1e-5), False)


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


def halve_circular_padding(new: Any, layer: Any, /, *arguments: Any, **options: Any) -> Any:
    new(layer, *arguments, **options)
    if layer.padding_mode != "circular" or isinstance(layer.padding, str):
        return Quiet(None)
    layer._reversed_padding_repeated_twice = halves(layer.padding)
    return None


def halves(padding: tuple[int, ...]) -> list[int]:
    return [side for both in reversed(padding) for side in ((both + 1) // 2, both // 2)]


def convolve_packed(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if not arguments or arguments[0].is_contiguous():
        return UNCHANGED
    return new(arguments[0].contiguous(), *arguments[1:], **options)


def convolve_packed_on_the_cpu(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return convolve_packed(new, *arguments, **options) if arguments and not arguments[0].is_cuda else UNCHANGED


_has_turned_tf32_off = False


def turn_tf32_off(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """For the whole process, as the gradient is computed later, on another thread. Once, so that it can be undone."""
    global _has_turned_tf32_off
    if _has_turned_tf32_off or not any(getattr(value, "is_cuda", False) for value in arguments[:2]):
        return UNCHANGED
    _has_turned_tf32_off = True
    torch.backends.cudnn.allow_tf32 = False
    return new(*arguments, **options)
