"""What a seed gives on the CPU, and torch.distributions."""

from __future__ import annotations

import math
import traceback
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, Quiet, argument, by_name
from thc_torch._mends.tensors import is_scattered
from thc_torch._startup.callers import instance_calling


def _are_usable(weights: Any, count: int, out: Any) -> bool:
    """Today's function names what is wrong with the others."""
    if out is not None or not weights.is_cpu or not weights.is_floating_point() or weights.dim() not in (1, 2):
        return False
    if not weights.numel() or torch.jit.is_tracing():
        return False
    are_weights = weights.sum(-1, dtype=torch.float64).isfinite().all() and (weights >= 0).all()
    return bool(count > 0 and are_weights and ((weights > 0).sum(-1) >= count).all())


def _find(weights: Any, amount: Any) -> tuple[Any, Any]:
    """Where the running sums of each row pass its amount, and how much of that is left there."""
    sums = weights.cumsum(-1)
    # Rounding must not lead past the last weight.
    amount = amount.minimum(sums[:, -1:].nextafter(sums.new_zeros(1))).clamp_min(0)
    place = torch.searchsorted(sums, amount, right=True)
    return place, amount - (sums - weights).gather(-1, place)


def _draw_in_turn(weights: Any, count: int, generator: Any) -> Any:
    """Each draw finds a uniform number among the weights that are left. Sums of blocks keep a long row quick."""
    length = weights.size(-1)
    width = math.isqrt(length)
    left = torch.constant_pad_nd(weights.detach().reshape(-1, length).double(), (0, width - length % width))
    blocks, rows = left.reshape(len(left), -1, width), torch.arange(len(left), device="cpu")
    totals, drawn = blocks.sum(-1), []
    for share in torch.rand(len(left), count, dtype=torch.float64, device="cpu", generator=generator).split(1, -1):
        block, rest = _find(totals, share * totals.sum(-1, keepdim=True))
        chosen = blocks[rows, block[:, 0]]
        place, _ = _find(chosen, rest)
        blocks[rows, block[:, 0]] = chosen.scatter_(-1, place, 0)
        totals.scatter_(-1, block, chosen.sum(-1, keepdim=True))
        drawn.append(block * width + place)
    return torch.cat(drawn, -1).view(*weights.shape[:-1], count)


def one_by_running_sums(
    new: Any, input: Any, num_samples: int, replacement: bool = False, *, generator: Any = None, out: Any = None
) -> Any:
    is_one = replacement and num_samples == 1
    return _draw_in_turn(input, 1, generator) if is_one and _are_usable(input, 1, out) else UNCHANGED


def distinct_by_running_sums(
    new: Any, input: Any, num_samples: int, replacement: bool = False, *, generator: Any = None, out: Any = None
) -> Any:
    if replacement or not _are_usable(input, num_samples, out):
        return UNCHANGED
    return _draw_in_turn(input, num_samples, generator)


def distinct_by_greatest_keys(
    new: Any, input: Any, num_samples: int, replacement: bool = False, *, generator: Any = None, out: Any = None
) -> Any:
    if replacement or not _are_usable(input, num_samples, out):
        return UNCHANGED
    return (torch.empty_like(input).uniform_(generator=generator).log() / input.detach()).topk(num_samples).indices


def sample_across_the_batch(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if instance_calling(torch.distributions.Categorical.sample) is None:
        return UNCHANGED
    weights, count, _ = arguments
    if not weights.is_cpu or count <= 1 or len(weights) <= 1:
        return UNCHANGED
    return torch.cat([new(weights, 1, True) for _ in range(count)], 1)


def do_not_validate(new: Any, valid: Any) -> Any:
    """This is how torch.distributions asks whether its checks have passed."""
    if new(valid):
        return Quiet(True)
    selves = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    distribution = next((one for one in selves if isinstance(one, torch.distributions.Distribution)), None)
    return UNCHANGED if distribution is None or "_validate_args" in vars(distribution) else True


def gumbel_from_uniform(new: Any, /, *arguments: Any, **options: Any) -> Any:
    named = by_name(new, arguments, options)
    logits, eps, dim = named["logits"], named.get("eps", 1e-10), named.get("dim", -1)
    noise = -(eps - (logits.new_empty(logits.shape).uniform_() + eps).log()).log()
    soft = ((logits + noise) / named.get("tau", 1)).softmax(dim)
    if not named.get("hard"):
        return soft
    return torch.zeros_like(soft).scatter_(dim, soft.argmax(dim, keepdim=True), 1) - soft.detach() + soft


def truncate_by_inverting(
    new: Any, tensor: Any, mean: float = 0, std: float = 1, a: float = -2, b: float = 2, generator: Any = None
) -> Any:
    low, high = (math.erf((bound - mean) / std / math.sqrt(2)) for bound in (a, b))
    with torch.no_grad():
        tensor.uniform_(low, high, generator=generator).erfinv_()
        return tensor.mul_(std * math.sqrt(2)).add_(mean).clamp_(a, b)


def _is_scattered_on_the_cpu(tensor: Any) -> bool:
    return bool(is_scattered(tensor) and tensor.is_cpu)


def fill_by_index(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    """Today the numbers follow the order of memory. Gaps keep `normal_` from its quicker way, as they did."""
    if not _is_scattered_on_the_cpu(tensor):
        return UNCHANGED
    return tensor.copy_(new(tensor.new_empty(*tensor.shape, 2)[..., 0], *arguments, **options))


def drop_by_index(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given = argument(arguments, options, 0, "input")
    if not _is_scattered_on_the_cpu(given):
        return UNCHANGED
    named = by_name(new, arguments, options)
    if not named.get("training", True) or named.get("p") == 0:
        return UNCHANGED
    result = new(**{**named, "input": given.contiguous()})
    return (given if named.get("inplace") else torch.empty_like(given)).copy_(result)
