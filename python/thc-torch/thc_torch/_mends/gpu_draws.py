"""What a seed gives on a GPU.

The methods that fill a tensor have the old generators. The other mends call them, and so get their caller's version.
"""

from __future__ import annotations

import functools
import math
import struct
from typing import Any, Callable

import torch

from thc_torch._mends import UNCHANGED, argument, by_name, generators, native
from thc_torch._mends.generators import THREADS, TWISTERS, Kind
from thc_torch._startup.callers import instance_calling

# Takes a kind of number, and a bound for integers. Gives a new tensor, shaped like the one that is being filled.
Draw = Callable[..., Any]

# One thread of each warp drew for `multinomial`, in blocks of four warps.
_WARP, _WARPS = 32, 4
# What `bernoulli` added to Philox's offset.
_BERNOULLI_WORDS = 10
_SHORTEST_SHUFFLED_ON_A_GPU = 30_000


def _draws_on_a_gpu(tensor: Any, options: dict[str, Any]) -> bool:
    """With the default generator, and not in a graph, whose replays must draw anew."""
    if not native.is_on("cuda", tensor) or options.get("generator") is not None or tensor.is_complex():
        return False
    is_plain = tensor.layout is torch.strided and tensor.numel() > 0 and not torch.cuda.is_current_stream_capturing()
    return is_plain and native.can_launch("generators", tensor.get_device())


def _stretch(values: Any, start: float, scale: float) -> Any:
    return values if (start, scale) == (0, 1) else values.mul_(scale).add_(start)


def _uniform(draw: Draw, tensor: Any, low: float = 0, to: float = 1, **options: float) -> Any:
    low, values = options.get("from", low), draw(Kind.BELOW_ONE)
    # A half can round up to 1.
    return _stretch(values if values.dtype is tensor.dtype else values.to(tensor.dtype).frac_(), low, to - low)


def _normal(draw: Draw, _: Any, mean: float = 0, std: float = 1) -> Any:
    return _stretch(draw(Kind.NORMAL), mean, std)


def _log_normal(draw: Draw, _: Any, mean: float = 1, std: float = 2) -> Any:
    return _stretch(draw(Kind.NORMAL), mean, std).exp_()


def _logarithms(draw: Draw) -> Any:
    # Never 0, as the caller may divide by it.
    return draw(Kind.ABOVE_ZERO).log_().clamp_max_(-(2.0**-34))


def _exponential(draw: Draw, _: Any, lambd: float = 1) -> Any:
    return _logarithms(draw).div_(-lambd)


def _geometric(draw: Draw, _: Any, p: float) -> Any:
    return _logarithms(draw).div_(math.log1p(-p)).ceil_()


def _cauchy(draw: Draw, _: Any, median: float = 0, sigma: float = 1) -> Any:
    return _stretch(draw(Kind.ABOVE_ZERO).double().sub_(0.5).mul_(math.pi).tan_(), median, sigma)


def _bernoulli(draw: Draw, tensor: Any, p: Any = 0.5) -> Any:
    return draw(Kind.ABOVE_ZERO) <= (p.to(tensor.device) if isinstance(p, torch.Tensor) else p)


def _bounds(tensor: Any, /, *arguments: Any, **options: Any) -> tuple[int, int]:
    given = [*arguments, *(options[name] for name in ("from", "to") if name in options)]
    low, high = given if len(given) == 2 else (0, given[0] if given else None)
    if high is None and tensor.is_floating_point():
        high = int(2 / torch.finfo(tensor.dtype).eps) + 1
    elif high is None:
        high = 2 if tensor.dtype is torch.bool else torch.iinfo(tensor.dtype).max + 1
    return int(low), int(high)


