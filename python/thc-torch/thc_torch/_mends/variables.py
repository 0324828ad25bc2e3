"""PyTorch 0.3's Variable."""

from __future__ import annotations

from typing import Any

import torch

from thc_torch._mends import UNCHANGED


class Volatile(torch.Tensor):
    """Nothing that is computed from it records a graph."""

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        with torch.no_grad():
            return super().__torch_function__(function, (cls,), arguments, options)

    @property
    def data(self) -> Any:
        return self.as_subclass(torch.Tensor).data

    @data.setter
    def data(self, value: Any) -> None:
        torch._C._TensorBase.data.__set__(self, value)

    @property
    def volatile(self) -> bool:
        return True

    @volatile.setter
    def volatile(self, value: bool) -> None:
        if not value:
            self.__class__ = torch.Tensor

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.data.__reduce_ex__(protocol)


def make_volatile(new: Any, kind: Any, /, *arguments: Any, volatile: bool = False, **options: Any) -> Any:
    return new(kind, *arguments, **options).as_subclass(Volatile) if volatile else UNCHANGED


def is_type_of_tensors(new: Any, kind: Any, other: Any) -> Any:
    """For `type(hidden) == Variable`."""
    return True if other is torch.Tensor or other is Volatile else UNCHANGED
