"""Runs one class of a unittest file for CTest, which takes exit status 77 for a skip.

Usage: run_class.py FILE CLASS TIMEOUT_SECONDS
"""

import faulthandler
import importlib
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True

# A process that a test spawns imports this file too.
if __name__ == "__main__":
    faulthandler.enable()
    # Shortly before CTest's own limit, so that a hang shows where it is.
    faulthandler.dump_traceback_later(0.9 * float(sys.argv[3]), exit=True)
    file = Path(sys.argv[1])
    sys.path[0] = str(file.parent)
    tests = unittest.defaultTestLoader.loadTestsFromName(sys.argv[2], importlib.import_module(file.stem))
    count = tests.countTestCases()
    result = unittest.TextTestRunner(verbosity=2).run(tests)
    if not result.wasSuccessful() or count == 0:
        sys.exit(1)
    # CTest hides the output of a pass, and with it that a part was skipped.
    sys.exit(77 if result.skipped else 0)
