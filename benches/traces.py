"""The recorded jobs, unpacked for the programs that replay them."""

import gzip
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from contenders import MODES, Lineup

# The unit of memory figures: multiples of the most bytes that were live at once.
OVER_LIVE = "× live"


@dataclass(frozen=True)
class Trace:
    name: str
    path: Path
    peak_live_bytes: int
    streams: int
    requests: int


@cache
def unpacked_traces(lineup: Lineup) -> list[Trace]:
    """One that no program can load is left out, and is among their failures."""
    traces = []
    for packed in lineup.traces:
        name = packed.name.removesuffix(".trace.gz")
        path = lineup.scratch / f"{name}.trace"
        path.write_bytes(gzip.decompress(packed.read_bytes()))
        if answer := lineup.ask_any(MODES, f"load {path}"):
            traces.append(Trace(name, path, *map(int, answer)))
    return traces
