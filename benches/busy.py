"""Replays of recorded jobs in which every allocation is followed by work on its stream."""

import statistics
import sys
from dataclasses import asdict, dataclass, field

from contenders import CACHING, EXPANDABLE, MALLOC_ASYNC, MODES, PYTORCH, PYTORCH_EXPANDABLE, TARGET, Lineup
from report import Report, relative
from traces import OVER_LIVE, Trace, unpacked_traces
from worker import Worker

BUSY_PEERS = (PYTORCH, PYTORCH_EXPANDABLE, MALLOC_ASYNC)
# In GB/s. A trace of several streams is also replayed at the other rates.
USUAL_RATE, OTHER_RATES = 2000, (500, 4000)
EARLY_PASSES, ALL_PASSES = 4, 16
# A short pass is mostly launches, whose time is noisy, so passes are timed until they add up to this.
TIMED_MS, MOST_TIMED_PASSES = 350, 5
LIMIT_OVER_LIVE = 2
# For each mode: the peer that its memory on several streams is held against, and the bar.
MEMORY_BARS = {CACHING: (PYTORCH, 0.9), EXPANDABLE: (MALLOC_ASYNC, 1.03)}


@dataclass(frozen=True)
class Plan:
    passes: int
    # Whether the last passes are timed, in turn with passes that use no allocator.
    timed: bool
    # If not, only the first pass and the timed ones launch kernels.
    all_busy: bool


@dataclass
class Outcome:
    """Peak reserved over peak live after each pass, and the times of the busy passes."""

    first_ms: float | None = None
    reserved: list[float] = field(default_factory=list)
    warm_ms: list[float] = field(default_factory=list)
    bare_ms: list[float] = field(default_factory=list)

    def reserved_after(self, passes: int) -> float | None:
        return self.reserved[passes - 1] if passes <= len(self.reserved) else None

    def last_reserved(self) -> float | None:
        return self.reserved[-1] if self.reserved else None


def median(values: list[float]) -> float | None:
    return statistics.median(values) if values else None


def plan_for(name: str, trace: Trace, rate: int, thorough: bool) -> Plan:
    """A single stream reuses memory in its own order whatever the GPU is doing, so most of its passes can be idle."""
    several = trace.streams > 1
    if thorough:
        return Plan(ALL_PASSES, name in MODES, all_busy=True)
    if name in MODES:
        return Plan(ALL_PASSES if rate == USUAL_RATE else EARLY_PASSES, timed=True, all_busy=several)
    return Plan(2 if several else EARLY_PASSES, timed=False, all_busy=several)


