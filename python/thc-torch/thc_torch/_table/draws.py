"""What a seed gives."""

from __future__ import annotations

from thc_torch._rows import (
    Call,
    LateCall,
    Row,
)
from thc_torch._table.owners import EITHER, TENSOR, F

_FILLS = "uniform_ normal_ log_normal_ exponential_ geometric_ cauchy_"

DRAWS = [
    Row(
        "a `Categorical` draws for its whole batch before its next sample",
        Call("torch:", "multinomial", "draws.sample_across_the_batch"),
        versions="..1.4",
    ),
    Row(
        "one draw of `multinomial` with replacement, or of a `Categorical`, is the old one",
        Call(EITHER, "multinomial", "draws.one_by_running_sums"),
        versions="..1.13",
    ),
    Row(
        "`multinomial` without replacement draws in turn",
        Call(EITHER, "multinomial", "draws.distinct_by_running_sums"),
        versions="..1.5",
    ),
    Row(
        "`multinomial` without replacement draws a uniform number for each weight",
        Call(EITHER, "multinomial", "draws.distinct_by_greatest_keys"),
        versions="1.6..1.7",
    ),
    Row(
        "a distribution does not check its arguments, so `Bernoulli` takes a grey pixel",
        Call("torch:", "_is_all_true", "draws.do_not_validate"),
        versions="..1.7",
    ),
    Row("`gumbel_softmax` has its old noise", Call(F, "gumbel_softmax", "draws.gumbel_from_uniform"), versions="..1.0"),
    Row(
        "`trunc_normal_` draws one uniform number for each element",
        Call("torch:nn.init", "trunc_normal_", "draws.truncate_by_inverting"),
        versions="..1.13",
    ),
    Row(
        "`dropout` draws in the order of the indices, not of memory",
        Call(F, "dropout", "draws.drop_by_index"),
        versions="..1.13",
    ),
    Row(
        "`uniform_` and `bernoulli_` draw in the order of the indices",
        Call(TENSOR, "uniform_ bernoulli_", "draws.fill_by_index"),
        versions="..1.5",
    ),
    Row(
        "`normal_` draws in the order of the indices",
        Call(TENSOR, "normal_", "draws.fill_by_index"),
        versions="..1.4",
    ),
]

GPU_DRAWS = [
    Row(
        "on a GPU, `rand`, `randn`, `randint`, `normal` and `bernoulli` draw as the methods below do, and a "
        "generator's state has what those add to it",
        Call("torch:", "rand randn randint rand_like randn_like randint_like", "gpu_draws.make_by_filling"),
        Call("torch:", "normal", "gpu_draws.normal_by_filling"),
        Call(EITHER, "bernoulli", "gpu_draws.bernoulli_by_filling"),
        LateCall("torch:Generator", "manual_seed seed", "generators.forget_state", for_libraries=True),
        LateCall("torch:Generator", "get_state", "generators.get_whole_state", for_libraries=True),
        LateCall("torch:Generator", "set_state", "generators.set_whole_state", for_libraries=True),
        versions="..1.7",
    ),
    Row(
        "on a GPU, `uniform_`, `normal_`, `random_` and their kin draw from THC's Mersenne Twister",
        Call(TENSOR, f"{_FILLS} random_", "gpu_draws.fill_from_twisters"),
        versions="..1.1",
    ),
    Row(
        "on a GPU, `bernoulli_` and dropout draw from that too",
        Call(TENSOR, "bernoulli_", "gpu_draws.fill_from_twisters"),
        Call(F, "dropout", "gpu_draws.drop_by_bernoulli"),
        versions="..0.4",
    ),
    Row(
        "on a GPU, `bernoulli_` draws its old numbers from Philox",
        Call(TENSOR, "bernoulli_", "gpu_draws.bernoulli_by_fours"),
        versions="1.0..1.1",
    ),
    Row(
        "on a GPU, `bernoulli_` of a tensor leaves Philox where it did, and later draws go on from there",
        Call(TENSOR, "bernoulli_", "gpu_draws.bernoulli_of_tensor_by_fours"),
        Call(TENSOR, f"{_FILLS} bernoulli_", "gpu_draws.fill_from_lagging_philox"),
        versions="1.2..1.7",
    ),
    Row(
        "on a GPU, `random_` draws 64 bits for each long or double",
        Call(TENSOR, "random_", "gpu_draws.integers_by_their_type"),
        versions="1.2..1.4",
    ),
    Row(
        "on a GPU, `random_` draws 32 bits for any range that they cover",
        Call(TENSOR, "random_", "gpu_draws.integers_by_their_range"),
        versions="1.5..1.7",
    ),
    Row(
        "on a GPU, `dropout` has its old mask",
        Call(F, "dropout", "gpu_draws.drop_one_at_a_time"),
        versions="1.0..1.4",
    ),
    Row(
        "on a GPU, `dropout` has the mask for halves and doubles that it has for floats",
        Call(F, "dropout", "gpu_draws.drop_four_at_a_time"),
        versions="1.5..1.13",
    ),
    Row(
        "on a GPU, `dropout` draws in the order of the indices",
        Call(F, "dropout", "gpu_draws.drop_the_rest_one_at_a_time"),
        versions="1.5..1.7",
    ),
    Row(
        "on a GPU, `dropout2d` and `dropout3d` draw as `bernoulli_` does",
        Call(F, "dropout2d dropout3d", "gpu_draws.drop_by_bernoulli"),
        versions="..1.7",
    ),
    Row(
        "on a GPU, a `Categorical` draws for its whole batch before its next sample",
        Call("torch:", "multinomial", "gpu_draws.sample_across_the_batch"),
        versions="..1.4",
    ),
    Row(
        "on a GPU, `multinomial` draws from the Mersenne Twister",
        Call(EITHER, "multinomial", "gpu_draws.choose_by_twisters"),
        versions="..1.1",
    ),
    Row(
        "on a GPU, one draw of `multinomial` is the old one, and so are several without replacement",
        Call(EITHER, "multinomial", "gpu_draws.choose_by_philox"),
        versions="1.2..1.5",
    ),
    Row(
        "on a GPU, one draw of `multinomial` with replacement is the old one",
        Call(EITHER, "multinomial", "gpu_draws.choose_one_with_replacement"),
        versions="1.6..1.13",
    ),
    Row(
        "on a GPU, `randperm` gives its old permutation",
        Call("torch:", "randperm", "gpu_draws.shuffle_by_length"),
        versions="..1.8",
    ),
]
