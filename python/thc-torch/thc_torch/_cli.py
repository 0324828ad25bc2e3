"""The thc-torch command."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from thc_torch._settings import WRITTEN_FOR, prepend_path, written_for
from thc_torch._startup.children import STARTUP, prepare_children


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="thc-torch", description="Builds and runs PyTorch 0.3 to 1.10 projects, unchanged, on today's PyTorch."
    )
    commands = parser.add_subparsers(dest="action", required=True)
    run = commands.add_parser("run", help="run a build or a program, and all that it starts, with the mends")
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND...")
    check = commands.add_parser("check", help="list what a project needs; exit with 1 if something will not be mended")
    check.add_argument("folder", type=Path, metavar="FOLDER")
    for action in (run, check):
        action.add_argument("--written-for", metavar="VERSION", help="the project's PyTorch, such as 1.4, or today")
    options = parser.parse_args()
    if options.written_for is not None:
        os.environ[WRITTEN_FOR] = options.written_for
    try:
        written_for()
    except ValueError as error:
        parser.error(str(error))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)

    if options.action == "check":
        from thc_torch._check.command import print_findings

        folder = Path(os.path.expanduser(options.folder))
        if not folder.is_dir():
            check.error(f"{folder} is not a folder")
        sys.exit(print_findings(folder))

    # From sys.argv, because some versions of argparse drop a -- inside the command.
    command = sys.argv[2:]
    while command and command[0].startswith("--w"):
        command = command[1 if "=" in command[0] else 2 :]
    command = command[1:] if command[:1] == ["--"] else command
    if not command:
        run.error("a command is required")
    _run(command)


def _run(command: list[str]) -> NoReturn:
    os.environ["THC_TORCH"] = "1"
    prepend_path("PYTHONPATH", str(STARTUP))
    try:
        prepare_children()
    except OSError as error:
        sys.exit(f"thc-torch: {error}")
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    sys.stdout.flush()
    try:
        # Through env, which also takes NAME=VALUE in front, and a script with no #! line, as a shell does.
        os.execvp("env", ["env", "--", *command])
    except OSError as error:
        sys.exit(f"thc-torch: {error}")
