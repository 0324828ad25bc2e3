"""Tells an installed project from a library. Its notes are not installed, so its build leaves a record."""

from __future__ import annotations

import contextlib
import functools
import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from thc_torch._project.evidence import Age, find_version
from thc_torch._project.roots import root_of
from thc_torch._project.versions import TODAY

# In the package's metadata. setuptools carries it from the egg-info folder into the wheel.
_RECORD = "thc_torch_written_for.json"


def record_in_builds(egg_info: Any) -> None:
    run = egg_info.egg_info.run

    @functools.wraps(run)
    def run_and_record(command: Any) -> None:
        run(command)
        found = find_version(root_of(Path.cwd()))
        if found.version != TODAY:
            Path(command.egg_info, _RECORD).write_text(json.dumps(found))

    egg_info.egg_info.run = run_and_record


@functools.lru_cache(maxsize=None)
def origins_in(folder: Path) -> dict[str, Age | Path | None]:
    """For each name that is installed right there: its build's record, or the folder that it came from, or None."""
    origins: dict[str, Age | Path | None] = {}
    # Elsewhere, an egg-info folder lies beside the source. An egg is a folder of packages of its own.
    has_eggs = folder.name.endswith(("-packages", ".egg"))
    for metadata in (*folder.glob("*.dist-info"), *(folder.glob("*[Ee][Gg][Gg]-[Ii]*") if has_eggs else ())):
        with contextlib.suppress(OSError, ValueError, LookupError):
            origin = _origin(metadata)
            # Most are libraries, whose long lists need not be read where all else is one too.
            if origin or not has_eggs:
                listing = metadata / ("RECORD" if metadata.suffix == ".dist-info" else "top_level.txt")
                paths = listing.read_text("utf-8").splitlines()
                origins.update({path.partition("/")[0].partition(".")[0]: origin for path in paths})
    return origins


def _origin(metadata: Path) -> Age | Path | None:
    if (metadata / _RECORD).exists():
        project, version, reason, floor = json.loads((metadata / _RECORD).read_text("utf-8"))
        return Age(project, tuple(version), reason, tuple(floor))
    if (metadata / "direct_url.json").exists():
        address = urlparse(json.loads((metadata / "direct_url.json").read_text("utf-8"))["url"])
        folder = Path(unquote(address.path))
        if address.scheme == "file" and folder.is_dir():
            return folder.resolve()
    return None
