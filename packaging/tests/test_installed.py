"""The ways in that start from a built library, which THC_LIBRARY names."""

import os
import re
import shlex
import unittest
from pathlib import Path

from outside import CMAKE, ROOT, VERSION, Outside, require, run

BUILT = Path(os.environ.get("THC_LIBRARY", ROOT / "build/lib/libTHC.so.0")).resolve().parents[1]
CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")


def make(*arguments, **settings):
    if not (BUILT / "lib/libTHC.a").exists():
        raise unittest.SkipTest("libTHC.a is not beside the library")
    run("make", "-C", ROOT, f"PREBUILT={BUILT}", *arguments, **settings)


def files(folder):
    walk = os.walk(folder, followlinks=True)
    return {Path(parent, name).relative_to(folder) for parent, _, names in walk for name in names}


class InstalledTree(Outside, unittest.TestCase):
    def test_destdir_gets_the_whole_tree_and_no_link_out_of_it(self):
        stage = self.folder / "the user's stage"
        make("install", f"DESTDIR={stage}", "PREFIX=/opt/lib thc")
        prefix = stage / "opt/lib thc"
        self.assertEqual(len(files(stage)), len(files(prefix)))
        for_torch = {"THC-torch" / file for file in files(ROOT / "python/thc-torch/thc_torch/include")}
        self.assertIn(Path("THC-torch/THC/THCNumerics.cuh"), for_torch)
        self.assertEqual(files(prefix / "include"), files(ROOT / "include") - {Path("README.md")} | for_torch)
        links = {path.name: os.readlink(path) for path in prefix.rglob("*") if path.is_symlink()}
        self.assertEqual(links, {"libTHC.so": "libTHC.so.0"})
        self.assertIn("thc-replay", run(prefix / "bin/thc-replay", "--help"))
        self.assertIn("the libTHC authors", (prefix / "share/doc/libthc/LICENSE-MIT").read_text())

    def test_an_older_libthc_is_replaced_but_never_the_original(self):
        prefix = self.folder / "torch"
        make("install", f"PREFIX={prefix}")
        make("install", f"PREFIX={prefix}")
        library = prefix / "lib/libTHC.so.0"
        library.write_bytes(b"\0THCudaTensor_cadd\0")
        with self.assertRaisesRegex(AssertionError, "is another THC"):
            make("install", f"PREFIX={prefix}")
        self.assertEqual(library.read_bytes(), b"\0THCudaTensor_cadd\0")

    def test_tilde_that_the_shell_left_means_home(self):
        make("install", "PREFIX=~/my thc", HOME=self.folder)
        self.assertTrue((self.folder / "my thc/lib/libTHC.so").is_file())

    def test_find_package_works_before_and_after_a_move(self):
        first, second = self.folder / "first", self.folder / "moved here"
        make("install", f"PREFIX={first}")
        self.check_cmake(self.folder / "before", f"-DCMAKE_PREFIX_PATH={first}", programs=["shared"])
        first.rename(second)
        self.check_cmake(self.folder / "after", f"-DCMAKE_PREFIX_PATH={second}", f"-DWANTED_VERSION={VERSION}")

    def test_find_package_serves_a_request_for_the_first_release(self):
        prefix = self.folder / "later"
        make("install", f"PREFIX={prefix}")
        options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DWANTED_VERSION=0.1"]
        self.check_cmake(self.folder / "first-release", *options, programs=["shared"])

    def test_state_and_aten_link_statically_and_versions_are_checked(self):
        prefix, build = self.folder / "static", self.folder / "static-build"
        make("install", f"PREFIX={prefix}")
        options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DTHC_USE_STATIC_LIBS=ON", "-DWANTED_VERSION=0.0.1"]
        self.check_cmake(build, *options, programs=["state", "aten"], shared=False)
        with self.assertRaisesRegex(AssertionError, f"version: {VERSION}"):
            run(CMAKE, "-DWANTED_VERSION=999", build)


