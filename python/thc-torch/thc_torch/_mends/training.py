"""Optimisers and schedulers."""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from thc_torch._mends import UNCHANGED, argument, call_with

_SETS_MANY_COUNTERS = torch.__version__ >= "2.7"


def leave_zeros(new: Any, owner: Any, /, *arguments: Any, **options: Any) -> Any:
    return UNCHANGED if arguments or options else new(owner, set_to_none=False)


def norm_is_a_number(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return float(new(*arguments, **options))


def _around_own_step(change: Callable[[Any], contextlib.AbstractContextManager[None]]) -> Callable[..., Any]:
    """A mend of the optimiser's construction, so it holds whoever takes the step: a scaler, say.

    Hooks would also run around a subclass's step, which has its own arithmetic, and before the closure.
    """

    def mend(new: Any, optimizer: Any, /, *arguments: Any, **options: Any) -> Any:
        # First, as construction gives a subclass its own copy of the step.
        _wrap_step(torch.optim.SGD if isinstance(optimizer, torch.optim.SGD) else torch.optim.Adam)
        new(optimizer, *arguments, **options)
        # Loading a state comes here again.
        vars(optimizer).setdefault("_thc_torch_changes", set()).add(change)

    return mend


@functools.lru_cache(maxsize=None)
def _wrap_step(kind: Any) -> None:
    todays = kind.step

    @functools.wraps(todays)
    def step(optimizer: Any, closure: Any = None) -> Any:
        changes = vars(optimizer).get("_thc_torch_changes")
        if not changes:
            return todays(optimizer, closure)
        with torch.enable_grad():
            loss = closure() if closure else None
        with contextlib.ExitStack() as undo:
            for change in changes:
                undo.enter_context(change(optimizer))
            todays(optimizer)
        return loss

    kind.step = step


@contextlib.contextmanager
def _early_epsilon(optimizer: Any) -> Iterator[None]:
    groups = optimizer.param_groups
    optimizer.param_groups = [
        {**group, "params": weights, "eps": group["eps"] / math.sqrt(1 - group["betas"][1] ** (steps + 1))}
        for group in groups
        for steps, weights in _by_steps(optimizer, group["params"]).items()
    ]
    try:
        yield
    finally:
        optimizer.param_groups = groups


def _by_steps(optimizer: Any, weights: list[Any]) -> dict[float, list[Any]]:
    found = collections.defaultdict(list)
    for weight in weights:
        found[float(optimizer.state.get(weight, {}).get("step", 0))].append(weight)
    return found


@contextlib.contextmanager
def _decay_in_gradient(optimizer: Any) -> Iterator[None]:
    decaying = []
    for group in optimizer.param_groups:
        weights = [weight for weight in group["params"] if weight.grad is not None] if group["weight_decay"] else []
        if weights and not group.get("decoupled_weight_decay") and not group.get("maximize"):
            with torch.no_grad():
                torch._foreach_add_([weight.grad for weight in weights], weights, alpha=group["weight_decay"])
            decaying.append((group, group["weight_decay"]))
            group["weight_decay"] = 0
    try:
        yield
    finally:
        for group, decay in decaying:
            group["weight_decay"] = decay


add_epsilon_early = _around_own_step(_early_epsilon)
leave_decay_in_gradient = _around_own_step(_decay_in_gradient)


def step_unseen_by_autograd(new: Any, optimizer: Any, /, *arguments: Any, **options: Any) -> None:
    new(optimizer, *arguments, **options)
    # Loading a state comes here again.
    if "_thc_torch_versions" not in vars(optimizer):
        optimizer._thc_torch_versions = []
        optimizer.register_step_pre_hook(_note_versions)
        optimizer.register_step_post_hook(_restore_versions)


def _weights_of(optimizer: Any) -> list[Any]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]


def _note_versions(optimizer: Any, *_: Any) -> None:
    optimizer._thc_torch_versions = [weight._version for weight in _weights_of(optimizer)]


def _restore_versions(optimizer: Any, *_: Any) -> None:
    set_counter = torch._C._autograd._unsafe_set_version_counter
    if _SETS_MANY_COUNTERS:
        set_counter(_weights_of(optimizer), optimizer._thc_torch_versions)
    else:
        for weight, version in zip(_weights_of(optimizer), optimizer._thc_torch_versions):
            set_counter(weight, version)


