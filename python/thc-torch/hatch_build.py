"""Gives the source archive files in place of links."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name == "sdist":
            _replace_links(Path(self.root), build_data)


def _replace_links(root: Path, build_data: dict[str, Any]) -> None:
    included = build_data["force_include"]
    for path in [*root.iterdir(), *root.glob("thc_torch/include/*/*")]:
        if path.is_symlink() and path.is_file():
            included.pop(str(path), None)
            included[str(path.resolve())] = str(path.relative_to(root))
