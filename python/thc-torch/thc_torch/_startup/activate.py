"""Turns the mends on. Importing thc_torch does that when THC_TORCH is set."""

from __future__ import annotations

import os
import sys

from thc_torch._report import report
from thc_torch._settings import LEDGER, enabled, written_for
from thc_torch._startup.imports import ImportHooks


def activate() -> None:
    if any(isinstance(finder, ImportHooks) for finder in sys.meta_path):
        return
    hooks = ImportHooks()
    try:
        if not enabled():
            return
        written_for()
    except ValueError:
        # Python would print an error of its start-up and carry on. This raises it where the program cannot miss it.
        hooks.after_import("torch", _check_settings)
        sys.meta_path.insert(0, hooks)
    else:
        sys.meta_path.insert(0, hooks)
        _add_mends(hooks)


def _check_settings(_: object) -> None:
    enabled()
    written_for()


def _add_mends(hooks: ImportHooks) -> None:
    from thc_torch._mends.isolation import undo_in_known_builds
    from thc_torch._mends.pkg_resources import PipsCopy
    from thc_torch._startup.applying import announce_version, apply_table

    if LEDGER not in os.environ:
        from thc_torch._startup.children import prepare_children

        try:
            prepare_children()
        except OSError as error:
            report(f"compilers' arguments will not be mended: {error}")
    undo_in_known_builds()
    sys.meta_path.append(PipsCopy())
    apply_table(hooks)
    hooks.after_import("torch", announce_version)