def load_a_copy(new: Any, optimizer: Any, state_dict: Any) -> Any:
    return new(optimizer, copy.deepcopy(state_dict))


def restore_base_of_schedulers(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """It is now a sibling of the others, so `isinstance` would miss them."""
    schedulers = torch.optim.lr_scheduler
    for kind in schedulers.LRScheduler.__subclasses__():
        if kind.__module__ == schedulers.__name__ and kind not in (
            schedulers._LRScheduler,
            schedulers.ReduceLROnPlateau,
        ):
            kind.__bases__ = (schedulers._LRScheduler,)
    return new(*arguments, **options)


def step_size_may_be_a_float(new: Any, _: Exception, /, *arguments: Any, **options: Any) -> Any:
    size = argument(arguments, options, 2, "step_size")
    is_whole = isinstance(size, float) and size.is_integer()
    return call_with(new, arguments, options, step_size=int(size)) if is_whole else UNCHANGED


def betas_as_floats(new: Any, error: Exception, optimizer: Any, /, *arguments: Any, **options: Any) -> Any:
    if "betas must be" not in str(error):
        return UNCHANGED
    named = inspect.signature(new).bind(optimizer, *arguments, **options)
    named.arguments["betas"] = tuple(map(float, named.arguments["betas"]))
    return new(*named.args, **named.kwargs)


def begin_before_first_epoch(new: Any, scheduler: Any, /, *arguments: Any, **options: Any) -> None:
    new(scheduler, *arguments, **options)
    scheduler.last_epoch -= 1


def resume_at_last_epoch(new: Any, scheduler: Any, optimizer: Any, last_epoch: int = -1, *_: Any) -> Any:
    return UNCHANGED if last_epoch < 0 else new(scheduler, optimizer, last_epoch - 1)


def rates_from_epoch(new: Any, scheduler: Any) -> Any:
    return scheduler._get_closed_form_lr()


def epoch_0_is_the_start(new: Any, scheduler: Any) -> Any:
    """Today the start is the scheduler's construction, at whatever epoch."""
    is_initial, is_first = getattr(scheduler, "_is_initial", None), scheduler.last_epoch == 0
    return UNCHANGED if is_initial in (None, is_first) else _rates_as_if(new, scheduler, "_is_initial", is_first)


def resume_from_last_rate(new: Any, scheduler: Any) -> Any:
    """Today its first step computes the rate from the epoch."""
    if scheduler._step_count != 1 or scheduler.last_epoch <= 0:
        return UNCHANGED
    return _rates_as_if(new, scheduler, "_step_count", 0)


def _rates_as_if(get_lr: Any, scheduler: Any, attribute: str, value: Any) -> Any:
    actual = getattr(scheduler, attribute)
    setattr(scheduler, attribute, value)
    try:
        return get_lr(scheduler)
    finally:
        setattr(scheduler, attribute, actual)


def step_to_epoch(new: Any, scheduler: Any, epoch: int | None = None) -> None:
    scheduler.last_epoch = scheduler.last_epoch + 1 if epoch is None else epoch
    scheduler._get_lr_called_within_step = True
    scheduler._last_lr = list(scheduler.get_lr())
    for group, rate in zip(scheduler.optimizer.param_groups, scheduler._last_lr):
        group["lr"] = rate


def drop_verbose(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    """It was the last argument."""
    if not isinstance(error, TypeError):
        return UNCHANGED
    if "verbose" in options:
        return new(*arguments, **{name: value for name, value in options.items() if name != "verbose"})
    is_extra = len(arguments) == len(inspect.signature(new).parameters) + 1 and isinstance(arguments[-1], bool)
    return new(*arguments[:-1], **options) if is_extra else UNCHANGED


def drop_plateaus_verbose(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """It stood where the threshold, a float, does now."""
    if len(arguments) <= 5 or not isinstance(arguments[5], bool):
        return UNCHANGED
    return new(*arguments[:5], *arguments[6:], **options)


def zero_gradients(value: Any) -> None:
    if not isinstance(value, torch.Tensor):
        for item in value:
            zero_gradients(item)
    elif value.grad is not None:
        value.grad.detach_().zero_()
