"""thc-run, with the stand-in for a program's own THC that CMake builds into TREE."""

import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

THC_RUN = Path(os.environ["THC_RUN"]).resolve()
OURS = THC_RUN.parents[1] / "lib"
TREE = Path(os.environ["TREE"])
PROGRAM = TREE / "elsewhere/bin/program"
ALONE = ["sum 3", "on tiny 1", "freed the generators after 2 draws"]
# One small block for the storage, and 4096 bytes for the generators until the shutdown.
UNDER_LIBTHC = [ALONE[0], "libTHC holds 4608", *ALONE[1:], "libTHC holds 512"]


def run(*command, stdin="", **settings):
    environment = {"PATH": "/usr/bin:/bin", "THC_BACKEND": "host", "THC_HOST_DEVICES": "2"} | settings
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, check=False)


class ThcRun(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def script(self, name):
        """As Torch7's th: a script that starts the real program."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\nexec '{PROGRAM}'\n")
        path.chmod(0o755)
        return path

    def assert_replaced(self, result):
        self.assertEqual((result.stderr, result.stdout.splitlines(), result.returncode), ("", UNDER_LIBTHC, 0))

    def assert_refused(self, result, status, reason):
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(reason, result.stderr)

    def test_the_program_runs_alone(self):
        self.assertEqual(run(PROGRAM).stdout.splitlines(), ALONE)

    def test_the_original_is_found_in_what_the_command_links(self):
        self.assert_replaced(run(THC_RUN, PROGRAM))

    def test_the_original_is_found_beside_the_command_also_through_a_link(self):
        th = self.script("torch/bin/th")
        shutil.copytree(TREE / "lib", self.folder / "torch/lib")
        self.assert_replaced(run(THC_RUN, "th", PATH=f"{th.parent}:/usr/bin:/bin"))
        (self.folder / "th").symlink_to(th)
        self.assert_replaced(run(THC_RUN, self.folder / "th"))

    def test_the_original_is_found_on_the_library_path_behind_libthc(self):
        self.assert_replaced(run(THC_RUN, self.script("th"), LD_LIBRARY_PATH=f"{OURS}:{TREE / 'lib'}"))

    def test_the_original_can_be_named_by_its_file_or_folder(self):
        th = self.script("th")
        for path in (TREE / "lib/libTHC.so", TREE / "lib", TREE):
            self.assert_replaced(run(THC_RUN, "--original", path, th))
        self.assert_replaced(run(THC_RUN, f"--original={os.path.relpath(TREE)}", "--", "sh", "-c", f"cd / && {th}"))

    def test_one_thc_run_can_start_another(self):
        self.assert_replaced(run(THC_RUN, "--original", TREE, THC_RUN, self.script("th")))

    def test_a_failed_check_has_the_text_of_the_originals_runtime(self):
        self.assert_refused(run(THC_RUN, PROGRAM, "77"), 3, "the original's text for 77 at kernel.cu:7")

    def test_without_an_original_it_says_what_is_missing_and_runs(self):
        result = run(THC_RUN, "sh", "-c", "echo $LD_PRELOAD", LD_PRELOAD="libm.so.6")
        self.assertEqual((result.returncode, result.stdout), (0, f"libm.so.6:{OURS}/libTHC.so.0\n"))
        self.assertRegex(result.stderr, "no original THC.*no tensor arithmetic and no random numbers")

    def test_arguments_streams_status_and_signals_pass_through(self):
        shell = (THC_RUN, "--original", TREE, "sh", "-c")
        result = run(*shell, 'cat; printf "[%s]" "$@" >&2; exit 7', "sh", "--help", "", "a b", stdin="text")
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("text", "[--help][][a b]", 7))
        self.assertEqual(run(*shell, "kill -PIPE $$").returncode, -signal.SIGPIPE)

    def test_an_original_that_cannot_serve_is_refused_with_the_reason(self):
        shutil.copy(TREE / "lib/libTHC.so.0", self.folder)
        shutil.copytree(TREE / "lib", self.folder / "my torch")
        (self.folder / "cut.so").write_bytes((TREE / "lib/libTHC.so.0").read_bytes()[:1000])
        for path, reason in [
            (self.folder / "none.so", "No such file"),
            (self.folder / "cut.so", "not a 64-bit shared library"),
            (Path(__file__), "not a 64-bit shared library"),
            (TREE / "lib/libtiny_math.so", "is not a THC"),
            (OURS / "libTHC.so.0", "is libTHC itself"),
            (OURS, "holds no original"),
            (TREE / "bound", "-Bsymbolic"),
            (TREE / "older", "its structs are not those that libTHC matches"),
            (self.folder, "needs libtiny_math.so.0"),
            (self.folder / "my torch", "a space"),
        ]:
            with self.subTest(reason):
                self.assert_refused(run(THC_RUN, "--original", path, "echo", "ran"), 125, reason)

    def test_a_bad_command_line_has_its_own_status(self):
        self.assert_refused(run(THC_RUN), 2, "no command")
        self.assert_refused(run(THC_RUN, "--orginal", "x", "true"), 2, "invalid option '--orginal'")
        self.assert_refused(run(THC_RUN, "no-such-command"), 127, "no-such-command: No such file")
        self.assert_refused(run(THC_RUN, self.folder), 126, "Permission denied")


if __name__ == "__main__":
    unittest.main()
