"""Lets old code read torch.__version__ as three numbers, though it now ends in a label, as in 2.9.1+cu130."""

from __future__ import annotations

import re
from typing import Any

from thc_torch._report import report

_LABELLED = re.compile(r"(\d+)[+a-z]")


def mend(module: Any) -> None:
    module.TorchVersion.split = _split


def _split(version: str, *arguments: Any, **options: Any) -> list[str]:
    return [_Labelled(part) if _LABELLED.match(part) else part for part in str.split(version, *arguments, **options)]


class _Labelled(str):
    """The same text, which int() no longer refuses."""

    def __int__(self) -> int:
        report("reading torch.__version__ as numbers, without its label")
        return int(_LABELLED.findall(self)[0])

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        # A checkpoint that holds it must load without this package.
        return str, (str(self),)
