"""Everything that has changed under old projects, a row for each change.

`run` applies the rows' mends, `check` looks for their signs, docs/mends.md lists them, and the tests demand a case for
each. Where two rows mend one call, the earlier runs first. This file imports no library that it mends.
"""

from __future__ import annotations

from thc_torch._rows import (
    BUILD,
    CYTHON,
    DIFFERS,
    LEFT,
    NAME,
    NATIVE,
    WARP,
    Call,
    LateCall,
    Operands,
    Restore,
    Retry,
    Row,
    Setup,
    same,
)

_NUMPY_SCALARS = (
    "numpy:{bool_,int8,int16,int32,int64,longlong,uint8,uint16,uint32,uint64,ulonglong,"
    "float16,float32,float64,longdouble,complex64,complex128,str_,bytes_}"
)
_TENSOR, _F, _OPTIM = "torch:Tensor", "torch:nn.functional", "torch:optim"
# As a function and as a method.
_EITHER = "torch:{,Tensor}"
_SCHEDULERS, _TRANSFORMS = f"{_OPTIM}.lr_scheduler", "torchvision:transforms"
_BOXES = "torchvision:{ops,ops.boxes}"
_COMPARE = "lt le gt ge eq ne"
_COMPARISONS = f"{_COMPARE} __lt__ __le__ __gt__ __ge__ __eq__ __ne__"
_SUMS = "add sub __add__ __radd__ __sub__ __rsub__"
_PRODUCTS = "mul __mul__ __rmul__"
_QUOTIENTS = "div __truediv__ __floordiv__"
_SUMS_IN_PLACE = "add_ sub_ __iadd__ __isub__"
_MASKED = "masked_fill masked_select masked_scatter where"
_UPSAMPLE = "interpolate upsample upsample_nearest upsample_bilinear"
_DROPOUT = "dropout dropout2d dropout3d"
_CONVOLVE = "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d"
_POOL_AND_NORMALISE = "max_pool2d avg_pool2d adaptive_avg_pool2d batch_norm group_norm pad"
_UNARY = "abs neg exp log sqrt sin cos tanh sigmoid pow clamp round floor ceil sign reciprocal"
_ARGUMENT = r"(?:[^,<>()]|\((?:[^()]|\([^()]*\))*\))*"
_CLOSED_FORMS = "{StepLR,MultiStepLR,ExponentialLR,CosineAnnealingLR}"
_SOLVERS = {
    **same(
        "linalg", "rfft irfft ifft symeig eig solve lstsq matrix_rank qr cholesky potrf potrs potri btrifact btrisolve"
    ),
    "gesv": "linalg:solve",
    "gels": "linalg:lstsq",
    "trtrs": "torch:triangular_solve",
}

