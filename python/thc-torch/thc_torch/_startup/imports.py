"""Acts on modules as the program imports them, so that a Python which never uses PyTorch pays nothing for it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ImportHooks:
    """A finder for the front of ``sys.meta_path``."""

    def __init__(self) -> None:
        self._mends: dict[str, list[Callable[[Any], None]]] = {}
        self._supplied: dict[str, bool] = {}

    def after_import(self, name: str, mend: Callable[[Any], None]) -> None:
        if name in sys.modules:
            mend(sys.modules[name])
        else:
            self._mends.setdefault(name, []).append(mend)

    def supply(self, name: str, *, replace: bool = False) -> None:
        """Give an empty module, for `after_import` to fill, if there is none or if the real one is to be replaced."""
        self._supplied[name] = replace

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._mends:
            return None
        # Those in front have been asked, and one of them may be the package thc's own ImportHooks, now asking us.
        behind = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = (finder for finder in behind if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if name in self._supplied and (spec is None or self._supplied[name]):
            spec = ModuleSpec(name, None)
        elif spec is None or spec.loader is None:
            return spec
        loader: Any = _MendingLoader(spec.loader, self._mends[name])
        spec.loader = loader
        return spec


class _MendingLoader:
    def __init__(self, loader: Any, mends: list[Callable[[Any], None]]) -> None:
        self._loader = loader
        self._mends = mends

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec) if self._loader else None

    def exec_module(self, module: Any) -> None:
        if self._loader:
            module.__loader__ = module.__spec__.loader = self._loader
            self._loader.exec_module(module)
        for mend in self._mends:
            mend(module)
