"""Times libTHC beside the other GPU allocators that are installed, and prints one table."""

import argparse
import contextlib
import importlib.util
import os
import platform
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Collection
from importlib import metadata
from pathlib import Path

import busy
import calls
import captured
import copies
import host_copies
import jobs
import overlap
import python_calls
import replays
import strided
from contenders import ALLOCATORS, BASELINES, CACHING, COPIES, EXPANDABLE, IN_JOBS, MODES, PEERS, TARGETED, Lineup
from report import Report
from toolchain import ROOT, Toolchain

# What each section does, and whom it needs.
SECTIONS: dict[str, tuple[Callable[[Lineup, Report], None], list[str]]] = {
    "calls": (calls.calls, ALLOCATORS),
    "threads": (calls.threads, ALLOCATORS),
    "transfers": (copies.transfers, [COPIES]),
    "sizes": (copies.sizes, [COPIES]),
    "elements": (copies.elements, [COPIES]),
    "fills": (copies.fills, [COPIES]),
    "conversions": (copies.conversions, [COPIES]),
    "transpose": (copies.transpose, [COPIES]),
    "strided": (strided.strided, [COPIES]),
    "host": (host_copies.host_copies, []),
    "python": (python_calls.python_calls, []),
    "grow": (calls.grow, list(MODES)),
    "blocks": (calls.blocks, list(MODES)),
    "misses": (calls.misses, list(MODES)),
    "replay": (replays.replay, ALLOCATORS),
    "limit": (replays.limit, [EXPANDABLE]),
    "overlap": (overlap.overlap, [*MODES, *BASELINES.values(), *overlap.OVERLAP_PEERS]),
    "busy": (busy.busy, [*MODES, *busy.BUSY_PEERS]),
    "captured": (captured.captured, list(MODES)),
    "jobs": (jobs.jobs, list(IN_JOBS.values())),
}
NEED_PYTORCH = ("strided", "host", "python", "jobs")
NEED_GPU = ("overlap", "busy", "captured", *NEED_PYTORCH)
OURS = (CACHING, EXPANDABLE, COPIES, IN_JOBS[CACHING], IN_JOBS[EXPANDABLE], IN_JOBS[TARGETED])
ASK_BACKEND = (
    "import ctypes as c, sys; thc = c.CDLL(sys.argv[1]); thc.THC_noteCode(False); "
    "thc.THC_backend.restype = c.c_char_p; print(thc.THC_backend().decode())"
)


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [name.strip().lower() for name in text.split(",")]
        for name in names:
            if name not in choices:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(choices)}")
        return names

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--library", type=Path, default=ROOT / "build/lib/libTHC.so.0", help="the libTHC to time")
    add("--baseline", type=Path, help="another libTHC, to take turns in calls, threads, replay and overlap")
    add("--thorough", action="store_true", help="more passes in overlap, busy and jobs, which takes minutes")
    add("--build", type=Path, default=ROOT / "build/bench", help="where the programs are built")
    add("--out", type=Path, help="where bench.json and bench.md go (default: the build folder)")
    add("--only", type=some_of(SECTIONS), default=list(SECTIONS), help=f"some of {','.join(SECTIONS)}")
    add("--peers", type=some_of([*PEERS, "none"]), default=list(PEERS), help=f"none, or some of {','.join(PEERS)}")
    add("--traces", type=Path, nargs="+", help="*.trace.gz files (default: all under tests/traces)")
    add(
        "--rmm",
        type=Path,
        default=os.environ.get("RMM_DIR") or None,
        help="where the librmm and rapids-logger wheels are unpacked (default: $RMM_DIR, or the installed ones)",
    )
    options = parser.parse_args()
    found = ROOT / "tests" / "traces"
    options.traces = options.traces or sorted(found.glob("*.trace.gz")) + sorted(found.glob("own/*.trace.gz"))
    for path in (options.library, options.baseline, *options.traces):
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    return options


def uses_gpu(library: Path) -> bool:
    """Asked in another process, as a driver that fails ends it."""
    result = subprocess.run([sys.executable, "-c", ASK_BACKEND, library], capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{library} cannot be used: {result.stderr.strip()}")
    return result.stdout.strip() == "cuda"


def offer_package(library: Path) -> None:
    """Has this process and its children import the package that was built beside `library`, and load that."""
    package = str(library.parents[1] / "python-module")
    sys.path.insert(0, package)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [package, os.environ.get("PYTHONPATH")]))
    os.environ["THC_LIBRARY"] = str(library)


