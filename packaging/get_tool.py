"""Makes tools available without root: get_tool.py DIR NAME...

Packages go into a Python environment, DIR/python, and their commands are linked into DIR/bin.
They come from wherever pip is set to look.
"""

from __future__ import annotations

import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_CMAKE = (3, 18)
# The linters are pinned, so that a new release of one does not fail code that has not changed.
TOOLS = {
    "cmake": ("cmake>={}.{}".format(*OLDEST_CMAKE), ["cmake", "ctest"]),
    "ruff": ("ruff==0.17.8", ["ruff"]),
    "mypy": ("mypy==2.5.0", ["mypy"]),
    "auditwheel": ("auditwheel>=6.8", ["auditwheel"]),
    "numpy": ("numpy>=2.1", []),
    "matplotlib": ("matplotlib>=3.7", []),
    "nccl": ("nvidia-nccl-cu13", []),
}


def has_cmake() -> bool:
    if not (shutil.which("cmake") and shutil.which("ctest")):
        return False
    answer = subprocess.run(["cmake", "--version"], capture_output=True, text=True, check=False)
    version = re.search(r"(\d+)\.(\d+)", answer.stdout)
    return version is not None and (int(version[1]), int(version[2])) >= OLDEST_CMAKE


def make_environment(folder: Path) -> None:
    if importlib.util.find_spec("ensurepip") is None:
        raise OSError(f"{sys.executable} has no ensurepip, which Debian and Ubuntu ship in the package python3-venv")
    # By its real path, as this may be the Python of the environment that is cleared.
    subprocess.run([Path(sys.executable).resolve(), "-m", "venv", "--clear", folder], check=True)


def has_receipt(receipt: Path, text: str) -> bool:
    return receipt.exists() and receipt.read_text() == text


def install(folder: Path, name: str) -> None:
    requirement, commands = TOOLS[name]
    environment = folder / "python"
    # An environment stops working when it is moved, or when its Python is gone.
    origin = f"{Path(sys.executable).resolve()} in {folder}\n"
    receipt, wanted = environment / f"{name}.installed", f"{requirement} for {origin}"
    if has_receipt(receipt, wanted) or (name == "cmake" and has_cmake()):
        return
    print(f"Installing {requirement} under {folder}", flush=True)
    if not has_receipt(environment / "origin", origin):
        make_environment(environment)
        (environment / "origin").write_text(origin)
    pip = [str(environment / "bin/python3"), "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", "--no-user", "--only-binary=:all:", requirement], check=True)
    (folder / "bin").mkdir(exist_ok=True)
    for command in commands:
        (folder / "bin" / command).unlink(missing_ok=True)
        (folder / "bin" / command).symlink_to(environment / "bin" / command)
    receipt.write_text(wanted)


def main(arguments: list[str]) -> None:
    if len(arguments) < 2 or not TOOLS.keys() >= set(arguments[1:]):
        sys.exit(f"usage: get_tool.py DIR NAME..., where each NAME is one of {', '.join(TOOLS)}")
    for name in arguments[1:]:
        try:
            install(Path(arguments[0]).resolve(), name)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"{name} could not be installed: {error}\nYour system's package manager may have {name} too.")


if __name__ == "__main__":
    main(sys.argv[1:])
