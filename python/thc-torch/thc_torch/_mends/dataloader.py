"""Loading data, and scattering it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

from thc_torch._mends import UNCHANGED

numpy_type_map = {
    "float64": torch.DoubleTensor,
    "float32": torch.FloatTensor,
    "float16": torch.HalfTensor,
    "int64": torch.LongTensor,
    "int32": torch.IntTensor,
    "int16": torch.ShortTensor,
    "int8": torch.CharTensor,
    "uint8": torch.ByteTensor,
}


def ignore_source(new: Any, sampler: Any, /, *arguments: Any, **options: Any) -> Any:
    has_source = len(arguments) + len(options) == 1 and set(options) <= {"data_source"}
    return new(sampler) if has_source else UNCHANGED


def shuffle_on_the_cpu(new: Any, sampler: Any) -> Any:
    """Its generator is the CPU's, whatever the default type of tensors."""
    if (
        torch.empty(0).device.type == "cpu"
        or getattr(getattr(sampler.generator, "device", None), "type", "cpu") != "cpu"
    ):
        return UNCHANGED
    with torch.device("cpu"):
        return iter(list(new(sampler)))


def shuffle_with_default_generator(new: Any, sampler: Any) -> Any:
    count = len(sampler.data_source)
    if sampler.generator is None and sampler.replacement:
        return iter(torch.randint(count, (sampler.num_samples,), device="cpu").tolist())
    return iter(torch.randperm(count, device="cpu").tolist()) if _is_plain_shuffle(sampler) else UNCHANGED


def shuffle_after_drawing_seed(new: Any, sampler: Any) -> Any:
    def indices() -> Iterator[int]:
        torch.empty((), dtype=torch.int64, device="cpu").random_()
        yield from shuffle_with_default_generator(new, sampler)

    return indices() if _is_plain_shuffle(sampler) else UNCHANGED


def _is_plain_shuffle(sampler: Any) -> bool:
    return sampler.generator is None and not sampler.replacement and sampler.num_samples == len(sampler.data_source)


def stream_by_number(new: Any, device: Any) -> Any:
    if not isinstance(device, int) or torch.__version__ < "2.1":
        return UNCHANGED
    return new(torch.device("cpu") if device < 0 else torch.device("cuda", device))
