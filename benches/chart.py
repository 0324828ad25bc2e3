"""Draws a benchmark's JSON as one SVG: the rate by threads, and the memory reserved for each trace."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.style
from busy import USUAL_RATE
from contenders import CACHING, CUB, EXPANDABLE, MALLOC_ASYNC, PYTORCH, PYTORCH_EXPANDABLE, RMM_ARENA, RMM_POOL
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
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
TITLE = "Allocation rate by threads, and memory reserved by job"
FAINT_INK, GRID = "#666666", "#e2e2e2"
LINE_PIXELS = 14
STYLE = {
    "svg.fonttype": "none",
    # Otherwise the names of elements are random, and each run gives another file.
    "svg.hashsalt": "libTHC",
    "font.size": 9,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def rates_by_threads(results: dict[str, Any]) -> dict[str, dict[int, float]]:
    rates: dict[str, dict[int, float]] = {}
    for point in results.get("threads", []):
        if point["kind"] == "raw" and point["contender"] in COLOURS:
            rates.setdefault(point["contender"], {})[point["threads"]] = point["million_a_second"]
    return rates


def reserved_by_trace(results: dict[str, Any]) -> dict[str, dict[str, float]]:
    ratios: dict[str, dict[str, float]] = {}
    for replay in results.get("busy", []):
        for name in IN_MEMORY_PANEL:
            if replay["gb_a_second"] == USUAL_RATE and (reserved := replay["contenders"].get(name, {}).get("reserved")):
                ratios.setdefault(replay["trace"], {})[name] = reserved[-1]
    return ratios


def heading(axes: Axes, title: str, subtitle: str) -> None:
    axes.set_title(title, loc="left", fontweight="bold", pad=22)
    axes.annotate(subtitle, (0, 1), (0, 8), "axes fraction", "offset points", color=FAINT_INK)


def threads_panel(axes: Axes, rates: dict[str, dict[int, float]]) -> None:
    """Both axes are logarithmic, so linear scaling is a straight line."""
    heading(axes, "Allocations a second, by threads", "Millions of alloc + free, a stream each. Higher is better.")
    for name, series in rates.items():
        counts, values = zip(*sorted(series.items()), strict=True)
        axes.loglog(counts, values, "o-", color=COLOURS[name], markersize=4, linewidth=2.5 if name == CACHING else 1.4)
    axes.set_xticks(sorted({count for series in rates.values() for count in series}))
    axes.set_xlabel("Threads")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(axis="y", color=GRID)

    # Each last figure goes beside its line, or lower where it would cover the one above.
    low, high = axes.get_ylim()
    line_height = (high / low) ** (LINE_PIXELS / axes.bbox.height)
    for rate, name in sorted(((series[max(series)], name) for name, series in rates.items()), reverse=True):
        high = min(rate, high / line_height)
        axes.text(1, high, number(rate), color=COLOURS[name], va="center", transform=axes.get_yaxis_transform())


def memory_panel(axes: Axes, ratios: dict[str, dict[str, float]]) -> None:
    heading(axes, "Memory reserved, by job", "Peak reserved over peak live, replayed on busy streams. Lower is better.")
    height = 1 / (len(IN_MEMORY_PANEL) + 1)
    for row, bars in enumerate(ratios.values()):
        places = [row + (at - (len(bars) - 1) / 2) * height for at in range(len(bars))]
        drawn = axes.barh(places, list(bars.values()), 0.9 * height, color=[COLOURS[name] for name in bars])
        axes.bar_label(drawn, [number(ratio) for ratio in bars.values()], padding=3, fontsize=7)
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.set_ylim(len(ratios) - 0.5, -0.5)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("At 1, nothing is spare")


def draw(results: dict[str, Any]) -> Figure:
    rates, ratios = rates_by_threads(results), reserved_by_trace(results)
    if not rates or not ratios:
        raise ValueError("it must come from a run with the sections threads and busy, on a GPU")
    figure = Figure((11, max(4.5, 1.8 + 0.65 * len(ratios))), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[4, 5])
    threads_panel(left, rates)
    memory_panel(right, ratios)
    shown = set(rates).union(*ratios.values())
    keys = [Patch(color=colour, label=name) for name, colour in COLOURS.items() if name in shown]
    machine = "; ".join(f"{name}: {value}" for name, value in results["machine"].items())
    figure.legend(handles=keys, title=machine, loc="outside lower center", ncols=len(keys), handlelength=1)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a bench.json")
    parser.add_argument("picture", type=Path, help="the SVG to write")
    options = parser.parse_args()
    # From the defaults, so that a user's own settings do not change the picture.
    matplotlib.style.use(["default", STYLE])
    try:
        figure = draw(json.loads(options.results.read_text(encoding="utf-8")))
        figure.savefig(options.picture, format="svg", metadata={"Title": TITLE, "Date": None, "Creator": None})
    except (OSError, ValueError) as error:
        sys.exit(f"cannot draw {options.results}: {error}")


if __name__ == "__main__":
    main()
