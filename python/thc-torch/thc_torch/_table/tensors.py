"""Arithmetic, layouts and autograd."""

from __future__ import annotations

from thc_torch._rows import (
    Call,
    LateCall,
    Restore,
    Retry,
    Row,
    Setup,
    same,
)
from thc_torch._table.owners import EITHER, TENSOR, F

_COMPARE = "lt le gt ge eq ne"
_COMPARISONS = f"{_COMPARE} __lt__ __le__ __gt__ __ge__ __eq__ __ne__"
_SUMS = "add sub __add__ __radd__ __sub__ __rsub__"
_PRODUCTS = "mul __mul__ __rmul__"
_QUOTIENTS = "div __truediv__ __floordiv__"
_SUMS_IN_PLACE = "add_ sub_ __iadd__ __isub__"
_MASKED = "masked_fill masked_select masked_scatter where"
_UNARY = "abs neg exp log sqrt sin cos tanh sigmoid pow clamp round floor ceil sign reciprocal"
_SOLVERS = {
    **same(
        "linalg", "rfft irfft ifft symeig eig solve lstsq matrix_rank qr cholesky potrf potrs potri btrifact btrisolve"
    ),
    "gesv": "linalg:solve",
    "gels": "linalg:lstsq",
    "trtrs": "torch:triangular_solve",
}

