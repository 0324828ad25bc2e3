"""Copies between pageable memory and the device, through thc.copy and through PyTorch's copy_."""

import importlib
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

from contenders import PYTORCH, Lineup
from copies import DIRECTIONS, NO_SLOWER, Point, add_series
from layouts import TYPES, View, random_transfers
from report import Report, ratio_row, size_text, versus

BARS = {"upload": 2.5, "download": 2}


def resnet_shapes() -> list[tuple[int, ...]]:
    """Those of ResNet-50's 161 parameters."""
    filters, channels = [(64, 3, 7, 7)], 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        filters.append((4 * width, channels, 1, 1))
        for _ in range(blocks):
            filters += [(width, channels, 1, 1), (width, width, 3, 3), (4 * width, width, 1, 1)]
            channels = 4 * width
    return [*(part for shape in filters for part in (shape, shape[:1], shape[:1])), (1000, 2048), (1000,)]


def transformer_shapes(width: int = 2048, layers: int = 6) -> list[tuple[int, ...]]:
    matrices = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)]
    return layers * [*matrices, *(shape[:1] for shape in matrices), *[(width,)] * 4]


class Race:
    def __init__(self, report: Report) -> None:
        self.torch, self.thc, self.report = importlib.import_module("torch"), importlib.import_module("thc"), report

    def microseconds(self, copy: Callable[[], object]) -> float:
        self.torch.cuda.synchronize()
        start = time.perf_counter()
        copy()
        self.torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start)

    def median(self, copy: Callable[[], object], rounds: int) -> float:
        """Each contender has the cores to itself: PyTorch's threads spin for a while after their work."""
        time.sleep(0.02)
        return statistics.median([self.microseconds(copy) for _ in range(1 + rounds)][1:])

    def run(self, label: str, way: str, host: list[Any], device: list[Any], rounds: int) -> Point:
        """Both sides hold the same values, before and after. Many rounds go in turns, as slow spells outlast a few."""
        targets, sources = (device, host) if way == "upload" else (host, device)
        for target in targets:
            target.zero_()
        self.thc.copy(targets, sources)
        if not all(
            self.torch.equal(one.cuda().to(other.dtype), other) for one, other in zip(host, device, strict=True)
        ):
            self.report.faults.append(f"thc.copy gives a wrong result for: {label}, {way}")
        calls = (lambda: self.thc.copy(targets, sources), lambda: list(map(self.torch.Tensor.copy_, targets, sources)))
        turns = [[self.median(call, rounds) for call in calls] for _ in range(3 if rounds > 5 else 1)]
        return Point(label, *map(statistics.median, zip(*turns, strict=True)))

    def values(self, count: int, of: str = "Float") -> Any:
        """On the device, and exact in every type."""
        values = self.torch.randint(2, 128, (count,), dtype=self.torch.uint8, device="cuda")
        return values.to(getattr(self.torch, TYPES[of][0]))

    def dense(self, label: str, shapes: list[tuple[int, ...]], rounds: int) -> dict[str, Point]:
        device = [self.values(self.torch.Size(shape).numel()).view(shape) for shape in shapes]
        host = [tensor.cpu() for tensor in device]
        return {way: self.run(label, way, host, device, rounds) for way in DIRECTIONS}

    def strided(self, view: View, on_device: str, way: str) -> Point:
        values = self.values(view.extent(), view.type)
        host, device = (side.as_strided(view.sizes, view.strides, view.offset) for side in (values.cpu(), values))
        device = device.contiguous().to(getattr(self.torch, TYPES[on_device][0]))
        label = f"{way}, {view.type} {view.sizes} by {view.strides} on the host, {on_device} on the device"
        # A short copy is timed more often, as one late thread can double it.
        return self.run(label, way, [host], [device], 15 if view.distinct_bytes() < 8 << 20 else 3)


def add_loads(race: Race, report: Report) -> None:
    loads: dict[str, list[tuple[int, ...]]] = {
        "ResNet-50's weights": resnet_shapes(),
        "1.2 GB of weights": transformer_shapes(),
        "256 images": [(256, 3, 224, 224)],
        "32 images": [(32, 3, 224, 224)],
    }
    for name, shapes in loads.items():
        for way, point in race.dense(name, shapes, 5).items():
            report.add(versus(f"thc.copy: {name}, {way}", point.ours, "us", {PYTORCH: point.plain}, BARS[way]))


def add_sizes(race: Race, report: Report) -> None:
    sizes = [4**power for power in range(1, 16)]
    taken = [race.dense(size_text(size), [(size // 4,)], 31 if size < 32 << 20 else 3) for size in sizes]
    for way in DIRECTIONS:
        add_series(report, f"thc.copy: {way}, by size", "us", PYTORCH, [points[way] for points in taken], NO_SLOWER)


def add_random(race: Race, report: Report) -> None:
    """The layouts are new in each run, so that nothing can be tuned to them."""
    seed = random.randrange(1 << 32)
    chance = random.Random(seed)
    points = [race.strided(view, on_device, chance.choice(DIRECTIONS)) for view, on_device in random_transfers(seed)]
    report.details["random transfers"] = {"seed": seed, "times": [vars(point) for point in points]}
    speedups = sorted(point.plain / point.ours for point in points if point.plain and point.ours)
    figure = f"thc.copy: {len(points)} random host layouts"
    report.add(ratio_row(f"{figure}: median", statistics.median(speedups), 2))
    report.add(ratio_row(f"{figure}: worst", speedups[0], NO_SLOWER))


def host_copies(_: Lineup, report: Report) -> None:
    race = Race(report)
    for add in (add_loads, add_sizes, add_random):
        add(race, report)
    race.torch.cuda.empty_cache()
    race.thc.empty_cache()
