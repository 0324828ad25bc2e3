"""What preload.c starts in place of a compiler: __main__.py PATH NAME ARGUMENT..."""

import os
import signal
import sys

if __name__ == "__main__":
    # First, as importing the package reads it.
    os.environ["_THC_TORCH_INSIDE_COMPILER"] = "1"
    # Last, so that no package beside ours hides one of the standard library.
    sys.path.append(os.path.abspath(os.path.join(__file__, "../../..")))
    from thc_torch._compiler.arguments import mend

    path, name, *arguments = sys.argv[1:]
    try:
        arguments = mend(os.path.abspath(path), arguments)
    except (OSError, ValueError) as error:
        sys.exit(f"thc-torch: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(path, [name, *arguments])
