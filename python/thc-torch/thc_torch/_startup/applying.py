"""Applies the rows of the table, each as the library that it mends is imported."""

from __future__ import annotations

import functools
import sys
from typing import Any

from thc_torch._project.versions import Version
from thc_torch._report import report
from thc_torch._rows import Call, LateCall, Operands, Restore, Retry, Row, Setup, expand
from thc_torch._startup.callers import once_seen
from thc_torch._startup.choices import Mend, add_mend
from thc_torch._startup.imports import ImportHooks
from thc_torch._startup.restoring import find, follow, restore
from thc_torch._table import ROWS

# A layer, an optimiser, a transform or NumPy calls these for the project. Its own arithmetic is still PyTorch's.
_CALLED_BY_DELEGATES = (
    "torch:nn.",
    "torch:optim.",
    "torch:utils.data.",
    "torchvision:transforms.",
    *("torch:._is_all_true", "torch:.multinomial", "torch:.as_tensor", "torch:Tensor.__array__"),
    *(f"torch:Tensor.{fill}_" for fill in ("uniform", "normal", "random", "bernoulli", "exponential", "cauchy")),
    *("torch:.rand(", "torch:.normal", "torch:.bernoulli"),
    *("numpy:.where", "numpy:.linspace", "numpy:.result_type", "numpy:.clip"),
    "numpy._core.numeric:.result_type",
)
# Hooks on optimisers, and the means to tell autograd about views and versions.
_FIRST_TO_GIVE_OLD_RESULTS = "2.1"


def apply_table(hooks: ImportHooks) -> None:
    for row in ROWS:
        for action in row.actions:
            if isinstance(action, Setup):
                if action.in_place_of_module:
                    hooks.supply(action.module, replace=True)
                hooks.after_import(action.module, functools.partial(_set_up, action))
                continue
            if isinstance(action, Operands):
                hooks.after_import("numpy", functools.partial(_change_operands, row, action))
                continue
            for owner in expand(action.owner):
                module, _, path = owner.partition(":")
                if isinstance(action, Restore) and action.supply:
                    hooks.supply(module)
                hooks.after_import(module, functools.partial(_change, row, action, path))


def announce_version(torch: Any) -> None:
    from thc_torch._project.owners import main_version

    if _gives_old_results():
        main_version()
    else:
        report(f"results are those of this PyTorch: giving older ones needs {_FIRST_TO_GIVE_OLD_RESULTS} or later")


def _gives_old_results() -> bool:
    version = getattr(sys.modules.get("torch"), "__version__", _FIRST_TO_GIVE_OLD_RESULTS)
    return bool(version >= _FIRST_TO_GIVE_OLD_RESULTS)


def _load(mend: str) -> Any:
    return find(":".join(mend.rsplit(".", 1)))


def _set_up(action: Setup, module: Any) -> None:
    _load(action.mend)(module)


def _change_operands(row: Row, action: Operands, _: Any) -> None:
    # Late, because it imports NumPy.
    from thc_torch._startup.operands import add_operand_mend

    add_operand_mend(action.subject, Mend(row.holds_for, functools.partial(_load, action.mend), False, row.says))


def _change(row: Row, action: Call | Restore, path: str, module: Any) -> None:
    try:
        owner = follow(module, path)
    except AttributeError:
        # This version of the library has no such thing to mend.
        return
    if isinstance(action, Restore):
        restore(action, owner)
        return

    def applies(version: Version) -> bool:
        return action.for_libraries or (row.holds_for(version) and (not row.versions or _gives_old_results()))

    mend = Mend(applies, functools.partial(_load, action.mend), isinstance(action, Retry), row.says)
    for name in action.names.split():
        past_delegates = f"{module.__name__}:{path}.{name}(".startswith(_CALLED_BY_DELEGATES)
        if isinstance(action, LateCall):
            once_seen(row.holds_for, functools.partial(add_mend, owner, name, mend, past_delegates))
        else:
            add_mend(owner, name, mend, past_delegates)
