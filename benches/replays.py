"""Replays of recorded jobs: the time a step, and the memory reserved for what is live."""

import gzip
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from contenders import CACHING, EXPANDABLE, MODES, PEERS, PYTORCH, PYTORCH_EXPANDABLE, Lineup
from report import Bar, Report, Row, number, versus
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


@dataclass(frozen=True)
class Trace:
    name: str
    path: Path
    peak_live_bytes: int
    streams: int


@dataclass
class Pass:
    complete: bool
    reserved_over_live: float | None
    cold_ms: float
    warm_ns_a_step: float | None = None


def unpacked_traces(lineup: Lineup) -> list[Trace]:
    traces = []
    for packed in lineup.traces:
        name = packed.name.removesuffix(".trace.gz")
        path = lineup.scratch / f"{name}.trace"
        path.write_bytes(gzip.decompress(packed.read_bytes()))
        if answer := lineup.workers[CACHING].ask(f"load {path}"):
            traces.append(Trace(name, path, int(answer[0]), int(answer[1])))
    return traces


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


def replay_trace(lineup: Lineup, trace: Trace, free_bytes: int) -> dict[str, Pass]:
    """Those with a bar between them take turns, as far as the device holds their caches together."""
    rivals = list(lineup.among([CACHING, PYTORCH, EXPANDABLE, PYTORCH_EXPANDABLE]))
    together = max(1, int(free_bytes // (1.3 * trace.peak_live_bytes + 8 * GIB)))
    groups = [rivals[start : start + together] for start in range(0, len(rivals), together)]
    groups += [[name] for name in lineup.among(PEERS.values()) if name not in rivals]
    room_bytes = int(min(0.9 * free_bytes, 8 * trace.peak_live_bytes + 8 * GIB)) // GIB * GIB
    passes: dict[str, Pass] = {}
    for group in groups:
        for name in group:
            cold = cold_pass(lineup.workers[name], trace, [f"reset {room_bytes}"])
            if cold and cold.complete:
                passes[name] = cold
            elif cold:
                lineup.workers[name].failures.append(f"out of memory in {trace.name}")
        rounds = 25 if group[0] in rivals else 3
        for name, time in lineup.race("warm", [name for name in group if name in passes], rounds).items():
            passes[name].warm_ns_a_step = time
        for name in group:
            lineup.workers[name].ask("reset 0")
    return passes


def memory_bar(name: str, trace: Trace, pytorch_ratio: float | None) -> Bar | None:
    if name == EXPANDABLE:
        return Bar(1.30 if trace.streams > 1 else 1.08, at_most=True)
    if trace.streams > 1:
        return Bar(2.5, at_most=True)
    original = THC_RECORDED.get(trace.name, pytorch_ratio)
    return Bar(1.05 * original, at_most=True) if original else None


def add_rows(report: Report, trace: Trace, passes: dict[str, Pass]) -> None:
    times = {name: result.warm_ns_a_step for name, result in passes.items()}
    ratios = {name: result.reserved_over_live for name, result in passes.items() if result.reserved_over_live}
    for name, mode in MODES.items():
        peers = PEERS.values() if name == CACHING else [PYTORCH]
        beside_times = {peer: times.get(peer) for peer in peers}
        report.add(versus(f"{trace.name}: a step, {mode}", times.get(name), "ns", beside_times, 3))
    for name, mode in MODES.items():
        peers = [peer for peer in PEERS.values() if (peer == PYTORCH_EXPANDABLE) == (name == EXPANDABLE)]
        beside = {"THC*": THC_RECORDED[trace.name]} if name == CACHING and trace.name in THC_RECORDED else {}
        beside |= {peer: ratios[peer] for peer in peers if peer in ratios}
        bar = memory_bar(name, trace, ratios.get(PYTORCH))
        report.add(Row(f"{trace.name}: reserved / live, {mode}", ratios.get(name), "", beside, ratios.get(name), bar))


def replay(lineup: Lineup, report: Report) -> None:
    for worker in lineup.among([*MODES, *PEERS.values()]).values():
        worker.ask("reset 0")
    free_bytes = int((lineup.workers[CACHING].ask("free_memory") or [0])[0])
    details: dict[str, object] = {}
    report.details["traces"] = details
    for trace in unpacked_traces(lineup):
        print(f"  {trace.name}", end="", flush=True, file=sys.stderr)
        passes = replay_trace(lineup, trace, free_bytes)
        add_rows(report, trace, passes)
        details[trace.name] = {
            "peak_live_bytes": trace.peak_live_bytes,
            "streams": trace.streams,
            "thc_recorded_reserved_over_live": THC_RECORDED.get(trace.name),
            "contenders": {name: asdict(result) for name, result in passes.items()},
        }
    report.notes.append(
        "A replay launches no kernels, so its streams are idle: the best case for reuse across streams. "
        "Memory is peak reserved over peak live, from a cold pass that also checks that no live blocks overlap."
    )
    if lineup.on_gpu:
        report.notes.append(
            "THC* is the original, recorded on another run. The caching bar on one stream is 5% above it, or above "
            "PyTorch where it has no record. RMM's arena reserves up front, so it has no memory figure."
        )


def limit(lineup: Lineup, report: Report) -> None:
    worker = lineup.workers[EXPANDABLE]
    for trace in unpacked_traces(lineup):
        limit_bytes = int(LIMIT_OVER_LIVE * trace.peak_live_bytes)
        result = cold_pass(worker, trace, ["reset 0", f"limit {limit_bytes}"])
        worker.ask("reset 0")
        ratio = result.reserved_over_live if result and result.complete else None
        took = f" ({number(result.cold_ms)} ms)" if result else ""
        figure = f"{trace.name}: expandable, limit {LIMIT_OVER_LIVE}{took}"
        report.add(Row(figure, ratio, "", {}, ratio, Bar(LIMIT_OVER_LIVE, at_most=True)))
