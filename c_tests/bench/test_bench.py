"""The benchmark's arithmetic and bookkeeping, with made-up answers. Nothing is timed."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))

import busy
import copies
from contenders import CACHING, EXPANDABLE, MALLOC_ASYNC, PYTORCH, Lineup
from report import Bar, Report, Row, relative, versus
from traces import Trace

TRACE = Trace("job", Path("job.trace"), peak_live_bytes=100, streams=4, requests=1000)


def shown(row):
    report = Report(True, {})
    report.add(row)
    return report.lines[0]


class Ratios(unittest.TestCase):
    def test_twice_as_good_is_a_half_however_it_was_measured(self):
        for row in (
            versus("time", 5, "ns", {"peer": 10}, 4),
            versus("rate", 10, "GB/s", {"peer": 5}, 4),
            relative("size", 5, "MiB", {"peer": 10}, 0.25),
            Row("mean speed-up", 2, "", ratio=2, bar=Bar(4)),
        ):
            line = shown(row)
            self.assertEqual((line.ratio, line.bar, line.met()), (0.5, 0.25, False), row.figure)

    def test_a_rate_is_shown_as_a_time(self):
        line = shown(versus("rate", 10, "GB/s", {"peer": 5}, 2))
        self.assertEqual((line.ours, line.unit, line.beside, line.met()), (100, "ms/GB", {"peer": 200}, True))

    def test_another_peer_does_not_stand_in_for_a_missing_one(self):
        line = shown(relative("size", 5, "MiB", {"rival": None, "other": 10}, 1))
        self.assertEqual((line.ratio, line.met()), (None, None))

    def test_the_worst_of_a_series_is_the_slowest(self):
        report = Report(True, {})
        points = [copies.Point(label, rate, 10) for label, rate in (("fast", 20), ("slow", 5), ("even", 10))]
        copies.add_series(report, "fill", "GB/s", "memset", points, 0.9)
        self.assertEqual((report.lines[0].figure, report.lines[0].ratio), ("fill: worst of 3 (slow)", 2))


class Allocator:
    """Stands in for a worker. Its passes take `ms`, where one with no allocator takes 100."""

    process = None

    def __init__(self, ms=100, reserved=300, growth=0, waits_a_pass=0, fails=False):
        self.ms, self.reserved, self.growth, self.waits_a_pass, self.fails = ms, reserved, growth, waits_a_pass, fails
        self.waits = 500

    def ask(self, command):
        word = command.split()[0]
        if word == "busy_pass":
            self.reserved += self.growth
            self.waits += self.waits_a_pass
            return None if self.fails else [self.ms, self.reserved]
        return {"bare_pass": [100], "host_waits": [self.waits], "stream_waits": [self.waits]}.get(word, [])


class BusyBars(unittest.TestCase):
    def missed(self, expandable):
        lineup, report = Lineup(True, Path(), []), Report(True, {})
        peers = {PYTORCH: Allocator(reserved=700), MALLOC_ASYNC: Allocator(reserved=400)}
        lineup.workers = {CACHING: Allocator(), EXPANDABLE: expandable, **peers}
        busy.add_rows(report, "job", TRACE, busy.replay_each(lineup, TRACE, busy.USUAL_RATE))
        self.assertEqual([line.met() for line in report.lines if "caching" in line.figure], [True] * 4)
        return [line.figure for line in report.lines if line.bar and not line.met()]

    def test_each_fault_misses_its_own_bar(self):
        self.assertEqual(self.missed(Allocator()), [])
        self.assertEqual(self.missed(Allocator(ms=106)), ["job: a warm pass, expandable"])
        self.assertEqual(self.missed(Allocator(growth=2)), ["job: reserved after 16 passes, expandable"])
        self.assertEqual(self.missed(Allocator(reserved=420)), ["job: reserved, expandable"])

    def test_a_target_is_held_against_the_same_mode_without_one(self):
        lineup, report = Lineup(True, Path(), []), Report(True, {})
        lineup.workers = {EXPANDABLE: Allocator(ms=120, reserved=150, waits_a_pass=20)}
        busy.with_target(lineup, report, "job", TRACE, {EXPANDABLE: busy.Outcome(reserved=[6], warm_ms=[100])})
        self.assertEqual([line.ratio for line in report.lines], [0.25, 1.2, 0.02])

    def test_a_contender_that_fails_loses_only_its_own_figures(self):
        self.assertEqual(len(self.missed(Allocator(fails=True))), 3)

    def test_only_the_host_waits_of_this_replay_count(self):
        for waits, met in ((9, True), (11, False)):
            lineup, report = Lineup(True, Path(), []), Report(True, {})
            lineup.workers = {EXPANDABLE: Allocator(waits_a_pass=waits)}
            busy.under_limit(lineup, report, "job", TRACE, busy.USUAL_RATE, busy.Outcome())
            self.assertEqual((report.lines[-1].ours, report.lines[-1].met()), (waits, met))


if __name__ == "__main__":
    unittest.main()
