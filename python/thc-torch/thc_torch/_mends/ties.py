"""Which of equal values comes first.

Today's function runs, and its indices are overwritten unseen by autograd. So the gradient follows them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, Quiet, argument, by_name, native, reductions
from thc_torch._report import report

# The lengths that a GPU's bitonic networks had. A longer row was sorted stably, as it is today.
_NETWORKS = (32, 128, 1024, 2048)
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}


def _mend_on(device: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a mend of a function that gets the name, today's result and the arguments, and gives indices or None."""

    def decorate(old_indices: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(old_indices)
        def mend(new: Any, /, *arguments: Any, **options: Any) -> Any:
            tensor = argument(arguments, options, 0, "input")
            if not _is_on(device, tensor) or options.get("stable"):
                return UNCHANGED
            # It may be its own `out`.
            tensor = tensor.detach().clone() if options.get("out") is not None else tensor.detach()
            result = new(*arguments, **options)
            named = {name: value for name, value in _renamed(options).items() if name not in ("input", "out", "stable")}
            indices = _attempt(old_indices, new.__name__, result, tensor, *arguments[1:], **named)
            if indices is None:
                return Quiet(result)
            target = result if isinstance(result, torch.Tensor) else result[1]
            target.data.copy_(indices.view(target.shape))
            return result

        return mend

    return decorate


def _with_its_values(dim_position: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For a mend whose indices may lead to other values than today's."""

    def decorate(mend_indices: Callable[..., Any]) -> Callable[..., Any]:
        def mend(new: Any, /, *arguments: Any, **options: Any) -> Any:
            tensor = argument(arguments, options, 0, "input")
            tensor = tensor.clone() if options.get("out") is not None else tensor
            result = mend_indices(new, *arguments, **options)
            if result is not UNCHANGED and type(result) is not Quiet:
                values, indices = result
                dim = argument(arguments, _renamed(options), dim_position, "dim", -1)
                indices = indices if indices.dim() == tensor.dim() else indices.unsqueeze(dim)
                values.data.copy_(tensor.detach().gather(dim, indices).view(values.shape))
            return result

        return mend

    return decorate


def _renamed(options: dict[str, Any]) -> dict[str, Any]:
    return {_NUMPY_NAMES.get(name, name): value for name, value in options.items()}


def _attempt(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """None if the native code cannot be compiled."""
    try:
        return function(*arguments, **options)
    except OSError as error:
        report(f"the order of equal values will not be mended: {error}")
        return None


def _is_on(device: str, tensor: Any) -> bool:
    return native.is_on(device, tensor) and tensor.numel() > 1


def _on_rows(function: str, tensor: Any, dim: int, kept: int, *rest: Any) -> Any:
    keys = native.as_keys(tensor.movedim(dim, -1))
    order = keys.new_empty((*keys.shape[:-1], kept), dtype=torch.int64)
    native.call(function, keys, order, keys.shape[:-1].numel(), keys.size(-1), *rest)
    return order.movedim(-1, dim)


def _quicksort(tensor: Any, dim: int, descending: bool) -> Any:
    return _on_rows("sort_rows", tensor, dim, tensor.size(dim), descending)


def _bitonic_sort(tensor: Any, dim: int, descending: bool) -> Any:
    """None where today's order is the old one."""
    count = tensor.size(dim)
    if not _NETWORKS[0] < count <= _NETWORKS[-2 if tensor.element_size() == 8 else -1]:
        return None
    keys = native.as_keys(tensor.movedim(dim, -1))
    order = torch.zeros_like(keys, dtype=torch.int64)
    places = next(size for size in _NETWORKS if size >= count)
    native.launch("ties.sort_rows", keys.numel() // count, places // 2, keys, order, count, descending)
    return order.movedim(-1, dim)


@_mend_on("cpu")
def sort_on_the_cpu(_: str, result: Any, tensor: Any, dim: int = -1, descending: bool = False) -> Any:
    values = (result[0].detach() if isinstance(result, tuple) else tensor.gather(dim, result)).movedim(dim, -1)
    has_ties = (values[..., 1:] == values[..., :-1]).any()
    return _quicksort(tensor, dim, descending) if has_ties else None


@_mend_on("cuda")
def sort_on_a_gpu(_: str, __: Any, tensor: Any, dim: int = -1, descending: bool = False) -> Any:
    return _bitonic_sort(tensor, dim, descending)


@_with_its_values(2)
@_mend_on("cpu")
def topk_on_the_cpu(
    _: str, __: Any, tensor: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Any:
    return _on_rows("top_of_rows", tensor, dim, int(k), int(k), largest, sorted) if k else None


@_mend_on("cuda")
def topk_on_a_gpu(
    _: str, __: Any, tensor: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Any:
    if not sorted or not _NETWORKS[0] < k <= _NETWORKS[-1]:
        return None
    values, indices = tensor.topk(k, dim, largest, sorted=False)
    order = _bitonic_sort(values, dim, largest)
    return None if order is None else indices.gather(dim, order)


def median_by_selection(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """It also passes over a NaN, as the greatest value."""
    options = _renamed(options)
    tensor, dim = argument(arguments, options, 0, "input"), argument(arguments, options, 1, "dim")
    if dim is None or not _is_on("cpu", tensor) or "out" in options:
        return UNCHANGED
    keepdim = argument(arguments, options, 2, "keepdim", False)
    return torch.return_types.median(tensor.kthvalue((tensor.size(dim) + 1) // 2, dim, keepdim))


@_mend_on("cpu")
def mode_on_the_cpu(_: str, result: Any, tensor: Any, dim: int = -1, keepdim: bool = False) -> Any:
    mode = result[0] if keepdim else result[0].unsqueeze(dim)
    last = ((tensor <= mode).sum(dim, keepdim=True) - 1).clamp_min(0)
    return _quicksort(tensor, dim, False).gather(dim, last)


def _first_extreme(name: str, tensor: Any, dim: int, preferred: Any) -> Any:
    # A project may have put its own function in the module.
    extreme = getattr(torch._C._VariableFunctions, name[-3:])
    return preferred.take(extreme(tensor.index_select(dim, preferred), dim)[1])


def _along(name: str, tensor: Any, dim: Any, others: dict[str, Any]) -> tuple[Any, Any]:
    """The tensor and the dimension that an index is taken in, or None for that if the call gives no index."""
    if dim is None and name.startswith("arg"):
        return tensor.reshape(-1), 0
    return tensor, None if others or isinstance(dim, torch.Tensor) else dim


def _last_extreme(name: str, tensor: Any, dim: int) -> Any:
    return _first_extreme(name, tensor, dim, torch.arange(tensor.size(dim) - 1, -1, -1, device="cpu"))


@_mend_on("cpu")
def last_if_contiguous(name: str, _: Any, tensor: Any, dim: Any = None, keepdim: bool = False, **others: Any) -> Any:
    tensor, dim = _along(name, tensor, dim, others)
    return _last_extreme(name, tensor, dim) if dim is not None and tensor.is_contiguous() else None


@_mend_on("cpu")
def last_always(name: str, _: Any, tensor: Any, dim: Any = None, keepdim: bool = False) -> Any:
    return _last_extreme(name, *_along(name, tensor, dim, {}))


@_mend_on("cuda")
def first_in_lanes(name: str, _: Any, tensor: Any, dim: Any = None, keepdim: bool = False, **others: Any) -> Any:
    tensor, dim = _along(name, tensor, dim, others)
    if dim not in (-1, tensor.dim() - 1) or tensor.size(dim) <= 2:
        return None
    return _first_extreme(name, tensor, dim, reductions.sixteen_lanes(tensor, dim))


@_mend_on("cuda")
def last_in_blocks(name: str, _: Any, tensor: Any, dim: Any = None, keepdim: bool = False, **others: Any) -> Any:
    tensor, dim = _along(name, tensor, dim, others)
    if dim is None or not tensor.stride(dim) or tensor.size(dim) > reductions.LONGEST:
        return None
    return _first_extreme(name, tensor, dim, reductions.in_blocks(tensor, dim))


@_mend_on("cuda")
def median_by_sorting(_: str, __: Any, tensor: Any, dim: Any = None, keepdim: bool = False) -> Any:
    if dim is None:
        return None
    order = _bitonic_sort(tensor, dim, False)
    return (tensor.argsort(dim) if order is None else order).narrow(dim, (tensor.size(dim) - 1) // 2, 1)


@_with_its_values(1)
@_mend_on("cuda")
def mode_on_a_gpu(_: str, __: Any, tensor: Any, dim: int = -1, keepdim: bool = False) -> Any:
    """Of the longest runs in a sorted row, it took the one whose end a warp met first."""
    if tensor.size(dim) > _NETWORKS[-1]:
        return None
    rows, preferred = native.as_keys(tensor.movedim(dim, -1)), reductions.pairs_in_a_warp(tensor, dim)
    ordered = rows.sort()[0]
    lengths = torch.arange(rows.size(-1), device=rows.device) - torch.searchsorted(ordered, ordered)
    mode = ordered.gather(-1, _first_extreme("max", lengths, -1, preferred).unsqueeze(-1))
    return _first_extreme("max", (rows == mode).byte(), -1, preferred.flip(0))


def _suppress_in_order(device: str, sort: Callable[..., Any], new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Today's sorts stably, so it keeps the order that it is given."""
    named = by_name(new, arguments, options)
    scores = named["scores"]
    if not _is_on(device, scores):
        return UNCHANGED
    order = _attempt(sort, scores, 0, True)
    if order is None:
        order = scores.argsort(0, True)
    ordered: dict[str, Any] = {name: named[name][order] for name in ("boxes", "scores", "idxs") if name in named}
    return order[new(**{**named, **ordered})]


suppress_by_quicksort = functools.partial(_suppress_in_order, "cpu", _quicksort)
suppress_by_unstable_sort = functools.partial(_suppress_in_order, "cpu", torch.argsort)
suppress_on_a_gpu = functools.partial(_suppress_in_order, "cuda", _bitonic_sort)


def unique_is_unsorted(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return UNCHANGED if len(arguments) > 1 or "sorted" in options else new(*arguments, sorted=False, **options)


def unique_in_hash_order(new: Any, /, *arguments: Any, **options: Any) -> Any:
    tensor, is_sorted = argument(arguments, options, 0, "input"), argument(arguments, options, 1, "sorted", True)
    is_flat = argument(arguments, options, 4, "dim") is None
    if is_sorted or not is_flat or not _is_on("cpu", tensor) or tensor.isnan().any():
        return UNCHANGED
    result = new(*arguments, **options)
    values, *rest = result if isinstance(result, tuple) else [result]
    found = _attempt(_distinct, native.as_keys(tensor), len(values))
    if found is None:
        return Quiet(result)
    ascending, places = native.as_keys(values).sort()
    order = places[torch.searchsorted(ascending, found)]
    if argument(arguments, options, 2, "return_inverse"):
        rest[0] = order.argsort()[rest[0]]
    if argument(arguments, options, 3, "return_counts"):
        rest[-1] = rest[-1][order]
    return (values[order], *rest) if rest else values[order]


def _distinct(keys: Any, count: int) -> Any:
    found = keys.new_empty(count)
    native.call("distinct", keys, found, keys.numel())
    return found
