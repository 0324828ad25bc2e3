"""Finds the graphs of all living tensors, though other threads may be using them."""

from __future__ import annotations

import contextlib
import functools
import gc
import itertools
import operator
import weakref
from collections.abc import Iterator
from typing import Any

import torch

# So many of the newest tensors are watched though they need no gradient, as a change in place may add them to a graph.
_RECENT = 1000
_living: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
# Those that the last collection moved out of the youngest generation, or is about to.
_leaving: list[weakref.ref[Any]] = []


def roots() -> list[Any]:
    _watch_new_tensors()
    note([*_tensors_in(0), *[reference() for reference in _leaving[:]]])
    nodes = []
    with torch._C.DisableTorchFunctionSubclass():
        for age, reference in enumerate(reversed(_living.valuerefs())):
            tensor = reference()
            if tensor is not None and tensor.requires_grad:
                # A view that was changed without autograd refuses to name its node.
                with contextlib.suppress(RuntimeError):
                    nodes.append(_with_same_history(tensor).grad_fn)
            elif age >= _RECENT:
                _living.pop(id(tensor), None)
    return nodes


def _with_same_history(tensor: Any) -> Any:
    """To name its node, a view takes a lock, which another thread may hold while it waits for Python's."""
    base, autograd = tensor._base, torch._C._autograd
    if base is None or not base.requires_grad:
        return tensor
    # A view of another kind may come from a Function, and cannot be changed in place.
    return base if autograd._get_creation_meta(tensor) == autograd.CreationMeta.DEFAULT else tensor


@functools.lru_cache(maxsize=None)
def _watch_new_tensors() -> None:
    """Listing all objects is slow, so each is looked at as it leaves the collector's youngest generation."""
    gc.callbacks.append(_around_collection)
    # The youngest are listed first, as they may move on meanwhile.
    for tensors in reversed([list(_tensors_in(generation)) for generation in range(3)]):
        note(tensors)


def _around_collection(phase: str, _: Any) -> None:
    if phase == "start":
        # No call may follow this: another thread could run then, and its new tensors would leave unseen.
        _leaving[:] = map(weakref.ref, _tensors_in(0))
    else:
        note([reference() for reference in _leaving])


def _tensors_in(generation: int) -> Iterator[Any]:
    # Another thread fails if we hold a tuple that it is building. So one loop in C lists, filters and lets go.
    objects: list[Any] = []
    listing, clearing = map(objects.extend, map(gc.get_objects, [generation])), map(list.clear, [objects])
    # By type, as isinstance would wake a lazy proxy.
    tensors = itertools.compress(objects, map(torch._C._TensorBase.__subclasscheck__, map(type, objects)))
    return filter(functools.partial(operator.is_not, None), itertools.chain(listing, tensors, clearing))


def note(tensors: list[Any]) -> None:
    _living.update({id(one): one for one in tensors if one is not None and id(one) not in _living})
