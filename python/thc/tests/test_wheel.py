"""The installed wheel, beside PyTorch. The rest of the package is tested in c_tests/clients/python."""

import re
import subprocess
import sys
import tempfile
import types
import unittest
from pathlib import Path

import torch

import thc
from thc._install.torch import build

ROOT = Path(__file__).resolve().parents[3]


def run(program):
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.check_output([sys.executable, "-I", "-c", program], cwd=folder, text=True)


class Wheel(unittest.TestCase):
    def test_examples_print_what_they_say(self):
        for page in ("README.md", "docs/python.md"):
            example = re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]
            self.assertEqual(run(example).splitlines(), re.findall(r"print\(.*  # (.*)", example))

    def test_process_has_one_library_and_it_is_the_wheels(self):
        loaded = set(re.findall(r"/\S*libTHC\S*", run("import thc; print(open('/proc/self/maps').read())")))
        self.assertEqual(loaded, {str(Path(thc.__file__).resolve().with_name("lib") / "libTHC.so.0")})

    def test_host_tensors_are_copied(self):
        source, target = torch.arange(6.0).view(2, 3), torch.nn.Parameter(torch.empty(3, 2, dtype=torch.bfloat16))
        thc.copy(target, source.T)
        self.assertEqual((target.tolist(), target._version), (source.T.tolist(), 1))

    def test_tensors_whose_elements_are_not_their_memory_are_refused(self):
        conjugate = torch.ones(2, dtype=torch.complex64).conj()
        with torch._subclasses.FakeTensorMode():
            fake = torch.ones(3)[1:]
        for tensor in (conjugate, conjugate.imag, fake):
            for use in (thc.from_dlpack, lambda source: thc.copy(torch.empty(2), source)):
                self.assertRaises(BufferError, use, tensor)


class PyTorchSide(unittest.TestCase):
    def test_it_compiles_cleanly_and_takes_pytorchs_place(self):
        backend = build(torch, "-Wall", "-Wextra", "-Werror")
        program = f"import ctypes, thc, torch; print(ctypes.CDLL({backend!r}).thc_install(1, 0))\n"
        self.assertEqual(run(program + "print(torch.cuda.get_allocator_backend())").split(), ["0", "thc"])

    def test_unknown_interfaces_are_refused(self):
        with tempfile.TemporaryDirectory() as folder:
            for header in ("cuda/CUDACachingAllocator.h", "core/CachingDeviceAllocator.h"):
                path = Path(folder, "include/c10", header)
                path.parent.mkdir(parents=True)
                path.write_text("virtual void defragment() {}")
            for version, reason in (("2.10.1", "2.11 or later"), ("3.0.0", "interface has defragment")):
                with self.assertRaisesRegex(thc.Error, reason):
                    build(types.SimpleNamespace(__file__=f"{folder}/__init__.py", __version__=version))
