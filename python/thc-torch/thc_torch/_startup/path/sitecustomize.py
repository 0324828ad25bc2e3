"""`thc-torch run` puts this folder on PYTHONPATH, to reach a Python in which thc-torch is not installed."""

import os
import sys

# A build may start an older Python for its own purposes, so even Python 2 must be able to read this file.
if sys.version_info >= (3, 8):  # noqa: UP036
    from importlib import machinery, util

    here = os.path.dirname(os.path.abspath(__file__))
    ours = machinery.PathFinder.find_spec("thc_torch", [os.path.abspath(os.path.join(here, "../../.."))])
    hidden = machinery.PathFinder.find_spec(__name__, [path for path in sys.path if os.path.abspath(path) != here])
    for spec in (hidden,) if "thc_torch" in sys.modules else (ours, hidden):
        if spec and spec.loader:
            sys.modules[spec.name] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[spec.name])
