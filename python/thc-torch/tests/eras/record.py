"""Writes answers.json from what real old versions print.

Usage: record.py PYTHON..., each with one old PyTorch, the oldest first.
An answer is listed under the first version that gives it.
"""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

versions, answers = [], {}
for python in sys.argv[1:]:
    version = subprocess.check_output([python, "-c", "import torch; print(torch.__version__)"], text=True)
    versions.append(version.strip().partition("+")[0])
    for line in subprocess.check_output([python, HERE / "probes.py"], text=True).splitlines():
        name, answer = line.split(": ", 1)
        earlier = answers.setdefault(name, {})
        if [answer] != list(earlier.values())[-1:]:
            earlier[versions[-1]] = answer
lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in {"versions": versions, **answers}.items()]
(HERE / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
