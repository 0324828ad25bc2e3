"""The cost of single calls: on one thread, on many, and among many live blocks."""

from contenders import BASELINES, CACHING, EXPANDABLE, MALLOC_ASYNC, MODES, PEERS, PYTORCH, PYTORCH_EXPANDABLE, Lineup
from report import Report, Row, beside_baseline, relative, size_text, versus
from worker import medians, take_turns

BESIDE_PYTORCH = [
    ("storage", "storage new + free", 5),
    ("record_stream", "new + recordStream + free", 2),
    ("current_stream", "current stream", 3),
    ("guard", "stream guard", 3),
    ("event", "event new + record + free", 3),
    ("pool_stream", "getStreamFromPool", 2),
]
RAW_FIGURES = {"raw": "raw alloc + free", "raw_current": "THCudaMalloc + THCudaFree"}
PLAIN_SIZES = (4 << 10, 1 << 20, 4 << 20, 64 << 20)
THREAD_COUNTS = (1, 4, 16)
FEW_BLOCKS, MANY_BLOCKS = 1_000, 1_000_000
BASELINE = BASELINES[CACHING]


def add_baselines(lineup: Lineup, report: Report, figure: str, times: dict[str, float], names: list[str]) -> None:
    for name in names:
        if BASELINES[name] in lineup.workers:
            label = figure if name == CACHING else f"{figure}, {MODES[name]}"
            report.add(beside_baseline(label, times.get(name), "ns", times.get(BASELINES[name])))


def raw_calls(lineup: Lineup, report: Report) -> None:
    jobs = {(name, "raw"): (worker, "raw") for name, worker in lineup.among(PEERS.values()).items()}
    for name, worker in lineup.among([CACHING, BASELINE]).items():
        jobs |= {(name, command): (worker, command) for command in RAW_FIGURES}
    times = medians(jobs, rounds=9)
    peers = {name: time for (name, _), time in times.items() if name in PEERS.values()}
    fastest_first = dict(sorted(peers.items(), key=lambda entry: entry[1]))
    for command, figure in RAW_FIGURES.items():
        ours = {name: time for (name, timed), time in times.items() if timed == command}
        report.add(versus(figure, ours.get(CACHING), "ns", fastest_first, 2))
        add_baselines(lineup, report, figure, ours, [CACHING])


def callers_allocator(lineup: Lineup, report: Report) -> None:
    for worker in lineup.among([CACHING]).values():
        times = medians({command: (worker, command) for command in ("storage", "forwarded_storage")}, rounds=15)
        figure = "storage new + free through a caller's allocator that forwards to ours"
        report.add(relative(figure, times.get("forwarded_storage"), "ns", {"our own": times.get("storage")}, 2))
        # A process that has used a caller's allocator may pay for it in every later call.
        worker.stop()


def queued_calls(lineup: Lineup, report: Report) -> None:
    for call in ("fill", "copy", "gemv"):
        figure, times = f"host time to queue a small {call}", lineup.race(f"queue {call}", [CACHING, BASELINE])
        report.add(Row(figure, times.get(CACHING), "ns"))
        add_baselines(lineup, report, figure, times, [CACHING])


def plain_allocator(lineup: Lineup, report: Report) -> None:
    for size in PLAIN_SIZES:
        times = lineup.race(f"uncached {size}", [CACHING, MALLOC_ASYNC], rounds=5)
        beside = {"cudaMalloc + cudaFree": times.get(MALLOC_ASYNC)}
        report.add(versus(f"plain state, new + free, {size_text(size)}", times.get(CACHING), "ns", beside, 20))
    for worker in lineup.among([CACHING]).values():
        # It is a legacy program now.
        worker.stop()


def calls(lineup: Lineup, report: Report) -> None:
    for command, figure, bar in BESIDE_PYTORCH:
        ours = list(MODES) if command == "storage" else [CACHING]
        times = lineup.race(command, [*ours, *(BASELINES[name] for name in ours), PYTORCH])
        beside = {PYTORCH: times.get(PYTORCH)}
        report.add(versus(figure, times.get(CACHING), "ns", beside, bar))
        if EXPANDABLE in ours:
            report.add(versus(f"{figure}, expandable", times.get(EXPANDABLE), "ns", beside, bar))
        add_baselines(lineup, report, figure, times, ours)
    raw_calls(lineup, report)
    queued_calls(lineup, report)
    callers_allocator(lineup, report)
    plain_allocator(lineup, report)


def threads(lineup: Lineup, report: Report) -> None:
    storage_users = lineup.among([CACHING, BASELINE, PYTORCH])
    raw_users = lineup.among(name for name in [CACHING, BASELINE, *PEERS.values()] if name != PYTORCH_EXPANDABLE)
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

    def add(figure: str, kind: str, count: int, beside: dict[str, float | None], bar: float | None) -> None:
        ours = rates.get((kind, CACHING, count))
        report.add(versus(figure, ours, "M/s", beside, bar))
        if BASELINE in lineup.workers:
            report.add(beside_baseline(figure, ours, "M/s", rates.get((kind, BASELINE, count))))

    most = THREAD_COUNTS[-1]
    add("new + free, 1 thread", "storage", 1, {PYTORCH: rates.get(("storage", PYTORCH, 1))}, None)
    for count in THREAD_COUNTS[1:]:
        beside = {"our 1 thread": rates.get(("storage", CACHING, 1)), PYTORCH: rates.get(("storage", PYTORCH, count))}
        add(f"new + free, {count} threads, a stream each", "storage", count, beside, 10 if count == most else None)
    beside = {PYTORCH: rates.get(("default_stream", PYTORCH, most))}
    add(f"new + free, {most} threads, default stream", "default_stream", most, beside, 10)
    peers = {name: rates.get(("raw", name, most)) for name in PEERS.values()}
    fastest_first = dict(sorted(peers.items(), key=lambda entry: -(entry[1] or 0)))
    add(f"raw alloc + free, {most} threads", "raw", most, fastest_first, None)
    report.note("On several threads, a time is that of the whole batch over the calls of all threads together.")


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
            report.add(relative(figure, many, "ns", beside, 1.5 if among == FEW_BLOCKS else None))
    report.note(
        "Among live blocks, a step frees or replaces a random one of those in play. "
        "With all in play, the time is mostly misses of the processor's cache."
    )


def misses(lineup: Lineup, report: Report) -> None:
    for name, worker in lineup.among(MODES).items():
        times = medians({scale: (worker, f"miss {scale}") for scale in (1, 10)}, rounds=5)
        figure = "a miss beside {} streams with {:,} free blocks, " + MODES[name]
        report.add(Row(figure.format(10, 1000), times.get(1), "ns"))
        report.add(relative(figure.format(100, 10_000), times.get(10), "ns", {"a tenth of them": times.get(1)}, 1.5))
    report.note("In a miss, a stream takes the 64 MiB that another has just freed, as a limit leaves no room to grow.")


def grow(lineup: Lineup, report: Report) -> None:
    size = lineup.large_bytes
    for name, worker in lineup.among(MODES).items():
        for start, words in (("room", "cached room behind"), ("empty", "empty cache")):
            answer = take_turns({name: (worker, f"grow {size} {start}")}, rounds=3).get(name)
            outcome = "" if answer is None else " (moved)" if answer[1] else " (in place)"
            figure = f"grow {size_text(size)} to {size_text(size * 5 // 4)}, {words}, {MODES[name]}{outcome}"
            report.add(Row(figure, answer[0] / 1e3 if answer else None, "us"))
        worker.ask("reset 0")
