"""Strided copies and fills, beside PyTorch's on the same memory and a plain copy of as many bytes."""

import ctypes
import importlib.util
import math
import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from contenders import Lineup
from report import Bar, Report, Row, versus

# By THC's name for a type: PyTorch's name, and the size.
TYPES = {"Byte": ("uint8", 1), "Half": ("float16", 2), "Float": ("float32", 4), "Double": ("float64", 8)}
OURS, PYTORCH, PLAIN = "libTHC", "PyTorch", "plain"
NO_SLOWER = 0.95
BATCH_MICROSECONDS = 1000
MOST_REPEATS = 50
# The device idles this long for each call of a batch, so that all are queued before the first one starts.
LEAD_CYCLES = 50_000
RANDOM_LAYOUTS = 200
# TH_STORAGE_RESIZABLE | TH_STORAGE_FREEMEM
OWNING_FLAGS = 6


@dataclass(frozen=True)
class View:
    """A tensor's place in a buffer, in elements."""

    type: str
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0

    def permute(self, *order: int) -> "View":
        return replace(
            self, sizes=tuple(self.sizes[at] for at in order), strides=tuple(self.strides[at] for at in order)
        )

    def narrow(self, axis: int, start: int, size: int) -> "View":
        sizes = (*self.sizes[:axis], size, *self.sizes[axis + 1 :])
        return replace(self, sizes=sizes, offset=self.offset + start * self.strides[axis])

    def expand(self, *sizes: int) -> "View":
        strides = tuple(0 if size == 1 else stride for size, stride in zip(self.sizes, self.strides, strict=True))
        return replace(self, sizes=sizes, strides=strides)

    def extent(self) -> int:
        return self.offset + 1 + sum((size - 1) * stride for size, stride in zip(self.sizes, self.strides, strict=True))

    def distinct_bytes(self) -> int:
        sizes = [size for size, stride in zip(self.sizes, self.strides, strict=True) if stride]
        return math.prod(sizes) * TYPES[self.type][1]


def dense(*sizes: int, of: str = "Float") -> View:
    return View(of, sizes, tuple(math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))))


def channels_last(images: int, channels: int, side: int, of: str = "Float") -> View:
    return dense(images, side, side, channels, of=of).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Layout:
    """A copy, or with no source a fill. `long_runs` marks a large one whose contiguous runs have 256 bytes or more."""

    name: str
    target: View
    source: View | None
    long_runs: bool = False


def named_layouts() -> Iterator[Layout]:
    yield Layout("transpose 32 x 32", dense(32, 32), dense(32, 32).permute(1, 0))
    yield Layout("transpose 1,024 x 1,024", dense(1024, 1024), dense(1024, 1024).permute(1, 0))
    yield Layout("2^20 floats to halves", dense(1 << 20, of="Half"), dense(1 << 20))

    maps, images = dense(64, 256, 56, 56), dense(256, 3, 224, 224)
    yield Layout("NCHW to NHWC, 256 channels", channels_last(64, 256, 56), maps)
    yield Layout("NCHW floats to NHWC halves", channels_last(64, 256, 56, of="Half"), maps)
    yield Layout("NCHW to NHWC, 3 channels", channels_last(256, 3, 224), images)
    yield Layout("NHWC bytes to NCHW floats, 3 channels", images, channels_last(256, 3, 224, of="Byte"))
    yield Layout("25 axes reversed", dense(*[2] * 25), dense(*[2] * 25).permute(*reversed(range(25))))
    yield Layout("NHWC on both sides", channels_last(64, 256, 56), channels_last(64, 256, 56), long_runs=True)
    for name in ("Float", "Half"):
        turned = dense(8192, 8192, of=name).permute(1, 0)
        yield Layout(f"transposed on both sides, {name}", turned, turned, long_runs=True)
    heads = dense(32, 1024, 16, 64, of="Half").permute(0, 2, 1, 3)
    yield Layout("attention heads, BSHD to BHSD", dense(*heads.sizes, of="Half"), heads)

    parts = {
        "half the columns, floats": dense(16384, 8192).narrow(1, 0, 4096),
        "half the columns, bytes": dense(16384, 16384, of="Byte").narrow(1, 0, 8192),
        "crop to 224 x 224": dense(64, 64, 256, 256).narrow(2, 16, 224).narrow(3, 16, 224),
        "crop at odd places, floats": dense(64, 64, 256, 256).narrow(2, 13, 223).narrow(3, 13, 223),
        "crop at odd places, bytes": dense(256, 3, 512, 512, of="Byte").narrow(2, 13, 447).narrow(3, 13, 447),
        "broadcast a row": dense(1, 4096).expand(16384, 4096),
    }
    for name, part in parts.items():
        yield Layout(name, dense(*part.sizes, of=part.type), part, long_runs=True)
    yield Layout("4 columns of 64", dense(4 << 20, 4), dense(4 << 20, 64).narrow(1, 0, 4))
    yield Layout("concatenate channels", maps.narrow(1, 0, 128), dense(64, 128, 56, 56), long_runs=True)
    yield Layout("broadcast a bias", maps, dense(1, 256, 1, 1).expand(*maps.sizes))
    window = dense(64, 32, 256, 256).narrow(2, 13, 223).narrow(3, 13, 223)
    yield Layout("paste at odd places", window, dense(*window.sizes), long_runs=True)
    yield Layout("fill at odd places", window, None, long_runs=True)
    yield Layout("fill half the columns", dense(16384, 8192).narrow(1, 0, 4096), None, long_runs=True)


def random_view(chance: random.Random, sizes: list[int], of: str) -> View:
    """Its axes lie in memory in any order, and one time in four an axis is part of a longer one."""
    order = chance.sample(range(len(sizes)), len(sizes))
    margins = [chance.randint(1, 8) if chance.random() < 0.25 / len(sizes) else 0 for _ in sizes]
    view = dense(*(sizes[axis] + margins[axis] for axis in order), of=of).permute(*map(order.index, range(len(sizes))))
    for axis, size in enumerate(sizes):
        view = view.narrow(axis, chance.randint(0, margins[axis]), size)
    return view


def random_layouts(seed: int) -> Iterator[Layout]:
    """Two to six axes and 10^4 to 10^7.5 elements. One in four converts."""
    chance = random.Random(seed)
    for _ in range(RANDOM_LAYOUTS):
        count, shares = 10 ** chance.uniform(4, 7.5), [chance.random() for _ in range(chance.randint(2, 6))]
        sizes = [max(2, round(count ** (share / sum(shares)))) for share in shares]
        to, other = chance.choices(list(TYPES), k=2)
        target = random_view(chance, sizes, to)
        source = random_view(chance, sizes, other if chance.random() < 1 / 3 else to)
        yield Layout(f"{source.type} {source.strides} to {to} {target.strides}, sizes {sizes}", target, source)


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


def ratio_row(figure: str, ratio: float, bar: float | None = None) -> Row:
    return Row(figure, ratio, "", ratio=ratio, bar=Bar(bar) if bar else None)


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
    torch = importlib.import_module("torch") if lineup.on_gpu and importlib.util.find_spec("torch") else None
    if torch is None or not torch.cuda.is_available():
        report.note("The section strided was skipped: it needs a GPU, and PyTorch with CUDA.")
        return
    library = Library(lineup.scratch / "lib" / "libTHC.so.0")
    add_named(torch, library, report)
    add_random(torch, library, report)
    torch.cuda.empty_cache()
