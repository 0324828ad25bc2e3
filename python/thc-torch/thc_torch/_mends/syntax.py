"""Renames `async`, which Python 3.7 made a keyword, to PyTorch's new name for it."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import sys
import tokenize
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source
from types import CodeType
from typing import Any

from thc_torch._mends import UNCHANGED
from thc_torch._report import report

_SAYS = "`async` is read as `non_blocking`"


def without_async(source: str) -> str:
    if "async" not in source:
        return source
    lines = io.StringIO(source).readlines()
    tokens: list[tokenize.TokenInfo] = []
    with contextlib.suppress(SyntaxError, tokenize.TokenError):
        tokens += tokenize.generate_tokens(io.StringIO(source).readline)
    for token, following in reversed(list(zip(tokens, tokens[1:]))):
        if token.string == "async" and following.string not in ("def", "for", "with"):
            row, column = token.start
            lines[row - 1] = f"{lines[row - 1][:column]}non_blocking{lines[row - 1][token.end[1] :]}"
    return "".join(lines)


def _mended_source(path: str) -> str | None:
    with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
        data = file.read()
        source = decode_source(data) if b"async" in data else ""
        mended = without_async(source)
        return mended if mended != source else None
    return None


def _compile(source: str, path: str) -> CodeType:
    report(_SAYS)
    return compile(source, path, "exec", dont_inherit=True)


def _retrying(get_code: Any, path_of: Any) -> Any:
    """The result is not cached, so nothing stays changed afterwards."""

    @functools.wraps(get_code)
    def get_mended_code(*arguments: Any) -> Any:
        try:
            return get_code(*arguments)
        except SyntaxError:
            path = path_of(arguments)
            source = _mended_source(path)
            if source is None:
                raise
        return _compile(source, path)

    return get_mended_code


def mend_imports(_: Any) -> None:
    loader: Any = SourceFileLoader
    loader.get_code = _retrying(loader.get_code, lambda arguments: arguments[0].path)
    script = os.path.abspath(sys.argv[0]) if getattr(sys, "argv", None) else ""
    if not hasattr(sys.modules["__main__"], "__file__") and os.path.isfile(script) and _mended_source(script):
        sys.path_hooks.insert(0, _Script(script))


def mend_runpy(runpy: Any) -> None:
    """It runs the main script again in each process that is spawned."""
    runpy.compile = lambda source, path, mode: _retrying(_compile_as_it_is, lambda _: path)(source, path, mode)


def _compile_as_it_is(source: bytes, path: str, mode: str) -> Any:
    return compile(source, path, mode, dont_inherit=True)


def mend_cell(new: Any, manager: Any, cell: str) -> Any:
    source = new(manager, cell) if "async" in cell else ""
    mended = without_async(source)
    return UNCHANGED if mended == source else mended


class _Script:
    """Python compiles its script in C. But first it asks the path hooks whether that is a package with a __main__."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __call__(self, entry: str) -> _Script:
        if os.path.abspath(entry) != self.path:
            raise ImportError(entry)
        sys.path_hooks.remove(self)
        return self

    def find_spec(self, name: str, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, origin=self.path) if name == "__main__" else None

    def get_code(self, name: str) -> CodeType:
        return compile("__loader__.run(globals())", __file__, "exec")

    def run(self, names: dict[str, Any]) -> None:
        """As Python would have."""
        del sys.path_importer_cache[sys.path[0]]
        sys.path[0] = os.path.dirname(os.path.realpath(self.path))
        names.update(__spec__=None, __package__=None, __loader__=SourceFileLoader("__main__", self.path))
        exec(_compile(_mended_source(self.path) or "", self.path), names)
