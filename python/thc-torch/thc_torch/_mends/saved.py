"""What a graph has saved outlives `x.data = y`. Today a node keeps an input itself, and not its values.

Nothing leads from a tensor to the nodes that keep it. So when one that has other holders is given new data, the graphs
of all living tensors are made to keep aliases. A node is visited once.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import itertools
import threading
import weakref
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, Quiet

_VISITED = "thc_torch.keeps_aliases"
# So many of the newest tensors are watched though they need no gradient, as a change in place may add them to a graph.
_RECENT = 1000
_living: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
# Autograd numbers each thread's nodes.
_last_visit = threading.local()


def keep_saved_values(new: Any, tensor: Any, value: Any) -> Any:
    if getattr(_last_visit, "next_node", None) == torch.autograd._get_sequence_nr() or not _may_be_saved(tensor):
        return UNCHANGED
    nodes, has_changed = _roots(), False
    while nodes:
        node = nodes.pop()
        if node is not None and _VISITED not in node.metadata:
            # Python frees a long chain of lists without recursion, but not one of nodes that it has seen.
            earlier = node.metadata[_VISITED] = [one for one, _ in node.next_functions]
            # No gradient can pass a node that has freed or spoilt what it saved.
            with contextlib.suppress(RuntimeError):
                # A change in place of a view is a node inside another.
                has_changed |= _keep_aliases(getattr(node, "_wrapped_node", None) or node)
                nodes += earlier
    _last_visit.next_node = torch.autograd._get_sequence_nr()
    new(tensor, value)
    return None if has_changed else Quiet(None)


def _may_be_saved(tensor: Any) -> bool:
    # PyTorch 2.1 does not tell how many hold a tensor.
    if not hasattr(tensor, "_use_count"):
        return True
    if tensor._use_count() == 1:
        return False
    if not tensor.is_leaf or not tensor.requires_grad or tensor.layout is not torch.strided:
        return True
    # The node that gathers a leaf's gradient may hold it. While a view lives, that node and the view both do.
    with torch.enable_grad():
        view = tensor.view_as(tensor)
    return bool(tensor._use_count() > 2 + (view._base is tensor))


def _roots() -> list[Any]:
    _watch_new_tensors()
    _note_tensors(0)
    roots = []
    with torch._C.DisableTorchFunctionSubclass():
        for age, reference in enumerate(reversed(_living.valuerefs())):
            tensor = reference()
            if tensor is not None and tensor.requires_grad:
                # A view that was changed without autograd refuses to name its node.
                with contextlib.suppress(RuntimeError):
                    roots.append(tensor.grad_fn or getattr(tensor.grad, "grad_fn", None))
            elif age >= _RECENT:
                _living.pop(id(tensor), None)
    return roots


@functools.lru_cache(maxsize=None)
def _watch_new_tensors() -> None:
    """Listing all objects is slow, so each is looked at as it leaves the collector's youngest generation."""
    gc.callbacks.append(lambda phase, _: _note_tensors(0) if phase == "start" else None)
    for generation in (2, 1):
        _note_tensors(generation)


def _note_tensors(generation: int) -> None:
    # Another thread fails if we hold a tuple that it is building. So one call in C lists, filters and lets go.
    objects: list[Any] = []
    listing, clearing = map(objects.extend, map(gc.get_objects, [generation])), map(list.clear, [objects])
    # By type, as isinstance would wake a lazy proxy.
    tensors = itertools.compress(objects, map(torch._C._TensorBase.__subclasscheck__, map(type, objects)))
    _, *found, _ = itertools.chain(listing, tensors, clearing)
    _living.update({id(one): one for one in found if id(one) not in _living})


@functools.lru_cache(maxsize=256)
def _slots_of(kind: type) -> list[str]:
    return [name for name in dir(kind) if name.startswith("_raw_saved_")]


def _keep_aliases(node: Any) -> bool:
    has_changed = False
    for name in _slots_of(node.__class__):
        slots = _as_tuple(getattr(node, name))
        # Reading through another's hook could repeat a whole pass forward.
        if any(getattr(slot, "unpack_hook", None) for slot in slots):
            continue
        values = node.saved_tensors if hasattr(node, "saved_tensors") else getattr(node, name[len("_raw") :])
        for slot, value in zip(slots, _as_tuple(values)):
            if value is not None:
                slot.register_hooks(_pack, _unpack)
                has_changed = True
    return has_changed


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _pack(tensor: Any) -> tuple[Any, int]:
    return tensor.detach(), tensor._version


def _unpack(packed: tuple[Any, int]) -> Any:
    """Autograd leaves this check to the hooks."""
    alias, version = packed
    if alias._version != version:
        raise RuntimeError("a variable needed for gradient computation has been modified by an inplace operation")
    return alias
