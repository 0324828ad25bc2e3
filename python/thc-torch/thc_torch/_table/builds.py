"""Compilers, headers and packaging."""

from __future__ import annotations

from thc_torch._rows import (
    BUILD,
    NATIVE,
    Row,
    Setup,
)

_ARGUMENT = r"(?:[^,<>()]|\((?:[^()]|\([^()]*\))*\))*"

# `_compiler` and the headers do what has no mend here.
BUILDS = [
    Row(
        "the C++ standard is raised where PyTorch or Thrust needs it",
        sign=r"-std[= ](c|gnu)\+\+(0x|11|1y|14)|CMAKE_(CXX|CUDA)_STANDARD +1[14]",
        seen_in=BUILD,
    ),
    Row(
        "GPU architectures that nvcc has dropped give way to yours",
        sign=r"\b(sm|compute)_([1-6]\d|7[0-2])(?!\d)",
        seen_in=BUILD,
    ),
    Row(
        "the project's `TORCH_CUDA_ARCH_LIST` gives way to yours, and `include_paths` takes `cuda`",
        Setup("torch.utils.cpp_extension", "cpp_extension.mend"),
        sign=r"TORCH_CUDA_ARCH_LIST['\"]?\]? *=(?!=)|(include|library)_paths\( *(cuda *=|True|False)",
        seen_in=BUILD,
    ),
    Row(
        "a relative include folder is also looked for in the project",
        sign=r"(include_dirs *= *\[ *['\"]|['\"]-I)[\w.{]",
        seen_in=BUILD,
    ),
    Row(
        "pip's `--global-option` reaches `setup.py`",
        Setup("pip._internal.cli.main", "pip.mend"),
        sign=r"--global-option",
        seen_in=BUILD,
    ),
    Row(
        "an isolated build imports the installed PyTorch, also when `setup_requires` names it",
        Setup("setuptools.build_meta", "isolation.undo_build_isolation"),
        Setup("setuptools", "setuptools.keep_installed_pytorch"),
        sign=r"setup_requires *=.*\btorch",
        seen_in=BUILD,
    ),
    Row(
        "`setup.py develop` puts the whole folder on the path, and needs no package index",
        Setup("setuptools.command.develop", "setuptools.mend_develop"),
        Setup("setuptools.command.install", "setuptools.install_where_python_looks"),
        sign=r"setup\.py .*\bdevelop\b",
        seen_in=BUILD,
    ),
    Row(
        "CMake 4 accepts a minimum version below 3.5",
        sign=r"(?i)cmake_minimum_required *\( *VERSION +(2\.|3\.[0-4]\b)",
        seen_in=BUILD,
    ),
    Row("`setup.py` can import `pkg_resources`", sign=r"^(import|from) pkg_resources\b", seen_in=BUILD),
    Row(
        "a package keeps its version's results once it is installed",
        Setup("setuptools.command.egg_info", "thc_torch._project.installed.record_in_builds"),
    ),
    Row("`cudaThreadSynchronize` and its kin are back", sign=r"\bcudaThread(Sync|Exit|[GS]et)", seen_in=NATIVE),
    Row(
        "the project's own `atomicAdd` for doubles does not clash with CUDA's",
        sign=r"\bdouble\s+atomicAdd\s*\(\s*double\b",
        seen_in=NATIVE,
    ),
    Row("`AT_CHECK` is back", sign=r"\bAT_CHECK\b", seen_in=NATIVE),
    Row("`AT_DISPATCH` takes `tensor.type()`", sign=r"\bAT_DISPATCH_\w+\([^;{\"]*?\.type\(\) *,", seen_in=NATIVE),
    Row(
        "`at::zeros` and `at::ones` take the type first",
        sign=r"\bat::(zeros|ones)\( *(at|torch)::(CUDA|CPU)\(",
        seen_in=NATIVE,
    ),
    Row(
        "a kernel that is launched with no stream is ordered with PyTorch's current one",
        sign=rf"<<<{_ARGUMENT},{_ARGUMENT}>>>",
        seen_in=NATIVE,
    ),
]
