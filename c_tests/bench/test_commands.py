"""The benchmark's two commands, as a user runs them."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = os.environ.get("THC_LIBRARY", ROOT / "build/lib/libTHC.so.0")


class Command:
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)

    def run_script(self, script, *arguments, status, **settings):
        command = [sys.executable, "-B", ROOT / "benches" / script, *arguments]
        result = subprocess.run(command, cwd=self.folder, env=os.environ | settings, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result


class NothingMeasured(Command, unittest.TestCase):
    def errors_of(self, section, **settings):
        arguments = ["--library", LIBRARY, "--build", self.folder, "--only", section]
        result = self.run_script("run.py", *arguments, status=1, THC_BACKEND="host", **settings)
        self.assertEqual(result.stdout, "")
        self.assertEqual(list(self.folder.glob("bench.*")), [])
        return result.stderr

    def test_our_program_does_not_build(self):
        errors = self.errors_of("calls", CXX="sh -c 'echo error: made up >&2; exit 1'")
        self.assertRegex(errors, "Nothing was measured, .*\n- libTHC: it does not build .*error: made up")

    def test_every_section_is_skipped(self):
        self.assertIn("Nothing was measured.\n- The section busy was skipped", self.errors_of("busy"))


def rates(kind, contender, *millions):
    return [
        {"kind": kind, "contender": contender, "threads": 4**at, "million_a_second": rate}
        for at, rate in enumerate(millions)
    ]


def replay(trace, gb_a_second, reserved):
    contenders = {name: {"reserved": passes} for name, passes in reserved.items()}
    return {"trace": trace, "gb_a_second": gb_a_second, "contenders": contenders}


RESULTS = {
    "machine": {"GPU": "made <up> & slow"},
    "threads": [
        *rates("raw", "libTHC", 20, 77.7),
        *rates("raw", "CUB", 2, 0.333),
        *rates("storage", "libTHC", 9, 55.5),
    ],
    "busy": [
        replay("training", 2000, {"libTHC": [1.11, 1.23], "PyTorch": [4.56], "cudaMallocAsync": []}),
        replay("training", 500, {"libTHC": [7.89]}),
    ],
}


@unittest.skipUnless(importlib.util.find_spec("matplotlib"), "no matplotlib")
class Chart(Command, unittest.TestCase):
    def draw(self, results, picture, status=0):
        (self.folder / "bench.json").write_text(json.dumps(results))
        return self.run_script("chart.py", "bench.json", picture, status=status)

    def test_the_last_figures_are_text_and_the_file_is_the_same_each_time(self):
        self.draw(RESULTS, "first.svg")
        texts = {element.text for element in ElementTree.parse(self.folder / "first.svg").findall(".//{*}text")}
        wanted = {"77.7", "0.333", "1.23", "4.56", "training", "libTHC", "CUB", "PyTorch", "GPU: made <up> & slow"}
        self.assertEqual(wanted - texts, set())
        self.assertEqual({"55.5", "1.11", "7.89", "cudaMallocAsync"} & texts, set())

        (self.folder / "matplotlibrc").write_text("axes.facecolor: red\n")
        self.draw(RESULTS, "second.svg")
        self.assertEqual((self.folder / "first.svg").read_text(), (self.folder / "second.svg").read_text())

    def test_results_without_a_panel_are_refused(self):
        self.assertIn("the sections threads and busy", self.draw(RESULTS | {"busy": []}, "none.svg", status=1).stderr)
        self.assertFalse((self.folder / "none.svg").exists())


if __name__ == "__main__":
    unittest.main()
