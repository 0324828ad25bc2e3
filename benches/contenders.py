"""Who is measured, and the programs that stand for them in one run."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from toolchain import Recipe, Toolchain, Unavailable
from worker import Worker, medians

CACHING, EXPANDABLE, COPIES = "libTHC", "libTHC expandable", "libTHC copies"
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
# These would change what is measured.
CLEARED_SETTINGS = (
    "THC_ALLOCATOR",
    "THC_CACHING_ALLOCATOR",
    "THC_MEMORY_LIMIT",
    "THC_DEBUG",
    "THC_TRACE",
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
)


@dataclass(frozen=True)
class Contender:
    program: str
    arguments: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)


class Lineup:
    """The contenders that could be built and started."""

    def __init__(self, on_gpu: bool, scratch: Path, traces: list[Path]) -> None:
        self.on_gpu = on_gpu
        self.scratch = scratch
        self.traces = traces
        self.large_bytes = 1 << 30 if on_gpu else 4 << 20
        self.workers: dict[str, Worker] = {}
        self.missing: dict[str, str] = {}
        self.contenders = {
            CACHING: Contender("thc_memory"),
            EXPANDABLE: Contender("thc_memory", settings={"THC_ALLOCATOR": "expandable"}),
            COPIES: Contender("thc_copies", (str(self.large_bytes),)),
            PYTORCH: Contender("pytorch"),
            PYTORCH_EXPANDABLE: Contender("pytorch", settings={"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}),
            RMM_ARENA: Contender("rmm", ("arena",)),
            RMM_POOL: Contender("rmm", ("pool",)),
            CUB: Contender("cub"),
            MALLOC_ASYNC: Contender("malloc_async"),
        }

    def start(self, names: list[str], toolchain: Toolchain) -> None:
        """Builds and starts all at once, and returns when they are idle."""
        programs = {self.contenders[name].program for name in names}
        with ThreadPoolExecutor(len(programs) + len(names)) as pool:
            builds = {program: pool.submit(toolchain.build, program) for program in programs}

            def start_one(name: str) -> None:
                try:
                    worker = self.new_worker(name, toolchain, builds[self.contenders[name].program].result())
                except Unavailable as error:
                    self.missing[name] = str(error)
                    return
                if worker.ask("ready") is None:
                    self.missing[name] = f"it does not start: {worker.failures[0]}"
                else:
                    self.workers[name] = worker

            list(pool.map(start_one, names))

    def new_worker(self, name: str, toolchain: Toolchain, recipe: Recipe) -> Worker:
        contender = self.contenders[name]
        environment = {key: value for key, value in os.environ.items() if key not in CLEARED_SETTINGS}
        # A small machine would make the host backend trim its cache, and change the memory figures.
        environment.setdefault("THC_HOST_MEMORY", "80GiB")
        folders = [*map(str, recipe.library_folders), environment.get("LD_LIBRARY_PATH")]
        environment |= contender.settings | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}
        command = [str(toolchain.folder / contender.program), *contender.arguments]
        return Worker(name, command, environment, self.scratch / f"{name.replace(' ', '-')}.log")

    def among(self, names: Iterable[str]) -> dict[str, Worker]:
        return {name: self.workers[name] for name in names if name in self.workers}

    def race(self, command: str, names: Iterable[str], rounds: int = 25) -> dict[str, float]:
        return medians({name: (worker, command) for name, worker in self.among(names).items()}, rounds)

    def stop(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Worker.stop, self.workers.values()))
