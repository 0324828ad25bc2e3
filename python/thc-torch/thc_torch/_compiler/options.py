"""Finds options in a compiler's command line."""

from __future__ import annotations

from typing import NamedTuple

# What follows one of these is meant for another program.
_PASSED_ON = ("-Xlinker", "-Xptxas", "-Xcudafe", "-Xnvlink")


class Option(NamedTuple):
    """An option that takes up ``arguments[start:stop]``."""

    name: str
    value: str
    start: int
    stop: int


def find_options(arguments: list[str], *names: str) -> list[Option]:
    """Find ``NAME VALUE`` and ``NAME=VALUE``, and for a folder also ``NAMEVALUE``."""
    found = []
    for at, word in enumerate(arguments):
        if at > 0 and arguments[at - 1] in _PASSED_ON:
            continue
        for name in names:
            if word == name and at + 1 < len(arguments):
                found.append(Option(name, arguments[at + 1], at, at + 2))
            elif word.startswith(f"{name}="):
                found.append(Option(name, word[len(name) + 1 :], at, at + 1))
            elif word.startswith(name) and name in ("-I", "-isystem", "-L"):
                found.append(Option(name, word[len(name) :], at, at + 1))
    return found
