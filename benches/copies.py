"""Transfers, fills and conversions, each in turn with the plain driver call that sets its pace."""

import math
from dataclasses import asdict, dataclass, replace

from contenders import COPIES, Lineup
from report import Report, quotient, size_text, versus
from worker import medians, take_turns

TYPES = (
    "Byte",
    "Char",
    "Short",
    "Int",
    "Long",
    "Half",
    "Float",
    "Double",
    "Bool",
    "BFloat16",
    "ComplexFloat",
    "ComplexDouble",
)
DIRECTIONS = ("upload", "download")
# "No slower, beyond noise", for the worst of many figures.
NO_SLOWER = 0.9
PAGEABLE_BARS = {"4 MiB": 1.5, "8 MiB": 2, "16 MiB": 2, "64 MiB": 2}


@dataclass(frozen=True)
class Point:
    """One of a series, of which the table shows only the worst and the median."""

    label: str
    ours: float | None
    plain: float | None


def times(lineup: Lineup, ours: list[str], plain: list[str], rounds: int = 7) -> dict[str, float]:
    """Nanoseconds a call, by command. The plain ones need the driver."""
    commands = ours + plain if lineup.on_gpu else ours
    return medians({command: (lineup.workers[COPIES], command) for command in commands}, rounds)


def add_series(report: Report, figure: str, unit: str, plain: str, points: list[Point], bar: float) -> None:
    report.details[figure] = {"unit": unit, "points": [asdict(point) for point in points]}
    rows = [versus(point.label, point.ours, unit, {plain: point.plain}, bar) for point in points]
    # With nothing beside it, a row goes by its own speed. One that failed is the worst.
    rows.sort(key=lambda row: row.ratio or (row.ours if unit.endswith("/s") else quotient(1, row.ours)) or 0)
    worst, median = rows[0], rows[len(rows) // 2]
    report.add(replace(worst, figure=f"{figure}: worst of {len(rows)} ({worst.figure})"))
    report.add(replace(median, figure=f"{figure}: median ({median.figure})", bar=None))


def transfers(lineup: Lineup, report: Report) -> None:
    size = lineup.large_bytes
    pageable = {way: f"transfer ours {way} pageable {size}" for way in DIRECTIONS}
    pinned = {way: f"transfer plain {way} pinned {size}" for way in DIRECTIONS}
    taken = times(lineup, [*pageable.values(), "upload_doubles"], list(pinned.values()), rounds=5)
    figures = [(f"{way} {size_text(size)}, pageable", pageable[way], pinned[way], 0.7) for way in DIRECTIONS]
    figures.append((f"upload {size_text(size)} of doubles as floats", "upload_doubles", pinned["upload"], 0.5))
    for figure, ours, plain, bar in figures:
        beside = {"pinned": quotient(size, taken.get(plain))}
        report.add(versus(figure, quotient(size, taken.get(ours)), "GB/s", beside, bar))


def sizes(lineup: Lineup, report: Report) -> None:
    largest = min(lineup.large_bytes, 256 << 20)
    # Closer together where the way of copying changes.
    all_sizes = [4**power for power in range(1, 8)] + [1 << shift for shift in range(15, 27)] + [1 << 28]
    for memory in ("pageable", "pinned"):
        for way in DIRECTIONS:
            points = []
            for size in (size for size in all_sizes if size <= largest):
                ours, plain = (f"transfer {who} {way} {memory} {size}" for who in ("ours", "plain"))
                taken = times(lineup, [ours], [plain], rounds=31 if size < 32 << 20 else 3)
                points.append(Point(size_text(size), *(quotient(taken.get(key), 1e3) for key in (ours, plain))))
            add_series(report, f"{way}, {memory}, by size", "us", "copy + sync", points, NO_SLOWER)
            for point in (point for point in points if memory == "pageable" and point.label in PAGEABLE_BARS):
                figure, beside = f"{way} {point.label}, pageable", {"copy + sync": point.plain}
                report.add(versus(figure, point.ours, "us", beside, PAGEABLE_BARS[point.label]))


def elements(lineup: Lineup, report: Report) -> None:
    plain = {"get": "transfer plain download pageable 4", "set": "transfer plain upload pageable 4"}
    for stream in ("pool", "default"):
        lineup.workers[COPIES].ask(f"stream {stream}")
        taken = times(lineup, ["get", "set", "set_async"], list(plain.values()), rounds=61)
        for call, command in plain.items():
            beside = {"copy + sync": taken.get(command)}
            report.add(versus(f"{call}, {stream} stream", taken.get(call), "ns", beside, NO_SLOWER))
        report.add(versus(f"setAsync, {stream} stream", taken.get("set_async"), "ns", {"set": taken.get("set")}, 3))


def fills(lineup: Lineup, report: Report) -> None:
    size = lineup.large_bytes
    taken = times(lineup, [f"fill {name}" for name in TYPES], ["plain_memset"], rounds=5)
    plain = quotient(size, taken.get("plain_memset"))
    points = [Point(name, quotient(size, taken.get(f"fill {name}")), plain) for name in TYPES]
    add_series(report, f"fill {size_text(size)}, by type", "GB/s", "memset", points, 0.9)


def conversions(lineup: Lineup, report: Report) -> None:
    size, worker, points = lineup.large_bytes, lineup.workers[COPIES], []
    for source in TYPES:
        jobs = {target: (worker, f"convert {source} {target}") for target in TYPES}
        answers = take_turns(jobs | ({"plain": (worker, "plain_copy")} if lineup.on_gpu else {}), rounds=3)
        plain = 2 * size / answers["plain"][0] if "plain" in answers else None
        for target in TYPES:
            rate = answers[target][1] / answers[target][0] if target in answers else None
            points.append(Point(f"{source} to {target}", rate, plain))
    add_series(report, "conversion, by pair", "GB/s", "device copy", points, 0.8)
    report.notes.append(f"A conversion's wider side is {size_text(size)}. Device copies count bytes read plus written.")


def transpose(lineup: Lineup, report: Report) -> None:
    side = math.isqrt(lineup.large_bytes // 4)
    taken = times(lineup, [f"transpose {side}"], ["plain_copy"], rounds=5)
    ours, plain = (quotient(2 * lineup.large_bytes, taken.get(key)) for key in (f"transpose {side}", "plain_copy"))
    report.add(versus(f"transposing copy, {side:,} x {side:,} floats", ours, "GB/s", {"device copy": plain}, 0.5))
