"""A temporary project, in which commands are run as a user would run them."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path


class Project(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        path.chmod(0o755)
        return path

    def shell(self, command, status=0, **variables):
        """Return the standard output and error. A `status` of None accepts any."""
        environment = {**os.environ, "TORCH_CUDA_ARCH_LIST": "", "CUDA_VISIBLE_DEVICES": "", **variables}
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        result = subprocess.run(
            ["bash", "-c", command], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        if status is not None:
            self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout, result.stderr
