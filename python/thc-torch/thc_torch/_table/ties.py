"""Which of equal values is chosen."""

from __future__ import annotations

from thc_torch._rows import (
    Call,
    Row,
)
from thc_torch._table.owners import BOXES, EITHER

TIES = [
    Row(
        "on the CPU, `sort` and `argsort` leave equal values in their old order",
        Call(EITHER, "sort argsort", "ties.sort_on_the_cpu"),
        versions="..1.6",
    ),
    Row(
        "on the CPU, `topk` chooses among equal values as it did",
        Call(EITHER, "topk", "ties.topk_on_the_cpu"),
        versions="..1.1",
    ),
    Row(
        "on a GPU, `sort`, `argsort` and `topk` leave equal values in their old order",
        Call(EITHER, "sort argsort", "ties.sort_on_a_gpu"),
        Call(EITHER, "topk", "ties.topk_on_a_gpu"),
        versions="..1.12",
    ),
    Row(
        "on the CPU, `max` and `min` of a contiguous tensor choose the last of equal values",
        Call(EITHER, "max min", "ties.last_if_contiguous"),
        versions="..1.5",
    ),
    Row(
        "on the CPU, `argmax` and `argmin` choose as `max` and `min` do",
        Call(EITHER, "argmax argmin", "ties.last_if_contiguous"),
        versions="..1.2",
    ),
    Row(
        "on the CPU, `argmax` and `argmin` choose the last of equal values",
        Call(EITHER, "argmax argmin", "ties.last_always"),
        versions="1.3..1.6",
    ),
    Row(
        "on a GPU, `max` and `min` choose among equal values as they did",
        Call(EITHER, "max min", "ties.first_in_lanes"),
        versions="..1.5",
    ),
    Row(
        "on a GPU, `argmax` and `argmin` choose as `max` and `min` do",
        Call(EITHER, "argmax argmin", "ties.first_in_lanes"),
        versions="..1.2",
    ),
    Row(
        "on a GPU, `argmax` and `argmin` choose among equal values as they did",
        Call(EITHER, "argmax argmin", "ties.last_in_blocks"),
        versions="1.3..1.6",
    ),
    Row(
        "on a GPU, `max` and `min` choose as `argmax` and `argmin` do",
        Call(EITHER, "max min", "ties.last_in_blocks"),
        versions="1.6..1.6",
    ),
    Row(
        "on a GPU, `median` along a dimension chooses as `sort` does",
        Call(EITHER, "median", "ties.median_by_sorting"),
        versions="..1.0",
    ),
    Row(
        "on a GPU, `mode` gives its old choice among equally frequent values, and its old index",
        Call(EITHER, "mode", "ties.mode_on_a_gpu"),
        versions="..1.9",
    ),
    Row(
        "on the CPU, `median` along a dimension chooses as `kthvalue` does, which takes NaN as the greatest",
        Call(EITHER, "median", "ties.median_by_selection"),
        versions="..1.7",
    ),
    Row(
        "on the CPU, `mode` gives its old index",
        Call(EITHER, "mode", "ties.mode_on_the_cpu"),
        versions="..1.8",
    ),
    Row(
        "on the CPU, torchvision's `nms` takes equal scores in the old order of `sort`",
        Call(BOXES, "nms batched_nms", "ties.suppress_by_quicksort"),
        versions="..1.6",
    ),
    Row(
        "on the CPU, torchvision's `nms` does not sort stably",
        Call(BOXES, "nms batched_nms", "ties.suppress_by_unstable_sort"),
        versions="1.7..1.10",
    ),
    Row(
        "on a GPU, torchvision's `nms` takes equal scores in the old order of `sort`",
        Call(BOXES, "nms batched_nms", "ties.suppress_on_a_gpu"),
        versions="..1.10",
    ),
    Row("`unique` does not sort by default", Call(EITHER, "unique", "ties.unique_is_unsorted"), versions="..1.0"),
    Row(
        "on the CPU, an unsorted `unique` has its old order",
        Call(EITHER, "unique", "ties.unique_in_hash_order"),
        versions="..1.13",
    ),
]
