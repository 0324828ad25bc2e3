"""The names of torch._six that have no other home."""

from __future__ import annotations

from typing import NoReturn

PY2 = False
PY3 = PY37 = True
string_classes = (str, bytes)


def with_metaclass(metaclass: type, *bases: type) -> type:
    base: type = metaclass("WithMetaclass", bases, {})
    return base


def raise_from(error: BaseException, cause: BaseException | None) -> NoReturn:
    raise error from cause
