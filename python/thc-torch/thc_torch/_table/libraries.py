"""Files, and the libraries beside PyTorch."""

from __future__ import annotations

from thc_torch._rows import (
    CYTHON,
    Call,
    Operands,
    Restore,
    Retry,
    Row,
    Setup,
    same,
)
from thc_torch._table.owners import BOXES

_NUMPY_SCALARS = (
    "numpy:{bool_,int8,int16,int32,int64,longlong,uint8,uint16,uint32,uint64,ulonglong,"
    "float16,float32,float64,longdouble,complex64,complex128,str_,bytes_}"
)
_TRANSFORMS = "torchvision:transforms"

FILES = [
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

PICTURES = [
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
        Call(BOXES, "nms batched_nms", "vision.suppress_at_threshold"),
        versions="..1.3",
    ),
    Row(
        "on the CPU, `nms` rounds its threshold to a float",
        Call(BOXES, "nms batched_nms", "vision.round_threshold"),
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

NUMPY = [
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

PYTHON = [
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
