"""What preload.c starts in place of a compiler: __main__.py PATH NAME ARGUMENT..."""

from __future__ import annotations

import os
import shutil
import signal
import sys

if __name__ == "__main__":
    # First, as importing the package reads it.
    os.environ["_THC_TORCH_INSIDE_COMPILER"] = "1"
    # Last, so that no package beside ours hides one of the standard library.
    sys.path.append(os.path.abspath(os.path.join(__file__, "../../..")))
    from thc_torch._compiler.arguments import mend

    path, name, *arguments = sys.argv[1:]
    compiler: str | None = path
    own: list[str] = []
    if os.path.basename(path) in ("ccache", "sccache"):
        # Mended before the cache sees them, so that they are part of its key. Its own settings come first.
        while arguments and (not own or "=" in own[-1]):
            own.append(arguments.pop(0))
        compiler = shutil.which(own[-1]) if own else None
    try:
        arguments = mend(os.path.abspath(compiler), arguments) if compiler else arguments
    except (OSError, ValueError) as error:
        sys.exit(f"thc-torch: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(path, [name, *own, *arguments])
