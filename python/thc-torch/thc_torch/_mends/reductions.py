"""The order in which a GPU's old reductions preferred equal values. Each function gives the indices, best first."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

_WARP, _BLOCK = 32, 512
# A longer order takes too much memory to keep, or to sort.
LONGEST = 1 << 22


def _cached(make: Callable[..., Any]) -> Callable[..., Any]:
    """`make` gets the indices along a dimension, and the other arguments."""

    @functools.lru_cache(maxsize=8)
    def order(count: int, device: Any, _stream: int, *rest: Any) -> Any:
        return make(torch.arange(count, device=device), *rest)

    def for_tensor(tensor: Any, dim: int, *rest: Any) -> Any:
        # A graph would outlive the cache's tensor, and another stream would not wait for it.
        is_kept = tensor.size(dim) <= LONGEST and not torch.cuda.is_current_stream_capturing()
        chosen = order if is_kept else order.__wrapped__
        return chosen(tensor.size(dim), tensor.device, torch._C._cuda_getCurrentRawStream(tensor.device.index), *rest)

    return for_tensor


def _folded(lane: Any, lanes: int) -> Any:
    """Folding their results in halves reverses the bits of the lanes' numbers."""
    return sum((((lane >> bit) & 1) * (lanes >> (bit + 1)) for bit in range(lanes.bit_length() - 1)), lane * 0)


@_cached
def sixteen_lanes(indices: Any) -> Any:
    """Folding their results in halves reverses the four bits of a lane."""
    # Index 0 comes first anyway, so it can stand for the padding.
    return torch.constant_pad_nd(indices, (0, -len(indices) % 16)).view(-1, 2, 2, 2, 2).permute(4, 3, 2, 1, 0).flatten()


@_cached
def pairs_in_a_warp(indices: Any) -> Any:
    return (indices // 2 % _WARP).argsort(stable=True)


def in_blocks(tensor: Any, dim: int) -> Any:
    """Of 1.3. A block's columns share a row only if it runs along memory, and its rows only if it is long."""
    count, stride = tensor.size(dim), tensor.stride(dim)
    outputs = tensor.numel() // count
    is_innermost = all(stride <= other for size, other in zip(tensor.shape, tensor.stride()) if size > 1)
    extents = (count, outputs) if is_innermost else (min(stride, outputs), count)
    widest, highest = (1 << (min(extent, _BLOCK).bit_length() - 1) for extent in extents)
    height = min(highest, _BLOCK // min(widest, _WARP))
    width = min(widest, _BLOCK // height)
    columns = width if is_innermost else 1
    rows = height if -(-count // columns) >= min(16 * height, 256) else 1
    each = -(-count // (columns * rows))
    is_shared = rows == height and each >= 256 and outputs <= 4096 * (width // columns)
    return _last_in_blocks(tensor, dim, columns, rows, min(-(-each // 16), 65535) if is_shared else 1)


@_cached
def _last_in_blocks(indices: Any, columns: int, rows: int, blocks: int) -> Any:
    threads, warps = columns * rows, max(columns // _WARP, 1)

    def rank(thread: Any) -> Any:
        column, row = thread % columns, thread // columns
        return (column % _WARP * warps + _folded(column // _WARP, warps)) * rows + _folded(row, rows)

    thread, block, turn = indices % threads, indices // threads % blocks, indices // (threads * blocks)
    # One block gathers the others' results as they gathered the elements. A thread has four running results.
    ranks = ((rank(block % threads) * blocks + block) * threads + rank(thread)) * 4 + turn % 4
    return ranks.argsort(stable=True).flip(0)
