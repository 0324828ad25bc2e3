"""`x.data = y` beside other threads. These hold on the real PyTorch 1.8.1 too.

python threads.py [NAME...]
"""

import faulthandler
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import torch

CASES = {}


def case(function):
    CASES[function.__name__] = function


def leaf(value):
    return torch.full((1,), value, requires_grad=True)


def at_once(*functions):
    with ThreadPoolExecutor(len(functions)) as pool:
        return [future.result() for future in [pool.submit(function) for function in functions]]


def repeat_beside(step, work):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            step()

    def work_once():
        try:
            work()
        finally:
            done.set()

    at_once(repeat, work_once)


def train(steps, layers=1, changed_views=0):
    x, factor = leaf(2.0), torch.ones(1)
    for _ in range(steps):
        loss = x
        for _ in range(layers):
            loss = loss * factor
        for _ in range(changed_views):
            loss[:1].mul_(1)
        # Enough to start the collector.
        lists = [[] for _ in range(700)]
        factor.data = factor.data * 7
        assert torch.autograd.grad(loss, x)[0].item() == 1 and lists
        factor.data = factor.data / 7


@case
def trainers_keep_their_own_values():
    at_once(*[lambda: train(500)] * 4)


@case
def trainers_change_views():
    at_once(*[lambda: train(100, changed_views=20)] * 4)


@case
def another_thread_clears_gradients():
    weights = [leaf(1.0) for _ in range(20)]

    def clear():
        for weight in weights:
            weight.grad = torch.ones(1)
        for weight in weights:
            weight.grad = None

    def replace():
        weight = leaf(1.0)
        for _ in range(10_000):
            square = weight * weight
            weight.data = square.data

    repeat_beside(clear, replace)


@case
def running_graph_is_left_alone():
    """To touch it is a race, which crashes only now and then."""
    started, replaced = threading.Barrier(2), threading.Barrier(2)
    loss = leaf(2.0) * leaf(3.0)
    loss.register_hook(lambda _: [started.wait(), replaced.wait()].clear())
    at_once(loss.backward, lambda: [started.wait(), train(1), replaced.wait()])
    assert not loss.grad_fn.metadata


@case
def graph_is_made_by_another_thread():
    x, weight = leaf(2.0), leaf(3.0)
    for wanted in (3, 15):
        (loss,) = at_once(lambda: x * weight)
        weight.data = weight.data * 5
        assert torch.autograd.grad(loss, x)[0].item() == wanted


@case
def forked_child_replaces_data():
    def fork():
        for _ in range(10):
            child = os.fork()
            if child == 0:
                signal.alarm(20)
                x = torch.ones(2)
                head = x[:1]
                x.data = torch.zeros(2)
                os._exit(int(head.item() != 1))
            assert os.waitpid(child, 0)[1] == 0

    repeat_beside(lambda: train(1, layers=300), fork)


# A deadlock fails.
faulthandler.dump_traceback_later(200, exit=True)
sys.setswitchinterval(1e-6)
for name in sys.argv[1:] or CASES:
    CASES[name]()
