"""The ways in that compile the crate again. They need git, and the release build that `make` leaves."""

import os
import shutil
import unittest
from pathlib import Path

from outside import ROOT, VERSION, Outside, run

RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release")
# The dependencies keep the profile that `make` built them with. Our crate is not optimised, which saves minutes.
CONFIG = """
[profile.release]
codegen-units = 1
package.thc = { opt-level = 0, codegen-units = 16 }
"""
MANIFEST = """
[package]
name = "consumer"
version = "0.0.0"
edition = "2024"

[lib]
crate-type = ["cdylib"]

[dependencies]
thc = {{ {source} }}
"""


class FromSource(Outside, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # A repository of the tracked files as they are now, committed or not.
        cls.repository = cls.folder / "repository"
        for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
            if name and (ROOT / name).exists():
                (cls.repository / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, cls.repository / name, follow_symlinks=False)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for step in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "--no-verify", "-m", "Snapshot"]):
            run(*git, *step, cwd=cls.repository)
        cls.build = cls.folder / "cmake build"
        # Where FetchContent has cargo build. It starts with the dependencies compiled, and with nothing of ours.
        cls.target = cls.build / "_deps/thc-build/cargo"
        shutil.copytree(RELEASE, cls.target / "release", ignore=shutil.ignore_patterns("thc*", "libthc*"))
        (cls.folder / ".cargo").mkdir()
        (cls.folder / ".cargo/config.toml").write_text(CONFIG)

    def cargo(self, *arguments, cwd):
        return run("cargo", *arguments, cwd=cwd, CARGO_TARGET_DIR=self.target)

    def dependent(self, name, source):
        crate = self.folder / name
        (crate / "src").mkdir(parents=True)
        (crate / "Cargo.toml").write_text(MANIFEST.format(source=source))
        (crate / "src/lib.rs").write_text("")
        shutil.copy(self.project / "main.rs", crate / "src")
        shutil.copy(ROOT / "Cargo.lock", crate)
        return crate

    def test_fetch_content(self):
        self.check_cmake(self.build, f"-DGIT_URL={self.repository.as_uri()}")
        self.assertEqual(run("git", "status", "--porcelain", "--ignored", cwd=self.build / "_deps/thc-src"), "")

    def test_cargo_git_dependency(self):
        # Resolving it is enough: FetchContent compiles the same clone, and the package is compiled as a dependency.
        crate = self.dependent("by-git", f'git = "{self.repository.as_uri()}"')
        self.assertIn(f"thc v{VERSION} ({self.repository.as_uri()}#", self.cargo("tree", "--depth=1", cwd=crate))

    def test_cargo_package(self):
        # Building a program against the unpacked crate is the verification.
        self.cargo("package", "--locked", "--no-verify", cwd=self.repository)
        run("tar", "-xf", self.target / f"package/thc-{VERSION}.crate", cwd=self.folder)
        unpacked = self.folder / f"thc-{VERSION}"
        self.assertEqual({path.name for path in unpacked.glob("LICENSE-*")}, {"LICENSE-MIT", "LICENSE-APACHE"})
        crate = self.dependent("by-package", f'path = "{unpacked}"')
        self.assertEqual(self.cargo("run", "--release", cwd=crate), "42\n")
        self.cargo("build", "--release", cwd=crate)
        dynamic = run("readelf", "--dynamic", self.target / "release/libconsumer.so")
        self.assertNotIn("libTHC", dynamic, "our soname reached the user's own library")


if __name__ == "__main__":
    unittest.main()