def describe_machine(on_gpu: bool) -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())
    machine = {"CPU": f"{model}, {len(os.sched_getaffinity(0))} cores"}
    if on_gpu:
        device = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
        query = ["nvidia-smi", "-i", device, "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
        try:
            name, memory, driver = subprocess.check_output(query, text=True).strip().split(", ")
            machine |= {"GPU": f"{name}, {memory}", "driver": driver}
        except (OSError, ValueError, subprocess.CalledProcessError):
            machine["GPU"] = "unknown, as nvidia-smi does not answer"
        with contextlib.suppress(metadata.PackageNotFoundError):
            machine["PyTorch"] = metadata.version("torch")
    return machine


def runnable_sections(wanted: list[str], report: Report) -> list[str]:
    sections = []
    for name in (name for name in SECTIONS if name in wanted):
        if name in NEED_GPU and not report.on_gpu:
            report.note(f"The section {name} was skipped: it needs a GPU.")
        elif name in NEED_PYTORCH and importlib.util.find_spec("torch") is None:
            report.note(f"The section {name} was skipped: it needs PyTorch.")
        else:
            sections.append(name)
    return sections


def needed_by(sections: list[str]) -> set[str]:
    return {name for section in sections for name in SECTIONS[section][1]}


def chosen_contenders(options: argparse.Namespace, on_gpu: bool, sections: list[str]) -> list[str]:
    peers = [name for option, name in PEERS.items() if on_gpu and option in options.peers]
    allowed = [*OURS, *peers, *(IN_JOBS[name] for name in peers if name in IN_JOBS)]
    if options.baseline:
        allowed += BASELINES.values()
    return [name for name in allowed if name in needed_by(sections)]


def require_ours(lineup: Lineup) -> None:
    """A peer may be missing. Without libTHC's own programs no bar could be missed."""
    reasons = [f"- {name}: {lineup.missing[name]}" for name in OURS if name in lineup.missing]
    if reasons:
        sys.exit("\n".join(["Nothing was measured, because libTHC's own programs cannot be used.", *reasons]))


def measure(lineup: Lineup, report: Report, sections: list[str], out: Path) -> None:
    for index, name in enumerate(sections, 1):
        print(f"[{index}/{len(sections)}] {name}", end="", file=sys.stderr, flush=True)
        start, (section, _) = time.monotonic(), SECTIONS[name]
        try:
            section(lineup, report)
        except Exception as error:
            traceback.print_exc()
            report.faults.append(f"The section {name} stopped early: {error!r}")
        # Those that are done give their memory back.
        lineup.stop(keep=needed_by(sections[index:]))
        print(f": {time.monotonic() - start:.1f} s", file=sys.stderr, flush=True)
        report.write(out)  # An interrupted run keeps what it measured.


def note_failures(lineup: Lineup, report: Report) -> None:
    failures = [(name, f"{name} is missing: {reason}") for name, reason in lineup.missing.items()]
    for name, worker in lineup.workers.items():
        failures += [(name, f"{name} failed: {failure}") for failure in worker.failures[:5]]
    for name, text in failures:
        (report.faults if name in OURS else report.notes).append(text)


def main() -> int:
    options = parse_options()
    library, build = options.library.resolve(), options.build.resolve()
    out = options.out or build
    out.mkdir(parents=True, exist_ok=True)
    on_gpu = uses_gpu(library)
    offer_package(library)
    rmm, baseline = (path.resolve() if path else None for path in (options.rmm, options.baseline))
    toolchain = Toolchain(build, library, rmm, baseline)
    lineup, report = Lineup(on_gpu, build, options.traces, options.thorough), Report(on_gpu, describe_machine(on_gpu))

    sections = runnable_sections(options.only, report)
    names = chosen_contenders(options, on_gpu, sections)
    print(f"Building and starting {', '.join(names)}", end="", file=sys.stderr, flush=True)
    start = time.monotonic()
    try:
        lineup.start(names, toolchain)
        print(f": {time.monotonic() - start:.1f} s", file=sys.stderr, flush=True)
        require_ours(lineup)
        measure(lineup, report, sections, out)
    finally:
        lineup.stop()
    note_failures(lineup, report)
    if not report.lines:
        sys.exit("\n- ".join(["Nothing was measured.", *report.notes, *report.faults]))
    report.write(out)
    print(
        f"Wrote bench.json and bench.md in {out}, after {time.monotonic() - start:.0f} s\n", file=sys.stderr, flush=True
    )
    print(report.markdown(), end="")
    return 1 if report.faults else 0


if __name__ == "__main__":
    sys.exit(main())
