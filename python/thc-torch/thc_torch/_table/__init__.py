"""Everything that has changed under old projects, a row for each change.

`run` applies the rows' mends, `check` looks for their signs, docs/mends.md lists them, and the tests demand a case for
each. Where two rows mend one call, the earlier runs first. It imports no library that it mends.
"""

from __future__ import annotations

from thc_torch._table import builds, draws, libraries, names, not_mended, tensors, ties, training

SECTIONS = {
    "Integers and masks": tensors.ARITHMETIC,
    "Tensors and autograd": tensors.TENSORS,
    "Equal values": ties.TIES,
    "Layers and losses": training.LAYERS,
    "Random numbers on the CPU": draws.DRAWS,
    "Random numbers on a GPU": draws.GPU_DRAWS,
    "Training": training.TRAINING,
    "Files": libraries.FILES,
    "Pictures": libraries.PICTURES,
    "NumPy and Cython": libraries.NUMPY,
    "Python": libraries.PYTHON,
    "Removed names": names.NAMES,
    "Builds": builds.BUILDS,
    "Not mended": not_mended.NOT_MENDED,
}
ROWS = [row for rows in SECTIONS.values() for row in rows]
