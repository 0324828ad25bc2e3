"""Finds the peers that are installed, and builds the benchmark's programs."""

import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "benches" / "programs"


class Unavailable(Exception):
    """A program is not installed, or does not build."""


@dataclass(frozen=True)
class Recipe:
    """A compiler's command without its output, and where the program finds its libraries."""

    command: list[str]
    library_folders: list[Path]


def package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    if spec is None or not spec.submodule_search_locations:
        raise Unavailable(f"the Python package {name} is not installed")
    return Path(next(iter(spec.submodule_search_locations)))


def cuda_folder() -> Path:
    nvcc = shutil.which("nvcc")
    beside_nvcc = Path(nvcc).resolve().parent.parent if nvcc else None
    for folder in (os.environ.get("CUDA_HOME"), beside_nvcc, "/usr/local/cuda"):
        if folder and Path(folder, "include", "cuda_runtime_api.h").exists():
            return Path(folder)
    raise Unavailable("no CUDA toolkit was found: put nvcc on PATH or set CUDA_HOME")


def cuda_runtime() -> Path:
    """The toolkit's wheels have no unversioned name for it."""
    found = [path for name in ("lib64", "lib", "lib/*") for path in cuda_folder().glob(f"{name}/libcudart.so*")]
    if not found:
        raise Unavailable(f"{cuda_folder()} has no libcudart.so")
    return found[0]


def cxx_recipe(source: str, flags: list[str], headers: list[Path], libraries: list[Path]) -> Recipe:
    command = [*shlex.split(os.environ.get("CXX", "g++")), "-O2", "-pthread", "-Wall", "-Wextra", *flags]
    command += [str(SOURCES / source), *(f"-isystem{folder}" for folder in headers)]
    for library in libraries:
        command += [f"-L{library.parent}", f"-Wl,-rpath-link,{library.parent}", f"-l:{library.name}"]
    return Recipe([*command, "-ldl"], [library.parent for library in libraries])


def peer_recipe(source: str, headers: list[Path], libraries: list[Path]) -> Recipe:
    return cxx_recipe(source, ["-std=c++20"], [*headers, cuda_folder() / "include"], [*libraries, cuda_runtime()])


def link_library(folder: Path, library: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    link = folder / "libTHC.so.0"
    link.unlink(missing_ok=True)
    link.symlink_to(library)
    return link


class Toolchain:
    def __init__(self, folder: Path, library: Path, rmm_folder: Path | None, baseline: Path | None = None) -> None:
        self.folder = folder
        self.rmm_folder = rmm_folder
        # The programs load the library through a link, so another build of it needs no compiler.
        self.library = link_library(folder / "lib", library)
        self.baseline = link_library(folder / "baseline", baseline) if baseline else None

    def recipe(self, program: str) -> Recipe:
        if program == "pytorch":
            torch = package_folder("torch")
            libraries = [torch / "lib" / "libc10_cuda.so", torch / "lib" / "libc10.so"]
            if not libraries[0].exists():
                raise Unavailable("the installed PyTorch was built without CUDA")
            return peer_recipe("pytorch.cpp", [torch / "include"], libraries)
        if program == "rmm":
            rmm, logger = (self.rmm_package(name) for name in ("librmm", "rapids_logger"))
            headers = [rmm / "include", rmm / "include" / "rapids", logger / "include"]
            libraries = [rmm / "lib64" / "librmm.so", logger / "lib64" / "librapids_logger.so"]
            return peer_recipe("rmm.cpp", headers, libraries)
        if program == "malloc_async":
            return peer_recipe("malloc_async.cpp", [], [])
        if program == "cub":
            nvcc = str(cuda_folder() / "bin" / "nvcc")
            return Recipe([nvcc, "-O2", "-std=c++17", str(SOURCES / "cub.cu"), f"-L{cuda_runtime().parent}"], [])
        flags = ["-std=c++17", "-DTHC_NO_CUDA_HEADERS", f"-I{ROOT / 'include'}"]
        return cxx_recipe(f"{program}.cpp", flags, [], [self.library])

    def rmm_package(self, name: str) -> Path:
        if self.rmm_folder is None:
            return package_folder(name)
        if not (self.rmm_folder / name).is_dir():
            raise Unavailable(f"{self.rmm_folder} has no folder {name}")
        return self.rmm_folder / name

    def build(self, program: str) -> Recipe:
        """Goes by contents rather than dates, which a copy to another machine does not keep."""
        recipe = self.recipe(program)
        inputs = [*SOURCES.glob("*.h"), *SOURCES.glob(f"{program}.*")]
        if program.startswith("thc"):
            inputs += (ROOT / "include" / "THC").rglob("*.h")
        digest = hashlib.sha256(" ".join(recipe.command).encode())
        for path in sorted(inputs):
            digest.update(path.read_bytes())
        for folder in recipe.library_folders:
            if folder != self.library.parent:
                # These change when a peer is upgraded.
                digest.update(
                    str(sorted(path.stat().st_size for path in folder.glob("*.so") if path.exists())).encode()
                )
        output, stamp, log = (self.folder / (program + suffix) for suffix in ("", ".stamp", ".build.log"))
        if output.exists() and stamp.exists() and stamp.read_text() == digest.hexdigest():
            return recipe
        stamp.unlink(missing_ok=True)
        try:
            result = subprocess.run([*recipe.command, "-o", str(output)], capture_output=True, text=True, check=False)
        except OSError as error:
            raise Unavailable(f"its compiler cannot be run: {error}") from error
        log.write_text(result.stderr)
        if result.returncode:
            errors = [line for line in result.stderr.splitlines() if "error" in line or "undefined" in line]
            raise Unavailable(f"it does not build ({log}): {' '.join(errors[:2])[:400]}")
        stamp.write_text(digest.hexdigest())
        return recipe