class Targets(unittest.TestCase):
    def test_only_what_passes_the_binaries_on_gathers_notices(self):
        def gathers_notices(*arguments):
            return "notices.sh" in run("make", "-C", ROOT, "--dry-run", *arguments)

        self.assertFalse(gathers_notices())
        for target in ("install", "package", "wheels"):
            self.assertTrue(gathers_notices(target))
            self.assertFalse(gathers_notices(target, "PREBUILT=build"))


class PkgConfig(Outside, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        require("pkg-config")
        super().setUpClass()
        make("install", f"PREFIX={cls.folder / 'first'}")
        cls.libraries = (cls.folder / "first").rename(cls.folder / "moved here") / "lib"

    def flags(self, *query):
        return shlex.split(run("pkg-config", *query, PKG_CONFIG_PATH=self.libraries / "pkgconfig"))

    def check(self, compiler, source, *flags, shared=True):
        run(compiler, "-Wall", "-Wextra", "-Werror", self.project / source, "-o", self.folder / "program", *flags)
        search = os.pathsep.join(filter(None, [str(self.libraries), os.environ.get("LD_LIBRARY_PATH")]))
        self.check_program(self.folder / "program", shared, LD_LIBRARY_PATH=search)

    def test_shared(self):
        self.assertEqual(self.flags("--modversion", "THC", "THC-aten"), [VERSION, VERSION])
        self.check(CC, "main.c", *self.flags("--cflags", "--libs", "THC"))

    def test_static(self):
        flags = [flag.replace("-lTHC", "-l:libTHC.a") for flag in self.flags("--static", "--cflags", "--libs", "THC")]
        self.check(CC, "main.c", *flags, shared=False)

    def test_state(self):
        self.check(CC, "main.c", "-DGLOBAL_STATE", "-lTHC_state", *self.flags("--cflags", "--libs", "THC"))

    def test_aten(self):
        self.check(CXX, "aten.cpp", *self.flags("--cflags", "--libs", "THC-aten"))


class Packages(Outside, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make("package", f"BUILD={cls.folder}")

    def check_notices(self, file):
        """Every crate that the manifest links has its section, and each section a licence's text."""
        manifest = (ROOT / "Cargo.toml").read_text()
        dependencies = re.findall(r"^([\w-]+) = ", manifest.split("[dependencies]")[1].split("\n[")[0], re.MULTILINE)
        sections = {text.split()[0]: text for text in file.read_text().split("\n======== ")[1:]}
        self.assertIn("cudarc", dependencies)
        self.assertLess(set(dependencies), set(sections))
        self.assertNotIn("cbindgen", sections)
        for name, text in sections.items():
            self.assertRegex(text, "(?i)permission|apache license", name)

    def test_tarball(self):
        (tarball,) = self.folder.glob("packages/*.tar.gz")
        run("tar", "-xf", tarball, cwd=self.folder)
        prefix = self.folder / tarball.name.removesuffix(".tar.gz")
        self.check_notices(prefix / "share/doc/libthc/THIRD-PARTY-NOTICES")
        self.check_cmake(self.folder / "from-tarball", f"-DCMAKE_PREFIX_PATH={prefix}", programs=["state"])

    def test_deb(self):
        require("dpkg-deb")
        (deb,) = self.folder.glob("packages/*.deb")
        self.assertEqual(run("dpkg-deb", "--field", deb, "Version"), f"{VERSION}\n")
        self.assertEqual(run("dpkg-deb", "--field", deb, "Architecture"), run("dpkg", "--print-architecture"))
        root = self.folder / "root"
        run("dpkg-deb", "--raw-extract", deb, root)
        run("md5sum", "--check", "--quiet", "DEBIAN/md5sums", cwd=root)
        self.check_notices(root / "usr/share/doc/libthc/copyright")
        # Found through /lib, as on a system where that is a link.
        (root / "lib").symlink_to("usr/lib")
        self.check_cmake(self.folder / "from-deb", f"-DCMAKE_PREFIX_PATH={root}", programs=["state"])
