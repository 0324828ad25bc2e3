"""Draws a benchmark's JSON as one SVG: the rate by threads, and the memory reserved for each trace."""

import argparse
import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

from busy import USUAL_RATE
from contenders import CACHING, CUB, EXPANDABLE, MALLOC_ASYNC, PYTORCH, PYTORCH_EXPANDABLE, RMM_ARENA, RMM_POOL
from report import number

COLOURS = {
    CACHING: "#0057b8",
    EXPANDABLE: "#56b4e9",
    PYTORCH: "#d55e00",
    PYTORCH_EXPANDABLE: "#f0b04a",
    MALLOC_ASYNC: "#009e73",
    RMM_ARENA: "#a8559b",
    RMM_POOL: "#7a5c3e",
    CUB: "#777777",
}
IN_MEMORY_PANEL = (CACHING, EXPANDABLE, PYTORCH, PYTORCH_EXPANDABLE, MALLOC_ASYNC)
WIDTH, TOP, BAR_HEIGHT, GROUP_GAP = 980, 70, 10, 12
INK, FAINT_INK, GRID = "#222222", "#666666", "#e2e2e2"


def text(x: float, y: float, words: str, size: int = 12, anchor: str = "start", colour: str = INK) -> str:
    style = f'font-size="{size}" text-anchor="{anchor}" fill="{colour}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def heading(x: float, title: str, subtitle: str) -> list[str]:
    return [f'<g font-weight="bold">{text(x, 28, title, 15)}</g>', text(x, 47, subtitle, colour=FAINT_INK)]


def threads_panel(rates: dict[str, dict[int, float]], bottom: float) -> list[str]:
    """Both axes are logarithmic, so linear scaling is a straight line."""
    left, right = 65, 370
    counts = sorted({count for series in rates.values() for count in series})
    powers = [math.log10(rate) for series in rates.values() for rate in series.values()]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1

    def x_of(count: int) -> float:
        return left + 12 + (right - left - 12) * math.log(count) / math.log(max(2, counts[-1]))

    def y_of(rate: float) -> float:
        return bottom - (bottom - TOP) * (math.log10(rate) - low) / (high - low)

    parts = heading(
        20, "Allocations a second, by threads", "Millions of alloc + free, a stream each. Higher is better."
    )
    for rate in (10.0**power for power in range(low, high + 1)):
        parts.append(line([(left, y_of(rate)), (right, y_of(rate))], GRID))
        parts.append(text(left - 8, y_of(rate) + 4, f"{rate:g}", anchor="end", colour=FAINT_INK))
    for count in counts:
        parts.append(text(x_of(count), bottom + 18, f"{count} thread{'s' * (count > 1)}", 12, "middle", FAINT_INK))
    label_y = 0.0
    for name, series in sorted(rates.items(), key=lambda entry: -entry[1][max(entry[1])]):
        points = [(x_of(count), y_of(rate)) for count, rate in sorted(series.items())]
        parts.append(line(points, COLOURS[name], 3 if name == CACHING else 1.8))
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{COLOURS[name]}"/>' for x, y in points]
        label_y = max(points[-1][1] + 4, label_y + 13)
        parts.append(text(right + 8, label_y, number(series[max(series)]), colour=COLOURS[name]))
    return parts


def memory_panel(ratios: dict[str, dict[str, float]]) -> tuple[list[str], float]:
    """Also gives where the panel ends."""
    left, right = 630, WIDTH - 45
    scale = (right - left) / max(ratio for trace in ratios.values() for ratio in trace.values())
    parts = heading(
        460, "Memory reserved, by job", "Peak reserved over peak live, replayed on busy streams. Lower is better."
    )
    y = float(TOP)
    for trace, bars in ratios.items():
        parts.append(text(left - 8, y + len(bars) * BAR_HEIGHT / 2 + 4, trace, anchor="end"))
        for name, ratio in bars.items():
            parts.append(box(left, y, ratio * scale, BAR_HEIGHT - 1, COLOURS[name]))
            parts.append(text(left + ratio * scale + 4, y + BAR_HEIGHT - 2, number(ratio), 10))
            y += BAR_HEIGHT
        y += GROUP_GAP
    parts.append(line([(left + scale, TOP - 6), (left + scale, y - 6)], INK))
    parts.append(text(left + scale, y + 8, "1: nothing spare", anchor="middle", colour=FAINT_INK))
    return parts, y - 10


def legend(names: set[str], y: float) -> list[str]:
    parts, x = [], 20.0
    for name in (name for name in COLOURS if name in names):
        parts += [box(x, y - 10, 11, 11, COLOURS[name]), text(x + 16, y, name)]
        x += 36 + 6.6 * len(name)
    return parts


def draw(results: dict[str, Any]) -> str:
    rates: dict[str, dict[int, float]] = {}
    for point in results.get("threads", []):
        if point["kind"] == "raw" and point["contender"] in COLOURS:
            rates.setdefault(point["contender"], {})[point["threads"]] = point["million_a_second"]
    ratios: dict[str, dict[str, float]] = {}
    for replay in results.get("busy", []):
        for name in IN_MEMORY_PANEL:
            if replay["gb_a_second"] == USUAL_RATE and (reserved := replay["contenders"].get(name, {}).get("reserved")):
                ratios.setdefault(replay["trace"], {})[name] = reserved[-1]
    if not rates or not ratios:
        raise ValueError("it must come from a run with the sections threads and busy, on a GPU")
    memory, bottom = memory_panel(ratios)
    bottom = max(bottom, 300)
    machine = "; ".join(f"{name}: {value}" for name, value in results["machine"].items())
    height = bottom + 90
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:.0f}" '
            f'viewBox="0 0 {WIDTH} {height:.0f}" font-family="Helvetica, Arial, sans-serif" role="img">',
            "<title>Allocation rate by threads, and memory reserved by job</title>",
            box(0, 0, WIDTH, height, "#ffffff"),
            *threads_panel(rates, bottom),
            *memory,
            *legend(set(rates).union(*ratios.values()), bottom + 52),
            text(20, bottom + 76, machine, 11),
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a bench.json")
    parser.add_argument("picture", type=Path, help="the SVG to write")
    options = parser.parse_args()
    try:
        options.picture.write_text(draw(json.loads(options.results.read_text(encoding="utf-8"))), encoding="utf-8")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot draw {options.results}: {error}")


if __name__ == "__main__":
    main()
