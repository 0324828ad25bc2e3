"""What `thc-torch check` looks for with a regular expression, by kind of file."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple


class Verdict(enum.Enum):
    MENDED = "will be mended"
    DIFFERS = "silently differs"
    NOT_MENDED = "will not be mended"


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    verdict: Verdict
    # {} stands for the text that matched.
    message: str


def _rules(verdict: Verdict, messages: dict[str, str]) -> list[Rule]:
    return [Rule(re.compile(pattern, re.MULTILINE), verdict, message) for pattern, message in messages.items()]


BUILD = [
    *_rules(
        Verdict.MENDED,
        {
            r"-std[= ](c|gnu)\+\+(0x|11|1y|14)|CMAKE_(CXX|CUDA)_STANDARD +1[14]": "{} is raised where PyTorch needs it",
            r"\b(sm|compute)_([1-6]\d|7[0-2])(?!\d)": "a GPU architecture that CUDA 13 has dropped",
            r"TORCH_CUDA_ARCH_LIST['\"]?\]? *=(?!=)": "this list gives way to yours, and loses its dead architectures",
            r"(include|library)_paths\( *(cuda *=|True|False)": "an argument of cpp_extension that has changed",
            r"(include_dirs *= *\[ *['\"]|['\"]-I)[\w.{][^'\"\n]*": "an include folder that may be relative",
            r"--global-option": "pip's {} reaches setup.py again",
            r"^(import|from) pkg_resources\b": "pkg_resources is restored, for setup.py alone",
        },
    ),
    *_rules(
        Verdict.NOT_MENDED,
        {
            r"_GLIBCXX_USE_CXX11_ABI=0": "{} does not link with PyTorch 2.7 and later",
        },
    ),
]

PYTHON = [
    *_rules(
        Verdict.MENDED,
        {
            r"torch\.utils\.ffi|from torch\.utils import ffi": "torch.utils.ffi runs on libTHC",
            r"torch\._six|from torch import _six": "torch._six is restored",
            r"\.index\( *\(\w+\.\w+\(": "Tensor.index is restored",
            r"\bint\b.*torch\.__version__\.split\(...\)(?!\[([01]|:2)\])": "int() passes over the version's label",
        },
    ),
    *_rules(
        Verdict.DIFFERS,
        {
            r"\bvolatile *= *True": "volatile no longer turns autograd off: use torch.no_grad()",
            r"\.data\.(resize_|resize_as_|set_)\(": "this no longer reshapes the tensor itself: drop .data",
        },
    ),
    *_rules(
        Verdict.NOT_MENDED,
        {
            r"\b\w*(loss|err)\w*(\.\w+\(\))?\.data\[0\]": "a scalar can no longer be indexed: use .item()",
            r"\btorch\.(i?rfft|symeig|eig|lstsq|gels|gesv|solve|potrf|potrs|btrifact)\(|\btorch\.i?fft\(": (
                "PyTorch has removed {}): see torch.fft and torch.linalg"
            ),
            r"torch\.(legacy|_thnn|utils\.serialization)\b|\b_functions\.thnn\b": "PyTorch has removed {}",
            r"\bmisc\.im(read|save|resize|rotate)\b|from scipy\.misc import .*\bim(read|save|resize|rotate)\b": (
                "SciPy has removed its image functions: use imageio or Pillow"
            ),
            r"\byaml\.load\(([^(),]|\([^()]*\))*\)": "yaml.load needs a Loader: use yaml.safe_load",
            r"^import imp\b": "Python 3.12 has removed imp",
            r"\binspect\.getargspec\b": "Python 3.11 has removed {}",
        },
    ),
]

CYTHON = _rules(Verdict.NOT_MENDED, {r"\bnp\.(int|long)_t\b": "NumPy 2 has removed {}: use np.intp_t"})

# For files that do not also have the new forms, or HIP's, behind an #if.
WARP = _rules(
    Verdict.NOT_MENDED,
    {r"\b__(shfl(_up|_down|_xor)?|ballot|any|all)(?= *\()": "{} does not exist from sm_70: use its _sync form"},
)

NATIVE = [
    *_rules(
        Verdict.MENDED,
        {
            r"\bAT_CHECK\b": "{} is restored",
            r"\bAT_DISPATCH_\w+\([^;{\"]*?\.type\(\) *,": "dispatch on tensor.type() is restored",
            r"\bat::(zeros|ones)\( *(at|torch)::(CUDA|CPU)\(": "PyTorch 0.4's order of arguments is restored",
        },
    ),
    *_rules(
        Verdict.NOT_MENDED,
        {
            r"\bauto +\w*mask\w* *=[^;]*\bkByte\b": "PyTorch 2 takes only kBool for a mask",
            r"\btexture *<": "CUDA 12 has removed texture references",
            r"\.type\(\)\.(tensor|zeros|ones)\(": ("PyTorch 0.4's way to make a tensor: use at::zeros(sizes, options)"),
        },
    ),
]
