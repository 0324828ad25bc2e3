"""The layouts that are timed: chosen ones, and random ones."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

# By THC's name for a type: PyTorch's name, and the size.
TYPES = {"Byte": ("uint8", 1), "Half": ("float16", 2), "Float": ("float32", 4), "Double": ("float64", 8)}
RANDOM_LAYOUTS, RANDOM_TRANSFERS = 200, 100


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


def transposed_bytes() -> Iterator[Layout]:
    for rows, columns in ((16384, 16384), (10000, 12500), (10007, 12503)):
        source = dense(columns, rows, of="Byte").permute(1, 0)
        yield Layout(f"transpose {rows:,} x {columns:,} bytes", dense(rows, columns, of="Byte"), source)


def random_sizes(chance: random.Random, count: float, rank: int) -> list[int]:
    shares = [chance.random() for _ in range(rank)]
    return [max(2, round(count ** (share / sum(shares)))) for share in shares]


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
        sizes = random_sizes(chance, 10 ** chance.uniform(4, 7.5), chance.randint(2, 6))
        to, other = chance.choices(list(TYPES), k=2)
        target = random_view(chance, sizes, to)
        source = random_view(chance, sizes, other if chance.random() < 1 / 3 else to)
        yield Layout(f"{source.type} {source.strides} to {to} {target.strides}, sizes {sizes}", target, source)


def random_transfers(seed: int) -> Iterator[tuple[View, str]]:
    """A view of 1 to 256 MiB on the host, with one to five axes, and the device's type. Every other one converts."""
    chance = random.Random(seed)
    for number in range(RANDOM_TRANSFERS):
        on_host, other = chance.sample(list(TYPES), k=2)
        sizes = random_sizes(chance, 2 ** chance.uniform(20, 28) / TYPES[on_host][1], chance.randint(1, 5))
        yield random_view(chance, sizes, on_host), other if number % 2 else on_host