ARITHMETIC = [
    Row(
        "a comparison gives bytes, which can be added, subtracted and given any value",
        Call(TENSOR, f"{_SUMS} {_QUOTIENTS} neg __neg__ new new_full new_tensor type", "masks.as_bytes"),
        Call(EITHER, "argmax argmin topk median abs clamp dot mm matmul", "masks.as_bytes"),
        Call("torch:", "add sub div", "masks.as_bytes"),
        Call(TENSOR, "type_as", "masks.cast_to_bytes"),
        Call(TENSOR, f"{_PRODUCTS} {_COMPARISONS} masked_fill", "masks.as_bytes_beside_a_scalar"),
        Call("torch:", "mul", "masks.as_bytes_beside_a_scalar"),
        Call(TENSOR, "numpy __array__", "masks.share_as_bytes"),
        Call(TENSOR, _SUMS_IN_PLACE, "masks.become_bytes"),
        Retry(TENSOR, "scatter_ scatter_add_ index_copy_ index_add_ index_put_ masked_scatter_", "masks.write_bytes"),
        Retry("torch:", "index_select gather", "masks.as_bytes_after"),
        Call(
            TENSOR,
            "__setitem__ fill_ masked_fill_ index_fill_ scatter_ mul_ __imul__ __iand__ __ior__",
            "masks.become_bytes_for_a_number",
        ),
        versions="..1.1",
    ),
    Row("the `dtype` of a comparison is `uint8`", LateCall(TENSOR, "dtype", "masks.type_is_bytes"), versions="..1.1"),
    Row(
        "`1 - mask` and the `argmax` of a mask work",
        Retry(TENSOR, "sub __sub__ __rsub__ argmax argmin", "masks.as_bytes_after"),
        Retry("torch:", "argmax argmin", "masks.as_bytes_after"),
        sign=r"\b1(\.0?)? *- *[\w.]*mask\b",
    ),
    Row("`~` of bytes is logical", Call(TENSOR, "__invert__", "masks.invert_logically"), versions="..1.1"),
    Row(
        "`masked_fill` and its kin, and attention, take a mask of bytes",
        Retry(F, "_canonical_mask", "masks.as_bools_after"),
        Retry(TENSOR, f"{_MASKED} masked_fill_ masked_scatter_", "masks.take_bytes"),
        Retry("torch:", _MASKED, "masks.take_bytes"),
        sign=r"\bmasked_\w+\(.*(ByteTensor|\.byte\(\)|uint8)",
    ),
    Row(
        "the sum of integers is a plain number, so dividing it keeps the fraction",
        Call(
            TENSOR,
            "__add__ __radd__ __sub__ __rsub__ __mul__ __rmul__ __truediv__ __rtruediv__",
            "integers.reduction_is_a_number",
        ),
        versions="..0.3",
    ),
    Row(
        "a float beside a tensor of integers is cut to an integer",
        Call(TENSOR, f"{_SUMS} {_PRODUCTS} {_QUOTIENTS} {_COMPARISONS} pow __pow__", "integers.cast_scalars"),
        Call("torch:", f"add sub mul div pow {_COMPARE}", "integers.cast_scalars"),
        versions="..1.2",
    ),
    Row(
        "arithmetic in place on integers takes a float, and divides by truncating",
        Retry(TENSOR, f"{_SUMS_IN_PLACE} mul_ __imul__ clamp_", "integers.cast_scalars_after"),
        Retry(TENSOR, "div_ __itruediv__", "integers.truncate_in_place"),
    ),
    Row(
        "`/` of integers truncates",
        Call(TENSOR, "div __truediv__", "integers.truncate"),
        Call("torch:", "div", "integers.truncate"),
        versions="..1.5",
    ),
    Row(
        "a number over integers gives integers",
        Call(TENSOR, "__rtruediv__", "integers.truncate_reciprocal"),
        versions="..1.6",
    ),
    Row(
        "a power of integers gives integers",
        Call(TENSOR, "pow __pow__", "integers.power_stays_whole"),
        Call(TENSOR, "__rpow__", "integers.cast_scalars"),
        versions="..1.5",
    ),
    Row(
        "`%` of integers cuts a float to an integer",
        Call(TENSOR, "remainder __mod__", "integers.cast_scalars"),
        versions="..1.7",
    ),
    Row(
        "`clamp` of integers cuts its bounds to integers",
        Call(EITHER, "clamp", "integers.cast_scalars"),
        versions="..1.11",
    ),
    Row("`x //= y` makes a new tensor", Call(TENSOR, "__ifloordiv__", "tensors.not_in_place"), versions="..1.4"),
    Row(
        "`//` rounds toward zero",
        Call(TENSOR, "floor_divide __floordiv__", "integers.floor_toward_zero"),
        Call("torch:", "floor_divide", "integers.floor_toward_zero"),
        Call(TENSOR, "__rfloordiv__", "integers.floor_toward_zero_reflected"),
        Call(TENSOR, "floor_divide_ __ifloordiv__", "integers.floor_toward_zero_in_place"),
        versions="..1.12",
    ),
    Row(
        "`torch.full` of an integer gives floats",
        Call("torch:", "full", "integers.default_to_float"),
        sign=r"\btorch\.full\((?!.*dtype)",
        versions="..1.5",
    ),
    Row(
        "`torch.arange` gives floats",
        Call("torch:", "arange", "integers.default_to_float"),
        sign=r"\btorch\.arange\((?!.*dtype)",
        versions="..0.4.0",
    ),
    Row(
        "`torch.arange` of NumPy's integers gives floats",
        Call("torch:", "arange", "integers.numpy_integers_as_floats"),
        versions="0.4.1..1.4",
    ),
    Row(
        "`torch.randint` gives floats",
        Call("torch:", "randint", "integers.default_to_float"),
        sign=r"\btorch\.randint\((?!.*dtype)",
        versions="..0.4",
    ),
]

