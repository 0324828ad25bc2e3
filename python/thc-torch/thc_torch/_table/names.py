"""Names that have been removed."""

from __future__ import annotations

from thc_torch._rows import (
    NAME,
    Restore,
    Row,
    Setup,
    same,
)

NAMES = [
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
