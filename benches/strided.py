"""Strided copies and fills, beside PyTorch's on the same memory and a plain copy of as many bytes."""

import ctypes
import importlib
import math
import random
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from contenders import Lineup
from layouts import TYPES, Layout, View, dense, named_layouts, random_layouts, transposed_bytes
from report import Report, ratio_row, relative, versus

OURS, PYTORCH, PLAIN = "libTHC", "PyTorch", "plain"
NO_SLOWER = 0.95
BATCH_MICROSECONDS = 1000
MOST_REPEATS = 50
# The device idles this long for each call of a batch, so that all are queued before the first one starts.
LEAD_CYCLES = 50_000
# TH_STORAGE_RESIZABLE | TH_STORAGE_FREEMEM
OWNING_FLAGS = 6


class Library:
    """libTHC's calls on the memory of PyTorch's tensors."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))

    def function(self, type_name: str, name: str) -> Any:
        function = self.library[f"THCuda{'' if type_name == 'Float' else type_name}{name}"]
        function.restype = ctypes.c_void_p
        return function

    def hold_device(self, cycles: int) -> None:
        self.library.THC_sleep(None, ctypes.c_int64(cycles))

    def borrow(self, view: View, address: int) -> ctypes.c_void_p:
        """The tensor is never freed, and owns no device memory."""
        new_storage = self.function(view.type, "Storage_newWithData")
        storage = ctypes.c_void_p(new_storage(None, ctypes.c_void_p(address), ctypes.c_long(view.extent())))
        self.function(view.type, "Storage_clearFlag")(None, storage, OWNING_FLAGS)
        tensor = ctypes.c_void_p(self.function(view.type, "Tensor_new")(None))
        longs = ctypes.c_long * len(view.sizes)
        shape = (ctypes.c_long(view.offset), len(view.sizes), longs(*view.sizes), longs(*view.strides))
        self.function(view.type, "Tensor_setStorageNd")(None, tensor, storage, *shape)
        return tensor

    def call(self, layout: Layout, target_address: int, source_address: int) -> Callable[[], object]:
        target = self.borrow(layout.target, target_address)
        if layout.source is None:
            fill, one = self.function(layout.target.type, "Tensor_fill"), ctypes.c_float(1)
            return lambda: fill(None, target, one)
        copy = self.function(layout.target.type, f"Tensor_copyCuda{layout.source.type}")
        source = self.borrow(layout.source, source_address)
        return lambda: copy(None, target, source)


class Race:
    """One layout's memory, and the calls that compete on it."""

    def __init__(self, torch: Any, library: Library, layout: Layout) -> None:
        self.torch, self.library, self.layout = torch, library, layout
        source_view = layout.source or dense(1)
        self.written, self.read = self.buffer(layout.target), self.buffer(source_view)
        self.target = self.written.as_strided(layout.target.sizes, layout.target.strides, layout.target.offset)
        self.source = self.read.as_strided(source_view.sizes, source_view.strides, source_view.offset)

    def buffer(self, view: View) -> Any:
        """Of values that every type holds exactly."""
        values = self.torch.randint(2, 128, (view.extent(),), dtype=self.torch.uint8, device="cuda")
        return values.to(getattr(self.torch, TYPES[view.type][0]))

    def ours(self) -> Callable[[], object]:
        return self.library.call(self.layout, self.written.data_ptr(), self.read.data_ptr())

    def pytorch(self) -> Callable[[], object]:
        target, source = self.target, self.source
        return (lambda: target.copy_(source)) if self.layout.source else (lambda: target.fill_(1))

    def plain(self) -> Callable[[], object]:
        """A contiguous copy that reads and writes as many bytes in all."""
        views = [view for view in (self.layout.target, self.layout.source) if view]
        source = self.buffer(dense(sum(view.distinct_bytes() for view in views) // 2, of="Byte"))
        target = self.torch.empty_like(source)
        return lambda: target.copy_(source)

    def agrees_with_pytorch(self, call: Callable[[], object]) -> bool:
        """On the whole buffer, so that a write into a gap is seen too."""
        before = self.written.clone()
        self.pytorch()()
        expected = self.written.clone()
        self.written.copy_(before)
        call()
        return bool(self.torch.equal(self.written, expected))

    def wall_time(self, call: Callable[[], object], repeats: int) -> float:
        """In microseconds a call. For a small copy this is mostly the cost of a call from Python."""
        self.torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        self.torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start) / repeats

    def device_time(self, call: Callable[[], object], repeats: int) -> float:
        """In microseconds a call, with the host far enough ahead not to count."""
        start, end = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
        self.library.hold_device(LEAD_CYCLES * (repeats + 10))
        start.record()
        for _ in range(repeats):
            call()
        end.record()
        end.synchronize()
        return 1e3 * float(start.elapsed_time(end)) / repeats

    def run(self, rounds: int, report: Report) -> "Times":
        calls = {OURS: self.ours(), PYTORCH: self.pytorch(), PLAIN: self.plain()}
        if not self.agrees_with_pytorch(calls[OURS]):
            report.faults.append(f"libTHC and PyTorch give different results for: {self.layout.name}")
        fastest = min(self.wall_time(call, 3) for call in calls.values())
        repeats = min(math.ceil(BATCH_MICROSECONDS / fastest), MOST_REPEATS)

        def medians(clock: Callable[[Callable[[], object], int], float]) -> dict[str, float]:
            turns = [{name: clock(call, repeats) for name, call in calls.items()} for _ in range(rounds)]
            return {name: statistics.median(turn[name] for turn in turns) for name in calls}

        return Times(medians(self.device_time), medians(self.wall_time))


@dataclass(frozen=True)
class Times:
    """Microseconds, by contender."""

    device: dict[str, float]
    wall: dict[str, float]


def speedup(times: Mapping[str, float], beside: str = PYTORCH) -> float:
    return times[beside] / times[OURS]


def add_named(torch: Any, library: Library, report: Report) -> None:
    taken = {layout: Race(torch, library, layout).run(7, report) for layout in named_layouts()}
    for layout, times in taken.items():
        beside = {name: times.device[name] for name in (PYTORCH, PLAIN)}
        report.add(versus(layout.name, times.device[OURS], "us", beside, NO_SLOWER))
    mean = statistics.geometric_mean(speedup(times.device) for times in taken.values())
    report.add(ratio_row(f"these {len(taken)}: geometric mean", mean, 1.5))
    worst, name = min((speedup(times.wall), layout.name) for layout, times in taken.items())
    report.add(ratio_row(f"these {len(taken)}, by the wall clock: worst ({name})", worst, NO_SLOWER))
    worst, name = min(
        (speedup(times.device, PLAIN), layout.name) for layout, times in taken.items() if layout.long_runs
    )
    report.add(ratio_row(f"long runs beside a plain copy: worst ({name})", worst, 0.8))


def add_bytes(torch: Any, library: Library, report: Report) -> None:
    for layout in transposed_bytes():
        times = Race(torch, library, layout).run(7, report).device
        report.add(relative(layout.name, times[OURS], "us", {name: times[name] for name in (PLAIN, PYTORCH)}, 1.3))


def add_random(torch: Any, library: Library, report: Report) -> None:
    """The layouts are new in each run, so that nothing can be tuned to them."""
    seed = random.randrange(1 << 32)
    taken = [(layout.name, Race(torch, library, layout).run(3, report)) for layout in random_layouts(seed)]
    report.details["random layouts"] = {"seed": seed, "times": {name: asdict(times) for name, times in taken}}
    figure, speedups = f"{len(taken)} random layouts", sorted(speedup(times.device) for _, times in taken)
    report.add(ratio_row(f"{figure}: median", statistics.median(speedups), 1))
    report.add(ratio_row(f"{figure}: 90th percentile", speedups[len(speedups) // 10]))
    report.add(ratio_row(f"{figure}: worst", speedups[0]))
    wall_median = statistics.median(speedup(times.wall) for _, times in taken)
    report.add(ratio_row(f"{figure}, by the wall clock: median", wall_median, 1))


def strided(lineup: Lineup, report: Report) -> None:
    torch = importlib.import_module("torch")
    library = Library(lineup.scratch / "lib" / "libTHC.so.0")
    add_named(torch, library, report)
    add_bytes(torch, library, report)
    add_random(torch, library, report)
    torch.cuda.empty_cache()