_ARITHMETIC = [
    Row(
        "a comparison gives bytes, which can be added, subtracted and given any value",
        Call(_TENSOR, f"{_SUMS} {_QUOTIENTS} neg __neg__ new new_full new_tensor type", "masks.as_bytes"),
        Call(_EITHER, "argmax argmin topk median abs clamp dot mm matmul", "masks.as_bytes"),
        Call("torch:", "add sub div", "masks.as_bytes"),
        Call(_TENSOR, "type_as", "masks.cast_to_bytes"),
        Call(_TENSOR, f"{_PRODUCTS} {_COMPARISONS} masked_fill", "masks.as_bytes_beside_a_scalar"),
        Call("torch:", "mul", "masks.as_bytes_beside_a_scalar"),
        Call(_TENSOR, "numpy __array__", "masks.share_as_bytes"),
        Call(_TENSOR, _SUMS_IN_PLACE, "masks.become_bytes"),
        Call(
            _TENSOR,
            "__setitem__ fill_ masked_fill_ index_fill_ scatter_ mul_ __imul__ __iand__ __ior__",
            "masks.become_bytes_for_a_number",
        ),
        versions="..1.1",
    ),
    Row("the `dtype` of a comparison is `uint8`", LateCall(_TENSOR, "dtype", "masks.type_is_bytes"), versions="..1.1"),
    Row(
        "`1 - mask` and the `argmax` of a mask work",
        Retry(_TENSOR, "sub __sub__ __rsub__ argmax argmin", "masks.as_bytes_after"),
        Retry("torch:", "argmax argmin", "masks.as_bytes_after"),
        sign=r"\b1(\.0?)? *- *[\w.]*mask\b",
    ),
    Row("`~` of bytes is logical", Call(_TENSOR, "__invert__", "masks.invert_logically"), versions="..1.1"),
    Row(
        "`masked_fill` and its kin, and attention, take a mask of bytes",
        Retry(_F, "_canonical_mask", "masks.as_bools_after"),
        Retry(_TENSOR, f"{_MASKED} masked_fill_ masked_scatter_", "masks.take_bytes"),
        Retry("torch:", _MASKED, "masks.take_bytes"),
        sign=r"\bmasked_\w+\(.*(ByteTensor|\.byte\(\)|uint8)",
    ),
    Row(
        "the sum of integers is a plain number, so dividing it keeps the fraction",
        Call(
            _TENSOR,
            "__add__ __radd__ __sub__ __rsub__ __mul__ __rmul__ __truediv__ __rtruediv__",
            "integers.reduction_is_a_number",
        ),
        versions="..0.3",
    ),
    Row(
        "a float beside a tensor of integers is cut to an integer",
        Call(_TENSOR, f"{_SUMS} {_PRODUCTS} {_QUOTIENTS} {_COMPARISONS} pow __pow__", "integers.cast_scalars"),
        Call("torch:", f"add sub mul div pow {_COMPARE}", "integers.cast_scalars"),
        versions="..1.2",
    ),
    Row(
        "arithmetic in place on integers takes a float, and divides by truncating",
        Retry(_TENSOR, f"{_SUMS_IN_PLACE} mul_ __imul__ clamp_", "integers.cast_scalars_after"),
        Retry(_TENSOR, "div_ __itruediv__", "integers.truncate_in_place"),
    ),
    Row(
        "`/` of integers truncates",
        Call(_TENSOR, "div __truediv__", "integers.truncate"),
        Call("torch:", "div", "integers.truncate"),
        versions="..1.5",
    ),
    Row(
        "a number over integers gives integers",
        Call(_TENSOR, "__rtruediv__", "integers.truncate_reciprocal"),
        versions="..1.6",
    ),
    Row(
        "a power of integers gives integers",
        Call(_TENSOR, "pow __pow__", "integers.power_stays_whole"),
        Call(_TENSOR, "__rpow__", "integers.cast_scalars"),
        versions="..1.5",
    ),
    Row(
        "`%` of integers cuts a float to an integer",
        Call(_TENSOR, "remainder __mod__", "integers.cast_scalars"),
        versions="..1.7",
    ),
    Row(
        "`clamp` of integers cuts its bounds to integers",
        Call(_EITHER, "clamp", "integers.cast_scalars"),
        versions="..1.11",
    ),
    Row("`x //= y` makes a new tensor", Call(_TENSOR, "__ifloordiv__", "tensors.not_in_place"), versions="..1.4"),
    Row(
        "`//` rounds toward zero",
        Call(_TENSOR, "floor_divide __floordiv__", "integers.floor_toward_zero"),
        Call("torch:", "floor_divide", "integers.floor_toward_zero"),
        Call(_TENSOR, "__rfloordiv__", "integers.floor_toward_zero_reflected"),
        Call(_TENSOR, "floor_divide_ __ifloordiv__", "integers.floor_toward_zero_in_place"),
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

_TENSORS = [
    Row(
        "`x.data.resize_` and its kin reshape `x` itself",
        Call(_TENSOR, "data", "tensors.note_owner_of_data"),
        Call(_TENSOR, "resize_ resize_as_ set_ squeeze_ unsqueeze_ t_ transpose_", "tensors.reshape_owner_too"),
        sign=r"\.data\.(resize|resize_as|set|squeeze|unsqueeze|t|transpose)_\(",
        versions="..1.0",
    ),
    Row(
        "after `x.data = y`, a graph that has used `x` still has its old values",
        Call(_TENSOR, "data=", "saved.keep_saved_values"),
        versions="..1.9",
    ),
    Row(
        "`clone`, casts and `zeros_like` give contiguous tensors",
        Call(_TENSOR, "clone cuda cpu to type type_as float double half long int byte", "tensors.pack_result"),
        Call("torch:", "zeros_like ones_like empty_like full_like rand_like randn_like", "tensors.make_packed"),
        versions="..1.4",
    ),
    Row(
        "arithmetic with a contiguous tensor gives a contiguous one",
        Call(_TENSOR, f"{_SUMS} {_PRODUCTS} __truediv__", "tensors.pack_mixed_result"),
        versions="..1.3",
    ),
    Row(
        "functions of each element give contiguous tensors",
        Call(_EITHER, _UNARY, "tensors.pack_result"),
        Call(_TENSOR, "__neg__ __pow__", "tensors.pack_result"),
        Call(_F, "leaky_relu", "tensors.pack_result"),
        versions="..1.6",
    ),
    Row("`cat` gives a contiguous tensor", Call("torch:", "cat", "tensors.pack_any_result"), versions="..1.5"),
    Row(
        "`nonzero`, `flip` and `sort` give contiguous tensors",
        Call(_EITHER, "nonzero flip", "tensors.pack_any_result"),
        Call(_EITHER, "sort argsort", "tensors.pack_input"),
        versions="..1.9",
    ),
    Row(
        "comparisons give contiguous tensors",
        Call(_TENSOR, _COMPARISONS, "tensors.pack_result"),
        Call("torch:", _COMPARE, "tensors.pack_result"),
        versions="..1.6",
    ),
    Row("`view` copies a tensor that is no longer contiguous", Retry(_TENSOR, "view", "tensors.view_as_reshape")),
    Row(
        "`loss.data[0]` of a scalar is that scalar, as a tensor",
        Call(_TENSOR, "__getitem__", "tensors.first_of_scalar_as_tensor"),
        versions="0.4..0.4",
    ),
    Row(
        "`loss.data[0]` of a scalar gives its number",
        Retry(_TENSOR, "__getitem__", "tensors.first_of_scalar"),
        sign=r"\.data\[0\]",
    ),
    Row(
        "a NumPy array of bytes holds indices, and is no mask",
        Call(_TENSOR, "__getitem__ __setitem__", "tensors.array_of_bytes_as_indices"),
        versions="..1.0",
    ),
    Row(
        "as an index, a NumPy array with few rows has a row for each dimension",
        Call(_TENSOR, "__getitem__ __setitem__", "tensors.rows_of_array_as_indices"),
        versions="..1.13",
    ),
    Row(
        "an index may be on another device, and a mask of another shape if it has as many elements",
        Retry(_TENSOR, "__getitem__", "tensors.read_with_older_index"),
        Retry(_TENSOR, "__setitem__", "tensors.write_with_older_index"),
    ),
    Row(
        "`x[index] = y` takes a `y` of another type or device",
        Retry(_TENSOR, "__setitem__", "tensors.write_other_type"),
    ),
    Row("`x[index] = y` can fill a leaf that needs a gradient", Retry(_TENSOR, "__setitem__", "tensors.write_to_leaf")),
    Row(
        "`scatter_` takes a scalar tensor as its value", Retry(_TENSOR, "scatter scatter_", "tensors.scatter_a_scalar")
    ),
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
        Call(_EITHER, "chunk split unbind", "tensors.let_parts_change"),
        Call(_TENSOR, "__iter__", "tensors.let_rows_change"),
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
        Retry(_TENSOR, "backward", "tensors.seed_of_equal_count"),
        Retry("torch:autograd", "backward grad", "tensors.seed_of_equal_count"),
    ),
    Row("`x %= y` makes a new tensor", Call(_TENSOR, "__imod__", "tensors.not_in_place"), versions="..1.7"),
    Row(
        "a Function's context has `saved_variables`",
        Setup("torch", "autograd.restore_saved_variables"),
        sign=r"\.saved_variables\b",
    ),
    Row(
        "`clamp` passes the gradient of a value that equals its bound, as the ranking and hinge losses do",
        Call(_F, "margin_ranking_loss", "losses.ranking_passes_gradient_at_margin"),
        Call(_F, "hinge_embedding_loss", "losses.hinge_passes_gradient_at_margin"),
        Call(
            _TENSOR, "clamp clamp_min clamp_max clamp_ clamp_min_ clamp_max_", "tensors.clamp_passes_gradient_at_bounds"
        ),
        Call("torch:", "clamp clamp_min clamp_max", "tensors.clamp_passes_gradient_at_bounds"),
        versions="..2.11",
    ),
    Row(
        "where two tensors are equal, `max` and `min` give the second all of the gradient",
        Call(_EITHER, "max min", "tensors.second_gets_tied_gradient"),
        versions="..1.9",
    ),
    Row(
        "each element that equals a tensor's `max`, `min` or `median` gets all of the gradient",
        Call(_EITHER, "max min median", "tensors.each_tie_gets_gradient"),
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
        Restore(_TENSOR, {**_SOLVERS, "fft": "linalg:fft"}, replace=True),
        Setup("torch", "linalg.make_fft_callable"),
        sign=r"\btorch\.fft\(",
    ),
    Row(
        "`stft` gives pairs of real numbers, and `istft` takes them",
        Retry(_EITHER, "stft", "linalg.spectrum_as_pairs"),
        Retry(_EITHER, "istft", "linalg.spectrum_from_pairs"),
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

_TIES = [
    Row(
        "on the CPU, `sort` and `argsort` leave equal values in their old order",
        Call(_EITHER, "sort argsort", "ties.sort_on_the_cpu"),
        versions="..1.6",
    ),
    Row(
        "on the CPU, `topk` chooses among equal values as it did",
        Call(_EITHER, "topk", "ties.topk_on_the_cpu"),
        versions="..1.1",
    ),
    Row(
        "on a GPU, `sort`, `argsort` and `topk` leave equal values in their old order",
        Call(_EITHER, "sort argsort", "ties.sort_on_a_gpu"),
        Call(_EITHER, "topk", "ties.topk_on_a_gpu"),
        versions="..1.12",
    ),
    Row(
        "on the CPU, `max` and `min` of a contiguous tensor choose the last of equal values",
        Call(_EITHER, "max min", "ties.last_if_contiguous"),
        versions="..1.5",
    ),
    Row(
        "on the CPU, `argmax` and `argmin` choose as `max` and `min` do",
        Call(_EITHER, "argmax argmin", "ties.last_if_contiguous"),
        versions="..1.2",
    ),
    Row(
        "on the CPU, `argmax` and `argmin` choose the last of equal values",
        Call(_EITHER, "argmax argmin", "ties.last_always"),
        versions="1.3..1.6",
    ),
    Row(
        "on a GPU, `max` and `min` choose among equal values as they did",
        Call(_EITHER, "max min", "ties.first_in_lanes"),
        versions="..1.5",
    ),
    Row(
        "on a GPU, `argmax` and `argmin` choose as `max` and `min` do",
        Call(_EITHER, "argmax argmin", "ties.first_in_lanes"),
        versions="..1.2",
    ),
    Row(
        "on a GPU, `argmax` and `argmin` choose among equal values as they did",
        Call(_EITHER, "argmax argmin", "ties.last_in_blocks"),
        versions="1.3..1.6",
    ),
    Row(
        "on a GPU, `max` and `min` choose as `argmax` and `argmin` do",
        Call(_EITHER, "max min", "ties.last_in_blocks"),
        versions="1.6..1.6",
    ),
    Row(
        "on a GPU, `median` along a dimension chooses as `sort` does",
        Call(_EITHER, "median", "ties.median_by_sorting"),
        versions="..1.0",
    ),
    Row(
        "on a GPU, `mode` gives its old choice among equally frequent values, and its old index",
        Call(_EITHER, "mode", "ties.mode_on_a_gpu"),
        versions="..1.9",
    ),
    Row(
        "on the CPU, `median` along a dimension chooses as `kthvalue` does, which takes NaN as the greatest",
        Call(_EITHER, "median", "ties.median_by_selection"),
        versions="..1.7",
    ),
    Row(
        "on the CPU, `mode` gives its old index",
        Call(_EITHER, "mode", "ties.mode_on_the_cpu"),
        versions="..1.8",
    ),
    Row(
        "on the CPU, torchvision's `nms` takes equal scores in the old order of `sort`",
        Call(_BOXES, "nms batched_nms", "ties.suppress_by_quicksort"),
        versions="..1.6",
    ),
    Row(
        "on the CPU, torchvision's `nms` does not sort stably",
        Call(_BOXES, "nms batched_nms", "ties.suppress_by_unstable_sort"),
        versions="1.7..1.10",
    ),
    Row(
        "on a GPU, torchvision's `nms` takes equal scores in the old order of `sort`",
        Call(_BOXES, "nms batched_nms", "ties.suppress_on_a_gpu"),
        versions="..1.10",
    ),
    Row("`unique` does not sort by default", Call(_EITHER, "unique", "ties.unique_is_unsorted"), versions="..1.0"),
    Row(
        "on the CPU, an unsorted `unique` has its old order",
        Call(_EITHER, "unique", "ties.unique_in_hash_order"),
        versions="..1.13",
    ),
]

_LAYERS = [
    Row(
        "`grid_sample` and `affine_grid` align corners",
        Call(_F, "grid_sample affine_grid", "layers.align_corners"),
        sign=r"\b(grid_sample|affine_grid)\((?!(?:[^()]|\([^()]*\))*align_corners)",
        versions="..1.3",
    ),
    Row(
        "linear upsampling aligns corners",
        Call(_F, "interpolate upsample", "layers.align_linear_corners"),
        sign=r"(?i:upsample)\(.*linear",
        versions="..0.3",
    ),
    Row(
        "a fractional `scale_factor` only chooses the size",
        Call(_F, _UPSAMPLE, "layers.size_from_scale"),
        sign=r"\bscale_factor *= *\(?\d*\.\d*[1-9]",
        versions="..1.5",
    ),
    Row(
        "smooth interpolation to a length of 1 samples the start, not the middle",
        Call(_F, "interpolate upsample", "layers.one_pixel_is_the_first"),
        versions="..1.9",
    ),
    Row(
        "`affine_grid` puts a side of length 1 at -1, not at 0",
        Call(_F, "affine_grid", "layers.one_point_is_a_corner"),
        versions="..1.2",
    ),
    Row(
        "a pooling window may be larger than the picture",
        Retry(_F, "avg_pool2d max_pool2d", "layers.window_overhangs"),
    ),
    Row("`Conv1d` takes a kernel of two dimensions", Retry(_F, "conv1d", "layers.convolve_as_the_weight_says")),
    Row(
        "`dropout` gives a plain tensor for a Parameter, so that storing it registers nothing",
        Call(_F, _DROPOUT, "layers.dropout_gives_no_parameter"),
        versions="..0.4",
    ),
    Row(
        "`F.dropout` is off unless it is told `training=True`",
        Call(_F, _DROPOUT, "layers.dropout_is_off"),
        sign=r"\b(F|functional)\.dropout(2d|3d)?\((?!.*training)",
        versions="..0.4",
    ),
    Row(
        "`dropout3d` drops along dimension 1, whatever the number of dimensions",
        Call(_F, "dropout3d", "layers.drop_channels_of_a_batch"),
        versions="..1.10",
    ),
    Row(
        "the result of a ReLU can be changed in place",
        Call(_F, "relu", "layers.relu_keeps_its_input"),
        Call(_EITHER, "relu", "layers.relu_keeps_its_input"),
        versions="..1.9",
    ),
    Row(
        "the weights of batch and instance normalisation begin random",
        Call("torch:nn.modules.batchnorm._NormBase", "reset_parameters", "layers.uniform_weight"),
        sign=r"\bnn\.BatchNorm\dd\(",
        versions="..1.1",
    ),
    Row(
        "once `track_running_stats` is turned off, batch normalisation uses the batch's statistics, also in `eval`",
        Call(_F, "batch_norm", "layers.untracked_uses_the_batch"),
        sign=r"\.track_running_stats *= *False",
        versions="..1.0",
    ),
    Row(
        "once `track_running_stats` is turned off, batch normalisation uses the batch's statistics, and still "
        "updates its own",
        Call(_F, "batch_norm", "layers.untracked_still_updates"),
        sign=r"\.track_running_stats *= *False",
        versions="1.1..1.5",
    ),
    Row(
        "instance and group normalisation take a single pixel",
        Retry(_F, "instance_norm", "layers.normalise_one_element"),
        Retry(_F, "group_norm", "layers.normalise_groups_of_one"),
    ),
    Row(
        "batch normalisation takes an epsilon of 0, as in `BatchNorm2d(n, False)`",
        Retry(_F, "batch_norm", "layers.normalise_with_no_epsilon"),
    ),
    Row(
        "`train` takes any truth value, a convolution takes `True` for 1, and an RNN takes NumPy's integers",
        Retry("torch:nn.Module", "train", "layers.train_if_true"),
        Retry(_F, _CONVOLVE, "layers.with_plain_integers"),
        Retry("torch:nn.RNNBase", "__init__", "layers.with_plain_integers"),
    ),
    Row(
        "a `ModuleDict` sorts the keys of a plain dictionary",
        Call("torch:nn.ModuleDict", "update", "layers.add_in_order_of_names"),
        versions="..1.6",
    ),
    Row(
        "`del` leaves the names of a `Sequential`'s other layers",
        Call("torch:nn.Sequential", "__delitem__", "layers.delete_without_renumbering"),
        versions="..1.12",
    ),
    Row(
        "a convolution pads with zeros in every `padding_mode` but `circular`",
        Call("torch:nn.modules.conv._ConvNd", "__init__", "layers.other_modes_pad_with_zeros"),
        sign=r"\bpadding_mode *= *.(reflect|replicate)",
        versions="..1.4",
    ),
    Row(
        "a convolution's circular padding is for both sides together",
        Call("torch:nn.modules.conv._ConvNd", "__init__", "layers.halve_circular_padding"),
        sign=r"\bpadding_mode *= *.circular",
        versions="..1.4",
    ),
    Row(
        "cuDNN computes in full precision, not in TF32. That is slower, and holds for the whole process from the "
        "project's first convolution or RNN on a GPU; `torch.backends.cudnn.allow_tf32 = True` after that undoes it",
        Call(_F, _CONVOLVE, "layers.turn_tf32_off"),
        Call("torch:nn.RNNBase", "check_input", "layers.turn_tf32_off"),
        versions="..1.6",
    ),
    Row(
        "convolution, pooling, normalisation, padding and interpolation give a contiguous tensor",
        Call(_F, f"{_CONVOLVE} {_UPSAMPLE} {_POOL_AND_NORMALISE}", "tensors.pack_input"),
        versions="..1.4",
    ),
    Row(
        "on the CPU, pooling, normalisation and padding give a contiguous tensor",
        Call(_F, _POOL_AND_NORMALISE, "tensors.pack_input_on_the_cpu"),
        versions="1.5..1.9",
    ),
    Row(
        "a convolution on the CPU gives a contiguous tensor",
        Call(_F, _CONVOLVE, "tensors.pack_input_on_the_cpu"),
        versions="1.5..1.11",
    ),
    Row(
        "the loss is 0, not NaN, when every target is ignored or has no weight",
        Call(_F, "cross_entropy nll_loss", "losses.zero_if_all_ignored"),
        sign=r"\bignore_index *=",
        versions="..1.10",
    ),
    Row(
        "binary cross entropy takes a target of another shape",
        Retry(_F, "binary_cross_entropy", "losses.bce_of_equal_count"),
    ),
    Row(
        "binary cross entropy is 27.6, not 100, for a certain mistake, and takes any target",
        Call(_F, "binary_cross_entropy", "losses.bce_with_epsilon"),
        sign=r"\bBCELoss\(|\bbinary_cross_entropy\(",
        versions="..1.4",
    ),
    Row(
        "binary cross entropy takes a target outside 0 to 1",
        Call(_F, "binary_cross_entropy", "losses.bce_of_any_target"),
        versions="1.5..1.13",
    ),
    Row(
        "`cosine_similarity` takes each norm before it broadcasts",
        Call(_F, "cosine_similarity", "losses.cosine_of_own_norms"),
        versions="..1.9",
    ),
    Row(
        "`cosine_similarity` applies its epsilon to the product of the norms",
        Call(_F, "cosine_similarity", "losses.cosine_clamps_the_product"),
        sign=r"\bcosine_similarity\(|\bCosineSimilarity\(",
        versions="..1.11",
    ),
    Row(
        "`pairwise_distance` and the triplet loss measure along dimension 1, not the last",
        Call(_F, "pairwise_distance", "losses.distance_over_channels"),
        Call(_F, "triplet_margin_loss", "losses.triplets_over_channels"),
        sign=r"\bpairwise_distance\(|\bPairwiseDistance\(",
        versions="..1.9",
    ),
    Row(
        "`kl_div` passes over a target that is not positive",
        Call(_F, "kl_div", "losses.divergence_of_positive_targets"),
        versions="..1.12",
    ),
    Row(
        "the L1 loss has a gradient of 1 where it is zero",
        Call(_F, "l1_loss", "losses.l1_rises_at_zero"),
        versions="..1.3",
    ),
    Row(
        "the ranking and cosine losses broadcast their arguments, and class weights may have any shape",
        Retry(_F, "margin_ranking_loss", "losses.ranking_of_any_shapes"),
        Retry(_F, "cosine_embedding_loss", "losses.embedding_of_any_shapes"),
        Retry(_F, "cross_entropy nll_loss", "losses.flatten_class_weights"),
    ),
    Row(
        "`pack_padded_sequence` takes lengths on a GPU",
        Retry("torch:nn.utils.rnn", "pack_padded_sequence", "layers.lengths_on_the_cpu"),
    ),
]

_DRAWS = [
    Row(
        "a `Categorical` draws for its whole batch before its next sample",
        Call("torch:", "multinomial", "draws.sample_across_the_batch"),
        versions="..1.4",
    ),
    Row(
        "one draw of `multinomial` with replacement, or of a `Categorical`, is the old one",
        Call(_EITHER, "multinomial", "draws.one_by_running_sums"),
        versions="..1.13",
    ),
    Row(
        "`multinomial` without replacement draws in turn",
        Call(_EITHER, "multinomial", "draws.distinct_by_running_sums"),
        versions="..1.5",
    ),
    Row(
        "`multinomial` without replacement draws a uniform number for each weight",
        Call(_EITHER, "multinomial", "draws.distinct_by_greatest_keys"),
        versions="1.6..1.7",
    ),
    Row(
        "a distribution does not check its arguments, so `Bernoulli` takes a grey pixel",
        Call("torch:", "_is_all_true", "draws.do_not_validate"),
        versions="..1.7",
    ),
    Row(
        "`gumbel_softmax` has its old noise", Call(_F, "gumbel_softmax", "draws.gumbel_from_uniform"), versions="..1.0"
    ),
    Row(
        "`trunc_normal_` draws one uniform number for each element",
        Call("torch:nn.init", "trunc_normal_", "draws.truncate_by_inverting"),
        versions="..1.13",
    ),
    Row(
        "`dropout` draws in the order of the indices, not of memory",
        Call(_F, "dropout", "draws.drop_by_index"),
        versions="..1.13",
    ),
    Row(
        "`uniform_` and `bernoulli_` draw in the order of the indices",
        Call(_TENSOR, "uniform_ bernoulli_", "draws.fill_by_index"),
        versions="..1.5",
    ),
    Row(
        "`normal_` draws in the order of the indices",
        Call(_TENSOR, "normal_", "draws.fill_by_index"),
        versions="..1.4",
    ),
]

_FILLS = "uniform_ normal_ log_normal_ exponential_ geometric_ cauchy_"
_GPU_DRAWS = [
    Row(
        "on a GPU, `rand`, `randn`, `randint`, `normal` and `bernoulli` draw as the methods below do, and a "
        "generator's state has what those add to it",
        Call("torch:", "rand randn randint rand_like randn_like randint_like", "gpu_draws.make_by_filling"),
        Call("torch:", "normal", "gpu_draws.normal_by_filling"),
        Call(_EITHER, "bernoulli", "gpu_draws.bernoulli_by_filling"),
        LateCall("torch:Generator", "manual_seed seed", "generators.forget_state", for_libraries=True),
        LateCall("torch:Generator", "get_state", "generators.get_whole_state", for_libraries=True),
        LateCall("torch:Generator", "set_state", "generators.set_whole_state", for_libraries=True),
        versions="..1.7",
    ),
    Row(
        "on a GPU, `uniform_`, `normal_`, `random_` and their kin draw from THC's Mersenne Twister",
        Call(_TENSOR, f"{_FILLS} random_", "gpu_draws.fill_from_twisters"),
        versions="..1.1",
    ),
    Row(
        "on a GPU, `bernoulli_` and dropout draw from that too",
        Call(_TENSOR, "bernoulli_", "gpu_draws.fill_from_twisters"),
        Call(_F, "dropout", "gpu_draws.drop_by_bernoulli"),
        versions="..0.4",
    ),
    Row(
        "on a GPU, `bernoulli_` draws its old numbers from Philox",
        Call(_TENSOR, "bernoulli_", "gpu_draws.bernoulli_by_fours"),
        versions="1.0..1.1",
    ),
    Row(
        "on a GPU, `bernoulli_` of a tensor leaves Philox where it did, and later draws go on from there",
        Call(_TENSOR, "bernoulli_", "gpu_draws.bernoulli_of_tensor_by_fours"),
        Call(_TENSOR, f"{_FILLS} bernoulli_", "gpu_draws.fill_from_lagging_philox"),
        versions="1.2..1.7",
    ),
    Row(
        "on a GPU, `random_` draws 64 bits for each long or double",
        Call(_TENSOR, "random_", "gpu_draws.integers_by_their_type"),
        versions="1.2..1.4",
    ),
    Row(
        "on a GPU, `random_` draws 32 bits for any range that they cover",
        Call(_TENSOR, "random_", "gpu_draws.integers_by_their_range"),
        versions="1.5..1.7",
    ),
    Row(
        "on a GPU, `dropout` has its old mask",
        Call(_F, "dropout", "gpu_draws.drop_one_at_a_time"),
        versions="1.0..1.4",
    ),
    Row(
        "on a GPU, `dropout` has the mask for halves and doubles that it has for floats",
        Call(_F, "dropout", "gpu_draws.drop_four_at_a_time"),
        versions="1.5..1.13",
    ),
    Row(
        "on a GPU, `dropout` draws in the order of the indices",
        Call(_F, "dropout", "gpu_draws.drop_the_rest_one_at_a_time"),
        versions="1.5..1.7",
    ),
    Row(
        "on a GPU, `dropout2d` and `dropout3d` draw as `bernoulli_` does",
        Call(_F, "dropout2d dropout3d", "gpu_draws.drop_by_bernoulli"),
        versions="..1.7",
    ),
    Row(
        "on a GPU, a `Categorical` draws for its whole batch before its next sample",
        Call("torch:", "multinomial", "gpu_draws.sample_across_the_batch"),
        versions="..1.4",
    ),
    Row(
        "on a GPU, `multinomial` draws from the Mersenne Twister",
        Call(_EITHER, "multinomial", "gpu_draws.choose_by_twisters"),
        versions="..1.1",
    ),
    Row(
        "on a GPU, one draw of `multinomial` is the old one, and so are several without replacement",
        Call(_EITHER, "multinomial", "gpu_draws.choose_by_philox"),
        versions="1.2..1.5",
    ),
    Row(
        "on a GPU, one draw of `multinomial` with replacement is the old one",
        Call(_EITHER, "multinomial", "gpu_draws.choose_one_with_replacement"),
        versions="1.6..1.13",
    ),
    Row(
        "on a GPU, `randperm` gives its old permutation",
        Call("torch:", "randperm", "gpu_draws.shuffle_by_length"),
        versions="..1.8",
    ),
]

_TRAINING = [
    Row(
        "`zero_grad` leaves zeros, so weights that a step did not use still move",
        Call("torch:nn.Module", "zero_grad", "training.leave_zeros"),
        Call(f"{_OPTIM}.Optimizer", "zero_grad", "training.leave_zeros"),
        sign=r"\.zero_grad\(\)",
        versions="..1.13",
    ),
    Row(
        "Adam adds its epsilon before the bias correction",
        Call(f"{_OPTIM}.Adam", "__init__ __setstate__", "training.add_epsilon_early"),
        sign=r"\boptim\.Adam\b",
        versions="..1.2",
    ),
    Row(
        "SGD and Adam leave the weight decay in the gradient",
        Call(f"{_OPTIM}.{{SGD,Adam}}", "__init__ __setstate__", "training.leave_decay_in_gradient"),
        versions="..1.4",
    ),
    Row(
        "an optimiser may step between two passes backward through one graph",
        Call(f"{_OPTIM}.Optimizer", "__init__ __setstate__", "training.step_unseen_by_autograd"),
        versions="..1.4",
    ),
    Row(
        "Adam's `betas` may be integers",
        Retry(f"{_OPTIM}.Adam", "__init__", "training.betas_as_floats"),
        sign=r"\bbetas *= *\(0,",
    ),
    Row(
        "an optimiser copies the state that it loads",
        Call(f"{_OPTIM}.Optimizer", "load_state_dict", "training.load_a_copy"),
        versions="..1.13",
    ),
    Row(
        "`clip_grad_norm_` returns a number",
        Call("torch:nn.utils", "clip_grad_norm_ clip_grad_norm", "training.norm_is_a_number"),
        versions="..1.4",
    ),
    Row(
        "each scheduler but `ReduceLROnPlateau` is an `_LRScheduler`",
        Call(f"{_SCHEDULERS}.LRScheduler", "__init__", "training.restore_base_of_schedulers"),
        versions="..1.13",
    ),
    Row(
        "`StepLR` takes a whole float as its step",
        Retry(f"{_SCHEDULERS}.StepLR", "__init__", "training.step_size_may_be_a_float"),
    ),
    Row(
        "a scheduler's first `step` begins epoch 0",
        Call(f"{_SCHEDULERS}.LRScheduler", "__init__", "training.begin_before_first_epoch"),
        sign=r"\blr_scheduler\.(?!Reduce)\w+[()]",
        versions="..1.0",
    ),
    Row(
        "a scheduler computes the rate from the epoch, and not from the last rate",
        Call(f"{_SCHEDULERS}.{_CLOSED_FORMS}", "get_lr", "training.rates_from_epoch"),
        versions="..1.0 1.2..1.3",
    ),
    Row(
        "a scheduler leaves the rate as it is at epoch 0, and only there",
        Call(f"{_SCHEDULERS}.{{ExponentialLR,CosineAnnealingLR}}", "get_lr", "training.epoch_0_is_the_start"),
        versions="1.1..1.1 1.4..1.13",
    ),
    Row(
        "a cosine schedule resumes from the optimiser's rate",
        Call(f"{_SCHEDULERS}.CosineAnnealingLR", "get_lr", "training.resume_from_last_rate"),
        versions="1.4..1.11",
    ),
    Row(
        "a scheduler's `step(epoch)` asks its `get_lr`, also a subclass's",
        Call(f"{_SCHEDULERS}.LRScheduler", "step", "training.step_to_epoch"),
        versions="..1.3",
    ),
    Row(
        "a scheduler that is given `last_epoch` begins at that epoch",
        Call(f"{_SCHEDULERS}.LRScheduler", "__init__", "training.resume_at_last_epoch"),
        versions="1.1..1.3",
    ),
    Row(
        "a scheduler takes `verbose`, and ignores it",
        Call(f"{_SCHEDULERS}.ReduceLROnPlateau", "__init__", "training.drop_plateaus_verbose"),
        Retry(
            f"{_SCHEDULERS}.{{LRScheduler,LambdaLR,CosineAnnealingWarmRestarts,OneCycleLR,ReduceLROnPlateau}}",
            "__init__",
            "training.drop_verbose",
        ),
        Retry(f"{_SCHEDULERS}.{_CLOSED_FORMS}", "__init__", "training.drop_verbose"),
        sign=r"(LR|Plateau)\(.*\bverbose *=",
    ),
    Row(
        "`Sampler.__init__` takes the data set",
        Call("torch:utils.data.Sampler", "__init__", "dataloader.ignore_source", for_libraries=True),
    ),
    Row(
        "a loader can shuffle when tensors are on the GPU by default",
        Call("torch:utils.data.{RandomSampler,SubsetRandomSampler}", "__iter__", "dataloader.shuffle_on_the_cpu"),
        sign=r"\bset_default_tensor_type\(.*cuda",
    ),
    Row(
        "a loader shuffles with the generator that `manual_seed` sets",
        Call("torch:utils.data.RandomSampler", "__iter__", "dataloader.shuffle_with_default_generator"),
        versions="..1.6",
    ),
    Row(
        "a loader draws a seed that it does not use, and then shuffles with that generator",
        Call("torch:utils.data.RandomSampler", "__iter__", "dataloader.shuffle_after_drawing_seed"),
        versions="1.7..1.8",
    ),
    Row(
        "a loader's iterator has `next`",
        Restore("torch:utils.data.dataloader._BaseDataLoaderIter", {"next": "builtins:next"}),
        sign=r"(?i:iter).*\.next\(\)",
    ),
    Row(
        "the private `_get_stream` takes a device's number",
        Call("torch.nn.parallel._functions:", "_get_stream", "dataloader.stream_by_number", for_libraries=True),
        sign=r"\b_get_stream\(",
    ),
    Row(
        "a script that declares `--local_rank` gets the launcher's `--local-rank`",
        Call("argparse:ArgumentParser", "parse_known_args", "stdlib.local_rank_with_underscore", for_libraries=True),
        sign=r"--local_rank",
    ),
]

_FILES = [
    Row(
        "`torch.load` takes options, NumPy's numbers, whole models and Python 2's text, and still runs no code "
        "from the file",
        Call("torch:", "load", "checkpoints.load", for_libraries=True),
        sign=r"\btorch\.load\(",
    ),
    Row(
        "a model that holds one of PyTorch's functions, as a transformer's layer does, can be saved whole",
        Call("torch:", "save", "pickling.as_a_library"),
        Call("pickle:", "dump dumps", "pickling.as_a_library"),
    ),
    Row(
        "a layer that was saved whole gets the attributes that it has gained since",
        Call("torch:nn.Module", "__setstate__", "checkpoints.add_newer_attributes", for_libraries=True),
    ),
    Row(
        "`load_lua` reads a `.t7` file. A layer in it comes back as its fields, and cannot be run",
        Restore("torch.utils.serialization", same("torch7", "load_lua"), supply=True),
    ),
    Row(
        "`pickle` reads Python 2's text",
        Call("pickle:", "load", "stdlib.python_2_file"),
        Retry("pickle:", "loads", "stdlib.python_2_text"),
    ),
    Row(
        "`yaml.load` needs no `Loader`, and uses a safe one",
        Retry("yaml:", "load load_all", "stdlib.load_yaml_safely", for_libraries=True),
        sign=r"\byaml\.load(_all)?\(([^(),]|\([^()]*\))*\)",
    ),
]

_PICTURES = [
    Row(
        "`Resize` of a tensor does not antialias",
        Call(f"{_TRANSFORMS}.{{Resize,RandomResizedCrop}}", "__init__", "vision.make_without_antialias"),
        Call(f"{_TRANSFORMS}.functional", "resize resized_crop", "vision.no_antialias"),
        versions="..2.1",
    ),
    Row(
        "what `ColorJitter.get_params` returns can be called",
        Call(f"{_TRANSFORMS}.ColorJitter", "get_params", "augmentation.jitter_as_transform"),
        sign=r"\bColorJitter\.get_params\(",
    ),
    Row(
        "random flips and colours draw from Python's `random`",
        Call(f"{_TRANSFORMS}.{{RandomHorizontalFlip,RandomVerticalFlip}}", "forward", "augmentation.flip"),
        Call(f"{_TRANSFORMS}.ColorJitter", "get_params", "augmentation.jitter"),
        sign=r"\btransforms\.(Random\w+Flip|ColorJitter)\b",
        versions="..1.5",
    ),
    Row(
        "`ColorJitter` draws its order, and then each factor in that order",
        Call(f"{_TRANSFORMS}.ColorJitter", "get_params", "augmentation.jitter_in_drawn_order"),
        versions="1.6..1.7",
    ),
    Row(
        "the other random transforms draw from Python's `random`",
        Call(f"{_TRANSFORMS}.RandomCrop", "get_params", "augmentation.crop"),
        Call(f"{_TRANSFORMS}.RandomRotation", "get_params", "augmentation.rotation"),
        Call(f"{_TRANSFORMS}.RandomAffine", "get_params", "augmentation.affine"),
        Call(f"{_TRANSFORMS}.RandomApply", "forward", "augmentation.apply"),
        Call(f"{_TRANSFORMS}.RandomGrayscale", "forward", "augmentation.make_grey"),
        Call(f"{_TRANSFORMS}.RandomPerspective", "forward", "augmentation.perspective"),
        Call(f"{_TRANSFORMS}.RandomErasing", "forward", "augmentation.erase"),
        sign=r"\btransforms\.Random(Crop|Rotation|Affine|Apply|Grayscale|Perspective|Erasing)\b",
        versions="..1.6",
    ),
    Row(
        "`RandomResizedCrop` draws its ratio evenly from Python's `random`, and turns half of its windows",
        Call(f"{_TRANSFORMS}.RandomResizedCrop", "get_params", "augmentation.crop_either_way_up"),
        sign=r"\btransforms\.RandomResizedCrop\b",
        versions="..1.0",
    ),
    Row(
        "`RandomResizedCrop` draws from Python's `random`",
        Call(f"{_TRANSFORMS}.RandomResizedCrop", "get_params", "augmentation.crop_by_log_ratio"),
        sign=r"\btransforms\.RandomResizedCrop\b",
        versions="1.1..1.6",
    ),
    Row(
        "`RandomErasing` draws its ratio evenly",
        Call(f"{_TRANSFORMS}.RandomErasing", "get_params", "augmentation.erase_by_even_ratio"),
        versions="1.7..1.7",
    ),
    Row(
        "`RandomChoice` makes its old choice for a seed",
        Call(f"{_TRANSFORMS}.RandomChoice", "__call__", "augmentation.choose"),
        versions="..1.9",
    ),
    Row(
        "`affine` turns a picture about a point half a pixel past its middle",
        Call(f"{_TRANSFORMS}.functional", "affine", "vision.turn_about_next_pixel"),
        versions="..1.6",
    ),
    Row(
        "`affine` shears by turning each axis",
        Call(f"{_TRANSFORMS}.functional", "affine", "vision.shear_turns_each_axis"),
        versions="..1.3",
    ),
    Row(
        "`to_pil_image` of a grey array of floats keeps the floats",
        Call(f"{_TRANSFORMS}.functional", "to_pil_image", "vision.floats_stay_floats"),
        versions="..1.13",
    ),
    Row(
        "on the CPU, `nms` drops a box whose overlap equals the threshold",
        Call(_BOXES, "nms batched_nms", "vision.suppress_at_threshold"),
        versions="..1.3",
    ),
    Row(
        "on the CPU, `nms` rounds its threshold to a float",
        Call(_BOXES, "nms batched_nms", "vision.round_threshold"),
        versions="1.4..1.5",
    ),
    Row(
        "a change of perspective is bicubic by default",
        Call(f"{_TRANSFORMS}.RandomPerspective", "__init__", "vision.warp_cubically"),
        Call(f"{_TRANSFORMS}.functional", "perspective", "vision.warp_cubically"),
        versions="..1.6",
    ),
    Row(
        "`Normalize` takes more means than there are channels",
        Retry(f"{_TRANSFORMS}.functional", "normalize", "vision.normalise_first_channels"),
    ),
    Row(
        "`Normalize` changes its input",
        Call(f"{_TRANSFORMS}.functional", "normalize", "vision.normalise_in_place"),
        versions="..1.0",
    ),
    Row(
        "torchvision takes `range`, `resample` and `fillcolor`",
        Call("torchvision:utils", "make_grid save_image", "vision.rename_arguments"),
        Call(f"{_TRANSFORMS}.functional", "rotate affine", "vision.rename_arguments"),
        Call(f"{_TRANSFORMS}.{{RandomRotation,RandomAffine}}", "__init__", "vision.rename_arguments"),
        sign=r"\b(make_grid|save_image)\(.*\brange *="
        r"|\b(affine|RandomRotation|RandomAffine)\(.*\b(resample|fillcolor) *=",
    ),
    Row(
        "`make_grid` of one picture drops each dimension of size 1",
        Call("torchvision:utils", "make_grid", "vision.squeeze_one_picture"),
        versions="..1.1",
    ),
    Row(
        "Pillow's `resize` takes the nearest pixel by default",
        Call("PIL.Image:Image", "resize", "images.resize_to_nearest"),
        versions="..1.3",
    ),
    Row(
        "OpenCV draws at points that are floats or tensors",
        Retry("cv2:", "rectangle putText line circle arrowedLine ellipse drawMarker", "images.draw_at_whole_points"),
        sign=r"\bcv2\.(rectangle|putText|line|circle)\(",
    ),
]

_NUMPY = [
    Row(
        "arithmetic has NumPy 1's types: `uint8(200) + 100` is 300, and a `float64` scalar does not widen an array",
        Operands("promotion", "promotion.cast_operands"),
        Call("numpy:", "where", "promotion.cast_choices"),
        Call("numpy:", "choose", "promotion.cast_list_of_choices"),
        Call("numpy:", "result_type union1d", "promotion.cast_arguments"),
        Call("numpy:", "linspace logspace", "promotion.space_in_double_precision"),
        Call("numpy._core.numeric:", "result_type", "promotion.cast_arguments"),
        Call("numpy:r_.__class__.__base__", "__getitem__", "promotion.join_spaces_in_double_precision"),
        Call("numpy:", "arange", "promotion.step_with_wide_numbers"),
        Call("numpy:", "percentile quantile nanpercentile nanquantile", "promotion.rank_in_double_precision"),
        Call("numpy:", "einsum", "promotion.cast_factors"),
        Call("numpy:ufunc", "outer", "promotion.cast_outer"),
        Call("numpy:", "concatenate", "promotion.cast_flattened"),
        Call("numpy:", "can_cast", "promotion.can_cast_value"),
        Call("numpy:", "clip", "promotion.cast_bounds"),
        Call("numpy.ma:", "clip", "promotion.cast_bounds"),
        Call("numpy:ndarray", "clip", "promotion.cast_bounds"),
        # PyTorch 2.3 was the first to work with NumPy 2.
        versions="..2.2",
    ),
    Row(
        "`numpy.fft` computes in double precision",
        Call(
            "numpy.fft:",
            "fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn",
            "promotion.transform_in_double_precision",
        ),
        versions="..2.2",
    ),
    Row(
        "NumPy's `floor`, `ceil`, `trunc` and `fix` make floats of integers",
        Call("numpy:", "floor ceil trunc fix", "promotion.round_to_floats"),
        versions="..2.2",
    ),
    Row(
        "NumPy's `argsort` leaves equal values in their old order, and `argpartition` all",
        Call("numpy:{,ndarray}", "argsort argpartition", "array_results.order_ties_as_before"),
        versions="..2.2",
    ),
    Row(
        "the inverse from `numpy.unique` is flat",
        Call("numpy:", "unique", "array_results.flatten_inverse"),
        versions="..2.2",
    ),
    Row(
        "`numpy.linalg.solve` reads a right side with one dimension fewer as vectors",
        Call("numpy.linalg:", "solve", "array_results.solve_for_stacked_vectors"),
        versions="..2.2",
    ),
    Row(
        "`numpy.linalg.lstsq` keeps singular values down to machine precision",
        Call("numpy.linalg:", "lstsq", "array_results.cut_at_machine_precision"),
        versions="..2.2",
    ),
    Row(
        "NumPy puts no limit on the bins that it chooses for a histogram",
        Call("numpy:", "histogram histogram_bin_edges", "array_results.estimate_bins_without_limits"),
        versions="..2.2",
    ),
    Row(
        "`numpy.sign` of a complex number is that of its real part",
        Call("numpy:", "sign", "array_results.sign_of_real_part"),
        versions="..2.2",
    ),
    Row(
        "`numpy.meshgrid` and its kin give a list",
        Call(
            "numpy:",
            "meshgrid gradient broadcast_arrays atleast_1d atleast_2d atleast_3d",
            "array_results.several_as_list",
        ),
        versions="..2.2",
    ),
    Row(
        "NumPy's scalars are written without their type, also inside a list",
        Call(_NUMPY_SCALARS, "__repr__", "array_results.scalar_without_type"),
        versions="..2.2",
    ),
    Row(
        "`/` of two of NumPy's integers of 8 or 16 bits gives a `float32`",
        Operands("division", "promotion.divide_in_single_precision"),
        versions="..1.11",
    ),
    Row(
        "a list with a slice, `None` or `...` in it indexes an array as a tuple does",
        Operands("indexing", "arrays.list_of_slices_as_tuple"),
        sign=r"\[\[slice\(",
    ),
    Row(
        "a list of sequences, as in `a[[rows, columns]]`, indexes an array as a tuple does",
        Operands("indexing", "arrays.list_of_sequences_as_tuple"),
        # NumPy 1.23 and PyTorch 1.12 are of the same month.
        versions="..1.11",
    ),
    Row(
        "in a list, `numpy.array` takes a tensor of one element as a number",
        Call("numpy:", "array asarray", "arrays.tensors_of_one_as_numbers"),
        versions="..1.13",
    ),
    Row(
        "`numpy.array` takes a list of scalar tensors that need a gradient or live on a device",
        Retry("numpy:", "array asarray", "arrays.tensors_by_their_numbers"),
    ),
    Row(
        "NumPy makes an array of objects from items of unlike shapes",
        Retry("numpy:", "array asarray", "arrays.ragged_as_objects"),
        Retry("numpy.random:", "choice permutation", "arrays.first_as_objects"),
    ),
    Row(
        "an integer that does not fit an array's type wraps round, as in `labels[mask] = -1`",
        Operands("assignment", "arrays.wrap_assigned"),
        Retry("numpy:", "array asarray", "arrays.wrap_items"),
        Retry("numpy:", "full full_like", "arrays.wrap_filling"),
    ),
    Row(
        "`numpy.array` with `copy=False` copies if it must",
        Retry("numpy:", "array", "arrays.copy_if_needed"),
        sign=r"\.array\(.*\bcopy *= *False",
    ),
    Row(
        "`numpy.linspace` takes a float as its count",
        Retry("numpy:", "linspace", "arrays.count_as_integer", for_libraries=True),
        sign=r"\.linspace\(.*round\(",
    ),
    Row(
        "`numpy.sum` and `stack` take a generator",
        Retry("numpy:", "sum", "arrays.sum_a_generator"),
        Retry("numpy:", "stack hstack vstack dstack column_stack", "arrays.stack_any_iterable"),
        sign=r"\b(np|numpy)\.(sum|[hv]?stack)\([^\[\n].* for \w",
    ),
    Row(
        "`numpy.fromstring` reads bytes",
        Retry("numpy:", "fromstring", "arrays.read_bytes", for_libraries=True),
        sign=r"\b(np|numpy)\.fromstring\((?!.*sep)",
    ),
    Row(
        "`int` and `float` take an array of one element",
        Retry("numpy:ndarray", "__int__ __float__", "arrays.only_element"),
    ),
    Row(
        "arrays of unlike shapes are unequal, as in `boxes == []`",
        Retry("numpy:ndarray", "__eq__ __ne__", "arrays.unlike_shapes_differ"),
        sign=r"[=!]= *\[\]",
    ),
    Row("an array has `tostring`", Restore("numpy:ndarray", same("arrays", "tostring")), sign=r"\.tostring\(\)"),
    Row("an array has `ptp`", Restore("numpy:ndarray", same("numpy", "ptp"))),
    Row(
        "Cython knows NumPy's `int_t` and `long_t`",
        Call("Cython.Compiler.Main:Context", "find_pxd_file", "cython.declare_old_types", for_libraries=True),
        sign=r"\b(np|numpy)\.u?(int|long)_t\b",
        seen_in=CYTHON,
    ),
    Row(
        "Cython's default language level is 2, for a project written for PyTorch 2.0 or earlier",
        Call("Cython.Compiler.Main:Context", "parse", "cython.default_to_python_2", for_libraries=True),
        sign=r"\bprint [\"'\w]",
        seen_in=CYTHON,
    ),
    Row(
        "Cython compiles `str(x)` where bytes are declared, and checks the type when that line runs",
        Call(
            "Cython.Compiler.ExprNodes:SimpleCallNode", "coerce_to", "cython.check_str_at_run_time", for_libraries=True
        ),
    ),
    Row(
        "Cython passes over a missing file in a `# distutils: sources` comment",
        Call("Cython.Build.Dependencies:DistutilsInfo", "__init__", "cython.skip_missing_sources", for_libraries=True),
    ),
]

_PYTHON = [
    Row(
        "`async` is read as `non_blocking`",
        Setup("sys", "syntax.mend_imports"),
        Setup("runpy", "syntax.mend_runpy"),
        Call(
            "IPython.core.inputtransformer2:TransformerManager",
            "transform_cell",
            "syntax.mend_cell",
            for_libraries=True,
        ),
        sign=r"\basync *=",
    ),
    Row(
        "`random` takes whole floats as bounds, and samples a set",
        Retry("random:", "randint randrange", "stdlib.whole_floats_as_integers"),
        Retry("random:", "sample", "stdlib.sample_a_set"),
    ),
    Row(
        "a version such as `2.11.0+cu130` can be read as numbers, and its first three characters read as `2.9`",
        Setup("torch.torch_version", "version.mend_torch"),
        Setup("torchvision", "version.mend_vision"),
        sign=r"\btorch(vision)?\.__version__(\.split|\.replace|\[0?:3\])",
    ),
]

_NAMES = [
    Row(
        "names that Python has removed are back",
        Restore(
            "collections",
            same(
                "collections.abc",
                """AsyncGenerator AsyncIterable AsyncIterator Awaitable Callable Collection Container Coroutine
                Generator
                Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence
                MutableSet Reversible Sequence Set Sized ValuesView""",
            ),
        ),
        Restore("time", {"clock": "time:process_time"}),
        Restore("fractions", same("math", "gcd")),
        Restore("inspect", same("stdlib", "getargspec")),
        Restore("importlib", same("stdlib", "find_loader")),
        Restore("configparser", {"SafeConfigParser": "configparser:ConfigParser"}),
        Restore("base64", {"encodestring": "base64:encodebytes", "decodestring": "base64:decodebytes"}),
        Restore(
            "imp",
            {**same("stdlib", "load_source"), **same("importlib", "reload"), "new_module": "types:ModuleType"},
            supply=True,
        ),
        Restore("pipes", same("shlex", "quote"), supply=True),
        Restore("threading:Thread", {"isAlive": "threading:Thread.is_alive"}),
        Restore(
            "xml.etree.ElementTree:Element",
            {"getchildren": "builtins:list", "getiterator": "xml.etree.ElementTree:Element.iter"},
        ),
    ),
    Row(
        "names that NumPy has removed are back",
        Restore(
            "numpy",
            {
                **same("builtins", "bool complex float int object str"),
                **same("arrays", "asscalar asfarray in1d"),
                **dict.fromkeys(["Inf", "Infinity", "PINF", "infty"], "numpy:inf"),
                **dict.fromkeys(["NaN", "NAN"], "numpy:nan"),
                **{
                    "long": "builtins:int",
                    "unicode": "builtins:str",
                    "float_": "numpy:float64",
                    "bool8": "numpy:bool_",
                },
                **{"complex_": "numpy:complex128", "string_": "numpy:bytes_", "unicode_": "numpy:str_"},
                **{"alltrue": "numpy:all", "sometrue": "numpy:any", "product": "numpy:prod", "int0": "numpy:intp"},
                **{"cumproduct": "numpy:cumprod", "round_": "numpy:round", "row_stack": "numpy:vstack"},
                **{"trapz": "numpy:trapezoid", "mat": "numpy:asmatrix", "math": "math"},
                "VisibleDeprecationWarning": "numpy.exceptions:VisibleDeprecationWarning",
            },
        ),
        Restore("numpy.lib", same("numpy", "pad")),
    ),
    Row(
        "names that PyTorch has removed are back",
        Restore("torch", {"_six": "torch._six"}),
        Restore(
            "torch._six",
            {
                **same("six", "PY2 PY3 PY37 raise_from string_classes with_metaclass"),
                **same("math", "inf nan"),
                **{
                    "builtins": "builtins",
                    "container_abcs": "collections.abc",
                    "queue": "queue",
                    "imap": "builtins:map",
                },
                **{
                    "int_classes": "builtins:int",
                    "FileNotFoundError": "builtins:FileNotFoundError",
                    "StringIO": "io:StringIO",
                },
            },
            supply=True,
        ),
        Restore(
            "torch.jit",
            {
                **same("torch.jit._script", "script script_method"),
                **same("torch.jit._trace", "trace trace_module"),
                **same("torch.jit._serialization", "save load"),
            },
        ),
        Restore("torch.testing", same("tensors", "get_all_dtypes")),
        Restore("torch._utils", {"_accumulate": "itertools:accumulate"}),
        Restore("torch.autograd.gradcheck", same("training", "zero_gradients")),
        Restore("torch.hub", {"_download_url_to_file": "torch.hub:download_url_to_file"}),
        Restore("torch.utils.data.dataloader", same("dataloader", "numpy_type_map")),
        Restore(
            "torch.utils.model_zoo",
            {**same("torch.hub", "HASH_REGEX urlparse"), "_download_url_to_file": "torch.hub:download_url_to_file"},
        ),
    ),
    Row(
        "names that torchvision has removed are back",
        Restore("torchvision.models.utils", same("torch.hub", "load_state_dict_from_url"), supply=True),
        Restore(
            "torchvision.models.{alexnet,densenet,googlenet,inception,mobilenetv2,resnet,shufflenetv2,squeezenet,vgg}",
            same("vision", "model_urls"),
        ),
        Restore(
            "torchvision.transforms",
            {"Scale": "torchvision.transforms:Resize", "RandomSizedCrop": "torchvision.transforms:RandomResizedCrop"},
        ),
        Restore(
            "torchvision.transforms.functional_tensor",
            same("torchvision.transforms.functional", "rgb_to_grayscale"),
            supply=True,
        ),
    ),
    Row(
        "names that Pillow has removed are back",
        Restore("PIL", {"PILLOW_VERSION": "PIL:__version__"}),
        Restore(
            "PIL.Image",
            {"ANTIALIAS": "PIL.Image:LANCZOS", "LINEAR": "PIL.Image:BILINEAR", "CUBIC": "PIL.Image:BICUBIC"},
        ),
        Restore("PIL.ImageDraw:ImageDraw", same("images", "textsize")),
        Restore("PIL.ImageFont:{ImageFont,FreeTypeFont}", same("images", "getsize")),
    ),
    Row(
        "SciPy's image functions are back, on Pillow",
        Restore(
            "scipy.misc", same("images", "imread imsave imresize imrotate toimage fromimage bytescale"), supply=True
        ),
        Restore("scipy.ndimage", same("images", "imread")),
    ),
    Row(
        "`torch.utils.ffi` runs on libTHC",
        # PyTorch 1.x has a module of this name that only raises.
        Setup("torch.utils.ffi", "thc_torch.ffi.mend", in_place_of_module=True),
        sign=r"torch\.utils\.ffi",
        seen_in=NAME,
    ),
]

# `_compiler` and the headers do what has no mend here.
_BUILDS = [
    Row(
        "the C++ standard is raised where PyTorch or Thrust needs it",
        sign=r"-std[= ](c|gnu)\+\+(0x|11|1y|14)|CMAKE_(CXX|CUDA)_STANDARD +1[14]",
        seen_in=BUILD,
    ),
    Row(
        "GPU architectures that nvcc has dropped give way to yours",
        sign=r"\b(sm|compute)_([1-6]\d|7[0-2])(?!\d)",
        seen_in=BUILD,
    ),
    Row(
        "the project's `TORCH_CUDA_ARCH_LIST` gives way to yours, and `include_paths` takes `cuda`",
        Setup("torch.utils.cpp_extension", "cpp_extension.mend"),
        sign=r"TORCH_CUDA_ARCH_LIST['\"]?\]? *=(?!=)|(include|library)_paths\( *(cuda *=|True|False)",
        seen_in=BUILD,
    ),
    Row(
        "a relative include folder is also looked for in the project",
        sign=r"(include_dirs *= *\[ *['\"]|['\"]-I)[\w.{]",
        seen_in=BUILD,
    ),
    Row(
        "pip's `--global-option` reaches `setup.py`",
        Setup("pip._internal.cli.main", "pip.mend"),
        sign=r"--global-option",
        seen_in=BUILD,
    ),
    Row(
        "an isolated build imports the installed PyTorch, also when `setup_requires` names it",
        Setup("setuptools.build_meta", "isolation.undo_build_isolation"),
        Setup("setuptools", "setuptools.keep_installed_pytorch"),
        sign=r"setup_requires *=.*\btorch",
        seen_in=BUILD,
    ),
    Row(
        "`setup.py develop` puts the whole folder on the path, and needs no package index",
        Setup("setuptools.command.develop", "setuptools.mend_develop"),
        Setup("setuptools.command.install", "setuptools.install_where_python_looks"),
        sign=r"setup\.py .*\bdevelop\b",
        seen_in=BUILD,
    ),
    Row(
        "CMake 4 accepts a minimum version below 3.5",
        sign=r"(?i)cmake_minimum_required *\( *VERSION +(2\.|3\.[0-4]\b)",
        seen_in=BUILD,
    ),
    Row("`setup.py` can import `pkg_resources`", sign=r"^(import|from) pkg_resources\b", seen_in=BUILD),
    Row(
        "a package keeps its version's results once it is installed",
        Setup("setuptools.command.egg_info", "thc_torch._project.installed.record_in_builds"),
    ),
    Row("`cudaThreadSynchronize` and its kin are back", sign=r"\bcudaThread(Sync|Exit|[GS]et)", seen_in=NATIVE),
    Row(
        "the project's own `atomicAdd` for doubles does not clash with CUDA's",
        sign=r"\bdouble\s+atomicAdd\s*\(\s*double\b",
        seen_in=NATIVE,
    ),
    Row("`AT_CHECK` is back", sign=r"\bAT_CHECK\b", seen_in=NATIVE),
    Row("`AT_DISPATCH` takes `tensor.type()`", sign=r"\bAT_DISPATCH_\w+\([^;{\"]*?\.type\(\) *,", seen_in=NATIVE),
    Row(
        "`at::zeros` and `at::ones` take the type first",
        sign=r"\bat::(zeros|ones)\( *(at|torch)::(CUDA|CPU)\(",
        seen_in=NATIVE,
    ),
    Row(
        "a kernel that is launched with no stream is ordered with PyTorch's current one",
        sign=rf"<<<{_ARGUMENT},{_ARGUMENT}>>>",
        seen_in=NATIVE,
    ),
]

_NOT_MENDED = [
    Row(
        "this tests a library's version, and may take a branch that the project never meant: read it",
        sign=r"\b(torch|torchvision|cv2|np|numpy|PIL|scipy)\.__version__"
        r" *([=!<>]=|[<>]|in |\.startswith|\[\d\])"
        r"|Version\( *torch(vision)?\.__version__|\bin +torch\.__version__",
        verdict=DIFFERS,
    ),
    Row(
        "on a GPU, the `max` and `argmax` of 1.6 may choose another of equal values in a long row. From 1.1, a race "
        "chose the index of a `median` or `kthvalue`",
        verdict=DIFFERS,
    ),
    Row(
        "a last digit may be rounded otherwise, as by `linspace` or in Pillow's colours, and a singular vector may "
        "have the other sign",
        verdict=DIFFERS,
    ),
    Row(
        "exactly at a kink of `hardswish`, `grid_sample` or a norm, the gradient may be that of the other side",
        verdict=DIFFERS,
    ),
    Row(
        "faults of old versions stay cured, such as NaN for the gradient of `std` at 0, a pooling window that holds "
        "no pixel, or `bool` masks that attention added up",
        verdict=DIFFERS,
    ),
    Row(
        "on a GPU, a seed may give other numbers inside other functions, such as an RNN, attention or `rrelu`, with a "
        "generator of your own, and in a CUDA graph. So may `multinomial` in the cases that are not listed, and "
        "integers of more than 28 bits from 1.8",
        verdict=DIFFERS,
    ),
    Row("each of a loader's workers has its own NumPy seed. Before 1.9 they shared one, by mistake", verdict=DIFFERS),
    Row(
        "NumPy 2's types hold for a ufunc that a property or another call returns, if it is given keywords or runs "
        "on Python 3.14 or later",
        verdict=DIFFERS,
    ),
    Row(
        "a change in place of a tensor that overlaps itself, or of one that its gradient needs, still raises",
        verdict=LEFT,
    ),
    Row(
        "TensorFlow 1 does not exist for Python 3.8 or later. For logs, use `torch.utils.tensorboard`",
        sign=r"tensorflow\.(contrib|Session|placeholder|Summary|HistogramProto|ConfigProto|flags|app|gfile|python_io|summary\.FileWriter)\b",
        seen_in=NAME,
        verdict=LEFT,
    ),
    Row(
        "PyTorch has removed Torch7's layers and THNN",
        sign=r"torch\.(legacy|_thnn|nn\._functions\.thnn)\b",
        seen_in=NAME,
        verdict=LEFT,
    ),
    Row(
        "this is a module of Python 2",
        sign=r"(cPickle|cStringIO|StringIO|urllib2|urlparse|ConfigParser|Queue|Tkinter|__builtin__)\b",
        seen_in=NAME,
        verdict=LEFT,
    ),
    Row("Python 3.11 has removed the mode `U` of `open`: drop it", sign=r"\bopen\(.*['\"]r?U['\"]", verdict=LEFT),
    Row(
        "`_GLIBCXX_USE_CXX11_ABI=0` does not link with PyTorch 2.7 and later",
        sign=r"_GLIBCXX_USE_CXX11_ABI=0",
        seen_in=BUILD,
        verdict=LEFT,
    ),
    Row(
        "in C++, PyTorch 2 takes only `kBool` for a mask",
        sign=r"\bauto +\w*mask\w* *=[^;]*\bkByte\b",
        seen_in=NATIVE,
        verdict=LEFT,
    ),
    Row(
        "`tensor.type().tensor()` is gone: use `at::zeros(sizes, options)`",
        sign=r"\.type\(\)\.(tensor|zeros|ones)\(",
        seen_in=NATIVE,
        verdict=LEFT,
    ),
    Row("CUDA 12 has removed texture references", sign=r"\btexture *<", seen_in=NATIVE, verdict=LEFT),
    Row(
        "from sm_70, a warp function needs its `_sync` form",
        sign=r"\b__(shfl(_up|_down|_xor)?|ballot|any|all)(?= *\()",
        seen_in=WARP,
        verdict=LEFT,
    ),
]

SECTIONS = {
    "Integers and masks": _ARITHMETIC,
    "Tensors and autograd": _TENSORS,
    "Equal values": _TIES,
    "Layers and losses": _LAYERS,
    "Random numbers on the CPU": _DRAWS,
    "Random numbers on a GPU": _GPU_DRAWS,
    "Training": _TRAINING,
    "Files": _FILES,
    "Pictures": _PICTURES,
    "NumPy and Cython": _NUMPY,
    "Python": _PYTHON,
    "Removed names": _NAMES,
    "Builds": _BUILDS,
    "Not mended": _NOT_MENDED,
}
ROWS = [row for rows in SECTIONS.values() for row in rows]
