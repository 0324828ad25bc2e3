"""The memory that a pass of a one-stream trace reserves inside a CUDA graph capture."""

from contenders import MODES, Lineup
from report import Report, quotient, relative
from traces import OVER_LIVE, Trace, unpacked_traces

# In multiples of the uncaptured pass. A library that reuses nothing in a capture fails here, and not on a full device.
GIVE_UP_AT = 2


def reserved_bytes(lineup: Lineup, name: str, trace: Trace) -> tuple[float | None, float | None]:
    """Inside a capture, and outside one."""
    worker = lineup.workers[name]
    outside = worker.ask(f"uncaptured {trace.path}")
    lineup.reset([name])
    if outside is None:
        return None, None
    worker.ask(f"limit {int(GIVE_UP_AT * outside[0])}")
    inside = worker.ask(f"captured {trace.path}")
    lineup.reset([name])
    return inside[0] if inside else None, outside[0]


def captured(lineup: Lineup, report: Report) -> None:
    lineup.reset_all()
    for trace in unpacked_traces(lineup):
        if trace.streams > 1:
            continue
        for name in lineup.among(MODES):
            inside, outside = (quotient(size, trace.peak_live_bytes) for size in reserved_bytes(lineup, name, trace))
            figure = f"{trace.name}: reserved in a graph capture, {MODES[name]}"
            report.add(relative(figure, inside, OVER_LIVE, {"uncaptured": outside}, 1.1))
