"""A `pickle_module` for torch.load that loads what old checkpoints hold, and runs no code that a file chooses.

A file can name two kinds of thing. A *maker* is safe to call with any arguments. A *record* is a class whose instances
are only allocated and filled: the file gets a token for it, and never the class, so it cannot call that.
"""

from __future__ import annotations

import argparse
import collections
import datetime
import decimal
import importlib
import pathlib
import pickle
import sys
import types
from typing import Any, ClassVar

import torch
from torch import _weights_only_unpickler

from thc_torch._project.owners import version_of_file
from thc_torch._project.versions import LIBRARY
from thc_torch._startup.choices import function_for

_PYTHON_2_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}
_INERT = (bool, bytes, dict, float, frozenset, int, list, range, slice, str, tuple, collections.defaultdict)
_INERT_TOO = (
    collections.deque,
    datetime.date,
    datetime.datetime,
    datetime.timedelta,
    decimal.Decimal,
    pathlib.PosixPath,
)
# Whose layers, optimisers and dictionaries are records, beside the project's own.
_RECORD_PACKAGES = (
    *(
        "torch.nn.modules.",
        "torch.nn.parallel.data_parallel.",
        "torch.optim.",
        "torchvision.models.",
        "torchvision.ops.",
    ),
    *("easydict.", "yacs.config.", "addict.", "munch."),
)
_SCHEDULER = getattr(torch.optim.lr_scheduler, "LRScheduler", torch.optim.lr_scheduler._LRScheduler)
_RECORD_BASES = (dict, argparse.Namespace, torch.nn.Module, torch.optim.Optimizer, _SCHEDULER)
# A project's class with one of these would run its own code on what the file holds.
_HOOKS = ("__new__", "__setstate__", "__del__")


class _Record:
    def __init__(self, kind: Any) -> None:
        self.kind = kind


def _refuse(what: str) -> pickle.UnpicklingError:
    return pickle.UnpicklingError(
        f"Weights only load failed: the file holds {what}, and loading that could run code. "
        "If you trust the file, set TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1"
    )


def _allocate(record: Any, *_: Any) -> Any:
    if not isinstance(record, _Record):
        raise _refuse("an object of an unknown kind")
    return record.kind.__new__(record.kind)


def _numpy_type(code: str, *_: Any) -> Any:
    dtype = importlib.import_module("numpy").dtype(code, False, True)
    if dtype.kind not in "biufcSU":
        raise _refuse(f"a NumPy array of {dtype}")
    return dtype


def _numpy_scalar(dtype: Any, data: bytes | str) -> Any:
    return importlib.import_module("numpy").frombuffer(data.encode("latin1") if isinstance(data, str) else data, dtype)[
        0
    ]


def _numpy_array(*_: Any) -> Any:
    return importlib.import_module("numpy").empty(0)


def _functional(module: str, name: str, version: Any = LIBRARY) -> Any:
    """For a layer that keeps its activation function."""
    homes = ("torch.nn.functional", "torch._C._nn")
    if (
        module not in homes
        or name.startswith("_")
        or getattr(getattr(torch.nn.functional, name, None), "__module__", None) not in homes
    ):
        raise _refuse(f"{module}.{name}")
    return function_for(homes[0], name, version)


def _method(layer: Any, name: str) -> Any:
    """For a layer that keeps a method of another. The file cannot call it."""
    function = getattr(type(layer), name, None)
    if not isinstance(layer, torch.nn.Module) or not isinstance(function, types.FunctionType) or name.startswith("__"):
        raise _refuse(f"the attribute {name} of a {type(layer).__name__}")
    return types.MethodType(function, layer)


def _tensor_with_attributes(maker: Any, kind: Any, arguments: Any, state: Any) -> Any:
    return torch._tensor._rebuild_from_type_v2(_call, kind, (maker, arguments), state)


def _call(maker: Any, arguments: tuple[Any, ...]) -> Any:
    if id(maker) not in _MAKER_IDS and not any(maker is known for known in _makers().values()):
        raise _refuse(f"a call of {getattr(getattr(maker, 'kind', maker), '__name__', 'an object')}")
    return maker(*arguments)


def _makers() -> dict[str, Any]:
    return {**_weights_only_unpickler._get_user_allowed_globals(), **_MAKERS}


_MAKERS = {
    **_weights_only_unpickler._get_allowed_globals(),
    "torch._tensor._rebuild_from_type_v2": _tensor_with_attributes,
    "builtins.getattr": _method,
    **{f"{kind.__module__}.{kind.__name__}": kind for kind in (*_INERT, *_INERT_TOO)},
    **{"builtins.unicode": str, "builtins.long": int, "builtins.object": None, "builtins.xrange": range},
    **{"pathlib.PosixPath": pathlib.PosixPath, "pathlib._local.PosixPath": pathlib.PosixPath},
    **{f"numpy.{core}.multiarray.scalar": _numpy_scalar for core in ("core", "_core")},
    **{f"numpy.{core}.multiarray._reconstruct": _numpy_array for core in ("core", "_core")},
    "numpy.ndarray": None,
    "numpy.dtype": _numpy_type,
    "copyreg._reconstructor": _allocate,
    "types.SimpleNamespace": types.SimpleNamespace,
    "torch.autograd.variable.Variable": torch.Tensor,
    "torch.nn.backends.thnn._get_thnn_function_backend": lambda: None,
    "thc_torch._startup.choices.function_for": _functional,
}
_MAKER_IDS = set(map(id, _MAKERS.values()))


