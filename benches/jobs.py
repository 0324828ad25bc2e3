"""Whole PyTorch jobs, after thc.install() and with PyTorch's own allocators."""

import sys
from dataclasses import asdict, dataclass

from contenders import (
    CACHING,
    EXPANDABLE,
    IN_JOBS,
    JOB_NAMES,
    MALLOC_ASYNC,
    MODES,
    PYTORCH,
    PYTORCH_EXPANDABLE,
    TARGET,
    TARGETED,
    Lineup,
)
from report import Report, quotient, relative
from traces import OVER_LIVE
from worker import take_turns

# The peer that each mode is held against.
RIVALS = {CACHING: PYTORCH, EXPANDABLE: PYTORCH_EXPANDABLE}


@dataclass(frozen=True)
class Outcome:
    cold_ms: float | None = None
    warm_ms: float | None = None
    reserved_bytes: float | None = None
    live_bytes: float | None = None


def run_job(lineup: Lineup, job: str) -> dict[str, Outcome]:
    """Medians of a few runs. No bar depends on cudaMallocAsync, so it runs once unless the benchmark is thorough."""
    rounds = 9 if lineup.thorough else 3
    answers: dict[str, list[float]] = {}
    for names, count in (
        ([*RIVALS, TARGETED, *RIVALS.values()], rounds),
        ([MALLOC_ASYNC], rounds if lineup.thorough else 1),
    ):
        workers = {name: lineup.workers[IN_JOBS[name]] for name in names if IN_JOBS[name] in lineup.workers}
        answers |= take_turns({name: (worker, f"run {job}") for name, worker in workers.items()}, count, warm_up=False)
    return {name: Outcome(*answer) for name, answer in answers.items()}


def add_rows(report: Report, job: str, outcomes: dict[str, Outcome]) -> None:
    # One unit for all. With several threads, each run has a peak of its own.
    live_bytes = next((outcomes[name].live_bytes for name in (PYTORCH, *outcomes) if name in outcomes), None)
    for name, mode in MODES.items():
        ours, has_all_bars = outcomes.get(name, Outcome()), name == EXPANDABLE
        peers = {peer: outcomes.get(peer, Outcome()) for peer in (RIVALS[name], *RIVALS.values(), MALLOC_ASYNC)}
        warm = {PYTORCH: None, **{peer: outcome.warm_ms for peer, outcome in peers.items()}}
        report.add(relative(f"{job}: warm, {mode}", ours.warm_ms, "ms", warm, 1.03))
        cold = {peer: outcome.cold_ms for peer, outcome in peers.items()}
        report.add(relative(f"{job}: cold, {mode}", ours.cold_ms, "ms", cold, 1.15 if has_all_bars else None))
        memory = {peer: quotient(outcome.reserved_bytes, live_bytes) for peer, outcome in peers.items()}
        reserved = quotient(ours.reserved_bytes, live_bytes)
        report.add(relative(f"{job}: reserved, {mode}", reserved, OVER_LIVE, memory, 1 if has_all_bars else None))

    ours, rival = outcomes.get(TARGETED, Outcome()), outcomes.get(PYTORCH_EXPANDABLE, Outcome())
    mode = f"expandable with a target of {TARGET}"
    report.add(relative(f"{job}: warm, {mode}", ours.warm_ms, "ms", {PYTORCH_EXPANDABLE: rival.warm_ms}, 1.05))
    memory = {PYTORCH_EXPANDABLE: quotient(rival.reserved_bytes, live_bytes)}
    report.add(relative(f"{job}: reserved, {mode}", quotient(ours.reserved_bytes, live_bytes), OVER_LIVE, memory, None))
    kept = quotient(ours.reserved_bytes, ours.live_bytes)
    report.add(relative(f"{job}: reserved over its own peak, {mode}", kept, OVER_LIVE, {"the target": TARGET}, None))


def jobs(lineup: Lineup, report: Report) -> None:
    lineup.reset_all()
    details: dict[str, object] = {}
    report.details["jobs"] = details
    for job in JOB_NAMES:
        print(f"  {job}", end="", flush=True, file=sys.stderr)
        outcomes = run_job(lineup, job)
        add_rows(report, f"PyTorch job {job}", outcomes)
        details[job] = {name: asdict(outcome) for name, outcome in outcomes.items()}
    report.note(
        "A job runs twice: cold, with only its weights allocated but its kernels loaded, and then warm. Reserved is "
        "the peak over both. On several streams, memory depends on how far the host runs ahead."
    )
