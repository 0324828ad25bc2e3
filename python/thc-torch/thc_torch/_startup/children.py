"""Sets the environment through which the mends reach every process that this one starts."""

from __future__ import annotations

import os
import re
import shutil
import sys

from thc_torch import _PACKAGE
from thc_torch._cache import compiled
from thc_torch._mends.isolation import record_installed_packages
from thc_torch._report import open_ledger
from thc_torch._settings import ARCH_LIST, USERS_ARCH_LIST, prepend_path

# On PYTHONPATH, it reaches a Python in which thc-torch is not installed.
STARTUP = _PACKAGE / "_startup/path"


def prepare_children() -> None:
    open_ledger()
    os.environ[USERS_ARCH_LIST] = os.environ.get(ARCH_LIST, "")
    os.environ.setdefault("CMAKE_POLICY_VERSION_MINIMUM", "3.5")
    record_installed_packages()
    compiler = c_compiler()
    # With no compiler there is no build to mend.
    if compiler:
        _preload(compiler)


def c_compiler() -> str | None:
    return shutil.which("cc") or shutil.which("gcc") or shutil.which(os.environ.get("CC", "clang"))


def _preload(compiler: str) -> None:
    source = _PACKAGE / "_compiler/preload.c"
    paths = {
        "PYTHON": os.path.realpath(sys.executable),
        "SCRIPT": _PACKAGE / "_compiler/__main__.py",
        "STARTUP": STARTUP,
    }
    defines = [f"-D{name}={','.join(map(str, os.fsencode(str(path))))}" for name, path in paths.items()]
    command = [compiler, "-shared", "-std=gnu99", "-O1", *defines, str(source)]
    library = compiled("libthc_torch_preload.so", command, [source])
    if re.search(r"\s", str(library)):
        # LD_PRELOAD is split at spaces, and the search path is not.
        prepend_path("LD_LIBRARY_PATH", str(library.parent))
        prepend_path("LD_PRELOAD", library.name)
    else:
        prepend_path("LD_PRELOAD", str(library))
