"""Replays of recorded jobs on idle streams: the time a step, and the memory reserved for what is live."""

import sys
from dataclasses import asdict, dataclass, replace

from contenders import BASELINES, CACHING, EXPANDABLE, MODES, PEERS, PYTORCH, PYTORCH_EXPANDABLE, Lineup
from report import Report, beside_baseline, number, relative, versus
from traces import OVER_LIVE, Trace, unpacked_traces
from worker import Worker

# Peak reserved over peak live of cutorch 5e9d86c, recorded on another run (an H200, CUDA 13.0).
THC_RECORDED = {
    "resnet50_train": 1.23,
    "gpt2_varlen_train": 1.21,
    "llama_generate": 1.82,
    "gnn_varsize_train": 2.26,
    "resnet_serve_4_streams": 7.46,
}
LIMIT_OVER_LIVE = 1.03
GIB = 1 << 30
# Those with a bar between them. Neighbours are the likeliest to fit on the device together.
RIVALS = [CACHING, BASELINES[CACHING], EXPANDABLE, BASELINES[EXPANDABLE], PYTORCH, PYTORCH_EXPANDABLE]


@dataclass
class Pass:
    complete: bool
    reserved_over_live: float | None
    cold_ms: float
    warm_ns_a_step: float | None = None


def cold_pass(worker: Worker, trace: Trace, setup: list[str]) -> Pass | None:
    ready = all(worker.ask(command) is not None for command in (f"load {trace.path}", *setup))
    answer = worker.ask("cold") if ready else None
    if answer is None:
        return None
    complete, reserved_bytes, overlaps, milliseconds = answer
    if overlaps:
        worker.failures.append(f"{overlaps:.0f} blocks overlap a live one in {trace.name}")
        return None
    return Pass(bool(complete), reserved_bytes / trace.peak_live_bytes or None, milliseconds)


def free_bytes(lineup: Lineup) -> int:
    return int((lineup.ask_any(MODES, "free_memory") or [0])[0])


def replay_trace(lineup: Lineup, trace: Trace) -> dict[str, Pass]:
    """The rivals take turns, as far as the device holds their caches together. The other peers run alone."""
    room_bytes = int(min(0.9 * free_bytes(lineup), 8 * trace.peak_live_bytes + 8 * GIB)) // GIB * GIB
    passes: dict[str, Pass] = {}
    group: list[str] = []

    def time_group() -> None:
        rounds = 11 if group[0] in RIVALS else 2
        for name, time in lineup.race("warm", [name for name in group if name in passes], rounds).items():
            passes[name].warm_ns_a_step = time
        lineup.reset(group)
        group.clear()

    for name, worker in lineup.among([*RIVALS, *PEERS.values()]).items():
        # A cache that ran short would trim itself, and seem to need less than it does.
        most_bytes = (3 if name in PEERS.values() else 1.3) * trace.peak_live_bytes + 8 * GIB
        if group and (name not in RIVALS or free_bytes(lineup) < most_bytes):
            time_group()
        group.append(name)
        cold = cold_pass(worker, trace, [f"reset {room_bytes}"])
        if cold and cold.complete:
            passes[name] = cold
        elif cold:
            worker.failures.append(f"out of memory in {trace.name}")
    time_group()
    return passes


def memory_bar(name: str, trace: Trace, pytorch_ratio: float | None) -> float | None:
    """Several streams are judged when they are busy, so their bars here are loose or absent."""
    if name == EXPANDABLE:
        return 1.7 if trace.streams > 1 else 1.08
    original = THC_RECORDED.get(trace.name, pytorch_ratio)
    return 1.05 * original if original and trace.streams == 1 else None


def add_rows(lineup: Lineup, report: Report, trace: Trace, passes: dict[str, Pass]) -> None:
    times = {name: result.warm_ns_a_step for name, result in passes.items()}
    ratios = {name: result.reserved_over_live for name, result in passes.items()}
    for name, mode in MODES.items():
        figure, baseline = f"{trace.name}, idle: a step, {mode}", BASELINES[name]
        peers = PEERS.values() if name == CACHING else [PYTORCH]
        report.add(versus(figure, times.get(name), "ns", {peer: times.get(peer) for peer in peers}, 3))
        if baseline in lineup.workers:
            row = beside_baseline(figure, times.get(name), "ns", times.get(baseline))
            report.add(row if trace.streams == 1 else replace(row, bar=None))
    for name, mode in MODES.items():
        figure, baseline = f"{trace.name}, idle: reserved, {mode}", BASELINES[name]
        peers = [peer for peer in PEERS.values() if (peer == PYTORCH_EXPANDABLE) == (name == EXPANDABLE)]
        beside = {"live": 1, "THC*": THC_RECORDED.get(trace.name) if name == CACHING else None}
        beside |= {peer: ratios.get(peer) for peer in peers}
        report.add(relative(figure, ratios.get(name), OVER_LIVE, beside, memory_bar(name, trace, ratios.get(PYTORCH))))
        if baseline in lineup.workers:
            # Memory has no noise. The allowance is for rounding to other sizes of page.
            beside, bar = {"baseline": ratios.get(baseline)}, 1.02 if trace.streams == 1 else None
            report.add(relative(f"{figure}, beside the baseline", ratios.get(name), OVER_LIVE, beside, bar))


def replay(lineup: Lineup, report: Report) -> None:
    lineup.reset_all()
    details: dict[str, object] = {}
    report.details["traces"] = details
    for trace in unpacked_traces(lineup):
        print(f"  {trace.name}", end="", flush=True, file=sys.stderr)
        passes = replay_trace(lineup, trace)
        add_rows(lineup, report, trace, passes)
        details[trace.name] = {
            "peak_live_bytes": trace.peak_live_bytes,
            "streams": trace.streams,
            "thc_recorded_reserved_over_live": THC_RECORDED.get(trace.name),
            "contenders": {name: asdict(result) for name, result in passes.items()},
        }
    report.note(
        "An idle replay launches no kernels: the best case for reuse across streams. "
        "Memory is peak reserved over peak live, from a cold pass that also checks that no live blocks overlap."
    )
    if lineup.on_gpu:
        report.note(
            "THC* is the original, recorded on another run. The caching bar on one stream is 5% above it, or above "
            "PyTorch where it has no record. RMM's arena reserves up front, so it has no memory figure."
        )


def limit(lineup: Lineup, report: Report) -> None:
    worker = lineup.workers[EXPANDABLE]
    for trace in unpacked_traces(lineup):
        limit_bytes = int(LIMIT_OVER_LIVE * trace.peak_live_bytes)
        result = cold_pass(worker, trace, ["reset 0", f"limit {limit_bytes}"])
        lineup.reset([EXPANDABLE])
        ratio = result.reserved_over_live if result and result.complete else None
        took = f" ({number(result.cold_ms)} ms)" if result else ""
        figure = f"{trace.name}, idle: reserved, expandable under a limit of {LIMIT_OVER_LIVE} {OVER_LIVE}{took}"
        report.add(relative(figure, ratio, OVER_LIVE, {"live": 1}, LIMIT_OVER_LIVE))
