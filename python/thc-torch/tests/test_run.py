"""`thc-torch run` and THC_TORCH=1 themselves: what they pass on, what they print, and that nothing happens outside."""

import signal
import sys

from support import Project

OLD_NAME = "python -c 'from collections import Iterable'"
RESTORED = "thc-torch: restored collections.Iterable\n" if sys.version_info >= (3, 10) else None


class Run(Project):
    def test_arguments_streams_and_status_are_passed_on(self):
        self.write("script", 'cat; printf "[%s]" "$@" "$A"; echo problem >&2; exit 7')
        result = self.shell("echo in | thc-torch run A=1 ./script -h -- 'a b' ''", 7)
        self.assertEqual(result, ("in\n[-h][--][a b][][1]", "problem\n"))

    def test_signals_are_passed_on(self):
        self.shell("exec thc-torch run sh -c 'kill -TERM $$'", -signal.SIGTERM)
        self.assertEqual(self.shell("thc-torch run yes | head -n 1"), ("y\n", ""))

    def test_mistakes_are_named(self):
        self.assertIn("no-such-command", self.shell("thc-torch run no-such-command", 127)[1])
        self.assertIn("a command is required", self.shell("thc-torch run", 2)[1])
        self.assertIn("XDG_CACHE_HOME", self.shell("thc-torch run true", 1, XDG_CACHE_HOME="/dev/null")[1])
        self.assertIn("THC_TORCH is 'maybe'", self.shell("python -c 'import torch'", 1, THC_TORCH="maybe")[1])


class Reach(Project):
    def setUp(self):
        if not RESTORED:
            self.skipTest("this Python still has collections.Iterable")
        super().setUp()

    def test_nothing_changes_outside(self):
        self.shell(OLD_NAME, 1)
        self.shell(OLD_NAME, 1, THC_TORCH="Off")
        self.assertEqual(self.shell(OLD_NAME, THC_TORCH="True")[1], RESTORED)

    def test_a_change_is_printed_once_even_from_a_silenced_child(self):
        self.write("script", f"#!/bin/bash\necho first; {OLD_NAME} 2>/dev/null; echo second; {OLD_NAME}")
        self.assertEqual(self.shell("thc-torch run ./script")[1], RESTORED)
        self.assertEqual(self.shell("thc-torch run ./script >log 2>&1; cat log")[0], f"first\n{RESTORED}second\n")

    def test_another_python_is_reached_and_keeps_its_own_sitecustomize(self):
        self.write("own/sitecustomize.py", "print('own')")
        self.shell("python -m venv --without-pip other")
        result = self.shell(f"thc-torch run other/bin/{OLD_NAME}", PYTHONPATH=str(self.folder / "own"))
        self.assertEqual(result, ("own\nown\n", RESTORED))
