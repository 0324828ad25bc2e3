#!/usr/bin/env bash
# Tests the headers against the PyTorch in the folder $TORCH, or else the one that $PYTHON finds,
# with the nvcc on the PATH.
#   run.sh compile   compiles each test; needs only the headers of PyTorch and CUDA
#   run.sh run       also links and runs them; needs a GPU and ninja
# Exits with 77 when something it needs is missing. JOBS limits the compilers run at once.
set -euo pipefail

mode=${1:-}
[[ $mode == compile || $mode == run ]] || { echo "usage: $0 compile|run" >&2; exit 2; }
skip() { echo "skipped: $1"; exit 77; }

here=$(cd "$(dirname "$0")" && pwd)
headers=$here/../../thc_torch/include
python=${PYTHON:-python3}
nvcc=$(command -v nvcc) || skip "no nvcc"
cuda=${CUDA_HOME:-$(dirname "$(readlink -f "$nvcc")")/..}
# Found without importing it, which would need its libraries.
locate='import importlib.util as u; print(*u.find_spec("torch").submodule_search_locations)'
torch=${TORCH:-$("$python" -c "$locate" 2>/dev/null)} || skip "no PyTorch"
[[ -f $torch/include/c10/cuda/impl/cuda_cmake_macros.h ]] || skip "this PyTorch was built without CUDA"
if [[ $mode == run ]]; then
  nvidia-smi -L >/dev/null 2>&1 || skip "no GPU"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# PyTorch's wheels keep cuBLAS and its kin beside them, where a bare compiler install has none.
wheels=$torch/../nvidia/cu13
standard=$(grep -m 1 -oP '#error C\+\+\K\d+' "$torch/include/ATen/ATen.h")
common=(-I"$headers" -isystem "$torch/include" -isystem "$cuda/include" -isystem "$wheels/include")
# Tensor::type() is deprecated, and is what these extensions call.
warnings=(-Wall -Wextra -Werror -Wno-deprecated-declarations)

compile() {
  local source=$1 object=$2 forced=()
  [[ $source != */removed_aten.cpp ]] || forced=(-include "$headers/TH/THRemovedATen.h")
  if [[ $source == *.cu ]]; then
    # The flags that torch.utils.cpp_extension gives nvcc.
    # The libraries of CUDA 13 refuse C++14.
    nvcc -std=c++$((standard < 17 ? 17 : standard)) "${common[@]}" \
      "${warnings[@]/#/-Xcompiler=}" -Werror all-warnings --expt-relaxed-constexpr \
      -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__ \
      -D__CUDA_NO_BFLOAT16_CONVERSIONS__ -c "$source" -o "$object"
  else
    [[ $mode == run ]] || forced+=(-fsyntax-only)
    "${CXX:-c++}" -std=c++"$standard" "${common[@]}" "${warnings[@]}" "${forced[@]}" -c "$source" -o "$object"
  fi
}

link() {
  nvcc "$1" -o "$2" -cudart static -L"$cuda/lib" -L"$torch/lib" -Xlinker "$headers/state.ld" \
    -Xlinker --no-as-needed,--copy-dt-needed-entries,-rpath,"$torch/lib:$wheels/lib:$cuda/lib64" \
    -ltorch_cuda -ltorch_cpu -lc10_cuda -lc10
}

build_and_run() {
  local name program
  name=$(basename "$1")
  program=$work/${name%.*}
  [[ $name != state_defined.cpp ]] || export CUDA_VISIBLE_DEVICES=
  compile "$1" "$program.o" && { [[ $mode == compile ]] || { link "$program.o" "$program" && "$program"; }; }
}

# A project that builds itself as it is imported has no setup.py, so only CPATH can give it the headers.
load_with_cpath() {
  mkdir "$work/loaded"
  CPATH=$headers "$python" -c '
import sys
from torch.utils.cpp_extension import load
load("loaded", [sys.argv[1]], build_directory=sys.argv[2], is_python_module=False)' "$1" "$work/loaded"
}

compile_bridge() {
  local package=$headers/..
  "${CXX:-c++}" -std=c++"$standard" -fsyntax-only -Wall -Wextra -Werror -isystem "$torch/include" \
    -I"$package/ffi/include" -I"$package/classic/THC" \
    -isystem "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')" "$1"
}

check() {
  while (($(jobs -rp | wc -l) >= ${JOBS:-$(nproc)})); do wait -n; done
  if "$2" "$3"; then
    echo "ok: $1 $(basename "$3")"
  else
    echo "FAILED: $1 $(basename "$3")"
    touch "$work/failed"
  fi &
}

for source in "$here"/*.cu "$here"/*.cpp; do check "$mode" build_and_run "$source"; done
check compile compile_bridge "$headers/../ffi/bridge/bridge.cpp"
[[ $mode == compile ]] || check load load_with_cpath "$here/kernels.cu"
wait
[[ ! -e $work/failed ]]
