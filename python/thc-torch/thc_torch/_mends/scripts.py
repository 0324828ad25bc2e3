"""TorchScript compiles from the source, and so would compute today's results. Old code therefore runs as Python."""

from __future__ import annotations

import inspect
from typing import Any

import torch

from thc_torch._mends import UNCHANGED


def run_as_python(new: Any, target: Any, /, *arguments: Any, **options: Any) -> Any:
    is_plain_module = isinstance(target, torch.nn.Module) and not isinstance(target, torch.jit.ScriptModule)
    if not is_plain_module and not inspect.isfunction(target):
        return UNCHANGED
    for name in ("save", "save_to_buffer"):
        if not hasattr(target, name):
            setattr(target, name, _Export(target, name))
    return target


def leave_as_python(new: Any, method: Any) -> Any:
    return method


class _Export:
    """What is saved is for another runtime, so that is compiled."""

    def __init__(self, target: Any, name: str) -> None:
        self.target, self.name = target, name

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return getattr(torch.jit._script.script(self.target), self.name)(*arguments, **options)


def operation_without_overloads(new: Any, name: str) -> Any:
    found = new(name)
    return _Operation((_with_output_mask(name, found[0]), *found[1:])) if isinstance(found, tuple) else found


class _Operation(tuple):  # type: ignore[type-arg]
    """Today's pair, which can also be called as the operation alone could."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self[0](*arguments, **options)


def _with_output_mask(name: str, operation: Any) -> Any:
    if name not in ("aten::grid_sampler_2d_backward", "aten::grid_sampler_3d_backward"):
        return operation
    return lambda *arguments: operation(*arguments, *([[True, True]] if len(arguments) == 6 else []))
