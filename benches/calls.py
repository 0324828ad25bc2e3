"""The cost of single calls: on one thread, on many, and among many live blocks."""

from contenders import CACHING, EXPANDABLE, MODES, PEERS, PYTORCH, PYTORCH_EXPANDABLE, Lineup
from report import Bar, Report, Row, quotient, size_text, versus
from worker import medians, take_turns

BESIDE_PYTORCH = [
    ("storage", "storage new + free", 5),
    ("record_stream", "new + recordStream + free", 2),
    ("current_stream", "current stream", 3),
    ("guard", "stream guard", 3),
    ("event", "event new + record + free", 3),
    ("pool_stream", "getStreamFromPool", 2),
]
THREAD_COUNTS = (1, 4, 16)
FEW_BLOCKS, MANY_BLOCKS = 1_000, 1_000_000
FLAT = Bar(1.5, at_most=True)


def calls(lineup: Lineup, report: Report) -> None:
    for command, figure, bar in BESIDE_PYTORCH:
        times = lineup.race(command, [CACHING, PYTORCH, *([EXPANDABLE] if command == "storage" else [])])
        beside = {PYTORCH: times.get(PYTORCH)}
        report.add(versus(figure, times.get(CACHING), "ns", beside, bar))
        if command == "storage":
            report.add(versus(f"{figure}, expandable", times.get(EXPANDABLE), "ns", beside, bar))

    jobs = {name: (worker, "raw") for name, worker in lineup.among([CACHING, *PEERS.values()]).items()}
    times = medians(jobs | {"current": (lineup.workers[CACHING], "raw_current")})
    ours, on_current_stream = times.pop(CACHING, None), times.pop("current", None)
    fastest_first = sorted(times.items(), key=lambda entry: entry[1])
    report.add(versus("raw alloc + free", ours, "ns", dict(fastest_first), 2))
    report.add(versus("THCudaMalloc + THCudaFree", on_current_stream, "ns", dict(fastest_first[:1]), 2))


def threads(lineup: Lineup, report: Report) -> None:
    storage_users = lineup.among([CACHING, PYTORCH])
    raw_users = lineup.among(name for name in [CACHING, *PEERS.values()] if name != PYTORCH_EXPANDABLE)
    kinds = {
        "storage": (storage_users, "storage_threads {} each", THREAD_COUNTS),
        "default_stream": (storage_users, "storage_threads {} default", THREAD_COUNTS[-1:]),
        "raw": (raw_users, "raw_threads {}", THREAD_COUNTS),
    }
    jobs = {
        (kind, name, count): (worker, command.format(count))
        for kind, (workers, command, counts) in kinds.items()
        for name, worker in workers.items()
        for count in counts
    }
    rates = medians(jobs, rounds=5)
    report.details["threads"] = [
        {"kind": kind, "contender": name, "threads": count, "million_a_second": rate}
        for (kind, name, count), rate in rates.items()
    ]

    def beside_pytorch(figure: str, kind: str, count: int, bar: float | None) -> None:
        beside = {PYTORCH: rates.get((kind, PYTORCH, count))}
        report.add(versus(figure, rates.get((kind, CACHING, count)), "M/s", beside, bar))

    most = THREAD_COUNTS[-1]
    beside_pytorch("new + free, 1 thread", "storage", 1, None)
    for count in THREAD_COUNTS[1:]:
        beside = {"our 1 thread": rates.get(("storage", CACHING, 1)), PYTORCH: rates.get(("storage", PYTORCH, count))}
        ours = rates.get(("storage", CACHING, count))
        bar = 10 if count == most else None
        report.add(versus(f"new + free, {count} threads, a stream each", ours, "M/s", beside, bar))
    beside_pytorch(f"new + free, {most} threads, default stream", "default_stream", most, 10)
    raw = {name: rate for (kind, name, count), rate in rates.items() if (kind, count) == ("raw", most)}
    ours = raw.pop(CACHING, None)
    fastest_first = dict(sorted(raw.items(), key=lambda entry: -entry[1]))
    report.add(versus(f"raw alloc + free, {most} threads", ours, "M/s", fastest_first, None))


def blocks(lineup: Lineup, report: Report) -> None:
    for name, worker in lineup.among(MODES).items():
        times: dict[tuple[int, int], float] = {}
        for held in (FEW_BLOCKS, MANY_BLOCKS):
            if worker.ask(f"hold {held}") is not None:
                times |= medians({(held, among): (worker, f"replace {among}") for among in {FEW_BLOCKS, held}}, 9)
        worker.ask("hold 0")
        worker.ask("reset 0")
        few = times.get((FEW_BLOCKS, FEW_BLOCKS))
        beside = {f"{FEW_BLOCKS:,} live": few} if few else {}
        if not lineup.on_gpu:
            report.add(Row(f"a step, {FEW_BLOCKS:,} live blocks, {MODES[name]}", few, "ns"))
        for among, which in ((FEW_BLOCKS, f"{FEW_BLOCKS:,}"), (MANY_BLOCKS, "all")):
            many = times.get((MANY_BLOCKS, among))
            figure = f"a step, {MANY_BLOCKS:,} live blocks, {which} in play, {MODES[name]}"
            if among == FEW_BLOCKS:
                report.add(Row(figure, many, "ns", beside, quotient(many, few), FLAT))
            else:
                report.add(versus(figure, many, "ns", beside, None))
    report.notes.append(
        "Among live blocks, a step frees or replaces a random one of those in play. "
        "With all in play, the time is mostly misses of the processor's cache."
    )


def grow(lineup: Lineup, report: Report) -> None:
    size = lineup.large_bytes
    for name, worker in lineup.among(MODES).items():
        for start, words in (("room", "cached room behind"), ("empty", "empty cache")):
            answer = take_turns({name: (worker, f"grow {size} {start}")}, rounds=3).get(name)
            outcome = "" if answer is None else " (moved)" if answer[1] else " (in place)"
            figure = f"grow {size_text(size)} to {size_text(size * 5 // 4)}, {words}, {MODES[name]}{outcome}"
            report.add(Row(figure, answer[0] / 1e3 if answer else None, "us"))
        worker.ask("reset 0")
