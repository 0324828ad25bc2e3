"""Mends pip's own process."""

import sys
from typing import Any

from thc_torch._mends.isolation import record_installed_packages
from thc_torch._report import report

_OPTION = "--global-option"


def mend(_: Any) -> None:
    record_installed_packages()
    _pass_global_options()


def _pass_global_options() -> None:
    """With these, old projects choose the extensions that setup.py builds."""
    # From 23.1 pip ignores the option in more and more builds, and from 25.3 it refuses it.
    major, minor = sys.modules["pip"].__version__.split(".")[:2]
    if not any(word.partition("=")[0] == _OPTION for word in sys.argv) or (int(major), int(minor[0])) < (23, 1):
        return
    report(f"passing pip's {_OPTION} to setup.py through --config-settings")
    mended = []
    words = iter(sys.argv)
    for word in words:
        name, equals, value = word.partition("=")
        if name == _OPTION:
            mended += ["--use-pep517", f"--config-settings={_OPTION}={value if equals else next(words, '')}"]
        else:
            mended.append(word)
    sys.argv[:] = mended
