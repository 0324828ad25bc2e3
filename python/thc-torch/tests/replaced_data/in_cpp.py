"""`x.data = y` under a Function in C++. These hold as they are on the real PyTorch 1.8.1."""

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.cpp_extension import load

load("product", ["product.cpp"], ["-Wall", "-Wextra", "-Werror"], build_directory=".", is_python_module=False)
product = torch.ops.old.product


def leaf(value):
    return torch.full((1,), value, requires_grad=True)


def watch(tensor):
    return StorageWeakRef(tensor.storage())


def each_pass_has_its_own_values():
    x, weight, dropped, loss = leaf(2.0), leaf(3.0), torch.ones(1), 0
    for _ in range(2):
        loss = loss + product(product(x, weight), dropped)
        weight.data, dropped.data = weight.data * 5, dropped.data * 7
    del dropped
    for _ in range(2):
        assert [one.item() for one in torch.autograd.grad(loss, (x, weight), retain_graph=True)] == [108, 16]
        assert weight.item() == 75


def function_that_returns_a_view():
    x, factor = leaf(2.0), leaf(1.0)
    same = torch.ops.old.scale_gradient(x, factor)
    factor.data = factor.data * 5
    assert torch.autograd.grad(same, x)[0].item() == 1


def second_derivative():
    x, weight = leaf(2.0), leaf(3.0)
    first = product(product(x, x), weight)
    weight.data = weight.data * 5
    (slope,) = torch.autograd.grad((first * weight) ** 2, x, create_graph=True)
    # The square of 45 x ** 2.
    assert slope.item() == 64800 and torch.autograd.grad(slope, x)[0].item() == 97200


def change_in_place_is_still_an_error():
    for changes_first in (True, False):
        factor, other = torch.ones(1), torch.ones(1)
        loss, kept = product(leaf(2.0), factor), product(leaf(2.0), other)
        if changes_first:
            factor += 1
        other.data = torch.zeros(1)
        if not changes_first:
            factor += 1
        kept.backward()
        try:
            loss.backward()
        except RuntimeError:
            continue
        raise AssertionError("the pass did not fail")


def old_data_goes_with_its_graph():
    for runs in (True, False):
        weight = leaf(3.0)
        loss, old = product(leaf(2.0), weight), watch(weight)
        weight.data = weight.data * 5
        assert not old.expired()
        if runs:
            loss.backward()
        else:
            del loss
        assert old.expired()


each_pass_has_its_own_values()
function_that_returns_a_view()
second_derivative()
change_in_place_is_still_an_error()
old_data_goes_with_its_graph()
