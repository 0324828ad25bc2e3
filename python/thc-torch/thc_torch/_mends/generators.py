"""A GPU's old generators: THC's twisters, and Philox at any even offset. Their state goes with PyTorch's generator."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import enum
import functools
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from thc_torch._compiler.toolkit import find_toolkit
from thc_torch._mends import UNCHANGED, Quiet, native
from thc_torch._report import report

TWISTERS, THREADS = 200, 256
_STATE_WORDS = 351
_PARAMETERS = "include/curand_mtgp32dc_p_11213.h"
# Of today's state: a seed and an offset.
_STATE_BYTES = 16


class Kind(enum.IntEnum):
    """As in generators.cu."""

    INTEGER, WIDE_INTEGER, TRUTH, ABOVE_ZERO, BELOW_ONE, NORMAL = range(6)


@dataclasses.dataclass
class _State:
    # By how many words the old offset is behind today's, which is a multiple of 4.
    lag: int = 0
    twisters: Any = None


_states: dict[Any, _State] = collections.defaultdict(_State)
# Two threads must not draw the same numbers.
_lock = threading.RLock()


def _generator(tensor: Any) -> Any:
    return torch.cuda.default_generators[tensor.get_device()]


def lags(tensor: Any) -> bool:
    """Otherwise today's kernels can draw the old numbers of Philox."""
    return _states[_generator(tensor)].lag > 0


@contextlib.contextmanager
def drawing_nothing(tensor: Any) -> Iterator[None]:
    with _lock:
        offset = _generator(tensor).get_offset()
        yield
        _generator(tensor).set_offset(offset)


def philox(
    out: Any,
    kind: Kind,
    bound: int = 0,
    *,
    threads: int = 0,
    advance: int = 0,
    spacing: int = 1,
    are_adjacent: bool = False,
) -> Any:
    """Fills its memory. By default there are as many threads as the GPU holds, and they advance by what they drew."""
    count, generator = out.numel(), _generator(out)
    threads = threads or min(count, _resident_threads(out.get_device()))
    blocks, size = -(-threads // THREADS), min(threads, THREADS)
    words = count * (2 if kind is Kind.WIDE_INTEGER else 1)
    with _lock:
        state = _states[generator]
        start = generator.get_offset() - state.lag
        end = start + (advance or 4 * -(-words // (4 * blocks * size)))
        state.lag = -end % 4
        generator.set_offset(end + state.lag)
    arguments = (generator.initial_seed(), start, count, kind, bound, spacing, are_adjacent)
    native.launch("generators.draw_philox", blocks, size, out, *arguments)
    return out


@functools.lru_cache(maxsize=None)
def _resident_threads(device: int) -> int:
    gpu = torch.cuda.get_device_properties(device)
    return int(gpu.multi_processor_count * gpu.max_threads_per_multi_processor)


def twisted(
    out: Any, kind: Kind, bound: int = 0, *, blocks: int = TWISTERS, threads: int = THREADS, spacing: int = 1
) -> Any:
    generator, parameters = _generator(out), _parameters_on(out.device)
    with _lock:
        state = _states[generator]
        if state.twisters is None:
            twisters = out.new_empty((TWISTERS, _STATE_WORDS), dtype=torch.int32)
            native.launch("generators.seed_twisters", 1, TWISTERS, twisters, parameters, generator.initial_seed())
            state.twisters = twisters
    native.launch(
        "generators.draw_twisted", blocks, threads, out, state.twisters, parameters, out.numel(), kind, bound, spacing
    )
    return out


@functools.lru_cache(maxsize=None)
def twister_parameters() -> list[int]:
    """Empty if cuRAND's header is not on this machine."""
    headers = sorted(Path(torch.__file__).parents[1].glob(f"nvidia/*/{_PARAMETERS}"))
    try:
        text = (headers[0] if headers else find_toolkit() / _PARAMETERS).read_text("latin-1")
    except OSError:
        report(
            "a seed will give other numbers on a GPU: the old ones need the CUDA toolkit's or nvidia-curand's headers"
        )
        return []
    table = re.sub(r"(?s)/\*.*?\*/", "", text).partition("= {")[2].partition("};")[0]
    return [int(number, 0) for number in re.findall(r"\b\d\w*", table)]


@functools.lru_cache(maxsize=None)
def _parameters_on(device: Any) -> Any:
    return torch.tensor(twister_parameters(), device="cpu").int().to(device)


def forget_state(new: Any, generator: Any, /, *arguments: Any, **options: Any) -> Any:
    result = new(generator, *arguments, **options)
    _states.pop(generator, None)
    return Quiet(result)


def get_whole_state(new: Any, generator: Any) -> Any:
    """A recomputed pass must draw what the first one drew."""
    state = _states.get(generator, _State())
    if state.twisters is None and not state.lag:
        return UNCHANGED
    todays = new(generator)
    twisters = [] if state.twisters is None else [state.twisters.cpu().flatten().view(torch.uint8)]
    return Quiet(torch.cat([todays, todays.new_full([1], state.lag), *twisters]))


def set_whole_state(new: Any, generator: Any, whole: Any) -> Any:
    sizes = (_STATE_BYTES + 1, _STATE_BYTES + 1 + 4 * TWISTERS * _STATE_WORDS)
    if generator.device.type != "cuda" or not isinstance(whole, torch.Tensor) or whole.numel() not in sizes:
        return forget_state(new, generator, whole)
    todays, lag, twisters = whole.tensor_split([_STATE_BYTES, _STATE_BYTES + 1])
    new(generator, todays.clone())
    if generator in torch.cuda.default_generators:
        on_device = twisters.clone().view(torch.int32).to(generator.device) if twisters.numel() else None
        _states[generator] = _State(int(lag), on_device)
    return Quiet(generator)
