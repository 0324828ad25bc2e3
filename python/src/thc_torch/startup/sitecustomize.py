"""`thc-torch run` puts this folder on PYTHONPATH, to reach a Python in which thc-torch is not installed."""

import os
import sys


def _start() -> None:
    from importlib import machinery, util

    here = os.path.dirname(os.path.abspath(__file__))
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    for name, folders in (("thc_torch", [os.path.dirname(os.path.dirname(here))]), ("sitecustomize", others)):
        # The second is the file of this name that this one hides.
        spec = machinery.PathFinder.find_spec(name, folders)
        if spec and spec.loader and (name == "sitecustomize" or name not in sys.modules):
            sys.modules[name] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])

    from thc_torch._activate import activate

    activate()


# A build may start an older Python for its own purposes.
if sys.version_info >= (3, 8):  # noqa: UP036
    _start()
