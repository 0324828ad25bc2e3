"""Describes a cffi function to the bridge, and does the bridge's rare work, which is easier in Python."""

from __future__ import annotations

import inspect
import sys
import warnings
from typing import Any, NamedTuple, NoReturn

import torch

from thc_torch.ffi._bridge import load_bridge

_DTYPES = {
    "Byte": torch.uint8,
    "Char": torch.int8,
    "Short": torch.int16,
    "Int": torch.int32,
    "Long": torch.int64,
    "Half": torch.float16,
    "Float": torch.float32,
    "Double": torch.float64,
}
# How the names of tensors and storages begin, on the host and then on the device.
TYPES = [
    (prefix, dtype)
    for name, dtype in _DTYPES.items()
    for prefix in (f"TH{name}", "THCuda" if name == "Float" else f"THCuda{name}")
]
_OTHER, _TENSOR, _STORAGE, _ANY_POINTER = range(4)
_POINTERS = {
    "void *": (_ANY_POINTER, 0),
    **{f"{prefix}Tensor *": (_TENSOR, at) for at, (prefix, _) in enumerate(TYPES)},
    **{f"{prefix}Storage *": (_STORAGE, at) for at, (prefix, _) in enumerate(TYPES)},
}


class Parameter(NamedTuple):
    kind: int
    type_index: int
    ctype: Any


def wrap_function(function: Any, ffi: Any) -> Any:
    """Return `function` of a cffi module as one that takes PyTorch's tensors and storages."""
    # Some generated modules pass their constants through here too.
    if not inspect.isbuiltin(function):
        return function
    signature = ffi.typeof(function)
    result, *parameters = (
        Parameter(*_POINTERS.get(ctype.cname, (_OTHER, 0)), ctype) for ctype in (signature.result, *signature.args)
    )
    helpers = sys.modules[__name__]
    return load_bridge().wrap(function.__name__, function, ffi.cast, helpers, torch.Tensor, tuple(parameters), result)


def tensor_over(storage: Any) -> Any:
    """A tensor of all of a storage, or None for anything else."""
    if not torch.is_storage(storage):
        return None
    with warnings.catch_warnings():
        # About TypedStorage, of which the caller has been told when it made one.
        warnings.simplefilter("ignore", UserWarning)
        return torch.empty(0, dtype=getattr(storage, "dtype", torch.uint8), device=storage.device).set_(storage)


def empty(type_index: int, device: int) -> Any:
    return torch.empty(0, dtype=TYPES[type_index][1], device="cpu" if device < 0 else f"cuda:{device}")


def current_stream() -> Any:
    return torch.cuda.current_stream().cuda_stream


def refuse(function: str, position: int, ctype: Any, argument: Any) -> NoReturn:
    if not torch.is_tensor(argument):
        given = "a storage"
    else:
        given = "a tensor" if argument.layout == torch.strided else "a sparse tensor"
    dtype = getattr(argument, "dtype", torch.uint8)
    raise TypeError(
        f"argument {position + 1} of {function} is {ctype.cname}, but got {given} of {dtype} on {argument.device}"
    )
