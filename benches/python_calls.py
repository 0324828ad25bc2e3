"""The package's streams and events, beside those of torch.cuda."""

import importlib
import statistics
import timeit

from contenders import PYTORCH, Lineup
from report import Report, versus

STATEMENTS = {
    "make a stream": "Stream()",
    "make an event": "Event()",
    "make an event and record it": "Event().record(stream)",
    "record an event": "event.record()",
    "enter and leave a stream": "with stream: pass",
}
REPEATS, ROUNDS = 2000, 15


def python_calls(_: Lineup, report: Report) -> None:
    modules = [importlib.import_module(name) for name in ("thc", "torch.cuda")]
    scopes = [{**vars(module), "stream": module.Stream(), "event": module.Event()} for module in modules]
    for figure, statement in STATEMENTS.items():
        turns = [[timeit.timeit(statement, number=REPEATS, globals=scope) for scope in scopes] for _ in range(ROUNDS)]
        ours, theirs = (1e9 * statistics.median(times) / REPEATS for times in zip(*turns, strict=True))
        report.add(versus(f"Python: {figure}", ours, "ns", {PYTORCH: theirs}, 2))
