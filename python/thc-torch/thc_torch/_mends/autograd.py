"""Brings back autograd Functions that are instantiated and called, and the one-argument Tensor.index."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import torch

from thc_torch._report import report


def mend(_: Any) -> None:
    function: Any = torch.autograd.Function
    function.__call__ = _call


def restore_saved_variables(_: Any) -> None:
    context: Any = torch.autograd.function.BackwardCFunction
    if not hasattr(context, "saved_variables"):
        context.saved_variables = property(lambda one: one.saved_tensors)


def restore_index(_: Any) -> None:
    tensor_class: Any = torch.Tensor
    # Some versions have a new method of this name, which needs two arguments.
    new_method = getattr(tensor_class, "index", None)

    def index(self: Any, *arguments: Any, **options: Any) -> Any:
        if new_method and (len(arguments) != 1 or options):
            return new_method(self, *arguments, **options)
        report("restored Tensor.index")
        (indices,) = arguments
        return self[indices]

    tensor_class.index = index


def _call(function: Any, *inputs: Any) -> Any:
    kind: Any = type(function)
    report(f"running {kind.__module__}.{kind.__name__} as an old-style autograd Function")
    if isinstance(inspect.getattr_static(kind, "forward"), staticmethod):
        return kind.apply(*inputs)
    if not hasattr(kind, "_has_plain_context"):
        function.__class__ = _with_context(kind)
    return _OldStyle.apply(function, *inputs)


@functools.lru_cache(maxsize=None)
def _with_context(kind: Any) -> Any:
    """A subclass with plain attributes for those that PyTorch fills only in a node of the graph."""
    tuples = ("saved_tensors", "needs_input_grad", "to_save", "dirty_tensors", "non_differentiable")
    attributes = {
        **dict.fromkeys(tuples, ()),
        "saved_variables": property(lambda function: function.saved_tensors),
        "requires_grad": False,
        "_has_plain_context": True,
        "__module__": kind.__module__,
    }
    return type(kind)(kind.__name__, (kind,), attributes)


class _OldStyle(torch.autograd.Function):
    """One call of an old-style Function. It keeps what `forward` left on the instance, which may be called again."""

    @staticmethod
    def forward(context: Any, function: Any, *inputs: Any) -> Any:
        function.needs_input_grad = context.needs_input_grad[1:]
        function.requires_grad = any(function.needs_input_grad)
        before = dict(vars(function))
        result = function.forward(*inputs)
        attributes = vars(function)
        saved, dirty, constant = (
            attributes.pop(name, ()) for name in ("to_save", "dirty_tensors", "non_differentiable")
        )
        context.function = function
        context.attributes = {name: value for name, value in attributes.items() if before.get(name) is not value}

        # Aliases, because an output that is kept on the instance would own the graph that owns the instance.
        outputs = result if isinstance(result, tuple) else (result,)
        aliases = [
            output.detach() if torch.is_tensor(output) and not _among(output, dirty) else output for output in outputs
        ]
        context.save_for_backward(*saved)
        context.mark_dirty(*dirty)
        context.mark_non_differentiable(*(alias for alias, output in zip(aliases, outputs) if _among(output, constant)))
        return tuple(aliases) if isinstance(result, tuple) else aliases[0]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *output_gradients: Any) -> Any:
        function = context.function
        vars(function).update(context.attributes)
        function.needs_input_grad = context.needs_input_grad[1:]
        function.saved_tensors = context.saved_tensors
        try:
            # Old kernels ignore strides, and today's operators pass on expanded and permuted gradients.
            result = function.backward(*(None if one is None else one.contiguous() for one in output_gradients))
        finally:
            function.saved_tensors = ()
        gradients = list(result) if isinstance(result, (tuple, list)) else [result]
        # The shape of a gradient that nobody needs was not checked.
        for at, needed in enumerate(function.needs_input_grad[: len(gradients)]):
            if not needed:
                gradients[at] = None
        return (None, *gradients)


def _among(tensor: Any, tensors: tuple[Any, ...]) -> bool:
    return any(tensor is other for other in tensors)
