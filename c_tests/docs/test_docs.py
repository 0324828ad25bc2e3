"""The manual's samples compile, its links resolve, and its reference is complete. Rust's samples are doctests."""

import ast
import os
import re
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^]]+\]: +(\S+)|\bsrc=\"([^\"]+)\"", re.MULTILINE)
PROTOTYPE = re.compile(r"THC_API\s[^(;]*?(\w+_\(\w+\)|\w+)\(")
CHECKED = {"c", "cpp", "python", "go", "rust", "sh", "cmake"}
NOT_CODE = {"text", "console", "toml", "make", "json", "diff", "mermaid"}


def blocks():
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            yield page, line, block[2].strip(), textwrap.dedent(block[3])


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ +(.*)", prose(page), re.MULTILINE)
    names = [re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings]
    return {name + (f"-{names[:at].count(name)}" if name in names[:at] else "") for at, name in enumerate(names)}


class Samples:
    def check_each(self, language, check):
        samples = [(page, line, code) for page, line, tag, code in blocks() if tag == language]
        if not samples:
            self.skipTest(f"no {language} samples")
        for page, line, code in samples:
            with self.subTest(f"{page.relative_to(ROOT)}:{line}"):
                check(code)

    def accept(self, *command, code=None, **options):
        result = subprocess.run(command, input=code, capture_output=True, text=True, check=False, **options)
        self.assertEqual(result.returncode, 0, result.stderr)

    def compile(self, suffix, compiler, *flags):
        def check(code):
            aten = [f"-I{ROOT}/include/THC-aten", "-DTHC_DIALECT_1X", "-DTHC_ATEN"]
            search = [
                *(aten if code.startswith("// with THC::aten") else []),
                f"-I{ROOT}/include",
                f"-I{ROOT}/include/THC",
            ]
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, f"sample.{suffix}")
                source.write_text(code)
                self.accept(compiler, *flags, *search, "-c", source, "-o", source.with_suffix(".o"))

        return check


class Compiled(Samples, unittest.TestCase):
    warnings = ("-Wall", "-Wextra", "-Werror")

    def test_c(self):
        self.check_each("c", self.compile("c", os.environ.get("CC", "cc"), "-std=gnu99", *self.warnings))

    def test_cpp(self):
        self.check_each("cpp", self.compile("cpp", os.environ.get("CXX", "c++"), "-std=c++11", *self.warnings))


class Go(Samples, unittest.TestCase):
    def test_go(self):
        go = shutil.which("go") or self.skipTest("no Go")
        module = f'module sample\ngo 1.19\nrequire thc v0.0.0\nreplace thc => "{ROOT}/examples/go"\n'

        def check(code):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "go.mod").write_text(module)
                Path(folder, "main.go").write_text(code)
                self.accept(go, "vet", cwd=folder, env={**os.environ, "CPATH": f"{ROOT}/include"})

        self.check_each("go", check)


class CMake(Samples, unittest.TestCase):
    def test_cmake(self):
        """Configures each sample. The packaging tests build through the same targets."""
        built = Path(os.environ.get("THC_LIBRARY", ROOT / "build/lib/libTHC.so.0")).resolve().parents[1]
        if not (built / "lib/libTHC.a").exists() or not shutil.which("cargo"):
            self.skipTest("no cargo, or libTHC.a is not beside the library")
        project = "cmake_minimum_required(VERSION 3.18)\nproject(sample C)\n"
        project += f'add_executable(app "{ROOT}/examples/demo.c")\nset(url_of_this_repository "{ROOT}")\n'

        def check(code):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "CMakeLists.txt").write_text(project + code)
                self.accept(ROOT / "packaging/install.sh", built, f"{folder}/prefix")
                options = [f"-DCMAKE_PREFIX_PATH={folder}/prefix", f"-DFETCHCONTENT_SOURCE_DIR_THC={ROOT}"]
                self.accept(os.environ.get("CMAKE", "cmake"), "-S", folder, "-B", f"{folder}/build", *options)

        self.check_each("cmake", check)


class Parsed(Samples, unittest.TestCase):
    def test_python(self):
        self.check_each("python", ast.parse)

    def test_shell(self):
        self.check_each("sh", lambda code: self.accept("bash", "-n", code=code))

    def test_rust_samples_are_doctests(self):
        pages = {page for page, _, tag, _ in blocks() if tag == "rust"}
        included = re.findall(r'doc = include_str!\("([^"]+)"\)', (ROOT / "src/lib.rs").read_text())
        missing = pages - {(ROOT / "src" / name).resolve() for name in included}
        self.assertFalse(missing, "src/lib.rs must include these pages under #[cfg(doctest)]")

    def test_no_sample_escapes_by_its_tag(self):
        known = CHECKED | NOT_CODE
        unknown = [f"{page.name}:{line}: {tag!r}" for page, line, tag, _ in blocks() if tag not in known]
        self.assertFalse(unknown, f"each block needs one of {sorted(known)}")


class Links(unittest.TestCase):
    def test_relative_links_resolve(self):
        self.assertTrue(PAGES)
        for page in [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]:
            for link in map("".join, LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page)))):
                if re.match(r"[a-z]+:", link):
                    continue
                with self.subTest(f"{page.name}: {link}"):
                    path, _, anchor = unquote(link).partition("#")
                    target = (page.parent / path).resolve() if path else page
                    self.assertTrue(target.exists() and target.is_relative_to(ROOT), "no such file in the project")
                    if anchor and target.suffix == ".md":
                        self.assertIn(anchor, anchors(target))


class Reference(unittest.TestCase):
    def test_every_function_is_named(self):
        """The page gives the conversions once, with <Type> for the source's type."""
        named = set(re.findall(r"`([^`\n]+)`", prose(ROOT / "docs/reference.md")))
        types = "|".join(re.findall(r"#define THCTypeIdx(\w+) \d", (ROOT / "include/THC/THCTypes.h").read_text()))
        declared = set()
        for header in ROOT.glob("include/THC/generated/*.h"):
            code = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.DOTALL)
            names = PROTOTYPE.findall(code)
            self.assertEqual(len(names), code.count("THC_API"), f"a prototype in {header.name} was not understood")
            declared |= {re.sub(rf"(\(copy(?:Cuda)?)(?:{types})\)", r"\1<Type>)", name) for name in names}
        self.assertTrue(declared)
        # Only the 1.x dialect's headers call these.
        missing = sorted(name for name in declared - named if not name.startswith("THC1xTensor_"))
        self.assertFalse(missing, "docs/reference.md must name these")