def _is_library(module: Any) -> bool:
    file = getattr(module, "__file__", None)
    return version_of_file(file) == LIBRARY if file else module.__name__ != "__main__"


def _record(module: str, name: str) -> _Record:
    is_known = f"{module}.".startswith(_RECORD_PACKAGES) or (module, name) == ("argparse", "Namespace")
    # Importing one of the project's modules runs it, so only the program may do that.
    home = importlib.import_module(module) if is_known else sys.modules.get(module)
    kind = vars(home).get(name) if home else None
    if not isinstance(kind, type) or not issubclass(kind, _RECORD_BASES) or not all(map(_is_inert, kind.__mro__)):
        raise _refuse(f"{module}.{name}")
    return _Record(kind)


def _is_inert(kind: type) -> bool:
    if f"{kind.__module__}.".startswith(
        (*_RECORD_PACKAGES, "builtins.", "collections.", "argparse.", "typing.", "abc.")
    ):
        return True
    module = sys.modules.get(kind.__module__)
    return bool(module) and not _is_library(module) and not vars(kind).keys() & set(_HOOKS)


class Unpickler(pickle._Unpickler):
    stack: list[Any]
    pop_mark: Any
    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)

    def find_class(self, module: str, name: str) -> Any:
        path = f"{_PYTHON_2_MODULES.get(module, module)}.{name}"
        makers = _makers()
        if path in makers:
            return makers[path]
        return _functional(module, name) if module in ("torch.nn.functional", "torch._C._nn") else _record(module, name)

    def _load_new_object(self) -> None:
        arguments, kind = self.stack.pop(), self.stack.pop()
        if not isinstance(kind, (type, _Record)):
            raise _refuse("an object of an unknown kind")
        self.stack.append(_allocate(kind) if isinstance(kind, _Record) else kind.__new__(kind, *arguments))

    def _load_call(self) -> None:
        # A dictionary of a subclass is saved as a call with no arguments.
        arguments, maker = self.stack.pop(), self.stack.pop()
        self.stack.append(_allocate(maker) if isinstance(maker, _Record) and not arguments else _call(maker, arguments))

    def _load_state(self) -> None:
        state, target = self.stack.pop(), self.stack[-1]
        kind: Any = type(target)
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(target, numpy.dtype):
            # Only the order of bytes, as the rest could describe memory that is not there.
            target.__setstate__(target.newbyteorder(state[1]).__reduce__()[2])
        elif not isinstance(
            target, (*_RECORD_BASES, types.SimpleNamespace, torch.Tensor, *([numpy.ndarray] if numpy else []))
        ):
            raise _refuse(f"a changed {type(target).__name__}")
        elif hasattr(kind, "__setstate__"):
            kind.__setstate__(target, state)
        else:
            vars(target).update(state)

    def _load_persistent(self) -> None:
        key = self.stack.pop()
        # The class of a layer came with its source, to compare.
        records = [part for part in key if isinstance(part, _Record)] if isinstance(key, tuple) else []
        self.stack.append(records[0] if records else self.persistent_load(key))

    def _load_item(self) -> None:
        self._extend([self.stack.pop()])

    def _load_items(self) -> None:
        self._extend(self.pop_mark())

    def _extend(self, items: list[Any]) -> None:
        # pickle would call whatever the target has as its `extend`.
        target = self.stack[-1]
        if type(target) not in (list, collections.deque, set):
            raise _refuse(f"a changed {type(target).__name__}")
        (target.update if isinstance(target, set) else target.extend)(items)

    def _load_nothing(self) -> None:
        raise _refuse("an object of an unknown kind")

    dispatch[pickle.NEWOBJ[0]] = _load_new_object
    dispatch[pickle.REDUCE[0]] = _load_call
    dispatch[pickle.BUILD[0]] = _load_state
    dispatch[pickle.APPEND[0]] = _load_item
    dispatch[pickle.APPENDS[0]] = dispatch[pickle.ADDITEMS[0]] = _load_items
    dispatch[pickle.BINPERSID[0]] = _load_persistent
    dispatch.update(
        dict.fromkeys(
            pickle.INST + pickle.OBJ + pickle.NEWOBJ_EX + pickle.EXT1 + pickle.EXT2 + pickle.EXT4, _load_nothing
        )
    )


def load(file: Any, **options: Any) -> Any:
    return Unpickler(file, **options).load()
