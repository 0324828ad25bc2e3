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
_SCHEDULERS, _TRANSFORMS = f"{_OPTIM}.lr_scheduler", "torchvision:transforms"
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
_ARGUMENT = r"(?:[^,<>()]|\((?:[^()]|\([^()]*\))*\))*"
_CLOSED_FORMS = "{StepLR,MultiStepLR,ExponentialLR,CosineAnnealingLR}"
_SOLVERS = {
    **same("linalg", "rfft irfft ifft symeig eig solve lstsq matrix_rank potrf potrs"),
    "gesv": "linalg:solve",
    "gels": "linalg:lstsq",
}

_ARITHMETIC = [
    Row(
        "a comparison gives bytes, which can be added, subtracted and given any value",
        Call(_TENSOR, f"{_SUMS} {_QUOTIENTS} neg __neg__ argmax argmin", "masks.as_bytes"),
        Call("torch:", "add sub div argmax argmin", "masks.as_bytes"),
        Call(_TENSOR, f"{_PRODUCTS} {_COMPARISONS} masked_fill", "masks.as_bytes_beside_a_scalar"),
        Call("torch:", "mul", "masks.as_bytes_beside_a_scalar"),
        Call(_TENSOR, "numpy __array__", "masks.share_as_bytes"),
        Call(_TENSOR, _SUMS_IN_PLACE, "masks.become_bytes"),
        Call(
            _TENSOR, "__setitem__ fill_ masked_fill_ mul_ __imul__ __iand__ __ior__", "masks.become_bytes_for_a_number"
        ),
        versions="..1.1",
    ),
    Row(
        "`1 - mask` and the `argmax` of a mask work",
        Retry(_TENSOR, "sub __sub__ __rsub__ argmax argmin", "masks.as_bytes_after"),
        Retry("torch:", "argmax argmin", "masks.as_bytes_after"),
        sign=r"\b1(\.0?)? *- *[\w.]*mask\b",
    ),
    Row("`~` of bytes is logical", Call(_TENSOR, "__invert__", "masks.invert_logically"), versions="..1.1"),
    Row(
        "`masked_fill` and its kin take a mask of bytes",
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
        versions="..1.5",
    ),
    Row(
        "`%` of integers cuts a float to an integer",
        Call(_TENSOR, "remainder __mod__", "integers.cast_scalars"),
        versions="..1.7",
    ),
    Row(
        "`clamp` of integers cuts its bounds to integers",
        Call(_TENSOR, "clamp", "integers.cast_scalars"),
        Call("torch:", "clamp", "integers.cast_scalars"),
        versions="..1.11",
    ),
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
        "`clone`, casts and `zeros_like` give contiguous tensors",
        Call(_TENSOR, "clone cuda cpu to type type_as float double half long int byte", "tensors.pack_result"),
        Call("torch:", "zeros_like ones_like empty_like full_like rand_like randn_like", "tensors.pack_result"),
        versions="..1.4",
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
        "the parts from `chunk`, `split` and `unbind` can be changed in place",
        Call(_TENSOR, "chunk split unbind", "tensors.let_parts_change"),
        Call("torch:", "chunk split unbind", "tensors.let_parts_change"),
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
        "a Function's context has `saved_variables`",
        Setup("torch", "autograd.restore_saved_variables"),
        sign=r"\.saved_variables\b",
    ),
    Row(
        "`clamp` passes the gradient of a value that equals its bound",
        Call(
            _TENSOR, "clamp clamp_min clamp_max clamp_ clamp_min_ clamp_max_", "tensors.clamp_passes_gradient_at_bounds"
        ),
        Call("torch:", "clamp clamp_min clamp_max", "tensors.clamp_passes_gradient_at_bounds"),
        versions="..2.11",
    ),
    Row(
        "where two tensors are equal, `max` and `min` give the second all of the gradient",
        Call(_TENSOR, "max min", "tensors.second_gets_tied_gradient"),
        Call("torch:", "max min", "tensors.second_gets_tied_gradient"),
        versions="..1.9",
    ),
    Row(
        "each element that equals a tensor's `max`, `min` or `median` gets all of the gradient",
        Call(_TENSOR, "max min median", "tensors.each_tie_gets_gradient"),
        Call("torch:", "max min median", "tensors.each_tie_gets_gradient"),
        versions="..1.5",
    ),
    Row(
        "on the CPU, `max`, `min`, `argmax` and `argmin` along a dimension choose the last of equal values",
        Call(_TENSOR, "max min argmax argmin", "tensors.choose_last_tie"),
        Call("torch:", "max min argmax argmin", "tensors.choose_last_tie"),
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
        "the result of a ReLU can be changed in place",
        Call(_F, "relu", "layers.relu_keeps_its_input"),
        versions="..1.9",
    ),
    Row(
        "the weights of batch and instance normalisation begin random",
        Call("torch:nn.modules.batchnorm._NormBase", "reset_parameters", "layers.uniform_weight"),
        sign=r"\bnn\.BatchNorm\dd\(",
        versions="..1.1",
    ),
    Row("instance normalisation takes a single pixel", Retry(_F, "instance_norm", "layers.normalise_one_element")),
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
    Row("a convolution gives a contiguous tensor", Call(_F, _CONVOLVE, "layers.convolve_packed"), versions="..1.4"),
    Row(
        "a convolution on the CPU gives a contiguous tensor",
        Call(_F, _CONVOLVE, "layers.convolve_packed_on_the_cpu"),
        versions="1.5..1.11",
    ),
    Row(
        "the loss is 0, not NaN, when every target is ignored",
        Call(_F, "cross_entropy nll_loss", "layers.zero_if_all_ignored"),
        sign=r"\bignore_index *=",
        versions="..1.10",
    ),
    Row(
        "binary cross entropy takes a target of another shape",
        Retry(_F, "binary_cross_entropy", "layers.bce_of_equal_count"),
    ),
    Row(
        "binary cross entropy is 27.6, not 100, for a certain mistake, and takes any target",
        Call(_F, "binary_cross_entropy", "layers.bce_with_epsilon"),
        sign=r"\bBCELoss\(|\bbinary_cross_entropy\(",
        versions="..1.4",
    ),
    Row(
        "binary cross entropy takes a target outside 0 to 1",
        Call(_F, "binary_cross_entropy", "layers.bce_of_any_target"),
        versions="1.5..1.13",
    ),
    Row(
        "`cosine_similarity` applies its epsilon to the product of the norms",
        Call(_F, "cosine_similarity", "layers.cosine_clamps_the_product"),
        sign=r"\bcosine_similarity\(|\bCosineSimilarity\(",
        versions="..1.11",
    ),
    Row(
        "`pack_padded_sequence` takes lengths on a GPU",
        Retry("torch:nn.utils.rnn", "pack_padded_sequence", "layers.lengths_on_the_cpu"),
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
        "`clip_grad_norm_` returns a number",
        Call("torch:nn.utils", "clip_grad_norm_ clip_grad_norm", "training.norm_is_a_number"),
        versions="..1.4",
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
        "random flips draw from Python's `random`",
        Call(
            f"{_TRANSFORMS}.{{RandomHorizontalFlip,RandomVerticalFlip}}", "forward", "vision.flip_by_pythons_generator"
        ),
        sign=r"\btransforms\.Random\w+Flip\(",
        versions="..1.5",
    ),
    Row(
        "random crops, turns and colours follow the seed of Python's `random`, though not with the same numbers",
        Call(
            f"{_TRANSFORMS}.{{RandomCrop,RandomResizedCrop,RandomRotation,RandomAffine,ColorJitter}}",
            "get_params",
            "vision.draw_from_pythons_generator",
        ),
        sign=r"\btransforms\.(Random(Resized)?Crop|RandomRotation|RandomAffine|ColorJitter)\b",
        versions="..1.6",
    ),
    Row(
        "what `ColorJitter.get_params` returns can be called",
        Call(f"{_TRANSFORMS}.ColorJitter", "get_params", "vision.jitter_as_transform"),
        sign=r"\bColorJitter\.get_params\(",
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
    Row("`sort`, `topk` and `unique`, and `max` and `min` on a GPU, may order equal values otherwise", verdict=DIFFERS),
    Row("a seed gives other random numbers on a GPU", verdict=DIFFERS),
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
    "Layers and losses": _LAYERS,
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
