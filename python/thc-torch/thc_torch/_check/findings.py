"""What `check` finds in a file, and the signs that the table gives it to look for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from thc_torch._project.evidence import Age
from thc_torch._project.files import line_of
from thc_torch._project.versions import TODAY, parse
from thc_torch._rows import DIFFERS, Row, Source, Verdict
from thc_torch._table import ROWS


class Finding(NamedTuple):
    line: int
    verdict: Verdict
    message: str


def signs_in(code: str, source: Source, age: Age) -> Iterator[Finding]:
    for row in ROWS:
        if row.sign and row.seen_in == source:
            for match in re.finditer(row.sign, code, re.MULTILINE):
                yield from _judge(row, line_of(match), age)


def _judge(row: Row, line: int, age: Age) -> Iterator[Finding]:
    if row.holds_for(age.version):
        yield Finding(line, row.verdict, row.says)
    elif age.version == TODAY:
        last = row.versions[-1].partition("..")[2]
        if age.floor <= parse(last):
            yield Finding(line, DIFFERS, f"for PyTorch {last} or earlier, give --written-for, so that {row.says}")
