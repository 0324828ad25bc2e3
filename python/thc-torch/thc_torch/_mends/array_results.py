"""NumPy's functions whose results have changed since NumPy 1, other than by promotion."""

from __future__ import annotations

from typing import Any

import numpy

from thc_torch._mends import UNCHANGED, Quiet, argument


def order_ties_as_before(new: Any, /, *arguments: Any, **options: Any) -> Any:
    """Only a type with no vector instructions still gets the old algorithm."""
    values, is_sort = _plain_array(arguments), new.__name__ == "argsort"
    if values is None or options.get("stable") or (is_sort and _has_other_kind(arguments, options)):
        return UNCHANGED
    # A partition also leaves unequal values in another order.
    if is_sort and not _has_ties(values, argument(arguments, options, 1, "axis", -1)):
        return UNCHANGED
    return new(values.astype(numpy.longdouble), *arguments[1:], **options)


def _plain_array(arguments: tuple[Any, ...]) -> Any:
    if not arguments or type(arguments[0]) not in (numpy.ndarray, list, tuple):
        return None
    values = numpy.asarray(arguments[0])
    return values if values.ndim and values.dtype.kind in "iuf" and values.itemsize in (4, 8) else None


def _has_other_kind(arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    return not str(argument(arguments, options, 2, "kind") or "quicksort").startswith("q")


def _has_ties(values: Any, axis: int | None) -> bool:
    ordered = numpy.sort(values, axis).swapaxes(0, axis or 0)
    return not (ordered[:-1] < ordered[1:]).all()


def flatten_inverse(new: Any, /, *arguments: Any, **options: Any) -> Any:
    if not argument(arguments, options, 2, "return_inverse"):
        return UNCHANGED
    parts, at = new(*arguments, **options), 2 if argument(arguments, options, 1, "return_index") else 1
    return Quiet(parts) if parts[at].ndim == 1 else (*parts[:at], parts[at].ravel(), *parts[at + 1 :])


def solve_for_stacked_vectors(new: Any, /, a: Any, b: Any) -> Any:
    are_vectors = numpy.ndim(b) == numpy.ndim(a) - 1 > 1
    return new(a, numpy.asanyarray(b)[..., None])[..., 0] if are_vectors else UNCHANGED


def cut_at_machine_precision(new: Any, /, *arguments: Any, **options: Any) -> Any:
    return UNCHANGED if len(arguments) > 2 or "rcond" in options else new(*arguments, rcond=-1, **options)


def estimate_bins_without_limits(new: Any, /, a: Any, bins: Any = 10, *rest: Any, **options: Any) -> Any:
    """Today a bin of integers is at least 1 wide, and "auto" limits their number."""
    if not isinstance(bins, str) or options.get("weights") is not None:
        return UNCHANGED
    values, span = numpy.asarray(a), argument(rest, options, 0, "range")
    values = values if values.dtype.kind == "f" else values.astype(float)
    # Looking it up would give the mended one, as this module acts for the project.
    edges = vars(numpy)["histogram_bin_edges"]
    count = max(len(edges(values, rule, span)) for rule in (("fd", "sturges") if bins == "auto" else (bins,))) - 1
    return new(a, count, *rest, **options)


def sign_of_real_part(new: Any, /, *arguments: Any, **options: Any) -> Any:
    values = arguments[0] if len(arguments) == 1 and not options else None
    if not isinstance(values, (complex, numpy.ndarray, numpy.generic)) or not numpy.iscomplexobj(values):
        return UNCHANGED
    return new(numpy.where(values.real == 0, values.imag, values.real)).astype(numpy.asarray(values).dtype)


def several_as_list(new: Any, /, *arguments: Any, **options: Any) -> Any:
    result = new(*arguments, **options)
    return list(result) if type(result) is tuple else Quiet(result)


def scalar_without_type(new: Any, scalar: Any) -> Any:
    return repr(scalar.item()) if isinstance(scalar, numpy.character) else str(scalar)
