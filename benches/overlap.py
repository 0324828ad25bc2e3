"""Whether streams that allocate for each kernel still run side by side."""

from itertools import product

from contenders import BASELINES, MALLOC_ASYNC, MODES, PYTORCH, Lineup
from report import Report, beside_baseline, relative, size_text
from worker import take_turns

OVERLAP_PEERS = (PYTORCH, MALLOC_ASYNC)
STREAM_COUNTS = (4, 8)
# The laps round the streams, by the microseconds of a kernel. Each batch takes 5 to 10 ms.
LAPS = {10: 300, 50: 120, 200: 40}
SIZES = (64 << 10, 64 << 20)


def overlap(lineup: Lineup, report: Report) -> None:
    lineup.reset_all()
    for size, streams, kernel_us in product(SIZES, STREAM_COUNTS, LAPS):
        command = f"overlap {streams} {LAPS[kernel_us]} {kernel_us * 1000} {size}"
        answers: dict[str, list[float]] = {}
        for names, rounds in (([*MODES, *BASELINES.values()], 15 if lineup.thorough else 7), (OVERLAP_PEERS, 1)):
            answers |= take_turns({name: (worker, command) for name, worker in lineup.among(names).items()}, rounds)
            lineup.reset(names)
        steps_us = {name: answer[0] / 1e3 for name, answer in answers.items()}
        fixed_us = {name: answer[1] / 1e3 for name, answer in answers.items()}
        for name, mode in MODES.items():
            beside = {"fixed buffers": fixed_us.get(name), **{peer: steps_us.get(peer) for peer in OVERLAP_PEERS}}
            figure = f"new + kernel of {kernel_us} us + free, {size_text(size)}, round {streams} streams, {mode}"
            report.add(relative(figure, steps_us.get(name), "us", beside, 1.1))
            if BASELINES[name] in lineup.workers:
                report.add(beside_baseline(figure, steps_us.get(name), "us", steps_us.get(BASELINES[name])))
    report.note(
        "A step with fixed buffers chooses its stream and launches its kernel just as one that allocates, in the same "
        "process. The kernel only watches the clock, so all streams can run at once."
    )
