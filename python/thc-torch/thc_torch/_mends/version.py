"""Lets old code read a version as it did. Today's have two digits in the middle and a label, as in 2.11.0+cu130."""

from __future__ import annotations

import re
from typing import Any

from thc_torch._report import report

_LABELLED = re.compile(r"(\d+)[+a-z]")
_SAYS = "reading a library's version as old code expects it"


def mend_torch(module: Any) -> None:
    for name in ("split", "replace", "__getitem__"):
        setattr(module.TorchVersion, name, vars(_Version)[name])


def mend_vision(module: Any) -> None:
    module.__version__ = _Version(module.__version__)


class _Version(str):
    def split(self, *arguments: Any, **options: Any) -> list[str]:
        return [_labelled(part) for part in str.split(self, *arguments, **options)]

    def replace(self, *arguments: Any, **options: Any) -> str:
        return _labelled(str.replace(self, *arguments, **options))

    def __getitem__(self, index: Any) -> str:
        if index != slice(None, 3) and index != slice(0, 3) or not re.match(r"\d\.\d\d", self):
            return str.__getitem__(self, index)
        # 0.26 cut short would read as the ancient 0.2.
        report(_SAYS)
        return str.__getitem__(self, slice(2)) + "9"

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def _labelled(text: str) -> str:
    return _Labelled(text) if _LABELLED.match(text) else text


class _Labelled(str):
    """The same text, which int() no longer refuses."""

    def __int__(self) -> int:
        report(_SAYS)
        return int(_LABELLED.findall(self)[0])

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        # A checkpoint that holds it must load without this package.
        return str, (str(self),)
