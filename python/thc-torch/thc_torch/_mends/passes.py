"""The backward passes that are running. They free what their nodes have saved without holding Python's lock."""

from __future__ import annotations

import os
import threading
from typing import Any

import torch

from thc_torch._mends import Quiet, argument, living

# No pass starts while this is held.
lock: Any = threading.RLock()
# The thread and the outputs of each.
_running: dict[object, tuple[int, Any]] = {}

os.register_at_fork(after_in_child=lock._at_fork_reinit)


def note_pass(new: Any, /, *arguments: Any, **options: Any) -> Any:
    key, outputs = object(), argument(arguments, options, 1, "tensors")
    try:
        with lock:
            _running[key] = threading.get_ident(), outputs
        result = new(*arguments, **options)
    finally:
        _running.pop(key, None)
    if options.get("accumulate_grad") and argument(arguments, options, 4, "create_graph"):
        # These have graphs, but no Python object yet. Reading `grad` later could crash beside a thread that clears it.
        living.note([node.variable.grad for node in _nodes_behind(outputs) if type(node).__name__ == "AccumulateGrad"])
    return Quiet(result)


def nodes_of_other_threads() -> set[Any]:
    running = list(_running.values())
    # A hook's own pass waits for it, though on a GPU another thread began that pass. Each further GPU has a thread.
    if len(running) == 1 and torch._C._current_graph_task_id() != -1 and _gpus_in_use() <= 1:
        return set()
    return _nodes_behind([one for thread, outputs in running if thread != threading.get_ident() for one in outputs])


def _gpus_in_use() -> int:
    count = torch.cuda.device_count() if torch.cuda.is_initialized() else 0
    return sum(torch._C._cuda_hasPrimaryContext(device) for device in range(count))


def _nodes_behind(outputs: Any) -> set[Any]:
    found = set()
    nodes = [one.grad_fn if isinstance(one, torch.Tensor) else one.node for one in outputs]
    while nodes:
        node = nodes.pop()
        if node is not None and node not in found:
            found.add(node)
            nodes += [one for one, _ in node.next_functions]
    return found
