"""Versions of PyTorch."""

from __future__ import annotations

import re
from typing import Tuple

Version = Tuple[int, int, int]

# A project with no sign of its version.
TODAY: Version = (99, 0, 0)
# Code that is no project's own.
LIBRARY: Version = (100, 0, 0)
# "1.4" means the last release of 1.4.
_LAST_PATCH = 99

# A project that is younger than these counts as today's.
RELEASED = {
    **{"0.1": "2017-01", "0.2": "2017-08", "0.3": "2017-12", "0.4.0": "2018-04", "0.4": "2018-07", "1.0": "2018-12"},
    **{"1.1": "2019-05", "1.2": "2019-08", "1.3": "2019-10", "1.4": "2020-01", "1.5": "2020-04", "1.6": "2020-07"},
    **{"1.7": "2020-10", "1.8": "2021-03", "1.9": "2021-06", "1.10": "2021-10", "1.11": "2022-03", "1.12": "2022-06"},
    **{"1.13": "2022-10", "2.0": "2023-03", "2.1": "2023-10", "today": "2024-01"},
}


def parse(text: str, patch: int = _LAST_PATCH) -> Version:
    if text.strip().lower() == "today":
        return TODAY
    match = re.fullmatch(r"v?(\d+)\.(\d+)(?:\.(\d+))?(?:[.+a-z][\w.+*]*)?", text.strip().lower())
    if not match or (match[1] != "2" and f"{match[1]}.{match[2]}" not in RELEASED):
        raise ValueError(f"{text!r} is no version of PyTorch: give one such as 0.4.1 or 1.10, or today")
    return int(match[1]), int(match[2]), int(match[3] or patch)


def show(version: Version) -> str:
    return "today" if version >= TODAY else ".".join(map(str, version[: 2 if version[2] == _LAST_PATCH else 3]))


def within(version: Version, span: str) -> bool:
    """A span is FIRST..LAST, with both included, or ..LAST."""
    first, last = span.split("..")
    return parse(first or "0.1", 0) <= version <= parse(last)
