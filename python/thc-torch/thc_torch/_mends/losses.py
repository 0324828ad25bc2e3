"""Losses and distances."""

from __future__ import annotations

import math
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, by_name
from thc_torch._mends.tensors import passes_gradient_at_bounds

_BCE_EPSILON = 1e-12


def zero_if_all_ignored(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    target, weight, ignored = named["target"], named.get("weight"), named.get("ignore_index", -100)
    if not target.numel() or target.is_floating_point() or _reduction(named) != "mean":
        return UNCHANGED
    # A test on the host would wait for the GPU.
    is_empty = torch.eq(target, ignored)
    if weight is not None:
        is_empty |= weight.flatten()[target.long().masked_fill(is_empty, 0)] == 0
    are_all_empty = is_empty.all()
    if weight is not None:
        named["target"] = target.long().masked_fill(are_all_empty, ignored)
    loss = new(**named)
    # Its gradient is zero already, so autograd need not know.
    loss.data.masked_fill_(are_all_empty, 0)
    return loss


def flatten_class_weights(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    weight = named.get("weight")
    return UNCHANGED if weight is None or weight.dim() == 1 else new(**{**named, "weight": weight.flatten()})


def bce_of_equal_count(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    chance, target = named["input"], named["target"]
    if chance.shape == target.shape or chance.numel() != target.numel():
        return UNCHANGED
    if named.get("weight") is not None:
        named["weight"] = named["weight"].expand(target.shape).reshape(chance.shape)
    return new(**{**named, "target": target.reshape(chance.shape)})


def _reduction(named: dict[str, Any]) -> str:
    reduction, legacy = named.get("reduction", "mean"), (named.get("size_average"), named.get("reduce"))
    if legacy != (None, None):
        reduction = torch.nn._reduction.legacy_get_string(*legacy, emit_warning=False)
    return str(("none", "mean", "sum")[torch.nn._reduction.get_enum(reduction)])


def _reduced(losses: Any, named: dict[str, Any]) -> Any:
    if named.get("weight") is not None:
        losses = losses * named["weight"]
    reduction = _reduction(named)
    return losses if reduction == "none" else getattr(losses, reduction)()


def bce_with_epsilon(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    chance, target = named["input"], named["target"]
    if chance.shape != target.shape or chance.dtype not in (torch.float32, torch.float64):
        return UNCHANGED
    # A right answer had no gradient, also at 0 and 1.
    chance = torch.where(chance == target, chance.detach(), chance)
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


def _cosine(x1: Any, x2: Any, dim: int, eps: float) -> Any:
    # In half precision, the squares would overflow.
    if x1.dtype not in (torch.float32, torch.float64):
        return UNCHANGED
    squares = (x1 * x1).sum(dim) * (x2 * x2).sum(dim)
    return (x1 * x2).sum(dim) / squares.clamp_min(eps * eps).sqrt()


def cosine_clamps_the_product(new: Any, x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Any:
    first, second = torch.broadcast_tensors(x1, x2)
    return _cosine(first, second, dim, eps)


def cosine_of_own_norms(new: Any, x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Any:
    return _cosine(x1, x2, dim, eps) if x1.dim() == x2.dim() > 0 and x1.size(dim) != x2.size(dim) else UNCHANGED


def distance_over_channels(new: Any, x1: Any, x2: Any, p: float = 2, eps: float = 1e-6, keepdim: bool = False) -> Any:
    return torch.linalg.vector_norm(x1 - x2 + eps, p, 1, keepdim) if max(x1.dim(), x2.dim()) > 2 else UNCHANGED


def triplets_over_channels(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named, names = by_name(new, arguments, options), ("anchor", "positive", "negative")
    if max(named[name].dim() for name in names) <= 2:
        return UNCHANGED
    points = torch.broadcast_tensors(*(named[name] for name in names))
    return new(**{**named, **{name: point.movedim(1, -1) for name, point in zip(names, points)}})


def l1_rises_at_zero(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    if named["target"].requires_grad or not named["input"].requires_grad:
        return UNCHANGED
    difference = named["input"] - named["target"]
    return _reduced(torch.where(difference >= 0, difference, -difference), named)


def divergence_of_positive_targets(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    if named.get("log_target"):
        return UNCHANGED
    counts = named["target"] > 0
    kept = {name: torch.where(counts, named[name], 0) for name in ("input", "target")}
    loss = new(**{**named, **kept})
    # It divides by the length that the input had before it was broadcast.
    is_stretched = named.get("reduction") == "batchmean" and kept["input"].shape != named["input"].shape
    return loss * (len(kept["input"]) / (named["input"].shape or (1,))[0]) if is_stretched else loss


def _positive_part(value: Any) -> Any:
    """With all of the gradient at zero. Autocast computes these losses in full precision."""
    if value.element_size() == 2 and (torch.is_autocast_enabled() or torch.is_autocast_cpu_enabled()):
        value = value.float()
    return torch.where(value < 0, 0, value)


def _ranking(named: dict[str, Any]) -> Any:
    shortfall = named.get("margin", 0) - named["target"] * (named["input1"] - named["input2"])
    return _reduced(_positive_part(shortfall), named)


def ranking_of_any_shapes(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    return _ranking(by_name(new, arguments, options))


def ranking_passes_gradient_at_margin(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return UNCHANGED if passes_gradient_at_bounds() else _ranking(by_name(new, arguments, options))


def hinge_passes_gradient_at_margin(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if passes_gradient_at_bounds():
        return UNCHANGED
    named = by_name(new, arguments, options)
    distance, target = named["input"], named["target"]
    apart = torch.where(target != 1, _positive_part(named.get("margin", 1) - distance), 0)
    return _reduced(apart + torch.where(target != -1, distance, 0), named)


def embedding_of_any_shapes(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    cosine, target = torch.cosine_similarity(named["input1"], named["input2"]), named["target"]
    apart = torch.where(target == -1, _positive_part(cosine - named.get("margin", 0)), 0)
    return _reduced(apart + torch.where(target == 1, 1 - cosine, 0), named)