def run_passes(worker: Worker, trace: Trace, rate: int, plan: Plan) -> Outcome | None:
    """Starts from an empty cache."""
    if worker.ask(f"busy_load {trace.path}") is None:
        return None
    outcome, timed_passes = Outcome(), 1
    if plan.timed:
        if (answer := worker.ask(f"bare_pass {rate}")) is None:
            return None
        outcome.bare_ms += answer
        timed_passes = max(1, min(int(TIMED_MS / answer[0]), MOST_TIMED_PASSES, plan.passes // 2))
    for number in range(1, plan.passes + 1):
        is_last_few = number > plan.passes - timed_passes
        is_busy = plan.all_busy or number == 1 or (plan.timed and is_last_few)
        if (answer := worker.ask(f"busy_pass {rate}" if is_busy else "idle_pass")) is None:
            return None
        outcome.reserved.append(answer[1] / trace.peak_live_bytes)
        if number == 1:
            outcome.first_ms = answer[0]
        if is_busy and is_last_few:
            outcome.warm_ms.append(answer[0])
        if is_last_few and number < plan.passes:
            outcome.bare_ms += worker.ask(f"bare_pass {rate}") or []
    return outcome


def replay_each(lineup: Lineup, trace: Trace, rate: int) -> dict[str, Outcome]:
    """One contender after another, so that each has the whole device. One that fails has an empty outcome."""
    outcomes = {}
    for name, worker in lineup.among([*MODES, *BUSY_PEERS]).items():
        outcomes[name] = run_passes(worker, trace, rate, plan_for(name, trace, rate, lineup.thorough)) or Outcome()
        lineup.reset([name])
    return outcomes


def add_rows(report: Report, label: str, trace: Trace, outcomes: dict[str, Outcome]) -> None:
    peers = {name: outcomes.get(name, Outcome()) for name in BUSY_PEERS}
    peer_times = {name: median(outcome.warm_ms) for name, outcome in peers.items()}
    peer_memory = {name: outcome.last_reserved() for name, outcome in peers.items()}
    for name, mode in MODES.items():
        ours = outcomes.get(name, Outcome())
        beside = {"no allocator": median(ours.bare_ms), **peer_times}
        report.add(relative(f"{label}: a warm pass, {mode}", median(ours.warm_ms), "ms", beside, 1.05))
        if len(ours.reserved) != EARLY_PASSES:
            beside = {f"after {EARLY_PASSES}": ours.reserved_after(EARLY_PASSES)}
            beside |= peer_memory if trace.streams == 1 else {}
            figure = f"{label}: reserved after {ALL_PASSES} passes, {mode}"
            report.add(relative(figure, ours.reserved_after(ALL_PASSES), OVER_LIVE, beside, 1.02))
        if trace.streams > 1:
            beside = {peer: outcome.first_ms for peer, outcome in peers.items()}
            bar = 1.25 if name == CACHING else None
            report.add(relative(f"{label}: the first pass, {mode}", ours.first_ms, "ms", beside, bar))
            rival, bar = MEMORY_BARS[name]
            beside = {rival: peer_memory[rival], **peer_memory}
            report.add(relative(f"{label}: reserved, {mode}", ours.last_reserved(), OVER_LIVE, beside, bar))


def add_average(report: Report, replays: list[dict[str, Outcome]]) -> None:
    def average(name: str) -> float | None:
        ratios = [outcomes.get(name, Outcome()).last_reserved() for outcomes in replays]
        return statistics.mean(filter(None, ratios)) if all(ratios) else None

    figure = f"busy, several streams: reserved, mean of {len(replays)} replays, expandable"
    beside = {name: average(name) for name in (MALLOC_ASYNC, PYTORCH_EXPANDABLE)}
    report.add(relative(figure, average(EXPANDABLE), OVER_LIVE, beside, 1))


def constrained(
    lineup: Lineup, name: str, trace: Trace, rate: int, setting: str, waits: str
) -> tuple[Outcome, float | None]:
    """Replays after the command `setting`. Also gives how much the answer to `waits` has grown in a pass."""
    worker, plan = lineup.workers[name], Plan(ALL_PASSES if lineup.thorough else 3, timed=False, all_busy=True)
    before = worker.ask(waits)
    outcome = (run_passes(worker, trace, rate, plan) if worker.ask(setting) is not None else None) or Outcome()
    after = worker.ask(waits)
    lineup.reset([name])
    return outcome, (after[0] - before[0]) / plan.passes if outcome.reserved and before and after else None


def under_limit(lineup: Lineup, report: Report, label: str, trace: Trace, rate: int, free_running: Outcome) -> None:
    limit = f"limit {LIMIT_OVER_LIVE * trace.peak_live_bytes}"
    outcome, waits = constrained(lineup, EXPANDABLE, trace, rate, limit, "host_waits")
    label += f", expandable under a limit of {LIMIT_OVER_LIVE} {OVER_LIVE}"
    report.add(relative(f"{label}: reserved", outcome.last_reserved(), OVER_LIVE, {"live": 1}, LIMIT_OVER_LIVE))
    beside = {"no limit": median(free_running.warm_ms)}
    report.add(relative(f"{label}: a warm pass", median(outcome.warm_ms), "ms", beside, None))
    report.add(relative(f"{label}: host waits a pass", waits, "", {"all requests": trace.requests}, 0.01))


def with_target(lineup: Lineup, report: Report, label: str, trace: Trace, outcomes: dict[str, Outcome]) -> None:
    for name in lineup.among(MODES):
        outcome, waits = constrained(lineup, name, trace, USUAL_RATE, f"target {TARGET}", "stream_waits")
        figure, free_running = f"{label}, {MODES[name]} with a target of {TARGET}", outcomes[name]
        beside = {"no target": free_running.last_reserved()}
        report.add(relative(f"{figure}: reserved", outcome.last_reserved(), OVER_LIVE, beside, None))
        beside = {"no target": median(free_running.warm_ms)}
        report.add(relative(f"{figure}: a warm pass", median(outcome.warm_ms), "ms", beside, None))
        report.add(relative(f"{figure}: stream waits a pass", waits, "", {"all requests": trace.requests}, None))


def busy(lineup: Lineup, report: Report) -> None:
    lineup.reset_all()
    details: list[dict[str, object]] = []
    report.details["busy"] = details
    on_several_streams = []
    for trace in unpacked_traces(lineup):
        print(f"  {trace.name}", end="", flush=True, file=sys.stderr)
        for rate in (USUAL_RATE, *OTHER_RATES) if trace.streams > 1 else (USUAL_RATE,):
            label = f"{trace.name}, busy at {rate:,} GB/s"
            outcomes = replay_each(lineup, trace, rate)
            add_rows(report, label, trace, outcomes)
            contenders = {name: asdict(outcome) for name, outcome in outcomes.items()}
            details.append({"trace": trace.name, "gb_a_second": rate, "contenders": contenders})
            if trace.streams > 1:
                on_several_streams.append(outcomes)
                if EXPANDABLE in outcomes:
                    under_limit(lineup, report, label, trace, rate, outcomes[EXPANDABLE])
                if rate == USUAL_RATE:
                    with_target(lineup, report, label, trace, outcomes)
    if on_several_streams:
        add_average(report, on_several_streams)
    report.note(
        "In a busy replay, each allocation over 4 KiB is followed by a kernel on its stream that lasts as long as "
        "moving those bytes would. The pass with no allocator launches the same kernels from the same process. "
        "Those kernels use one thread each, so streams that wait for each other lose more time than in a real job."
    )
    if not lineup.thorough:
        report.note(
            f"To save time, libTHC makes {EARLY_PASSES} passes at rates other than {USUAL_RATE:,} GB/s, and peers make "
            f"2 on several streams and {EARLY_PASSES} on one. On one stream only the first pass and the timed ones "
            f"launch kernels. With --thorough, all make {ALL_PASSES} busy passes."
        )
