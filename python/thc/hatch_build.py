"""Adds libTHC and the native module to the wheel: from the folder that THC_BUILT names, or else built now."""

from __future__ import annotations

import os
import platform
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root).parents[1]
        built = Path(os.environ.get("THC_BUILT") or checkout / "build").resolve()
        if not os.environ.get("THC_BUILT"):
            subprocess.run(["make", "-C", checkout, "python-module", "notices"], check=True)
        # wheels.sh has auditwheel replace this with the manylinux tag that the libraries fit.
        build_data["tag"] = f"cp39-abi3-linux_{platform.machine()}"
        build_data["pure_python"] = False
        build_data["force_include"][str(built / "lib/libTHC.so.0")] = "thc/lib/libTHC.so.0"
        build_data["force_include"][str(built / "python-module/thc/_native.abi3.so")] = "thc/_native.abi3.so"
        build_data["extra_metadata"][str(built / "THIRD-PARTY-NOTICES")] = "THIRD-PARTY-NOTICES"
        build_data["extra_metadata"][str(built / "python-module/NOTICES")] = "THIRD-PARTY-NOTICES-OF-THE-MODULE"
