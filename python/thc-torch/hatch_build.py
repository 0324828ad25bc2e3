"""Adds libTHC to the wheel when THC_TORCH_BUNDLE names a build folder, and files for links to the source archive."""

from __future__ import annotations

import os
import platform
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = os.environ.get("THC_TORCH_BUNDLE")
        if self.target_name == "sdist":
            _replace_links(Path(self.root), build_data)
        elif built:
            _bundle(Path(built).resolve(), build_data)


def _replace_links(root: Path, build_data: dict[str, Any]) -> None:
    included = build_data["force_include"]
    for path in [*root.iterdir(), *root.glob("thc_torch/include/*/*")]:
        if path.is_symlink() and path.is_file():
            included.pop(str(path), None)
            included[str(path.resolve())] = str(path.relative_to(root))


def _bundle(built: Path, build_data: dict[str, Any]) -> None:
    # wheels.sh has auditwheel replace this with the manylinux tag that the library fits.
    build_data["tag"] = f"py3-none-linux_{platform.machine()}"
    build_data["pure_python"] = False
    build_data["dependencies"] += ["cffi", "setuptools"]
    build_data["force_include"][str(built / "lib/libTHC.so.0")] = "thc_torch/lib/libTHC.so.0"
    build_data["extra_metadata"][str(built / "THIRD-PARTY-NOTICES")] = "THIRD-PARTY-NOTICES"
