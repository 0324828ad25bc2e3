"""What `check` can only point out."""

from __future__ import annotations

from thc_torch._rows import (
    BUILD,
    DIFFERS,
    LEFT,
    NAME,
    NATIVE,
    WARP,
    Row,
)

NOT_MENDED = [
    Row(
        "this tests a library's version, and may take a branch that the project never meant: read it",
        sign=r"\b(torch|torchvision|cv2|np|numpy|PIL|scipy)\.__version__"
        r" *([=!<>]=|[<>]|in |\.startswith|\[\d\])"
        r"|Version\( *torch(vision)?\.__version__|\bin +torch\.__version__",
        verdict=DIFFERS,
    ),
    Row(
        "on a GPU, `argmax` may choose another of equal values among more than 4 million (1.3 to 1.5), or in a long "
        "row, as may `max` (1.6). From 1.1, a race chose the index of a `median` or `kthvalue`",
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
        "after `x.data = y`, a backward pass that is running on another thread, or on several GPUs, may use `y`. On "
        "PyTorch 2.1, so may one through a graph that another thread has made",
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
