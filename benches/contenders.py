"""Who is measured, and the programs that stand for them in one run."""

import os
import sys
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from toolchain import ROOT, Recipe, Toolchain, Unavailable
from worker import START_SECONDS, Worker, medians

CACHING, EXPANDABLE, COPIES = "libTHC", "libTHC expandable", "libTHC copies"
TARGET = 1.5
TARGETED = f"libTHC expandable with a target of {TARGET}"
PYTORCH, PYTORCH_EXPANDABLE = "PyTorch", "PyTorch expandable"
RMM_ARENA, RMM_POOL, CUB, MALLOC_ASYNC = "RMM arena", "RMM pool", "CUB", "cudaMallocAsync"
MODES = {CACHING: "caching", EXPANDABLE: "expandable"}
PEERS = {
    "pytorch": PYTORCH,
    "pytorch-expandable": PYTORCH_EXPANDABLE,
    "rmm-arena": RMM_ARENA,
    "rmm-pool": RMM_POOL,
    "cub": CUB,
    "malloc-async": MALLOC_ASYNC,
}
# Another build of libTHC, in each mode.
BASELINES = {CACHING: "baseline", EXPANDABLE: "baseline expandable"}
ALLOCATORS = [*MODES, *BASELINES.values(), *PEERS.values()]
# The allocators that can run a whole job, and the names of the Python processes that run it for them.
IN_JOBS = {name: f"{name} in jobs" for name in (*MODES, TARGETED, PYTORCH, PYTORCH_EXPANDABLE, MALLOC_ASYNC)}
# Those of whole_jobs.py, which cannot be imported without PyTorch.
JOB_NAMES = (
    "resnet_serve_4_streams",
    "resnet_serve_4_threads",
    "transformer_serve_8_streams",
    "transformer_varlen_train",
    "graph_net_varsize_train",
)
# These would change what is measured.
CLEARED_SETTINGS = (
    "THC_ALLOCATOR",
    "THC_CACHING_ALLOCATOR",
    "THC_MEMORY_LIMIT",
    "THC_MEMORY_TARGET",
    "THC_PINNED_IDLE_LIMIT",
    "THC_DEBUG",
    "THC_TRACE",
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
)


@dataclass(frozen=True)
class Contender:
    # What is built for it. A script needs nothing.
    program: str | None
    arguments: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)
    script: str | None = None
    # Commands to give it while the others are still being built.
    preparation: tuple[str, ...] = ()


def job_runner(settings: dict[str, str], *arguments: str) -> Contender:
    """It runs each job once beforehand, to load the kernels."""
    return Contender(None, arguments, settings, "job_server.py", tuple(f"run {job}" for job in JOB_NAMES))


class Lineup:
    """The contenders that could be built and started."""

    def __init__(self, on_gpu: bool, scratch: Path, traces: list[Path], thorough: bool = False) -> None:
        self.on_gpu = on_gpu
        self.scratch = scratch
        self.traces = traces
        self.thorough = thorough
        self.large_bytes = 1 << 30 if on_gpu else 4 << 20
        self.workers: dict[str, Worker] = {}
        self.missing: dict[str, str] = {}
        expandable = {"THC_ALLOCATOR": "expandable"}
        expandable_segments = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
        self.contenders = {
            CACHING: Contender("thc_memory"),
            EXPANDABLE: Contender("thc_memory", settings=expandable),
            BASELINES[CACHING]: Contender("thc_memory"),
            BASELINES[EXPANDABLE]: Contender("thc_memory", settings=expandable),
            COPIES: Contender("thc_copies", (str(self.large_bytes),)),
            PYTORCH: Contender("pytorch"),
            PYTORCH_EXPANDABLE: Contender("pytorch", settings=expandable_segments),
            RMM_ARENA: Contender("rmm", ("arena",)),
            RMM_POOL: Contender("rmm", ("pool",)),
            CUB: Contender("cub"),
            MALLOC_ASYNC: Contender("malloc_async"),
            IN_JOBS[CACHING]: job_runner({"THC_ALLOCATOR": "caching"}, "thc"),
            IN_JOBS[EXPANDABLE]: job_runner(expandable, "thc"),
            IN_JOBS[TARGETED]: job_runner(expandable | {"THC_MEMORY_TARGET": str(TARGET)}, "thc"),
            IN_JOBS[PYTORCH]: job_runner({}),
            IN_JOBS[PYTORCH_EXPANDABLE]: job_runner(expandable_segments),
            IN_JOBS[MALLOC_ASYNC]: job_runner({"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}),
        }

    def start(self, names: list[str], toolchain: Toolchain) -> None:
        """Builds and starts all at once, and returns when they are idle."""
        programs = {program for name in names if (program := self.contenders[name].program)}
        with ThreadPoolExecutor(1 + len(programs) + len(names)) as pool:
            builds = {program: pool.submit(toolchain.build, program) for program in programs}

            def start_one(name: str) -> None:
                contender = self.contenders[name]
                try:
                    recipe = builds[contender.program].result() if contender.program else None
                except Unavailable as error:
                    self.missing[name] = str(error)
                    return
                worker = self.new_worker(name, toolchain, recipe)
                if worker.ask("ready") is None:
                    self.missing[name] = f"it does not start: {worker.failures[0]}"
                    return
                self.workers[name] = worker
                for command in contender.preparation:
                    worker.ask(command, START_SECONDS)

            list(pool.map(start_one, names))

    def new_worker(self, name: str, toolchain: Toolchain, recipe: Recipe | None) -> Worker:
        contender = self.contenders[name]
        environment = {key: value for key, value in os.environ.items() if key not in CLEARED_SETTINGS}
        if not self.on_gpu:
            environment["THC_BACKEND"] = "host"
        # A small machine would make the host backend trim its cache, and change the memory figures.
        environment.setdefault("THC_HOST_MEMORY", "80GiB")
        libraries = recipe.library_folders if recipe else []
        if toolchain.baseline and name in BASELINES.values():
            libraries = [toolchain.baseline.parent]
        folders = [*map(str, libraries), environment.get("LD_LIBRARY_PATH")]
        environment |= contender.settings | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}
        script = [sys.executable, str(ROOT / "benches" / contender.script)] if contender.script else []
        program = [str(toolchain.folder / contender.program)] if contender.program else []
        command = [*script, *program, *contender.arguments]
        return Worker(name, command, environment, self.scratch / f"{name.replace(' ', '-')}.log")

    def among(self, names: Iterable[str]) -> dict[str, Worker]:
        return {name: self.workers[name] for name in names if name in self.workers}

    def race(self, command: str, names: Iterable[str], rounds: int = 15) -> dict[str, float]:
        return medians({name: (worker, command) for name, worker in self.among(names).items()}, rounds)

    def ask_any(self, names: Iterable[str], command: str) -> list[float] | None:
        """The first answer that one of them gives."""
        return next(filter(None, (worker.ask(command) for worker in self.among(names).values())), None)

    def reset(self, names: Iterable[str]) -> None:
        """Has these allocators give their memory back. One that cannot is stopped, and starts anew when next asked."""
        for worker in self.among(names).values():
            if worker.process and worker.ask("reset 0") is None:
                worker.stop()

    def reset_all(self) -> None:
        self.reset(ALLOCATORS)

    def stop(self, keep: Collection[str] = ()) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Worker.stop, [worker for name, worker in self.workers.items() if name not in keep]))
