"""The table's rows give what the real old versions gave. Each has a case, and its line in the manual."""

import importlib.metadata
import json
import os
import shutil
import unittest
from pathlib import Path

from support import Project

from thc_torch._project.versions import parse
from thc_torch._rows import MENDED, Call, Restore, expand
from thc_torch._table import ROWS, SECTIONS

ERAS = Path(__file__).with_name("eras")
MANUAL = Path(__file__).resolve().parents[3] / "docs/mends.md"
ANSWERS = json.loads((ERAS / "answers.json").read_text())
VERSIONS = ANSWERS.pop("versions")
GPU_ANSWERS = json.loads((ERAS / "gpu_answers.json").read_text())
# The table lists all but vision_version_parse as not mended.
EXCEPTIONS = """
    worker_numpy_seed in_place_overlap in_place_on_expanded std_zero_gradient vision_version_parse
""".split()  # noqa: SIM905
INSTALLED = parse(importlib.metadata.version("torch"))
# Faults of one release, and a Pillow that was older than the one of its day.
ACCIDENTS = {
    ("dropout2d_of_3d", "1.11.0"),
    ("max_all_tie_gradient", "1.6.0"),
    ("vision_grid_range", "1.13.1"),
    ("vision_renamed_arguments", "1.0.0"),
    ("pillow_default_filter", "1.4.0"),
}
# One process, as importing PyTorch takes longer than all the cases. Each version is a project of its own.
DRIVER = """
    import pathlib, runpy, sys, warnings
    warnings.simplefilter("ignore")
    for folder in sorted(pathlib.Path().glob("for-*")):
        version = folder.name[4:]
        sys.stdout = open(folder / "printed", "w", buffering=1)
        if (folder / "probes.py").exists():
            runpy.run_path(f"{folder}/probes.py")["main"]([])
        if (folder / "gpu_names").exists():
            runpy.run_path(f"{folder}/gpu_probes.py")["main"]((folder / "gpu_names").read_text().split())
        if version == "1.4":
            runpy.run_path(f"{folder}/results.py")
        for case in runpy.run_path(f"{folder}/unrecorded.py")["CASES"].get(version, ()):
            case()
"""
NEED_A_GPU = ("cuDNN", "on a GPU", "on the GPU by default")
# test_reach.py and test_builds.py have the first two. The last has a case, but prints no line.
NEED_A_PROJECT = ("Cython", "`async`", "can be saved whole")


