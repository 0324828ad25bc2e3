"""What a graph has saved outlives `x.data = y`. Today a node keeps an input itself, and not its values.

Nothing leads from a tensor to the nodes that keep it. So when one that has other holders is given new data, the graphs
of all living tensors are made to keep aliases. A node is visited once, and not while another thread may run it.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from thc_torch._mends import UNCHANGED, Quiet, living, passes, sealed

_VISITED = "thc_torch.keeps_aliases"
_holders_after_visit: Any = WeakIdKeyDictionary()
# Autograd numbers each thread's nodes.
_last_visit = threading.local()


def keep_saved_values(new: Any, tensor: Any, value: Any) -> Any:
    if not _may_have_new_holders(tensor) or not _may_be_saved(tensor):
        return UNCHANGED
    with passes.lock:
        has_changed = _visit(living.roots(), passes.nodes_of_other_threads())
    _last_visit.next_node = torch.autograd._get_sequence_nr()
    _holders_after_visit[tensor] = _holders(tensor)
    new(tensor, value)
    return None if has_changed else Quiet(None)


def _visit(nodes: list[Any], running: set[Any]) -> bool:
    has_changed = False
    while nodes:
        node = nodes.pop()
        if node is not None and node not in running and _VISITED not in node.metadata:
            # Python frees a long chain of lists without recursion, but not one of nodes that it has seen.
            earlier = node.metadata[_VISITED] = [one for one, _ in node.next_functions]
            # No gradient can pass a node that has freed or spoilt what it saved.
            with contextlib.suppress(RuntimeError):
                has_changed |= _keep_aliases(sealed.unwrapped(node))
                nodes += earlier
    return has_changed


def _holders(tensor: Any) -> int | None:
    # PyTorch 2.1 does not tell.
    return tensor._use_count() if hasattr(tensor, "_use_count") else None


def _may_have_new_holders(tensor: Any) -> bool:
    """A node that another thread has made shows only in the count."""
    has_new_nodes = getattr(_last_visit, "next_node", None) != torch.autograd._get_sequence_nr()
    return bool(has_new_nodes or _holders_after_visit.get(tensor) != _holders(tensor))


def _may_be_saved(tensor: Any) -> bool:
    holders = _holders(tensor)
    if holders == 1:
        return False
    if holders is None or not tensor.is_leaf or not tensor.requires_grad or tensor.layout is not torch.strided:
        return True
    # The node that gathers a leaf's gradient may hold it. While a view lives, that node and the view both do.
    with torch.enable_grad():
        view = tensor.view_as(tensor)
    return bool(tensor._use_count() > 2 + (view._base is tensor))


@functools.lru_cache(maxsize=256)
def _slots_of(kind: type) -> list[str]:
    return [name for name in dir(kind) if name.startswith("_raw_saved_")]


def _keep_aliases(node: Any) -> bool:
    if sealed.is_function_in_cpp(node):
        return sealed.keep_aliases(node)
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
