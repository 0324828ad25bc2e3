"""Times NumPy's operations with and without the mends, in an old project's file and in a library's.

Usage: python numpy_operands.py
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = [
    *("double * 0.5", "long + 1", "single * single", "single * 0.5", "single > 0.5", "byte + 1"),
    *("small[3]", "small[[1, 2]]", "small + small", "small * 0.5", "small / 255", "small * double"),
    *("np.maximum(double, 0.0)", "np.where(mask, small, 0)", "small.clip(0, 1)", "large * 2 + large", "large * double"),
    *("byte / byte", "np.isclose(small, 0.5)", "np.percentile(small, 30)"),
]
TIMER = """
import json, timeit, numpy as np
double, long, single, byte = np.float64(2), np.int64(2), np.float32(2), np.uint8(2)
small, large, mask = np.ones(16, "f4"), np.ones(1 << 20, "f4"), np.ones(16, bool)
def nanoseconds(case):
    count = 10 if "large" in case else 5000
    return min(timeit.repeat(case, number=count, repeat=15, globals=globals())) / count * 1e9
print(json.dumps([nanoseconds(case) for case in {cases}]))
"""
ROUNDS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        project, library = Path(folder, "timer.py"), Path(folder, "site-packages/timer.py")
        library.parent.mkdir()
        Path(folder, "README.md").write_text("Requires PyTorch 1.4.")
        for file in (project, library):
            file.write_text(TIMER.format(cases=CASES))
        run = [sys.executable, "-m", "thc_torch", "run", sys.executable]
        commands = [[sys.executable, str(project)], [*run, str(library)], [*run, str(project)]]
        rounds = [[json.loads(subprocess.check_output(command)) for command in commands] for _ in range(ROUNDS)]
    print(f"{'Least ns':28}{'no mends':>10}{'library':>10}{'project':>10}")
    for row, case in enumerate(CASES):
        times = (min(one[column][row] for one in rounds) for column in range(len(commands)))
        print(f"{case:28}" + "".join(f"{time:10.0f}" for time in times))


if __name__ == "__main__":
    main()