class Eras(Project):
    def test_old_answers_and_a_case_for_each_row(self):
        self.write("driver/main.py", DRIVER)
        has_gpu = shutil.which("nvidia-smi")
        for version in (*VERSIONS, *GPU_ANSWERS, "0.3", "0.4.0", "0.4", "1.0", "1.4", "today"):
            folder = self.write(f"for-{version}/README.md", f"Requires PyTorch {version}.").parent
            # A file that tests the version is no evidence of one, so the cases can use newer names.
            for name in ("unrecorded.py", "gpu_probes.py", *(["probes.py"] if version in VERSIONS else [])):
                (folder / name).write_text((ERAS / name).read_text() + "\nassert torch.__version__\n")
            if has_gpu and version in GPU_ANSWERS:
                (folder / "gpu_names").write_text(" ".join(GPU_ANSWERS[version]))
        shutil.copy(ERAS.with_name("numpy_1") / "results.py", self.folder / "for-1.4")
        devices = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
        printed = self.shell("thc-torch run python driver/main.py", CUDA_VISIBLE_DEVICES=devices)[1]

        for version in VERSIONS:
            lines = (self.folder / f"for-{version}/printed").read_text().splitlines()
            got = dict(line.split(": ", 1) for line in lines)
            for name, answers in ANSWERS.items():
                wanted = [answer for first, answer in answers.items() if parse(first) <= parse(version)][-1]
                if wanted != "raises" and name not in EXCEPTIONS and (name, version) not in ACCIDENTS:
                    with self.subTest(name, version=version):
                        self.assertEqual(got[name], wanted)
        for version, answers in GPU_ANSWERS.items():
            with self.subTest("on a GPU", version=version):
                if not has_gpu:
                    self.skipTest("needs a GPU")
                lines = (self.folder / f"for-{version}/printed").read_text().splitlines()
                self.assertEqual([name for name, wanted in answers.items() if f"GPU {name}: {wanted}" not in lines], [])
        elsewhere = NEED_A_PROJECT if has_gpu else NEED_A_PROJECT + NEED_A_GPU
        if parse("2.12") > INSTALLED:
            elsewhere += ("equals its bound", "whole float as its step")
        called = [row.says for row in ROWS if any(isinstance(action, Call) for action in row.actions)]
        self.maxDiff = None
        self.assertEqual([says for says in called if says not in printed and not any(map(says.count, elsewhere))], [])

    def test_training_reaches_the_old_losses(self):
        for program in ERAS.glob("*_*_*.py"):
            self.write("README.md", "Requires PyTorch {}.{}.".format(*program.stem.split("_")[1:]))
            for file in (program, ERAS / "common.py"):
                shutil.copy(file, self.folder)
            losses = self.shell(f"thc-torch run python {program.name}")[0].split()
            wanted = program.with_suffix(".txt").read_text().split()
            self.assertEqual(len(losses), len(wanted))
            for loss, old in zip(losses, wanted):
                self.assertAlmostEqual(float(loss) / float(old), 1, 4)

    def test_data_is_replaced_beside_threads_and_under_cpp(self):
        shutil.copytree(ERAS.with_name("replaced_data"), self.folder, dirs_exist_ok=True)
        for script in ("threads.py", "in_cpp.py"):
            with self.subTest(script):
                self.shell(f"thc-torch run --written-for 1.8 python {script}")

    def test_each_row_names_things_that_exist(self):
        lines = ["from thc_torch._startup.restoring import find"]
        for action in (action for row in ROWS for action in row.actions):
            if isinstance(action, (Call, Restore)):
                names = action.names.replace("=", "").split() if isinstance(action, Call) else action.homes
                for owner in expand(action.owner):
                    lines += [f"getattr(find({owner!r}), {name!r})" for name in names if "IPython" not in owner]
        self.write("all.py", "\n".join(lines))
        self.shell("thc-torch run python all.py")


def manual():
    parts = [MANUAL.read_text().partition("\n## ")[0]]
    for title, rows in SECTIONS.items():
        with_versions = any(row.versions for row in rows)
        lines = ["| Under thc-torch | For PyTorch |", "|---|---|"] if with_versions else []
        for row in rows:
            says = row.says[0].upper() + row.says[1:] if row.says.split()[0] not in LOWER_CASE else row.says
            names = [name for action in row.actions if isinstance(action, Restore) for name in action.homes]
            if len(names) > 1:
                says += ": " + ", ".join(f"`{name}`" for name in dict.fromkeys(names))
            spans = ", ".join(map(in_words, row.versions)) or "any"
            verdict = "" if row.verdict == MENDED else f" (*{row.verdict.value}*)"
            lines.append(f"| {says} | {spans} |" if with_versions else f"- {says}{verdict}.")
        parts.append("\n".join([f"## {title}", "", *lines, ""]))
    return "\n".join(parts)


LOWER_CASE = ("cuDNN", "torchvision", "pip's")


def in_words(span):
    first, last = span.split("..")
    return last if first == last else f"{first or 'up'} to {last}"


class Manual(unittest.TestCase):
    def test_lists_the_table(self):
        if os.environ.get("THC_UPDATE_MANUAL"):
            MANUAL.write_text(manual())
        self.assertEqual(MANUAL.read_text(), manual(), "run this test with THC_UPDATE_MANUAL=1")
