"""Mends setuptools' commands and its build requirements."""

from __future__ import annotations

import re
import site
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from thc_torch._mends.isolation import PYTORCH, find_installed
from thc_torch._report import report


def keep_installed_pytorch(module: Any) -> None:
    """`setup_requires` would otherwise download gigabytes, or ask for a version that cannot be installed."""
    if not hasattr(module, "_fetch_build_eggs"):
        return
    fetch = module._fetch_build_eggs

    def fetch_the_rest(distribution: Any) -> None:
        given = distribution.setup_requires
        lines = given.splitlines() if isinstance(given, str) else given
        distribution.setup_requires = [line for line in lines if not _is_installed_pytorch(str(line))]
        fetch(distribution)

    module._fetch_build_eggs = fetch_the_rest


def _is_installed_pytorch(requirement: str) -> bool:
    name = re.split(r"[^\w.-]", requirement.strip().lower())[0]
    return name in PYTORCH and find_installed(name) is not None


def install_where_python_looks(module: Any) -> None:
    """A virtual environment does not see what `--user` installs, and setuptools fails at it if Python is under ~."""
    finalize = module.install.finalize_options

    def finalize_options(command: Any) -> None:
        if command.user and sys.prefix != sys.base_prefix and not site.ENABLE_USER_SITE:
            report("setup.py install --user installs into the virtual environment")
            command.user = False
        finalize(command)

    module.install.finalize_options = finalize_options


def mend_develop(module: Any) -> None:
    """From setuptools 80 it is an isolated `pip install -e`, in which only the declared packages can be imported."""
    if not hasattr(module.develop, "install_for_development"):
        module.develop.run = _develop


def _develop(command: Any) -> None:
    report("setup.py develop puts the whole folder on the path")
    values = {"--target": command.install_dir, "--prefix": command.prefix, "--index-url": command.index_url}
    options = [f"{name}={value}" for name, value in values.items() if value]
    options += ["--no-deps"] * command.no_deps + ["--user"] * command.user
    with tempfile.TemporaryDirectory() as folder:
        # In this process, which has the options that were given to setup.py.
        wheel = command.distribution.get_command_obj("editable_wheel")
        wheel.mode, wheel.dist_dir = "compat", folder
        command.run_command("editable_wheel")
        install = [sys.executable, "-m", "pip", "install", *options, *map(str, Path(folder).glob("*.whl"))]
        # pip keeps an installed package of the same version.
        subprocess.run([*install, "--force-reinstall", "--no-deps"], check=True)
        if not command.no_deps and command.distribution.install_requires:
            subprocess.run(install, check=True)
