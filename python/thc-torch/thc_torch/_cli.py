"""The thc-torch command."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from thc_torch import _PACKAGE
from thc_torch._settings import prepend_path
from thc_torch._startup.children import prepare_children


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="thc-torch", description="Builds and runs PyTorch 0.3 to 1.10 projects, unchanged, on today's PyTorch."
    )
    commands = parser.add_subparsers(dest="action", required=True)
    run = commands.add_parser("run", help="run a build or a program, and all that it starts, with the mends")
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND...")
    check = commands.add_parser("check", help="list what a project needs; exit with 1 if something will not be mended")
    check.add_argument("folder", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)

    if options.action == "check":
        from thc_torch._check.findings import print_findings

        folder = Path(os.path.expanduser(options.folder))
        if not folder.is_dir():
            check.error(f"{folder} is not a folder")
        sys.exit(print_findings(folder))

    # From sys.argv, because some versions of argparse drop a -- inside the command.
    command = sys.argv[3:] if sys.argv[2:3] == ["--"] else sys.argv[2:]
    if not command:
        run.error("a command is required")
    _run(command)


def _run(command: list[str]) -> NoReturn:
    os.environ["THC_TORCH"] = "1"
    prepend_path("PYTHONPATH", str(_PACKAGE / "_startup/path"))
    try:
        prepare_children()
    except OSError as error:
        sys.exit(f"thc-torch: {error}")
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        # Through env, which also takes NAME=VALUE in front, and a script with no #! line, as a shell does.
        os.execvp("env", ["env", "--", *command])
    except OSError as error:
        sys.exit(f"thc-torch: {error}")
