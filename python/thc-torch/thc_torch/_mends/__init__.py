"""What is changed inside Python: a module for each subject. `thc_torch._table` says where and when each function acts.

A mend of a call gets today's function, then the error that it raised if the table says so, and then the arguments.
"""

from __future__ import annotations

from typing import Any

# What a mend returns to let today's function, or its error, stand.
UNCHANGED: Any = object()


class Quiet:
    """What a mend returns for a result that it had to compute, but did not change. No line is printed."""

    def __init__(self, result: Any) -> None:
        self.result = result


def argument(arguments: tuple[Any, ...], options: dict[str, Any], position: int, name: str, default: Any = None) -> Any:
    return arguments[position] if position < len(arguments) else options.get(name, default)


def by_name(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a function that is written in Python. Much quicker than its signature."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return {**dict(zip(function.__code__.co_varnames, arguments)), **options}


def call_with(function: Any, arguments: tuple[Any, ...], options: dict[str, Any], **changes: Any) -> Any:
    """Each changed argument keeps its place, since the next mend may take `self` only by position."""
    positional = [changes.pop(name, value) for name, value in by_name(function, arguments, {}).items()]
    return function(*positional, **{**options, **changes})
