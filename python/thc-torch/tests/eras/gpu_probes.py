"""Seeded draws and ties on a GPU. Prints `GPU name: checksum`. Runs on Python 3.6 and later.

gpu_answers.json has what real releases give: their own kernels ran on an H100, with the launches that each release
makes for these calls. Philox draws few enough numbers here that the model of GPU does not matter.
"""

import zlib

import numpy as np
import torch
import torch.nn.functional as F


def empty(*shape, dtype=torch.float32):
    return torch.empty(*shape, dtype=dtype, device="cuda")


def ones(*shape, dtype=torch.float32):
    return empty(*shape, dtype=dtype).fill_(1)


def shares(*shape):
    return torch.from_numpy(np.random.RandomState(1).rand(*shape).astype(np.float32)).cuda()


def ties(*shape):
    return torch.from_numpy(np.random.RandomState(2).randint(0, 4, shape).astype(np.float32)).cuda()


def seeded(draw):
    """The later draws show where the generator was left."""

    def probe():
        torch.manual_seed(3)
        return [draw(), empty(3).uniform_(), empty(40).bernoulli_(0.5), draw()]

    return probe


def after_bernoulli(draw):
    return lambda: (torch.bernoulli(shares(9)), draw())[1]


DRAWS = {
    "uniform": lambda: empty(700).uniform_(-1, 3),
    "uniform_doubles": lambda: empty(700, dtype=torch.float64).uniform_(),
    "normal": lambda: empty(700).normal_(1, 2),
    "normal_doubles": lambda: empty(700, dtype=torch.float64).normal_(),
    "normal_transposed": lambda: empty(30, 20).t().normal_(),
    "normal_of_tensors": lambda: torch.normal(shares(99), shares(99)),
    "log_normal": lambda: empty(99).log_normal_(1, 0.5),
    "exponential": lambda: empty(700).exponential_(2),
    "cauchy": lambda: empty(99).cauchy_(1, 2),
    "geometric": lambda: empty(700).geometric_(0.3),
    "random": lambda: empty(700).random_(),
    "random_bytes": lambda: empty(700, dtype=torch.uint8).random_(2, 99),
    "random_longs": lambda: empty(700, dtype=torch.int64).random_(),
    "random_31_bits": lambda: empty(700, dtype=torch.int64).random_(2**31),
    "random_40_bits": lambda: empty(700, dtype=torch.int64).random_(-5, 2**40),
    "rand": lambda: torch.rand(30, 20, device="cuda"),
    "randn": lambda: torch.randn((30, 20), device="cuda", requires_grad=True),
    "randn_like": lambda: torch.randn_like(empty(30, 20).t()),
    "randint": lambda: torch.randint(2, 7, (700,), device="cuda"),
    "randint_like": lambda: torch.randint_like(empty(700), high=7),
    "randperm": lambda: torch.randperm(99, device="cuda"),
    "randperm_long": lambda: torch.randperm(30000, device="cuda"),
    "xavier": lambda: torch.nn.init.xavier_uniform_(empty(30, 20)),
    "normal_distribution": lambda: torch.distributions.Normal(shares(99), shares(99)).rsample(),
    "bernoulli": lambda: empty(3000).bernoulli_(0.3),
    "bernoulli_of_tensor": lambda: shares(3001).bernoulli(),
    "dropout": lambda: F.dropout(ones(700), 0.3, True),
    "dropout_odd": lambda: F.dropout(ones(701), 0.3, True),
    "dropout_halves": lambda: F.dropout(ones(800, dtype=torch.float16), 0.5, True),
    "dropout_transposed": lambda: torch.nn.Dropout(0.3)(ones(30, 20).t()),
    "dropout_in_place": lambda: F.dropout(ones(700), 0.3, True, True),
    "dropout2d": lambda: F.dropout2d(ones(8, 30, 2, 2), 0.3, True),
    "multinomial": lambda: shares(900, 50).multinomial(1),
    "multinomial_one_row": lambda: shares(3000).multinomial(1, True),
    "multinomial_distinct": lambda: torch.multinomial(shares(7, 50), 9),
    "categorical": lambda: torch.distributions.Categorical(shares(7, 50)).sample((3,)),
    # These have answers only for the Mersenne Twister.
    "twister_all_blocks": lambda: torch.rand(120000, device="cuda"),
    "twister_replacement": lambda: shares(210, 50).multinomial(9, True),
    "twister_distinct": lambda: shares(900, 50).multinomial(3),
}
LATER = ("uniform", "normal", "exponential", "randint", "random_40_bits", "bernoulli", "dropout", "dropout_odd")
DRAWS.update({f"{name}_after_bernoulli": after_bernoulli(DRAWS[name]) for name in LATER})
PROBES = {name: seeded(draw) for name, draw in DRAWS.items()}

SHORT = [((40, 3), 1), ((40, 10), 1), ((40, 100), 1), ((33, 40), 0), ((2, 21, 9, 9), 1), ((1, 1000), 1), ((900, 9), 0)]
LONG = [((3, 20000), 1), ((3000, 40), 0), ((300000,), 0)]
PROBES["max"] = lambda: [ties(*shape).max(dim)[1] for shape, dim in SHORT + LONG]
PROBES["argmax"] = lambda: [ties(*shape).argmax(dim) for shape, dim in SHORT + LONG]
PROBES["argmin_of_all"] = lambda: [torch.argmin(ties(*shape)) for shape, _ in SHORT]
PROBES["sort"] = lambda: [ties(*shape).sort(dim, True)[1] for shape, dim in SHORT]
PROBES["mode"] = lambda: [part for shape, dim in SHORT for part in ties(*shape).mode(dim)]
PROBES["sorted_median"] = lambda: [ties(*shape).median(dim)[1] for shape, dim in SHORT + LONG]


def checksum(arrays):
    """Last digits do not count."""
    return zlib.crc32(np.concatenate([np.floor(8 * array.astype(np.float64)).ravel() + 0.0 for array in arrays]))


def main(names):
    for name in names:
        print(f"GPU {name}: {checksum(tensor.detach().cpu().numpy() for tensor in PROBES[name]())}", flush=True)
