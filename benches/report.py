"""Figures, their bars, and the table and JSON that show them."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

# The table gives rates as times, so that lower is better in every row. Each time is 1,000 over its rate.
TIME_UNITS = {"GB/s": "ms/GB", "M/s": "ns"}
# What "no slower" allows for noise.
BASELINE_BAR = 1.1


@dataclass(frozen=True)
class Bar:
    """How many times better than the figure beside it libTHC must be, or with `at_most` how many times worse it may."""

    bound: float
    at_most: bool = False

    def highest_ratio(self) -> float:
        return self.bound if self.at_most else 1 / self.bound


@dataclass
class Row:
    """A measurement as a section hands it in."""

    figure: str
    ours: float | None
    unit: str
    beside: dict[str, float] = field(default_factory=dict)
    # For ranking rows that were made alike. It is None where the peer to go by has no figure.
    # A row with a ratio and nothing beside it sums up others: its ratio is a speed-up, unless its bar is `at_most`.
    ratio: float | None = None
    bar: Bar | None = None


@dataclass(frozen=True)
class Line:
    """A row as the table shows it. The ratio is ours over the first figure beside it, and the bar is its ceiling."""

    figure: str
    ours: float | None
    unit: str
    beside: dict[str, float]
    ratio: float | None
    bar: float | None

    def met(self) -> bool | None:
        if self.bar is None:
            return None
        if self.ours is None:
            return False
        return None if self.ratio is None else self.ratio <= self.bar


def quotient(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator is not None and denominator else None


def first_of(beside: Mapping[str, float | None]) -> float | None:
    return next(iter(beside.values()), None)


def known(beside: Mapping[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in beside.items() if value is not None}


def versus(figure: str, ours: float | None, unit: str, beside: Mapping[str, float | None], bar: float | None) -> Row:
    """A time or a rate that must be `bar` times faster than the first of `beside`. The slowest row ranks first."""
    first = first_of(beside)
    speed_up = quotient(ours, first) if unit.endswith("/s") else quotient(first, ours)
    return Row(figure, ours, unit, known(beside), speed_up, Bar(bar) if bar else None)


def relative(figure: str, ours: float | None, unit: str, beside: Mapping[str, float | None], bar: float | None) -> Row:
    """A time, a size or a count that may be at most `bar` times the first of `beside`."""
    ratio = quotient(ours, first_of(beside))
    return Row(figure, ours, unit, known(beside), ratio, Bar(bar, at_most=True) if bar else None)


def ratio_row(figure: str, ratio: float, bar: float | None = None) -> Row:
    """A speed-up that sums up other rows."""
    return Row(figure, ratio, "", ratio=ratio, bar=Bar(bar) if bar else None)


def beside_baseline(figure: str, ours: float | None, unit: str, baseline: float | None) -> Row:
    return versus(f"{figure}, beside the baseline", ours, unit, {"baseline": baseline}, 1 / BASELINE_BAR)


def line_of(row: Row) -> Line:
    ours, unit, beside = row.ours, row.unit, row.beside
    bar = row.bar.highest_ratio() if row.bar else None
    if row.ratio is not None and not beside:
        times = row.ratio if row.bar and row.bar.at_most else 1 / row.ratio
        return Line(row.figure, times, "× as long", {}, times, bar)
    if unit.endswith("/s"):
        ours, unit = quotient(1e3, ours), TIME_UNITS[unit]
        beside = known({name: quotient(1e3, rate) for name, rate in beside.items()})
    ratio = None if row.ratio is None else quotient(ours, first_of(beside))
    return Line(row.figure, ours, unit, beside, ratio, bar)


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    decimals = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(0, decimals)}f}"


def size_text(size_bytes: int) -> str:
    power = min(3, (size_bytes.bit_length() - 1) // 10)
    return f"{size_bytes / 1024**power:g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def cells(line: Line) -> list[str]:
    return [
        line.figure,
        "failed" if line.ours is None else f"{number(line.ours)} {line.unit}".strip(),
        ", ".join(f"{name} {number(value)}" for name, value in line.beside.items()),
        "" if line.ratio is None else number(line.ratio),
        "" if line.bar is None else f"≤ {line.bar:.3g}",
        {True: "yes", False: "**NO**", None: "no peer" if line.bar else ""}[line.met()],
    ]


class Report:
    def __init__(self, on_gpu: bool, machine: dict[str, str]) -> None:
        self.on_gpu = on_gpu
        self.machine = machine
        self.lines: list[Line] = []
        self.details: dict[str, object] = {}
        self.notes: list[str] = []
        self.faults: list[str] = []

    def add(self, row: Row) -> None:
        line = line_of(row)
        # The bars and the recorded figures are about a GPU. Only a baseline has run on the host backend too.
        if not self.on_gpu:
            line = replace(line, bar=None)
            if "baseline" not in line.beside:
                line = replace(line, beside={}, ratio=None)
        self.lines.append(line)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def markdown(self) -> str:
        heads = ["Figure", "libTHC", "Beside (same unit)", "Ratio", "Bar", "Met"]
        barred = [line.met() for line in self.lines if line.bar]
        summary = f"{barred.count(True)} of {len(barred)} bars are met."
        if not self.on_gpu:
            heads = ["Figure", "libTHC, host backend", *(heads[2:4] if any(line.beside for line in self.lines) else [])]
            summary = "No GPU was used: these are times of the host backend, with no peers and no bars."
        if "Ratio" in heads:
            summary += " A ratio is libTHC's figure over the first one beside it, so lower is better."
        table = [heads, ["---"] * len(heads), *(cells(line)[: len(heads)] for line in self.lines)]
        parts = [
            "; ".join(f"{name}: {value}" for name, value in self.machine.items()),
            "\n".join(f"| {' | '.join(row)} |" for row in table),
            summary,
            "\n".join(f"- {note}" for note in self.notes + self.faults),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def write(self, folder: Path) -> None:
        document = {
            "backend": "cuda" if self.on_gpu else "host",
            "machine": self.machine,
            "rows": [asdict(line) | {"met": line.met()} for line in self.lines],
            **self.details,
            "notes": self.notes,
            "faults": self.faults,
        }
        (folder / "bench.json").write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
        (folder / "bench.md").write_text(self.markdown(), encoding="utf-8")