TENSORS = [
    Row(
        "`x.data.resize_` and its kin reshape `x` itself",
        Call(TENSOR, "data", "tensors.note_owner_of_data"),
        Call(TENSOR, "resize_ resize_as_ set_ squeeze_ unsqueeze_ t_ transpose_", "tensors.reshape_owner_too"),
        sign=r"\.data\.(resize|resize_as|set|squeeze|unsqueeze|t|transpose)_\(",
        versions="..1.0",
    ),
    Row(
        "after `x.data = y`, a graph that has used `x` still has its old values",
        Call(TENSOR, "data=", "saved.keep_saved_values"),
        LateCall("torch:_C._ImperativeEngine", "run_backward", "passes.note_pass", for_libraries=True),
        versions="..1.9",
    ),
    Row(
        "`clone`, casts and `zeros_like` give contiguous tensors",
        Call(TENSOR, "clone cuda cpu to type type_as float double half long int byte", "tensors.pack_result"),
        Call("torch:", "zeros_like ones_like empty_like full_like rand_like randn_like", "tensors.make_packed"),
        versions="..1.4",
    ),
    Row(
        "arithmetic with a contiguous tensor gives a contiguous one",
        Call(TENSOR, f"{_SUMS} {_PRODUCTS} __truediv__", "tensors.pack_mixed_result"),
        versions="..1.3",
    ),
    Row(
        "functions of each element give contiguous tensors",
        Call(EITHER, _UNARY, "tensors.pack_result"),
        Call(TENSOR, "__neg__ __pow__", "tensors.pack_result"),
        Call(F, "leaky_relu", "tensors.pack_result"),
        versions="..1.6",
    ),
    Row("`cat` gives a contiguous tensor", Call("torch:", "cat", "tensors.pack_any_result"), versions="..1.5"),
    Row(
        "`nonzero`, `flip` and `sort` give contiguous tensors",
        Call(EITHER, "nonzero flip", "tensors.pack_any_result"),
        Call(EITHER, "sort argsort", "tensors.pack_input"),
        versions="..1.9",
    ),
    Row(
        "comparisons give contiguous tensors",
        Call(TENSOR, _COMPARISONS, "tensors.pack_result"),
        Call("torch:", _COMPARE, "tensors.pack_result"),
        versions="..1.6",
    ),
    Row("`view` copies a tensor that is no longer contiguous", Retry(TENSOR, "view", "tensors.view_as_reshape")),
    Row(
        "`loss.data[0]` of a scalar is that scalar, as a tensor",
        Call(TENSOR, "__getitem__", "tensors.first_of_scalar_as_tensor"),
        versions="0.4..0.4",
    ),
    Row(
        "`loss.data[0]` of a scalar gives its number",
        Retry(TENSOR, "__getitem__", "tensors.first_of_scalar"),
        sign=r"\.data\[0\]",
    ),
    Row(
        "a NumPy array of bytes holds indices, and is no mask",
        Call(TENSOR, "__getitem__ __setitem__", "tensors.array_of_bytes_as_indices"),
        versions="..1.0",
    ),
    Row(
        "as an index, a NumPy array with few rows has a row for each dimension",
        Call(TENSOR, "__getitem__ __setitem__", "tensors.rows_of_array_as_indices"),
        versions="..1.13",
    ),
    Row(
        "an index may be on another device, and a mask of another shape if it has as many elements",
        Retry(TENSOR, "__getitem__", "tensors.read_with_older_index"),
        Retry(TENSOR, "__setitem__", "tensors.write_with_older_index"),
    ),
    Row(
        "`x[index] = y` takes a `y` of another type or device",
        Retry(TENSOR, "__setitem__", "tensors.write_other_type"),
    ),
    Row("`x[index] = y` can fill a leaf that needs a gradient", Retry(TENSOR, "__setitem__", "tensors.write_to_leaf")),
    Row("`scatter_` takes a scalar tensor as its value", Retry(TENSOR, "scatter scatter_", "tensors.scatter_a_scalar")),
    Row(
        "`torch.tensor` makes floats of NumPy's `float64` scalars",
        Call("torch:", "tensor", "tensors.doubles_as_default_floats"),
        versions="..1.4",
    ),
    Row(
        "`as_tensor` and a loader make floats of NumPy's `float64` scalars",
        Call("torch:", "as_tensor", "tensors.doubles_as_default_floats"),
        versions="1.2..1.4",
    ),
    Row(
        "the parts from `chunk`, `split`, `unbind` and a loop can be changed in place",
        Call(EITHER, "chunk split unbind", "tensors.let_parts_change"),
        Call(TENSOR, "__iter__", "tensors.let_rows_change"),
        versions="..1.8",
    ),
    Row(
        "a view that a Function returns can be changed in place",
        Call("torch:autograd.Function", "apply", "tensors.copy_functions_view"),
        versions="..1.8",
    ),
    Row(
        "a `volatile` Variable turns autograd off for all that is computed from it",
        Call("torch.autograd.variable:VariableMeta", "__call__", "variables.make_volatile"),
        sign=r"\bvolatile *= *(?!False)",
        versions="..0.3",
    ),
    Row(
        "`type(x) == Variable` holds for a tensor",
        Call("torch.autograd.variable:VariableMeta", "__eq__", "variables.is_type_of_tensors"),
        sign=r"\btype\(.*\) *== *[\w.]*Variable\b",
        versions="..0.3",
    ),
    Row(
        "an autograd Function can be instantiated and called. Its `backward` gets contiguous gradients, and cannot "
        "itself be differentiated",
        Setup("torch", "autograd.mend"),
        sign=r"(?s:^[ \t]*class \w+\([\w.]*Function\):(?:(?!staticmethod|\bclass ).)*?def forward\(self\b)",
    ),
    Row(
        "the gradient given to a scalar may have dimensions, as in `loss.backward(FloatTensor([1]))`",
        Retry(TENSOR, "backward", "tensors.seed_of_equal_count"),
        Retry("torch:autograd", "backward grad", "tensors.seed_of_equal_count"),
    ),
    Row("`x %= y` makes a new tensor", Call(TENSOR, "__imod__", "tensors.not_in_place"), versions="..1.7"),
    Row(
        "a Function's context has `saved_variables`",
        Setup("torch", "autograd.restore_saved_variables"),
        sign=r"\.saved_variables\b",
    ),
    Row(
        "`clamp` passes the gradient of a value that equals its bound, as the ranking and hinge losses do",
        Call(F, "margin_ranking_loss", "losses.ranking_passes_gradient_at_margin"),
        Call(F, "hinge_embedding_loss", "losses.hinge_passes_gradient_at_margin"),
        Call(
            TENSOR, "clamp clamp_min clamp_max clamp_ clamp_min_ clamp_max_", "tensors.clamp_passes_gradient_at_bounds"
        ),
        Call("torch:", "clamp clamp_min clamp_max", "tensors.clamp_passes_gradient_at_bounds"),
        versions="..2.11",
    ),
    Row(
        "where two tensors are equal, `max` and `min` give the second all of the gradient",
        Call(EITHER, "max min", "tensors.second_gets_tied_gradient"),
        versions="..1.9",
    ),
    Row(
        "each element that equals a tensor's `max`, `min` or `median` gets all of the gradient",
        Call(EITHER, "max min median", "tensors.each_tie_gets_gradient"),
        versions="..1.5",
    ),
    Row("`Tensor.index` takes one argument", Setup("torch", "autograd.restore_index"), sign=r"\.index\( *\([\w.]+\("),
    Row(
        "`linspace` takes 100 steps by default",
        Retry("torch:", "linspace logspace", "tensors.hundred_steps"),
        sign=r"\btorch\.linspace\([^(),]*,[^(),]*\)",
    ),
    Row(
        "the old Fourier transforms and solvers are back",
        Restore("torch", _SOLVERS, replace=True),
        Restore(TENSOR, {**_SOLVERS, "fft": "linalg:fft"}, replace=True),
        Setup("torch", "linalg.make_fft_callable"),
        sign=r"\btorch\.fft\(",
    ),
    Row(
        "`stft` gives pairs of real numbers, and `istft` takes them",
        Retry(EITHER, "stft", "linalg.spectrum_as_pairs"),
        Retry(EITHER, "istft", "linalg.spectrum_from_pairs"),
        sign=r"\btorch\.stft\((?!.*return_complex)",
    ),
    Row(
        "`torch.jit.script` leaves code to run as Python, so that these results hold in it. What you export is "
        "compiled, and gives today's",
        Call("torch:jit", "script", "scripts.run_as_python"),
        Call("torch:jit", "script_method", "scripts.leave_as_python"),
        sign=r"\bjit\.script\b",
        versions="..1.12",
    ),
    Row(
        "`_jit_get_operation` gives something to call",
        Call("torch:_C", "_jit_get_operation", "scripts.operation_without_overloads"),
        sign=r"\b_jit_get_operation\(",
    ),
]