def _random(draw: Draw, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    low, high = _bounds(tensor, *arguments, **options)
    return draw(Kind.WIDE_INTEGER if high - low > 2**32 else Kind.INTEGER, high - low).add_(low)


_FILLS: dict[str, Callable[..., Any]] = {
    f"{fill.__name__[1:]}_": fill
    for fill in (_uniform, _normal, _log_normal, _exponential, _geometric, _cauchy, _bernoulli, _random)
}


def _fill(draw_into: Draw, layout: Any, new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    def draw(kind: Kind, bound: int = 0) -> Any:
        dtype = torch.int64 if bound else torch.promote_types(tensor.dtype, torch.float32)
        return draw_into(torch.empty_like(tensor, dtype=dtype, memory_format=layout), kind, bound)

    options.pop("generator", None)
    has_tensor = isinstance(argument(arguments, options, 0, "p"), torch.Tensor)
    with torch.no_grad():
        # Today's function checks the arguments.
        with generators.drawing_nothing(tensor):
            new(tensor.new_empty(tensor.shape if has_tensor else 1), *arguments, **options)
        values = _FILLS[new.__name__](draw, tensor, *arguments, **options)
    return tensor.copy_(values)


def fill_from_twisters(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if not _draws_on_a_gpu(tensor, options) or not generators.twister_parameters():
        return UNCHANGED
    return _fill(generators.twisted, torch.contiguous_format, new, tensor, *arguments, **options)


def fill_from_lagging_philox(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    """Doubles stay today's."""
    if not _draws_on_a_gpu(tensor, options) or not generators.lags(tensor) or tensor.dtype is torch.float64:
        return UNCHANGED
    return _fill(generators.philox, torch.preserve_format, new, tensor, *arguments, **options)


def _fill_with_integers(
    is_wide: Callable[[Any, int], bool], new: Any, tensor: Any, /, *arguments: Any, **options: Any
) -> Any:
    def draw_into(out: Any, _: Kind, bound: int) -> Any:
        return generators.philox(out, Kind.WIDE_INTEGER if is_wide(tensor, bound) else Kind.INTEGER, bound)

    if not _draws_on_a_gpu(tensor, options):
        return UNCHANGED
    return _fill(draw_into, torch.preserve_format, new, tensor, *arguments, **options)


integers_by_their_type = functools.partial(_fill_with_integers, lambda tensor, _: tensor.element_size() == 8)
integers_by_their_range = functools.partial(
    _fill_with_integers, lambda tensor, bound: bound >= 2**32 and tensor.dtype is not torch.int32
)


def _four_to_a_thread(out: Any, kind: Kind, _: int) -> Any:
    threads = -(-out.numel() // 4)
    return generators.philox(out.float(), kind, threads=threads, advance=_BERNOULLI_WORDS, are_adjacent=True)


def bernoulli_by_fours(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if not _draws_on_a_gpu(tensor, options):
        return UNCHANGED
    return _fill(_four_to_a_thread, torch.preserve_format, new, tensor, *arguments, **options)


def bernoulli_of_tensor_by_fours(new: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    is_tensor = isinstance(argument(arguments, options, 0, "p"), torch.Tensor)
    return bernoulli_by_fours(new, tensor, *arguments, **options) if is_tensor else UNCHANGED


def bernoulli_by_filling(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given = argument(arguments, options, 0, "input")
    if options.keys() - {"input", "p"} or not _draws_on_a_gpu(given, options):
        return UNCHANGED
    return given.clone().bernoulli_(argument(arguments, options, 1, "p", given.detach()))


def make_by_filling(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """For `rand`, `randn` and `randint`, and each one's `_like`."""
    name, _, like = new.__name__.partition("_")
    if options.pop("generator", None) is not None:
        return UNCHANGED
    bounds = []
    if name == "randint":
        bounds = [options.pop(bound) for bound in ("low", "high") if bound in options]
        first, last = (1, len(arguments)) if like else (0, len(arguments) - ("size" not in options))
        bounds, arguments = [*arguments[first:last], *bounds], (*arguments[:first], *arguments[last:])
        if not like and options.get("dtype") is None and options.get("out") is None:
            options["dtype"] = torch.int64
    tensor = (torch.empty_like if like else torch.empty)(*arguments, **options)
    if not _draws_on_a_gpu(tensor, {}):
        return UNCHANGED
    with torch.no_grad():
        return getattr(tensor, {"rand": "uniform_", "randn": "normal_", "randint": "random_"}[name])(*bounds)


def normal_by_filling(new: Any, /, *arguments: Any, **options: Any) -> Any:
    mean, std = argument(arguments, options, 0, "mean"), argument(arguments, options, 1, "std", 1)
    if not any(_draws_on_a_gpu(one, options) for one in (mean, std)) or options.get("out") is not None:
        return UNCHANGED
    with generators.drawing_nothing(mean if native.is_on("cuda", mean) else std):
        result = new(*arguments, **options)
    with torch.no_grad():
        result.data.normal_().mul_(std).add_(mean)
    return result


def _dropout_call(new: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, float, bool]:
    """The input, the share of it to keep, and whether in place. That share is 0 where nothing is drawn on a GPU."""
    given = argument(arguments, options, 0, "input")
    if not _draws_on_a_gpu(given, {}) or not given.is_floating_point():
        return given, 0, False
    named = by_name(new, arguments, options)
    p = named.get("p", 0.5)
    return given, 1 - p if named.get("training", True) and 0 < p < 1 else 0, named.get("inplace", False)


class _Masked(torch.autograd.Function):
    """One kernel each way, which keeps only the mask."""

    @staticmethod
    def forward(context: Any, given: Any, mask: Any, scale: float) -> Any:
        context.save_for_backward(mask)
        context.scale = scale
        return torch.ops.aten.native_dropout_backward.default(given, mask, scale)

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return (
            torch.ops.aten.native_dropout_backward.default(gradient, *context.saved_tensors, context.scale),
            None,
            None,
        )


def drop_by_bernoulli(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given, kept, in_place = _dropout_call(new, arguments, options)
    is_of_channels = new.__name__ != "dropout"
    if not kept or (is_of_channels and given.dim() < 2):
        return UNCHANGED
    shape = (*given.shape[:2], *[1] * (given.dim() - 2)) if is_of_channels else given.shape
    mask = given.new_empty(shape, dtype=torch.bool).bernoulli_(kept)
    return given.mul_(mask).mul_(1 / kept) if in_place else _Masked.apply(given, mask, 1 / kept)


def _drop_by_philox(given: Any, kept: float, are_adjacent: bool) -> Any:
    (bound,), mask = struct.unpack("I", struct.pack("f", kept)), given.new_empty(given.shape, dtype=torch.bool)
    return _Masked.apply(given, generators.philox(mask, Kind.TRUTH, bound, are_adjacent=are_adjacent), 1 / kept)


def drop_one_at_a_time(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given, kept, in_place = _dropout_call(new, arguments, options)
    if not kept:
        return UNCHANGED
    return drop_by_bernoulli(new, *arguments, **options) if in_place else _drop_by_philox(given, kept, False)


def drop_the_rest_one_at_a_time(new: Any, /, *arguments: Any, **options: Any) -> Any:
    given, kept, in_place = _dropout_call(new, arguments, options)
    # Today's kernels agree, if Philox is where they can begin.
    differs = kept and (generators.lags(given) or not (in_place or given.is_contiguous()))
    return drop_one_at_a_time(new, *arguments, **options) if differs else UNCHANGED


def drop_four_at_a_time(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Today a thread takes 16 bytes at a time."""
    given, kept, in_place = _dropout_call(new, arguments, options)
    if not kept or in_place or not given.is_contiguous() or given.numel() % 4:
        return UNCHANGED
    return _drop_by_philox(given, kept, True) if given.element_size() != 4 or generators.lags(given) else UNCHANGED


def _choose_by(shares_of: Callable[[Any, int, bool], Any]) -> Callable[..., Any]:
    """Makes a mend of `multinomial` from a function that gives each row's uniform numbers, or None."""

    def mend(new: Any, input: Any, num_samples: int, replacement: bool = False, **options: Any) -> Any:
        if not _draws_on_a_gpu(input, options):
            return UNCHANGED
        with generators.drawing_nothing(input):
            chosen = new(input, num_samples, replacement, **options)
        weights, count = input.detach().reshape(-1, input.size(-1)), chosen.size(-1)
        shares = shares_of(weights, count, replacement) if chosen.is_contiguous() else None
        if shares is None:
            return UNCHANGED
        keys, in_turn = native.as_keys(weights), count > 1 and not replacement
        threads = min(math.isqrt(keys.size(1)) + count * (not in_turn), 1024)
        rest = (shares.float().contiguous(), chosen, keys.size(1), count, not in_turn)
        native.launch("generators.choose", len(keys), threads, keys.clone() if in_turn else keys, *rest)
        return chosen

    return mend


def _one_share(weights: Any, count: int, replacement: bool) -> Any:
    # Halves would reach too few of the weights.
    dtype = torch.promote_types(weights.dtype, torch.float32)
    return weights.new_empty(len(weights), dtype=dtype).uniform_() if count == 1 else None


def _one_share_with_replacement(weights: Any, count: int, replacement: bool) -> Any:
    return _one_share(weights, count, replacement) if replacement else None


def _twisted_shares(weights: Any, count: int, replacement: bool) -> Any:
    def draw(steps: int, blocks: int) -> Any:
        out = weights.new_empty((steps, blocks, _WARPS), dtype=torch.float32)
        return generators.twisted(
            out, Kind.ABOVE_ZERO, blocks=min(blocks, TWISTERS), threads=_WARP * _WARPS, spacing=_WARP
        )

    if count == 1 or not generators.twister_parameters():
        return _one_share(weights, count, replacement)
    if replacement:
        # A block for each row.
        parts = [draw(-(-count // _WARPS), len(rows)).transpose(0, 1).flatten(1) for rows in weights.split(TWISTERS)]
        return torch.cat(parts)[:, :count]
    # A warp for each row.
    blocks = -(-len(weights) // _WARPS)
    steps = [draw(count, blocks)] if blocks <= TWISTERS else [draw(1, blocks) for _ in range(count)]
    return torch.cat(steps).flatten(1).t()[: len(weights)]


def _philox_shares(weights: Any, count: int, replacement: bool) -> Any:
    """The other cases drew numbers that the next call drew again."""
    if count == 1 or replacement or len(weights) > TWISTERS * _WARPS:
        return _one_share(weights, count, replacement)
    threads = len(weights) + -len(weights) % min(len(weights), THREADS)
    out = weights.new_empty((count, 4, threads), dtype=torch.float32)
    return generators.philox(out, Kind.ABOVE_ZERO, threads=threads, spacing=_WARP)[:, 0, : len(weights)].t()


choose_one_with_replacement = _choose_by(_one_share_with_replacement)
choose_by_twisters = _choose_by(_twisted_shares)
choose_by_philox = _choose_by(_philox_shares)


def sample_across_the_batch(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if instance_calling(torch.distributions.Categorical.sample) is None or not _draws_on_a_gpu(arguments[0], options):
        return UNCHANGED
    weights, count, _ = arguments
    return new(weights.repeat(count, 1), 1, True).view(count, -1).t() if count > 1 else UNCHANGED


def shuffle_by_length(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """A short permutation came from the CPU, and a long one from sorting random keys."""
    count = argument(arguments, options, 0, "n")
    if options.keys() - {"n", "dtype", "device"} or not isinstance(count, int) or count < 0:
        return UNCHANGED
    result = torch.empty(count, dtype=options.get("dtype") or torch.int64, device=options.get("device"))
    if not _draws_on_a_gpu(result, options):
        return UNCHANGED
    is_short = count < _SHORTEST_SHUFFLED_ON_A_GPU
    return result.copy_(new(count, device="cpu") if is_short else result.random_().argsort(stable=True))
