"""torch.utils.ffi, the extension interface of PyTorch 0.3 and 0.4, on libTHC."""

from typing import Any

from thc_torch._report import report
from thc_torch.ffi._bridge import load_bridge
from thc_torch.ffi._build import create_extension
from thc_torch.ffi._calls import wrap_function


def mend(module: Any) -> None:
    report("restored torch.utils.ffi")
    # An extension imports this module and then its library, which needs ours to be loaded by then.
    load_bridge()
    module.create_extension = create_extension
    module._wrap_function = wrap_function
