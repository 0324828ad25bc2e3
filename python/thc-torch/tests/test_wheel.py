"""Builds the wheel, installs it in a fresh environment and uses it there. Needs a C++ compiler, not PyTorch."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parents[1]
HEADERS = PACKAGE / "thc_torch/include"

# "leftovers" stands for PyTorch's include folder.
SETUP = """
from setuptools import Extension, setup
setup(name="legacy", py_modules=[], ext_modules=[
    Extension("legacy", ["legacy.cpp"], include_dirs=["leftovers"], extra_compile_args=["-std=c++17"]),
    Extension("unrelated", ["unrelated.cpp"]),
])
"""
PROJECT = {
    "setup.py": SETUP,
    "leftovers/ATen/ATen.h": "",
    "leftovers/THC/THCState.h": "#error the leftover header was found\n",
    "legacy.cpp": """
        #ifndef AT_CHECK
        #error nothing was forced in
        #endif
        #include <THC/THCState.h>
        extern THCState *state;
        extern "C" int has_state() { return state == &thc_torch::the_state; }
    """,
    "unrelated.cpp": """
        #if defined(AT_CHECK) || __has_include(<THC/THC.h>)
        #error an extension that does not use PyTorch was changed
        #endif
    """,
}


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class InstalledWheel(unittest.TestCase):
    python: Path
    wheel: Path

    @classmethod
    def setUpClass(cls) -> None:
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        root = Path(temporary.name)
        subprocess.run([sys.executable, "-m", "venv", root / "venv"], check=True)
        cls.python = root / "venv" / "bin" / "python"
        pip = [str(cls.python), "-m", "pip", "--quiet"]
        subprocess.run([*pip, "install", "--upgrade", "build", "setuptools"], check=True)
        # By way of the source archive, which has to hold the headers themselves rather than a link to them.
        subprocess.run([cls.python, "-m", "build", "--outdir", root, PACKAGE], check=True, stdout=subprocess.DEVNULL)
        (cls.wheel,) = root.glob("*.whl")
        subprocess.run([*pip, "install", cls.wheel], check=True)

    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.project = Path(temporary.name)
        for name, text in PROJECT.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)

    def run_python(self, *arguments: str, setting: str = "") -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, "THC_TORCH": setting}
        return subprocess.run(
            [self.python, *arguments], cwd=self.project, env=environment, capture_output=True, text=True, check=False
        )

    def output_of(self, code: str, setting: str = "") -> str:
        result = self.run_python("-c", code, setting=setting)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip()

    def test_is_pure_and_holds_the_headers(self) -> None:
        self.assertTrue(self.wheel.name.endswith("-py3-none-any.whl"))
        installed = contents(Path(self.output_of("import thc_torch; print(thc_torch.get_include())")))
        self.assertIn(Path("THC/THC.h"), installed)
        self.assertEqual(installed, contents(HEADERS))

    def test_has_the_version_of_the_crate(self) -> None:
        crate = subprocess.check_output([ROOT / "packaging/version.sh"], text=True).strip()
        self.assertEqual(self.output_of("from importlib.metadata import version; print(version('thc-torch'))"), crate)

    def test_has_its_description_and_licences(self) -> None:
        with zipfile.ZipFile(self.wheel) as wheel:
            metadata = {Path(name).name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" in name}
        self.assertIn(b"thc-torch run", metadata["METADATA"])
        for name in ("LICENSE-MIT", "LICENSE-APACHE"):
            self.assertEqual(metadata[name], (ROOT / name).read_bytes())

    def test_checkout_gives_the_same_wheel_as_the_source_archive(self) -> None:
        built = self.run_python("-m", "pip", "wheel", "--quiet", "--no-deps", str(PACKAGE))
        self.assertEqual(built.returncode, 0, built.stderr)
        self.assertEqual((self.project / self.wheel.name).read_bytes(), self.wheel.read_bytes())

    def test_untouched_setup_builds(self) -> None:
        result = self.run_python("setup.py", "build_ext", "--inplace", setting="True")
        self.assertEqual(result.returncode, 0, result.stderr)
        (module,) = self.project.glob("legacy.*.so")
        self.assertEqual(self.output_of(f"import ctypes; print(ctypes.CDLL({str(module)!r}).has_state())"), "1")

    def test_does_nothing_unless_asked(self) -> None:
        for setting in ("", "0"):
            result = self.run_python("setup.py", "build_ext", "--inplace", setting=setting)
            self.assertIn("the leftover header was found", result.stderr)

    def test_unreadable_setting_is_an_error(self) -> None:
        (self.project / "torch.py").touch()
        (self.project / "setup.py").write_text(f"import torch{SETUP}")
        result = self.run_python("setup.py", "build_ext", setting="maybe")
        self.assertIn("THC_TORCH is 'maybe'; it accepts 1, on", result.stderr)


if __name__ == "__main__":
    unittest.main()
