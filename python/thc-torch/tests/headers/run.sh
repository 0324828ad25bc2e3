#!/usr/bin/env bash
# Tests the headers against the PyTorch in the folder $TORCH, or else the one that $PYTHON finds,
# with the nvcc on the PATH.
#   run.sh compile [PART...]   compiles the parts named, of cpp, cuda, bridge and sealed, or else all;
#                              needs only the headers of PyTorch and CUDA
#   run.sh run                 builds and runs each test; needs a GPU and ninja
# Exits with 77 when something it needs is missing. JOBS limits the compilers run at once.
set -euo pipefail

parts='cpp|cuda|bridge|sealed'
[[ $* =~ ^(run|compile( ($parts))*)$ ]] || { echo "usage: $0 compile [$parts]... | run" >&2; exit 2; }
mode=$1
shift
(($# > 0)) || set -- cpp cuda bridge sealed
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
removed_aten=(-include "$headers/TH/THRemovedATen.h")

compile() {
  if [[ $1 == *.cu ]]; then
    # The flags that torch.utils.cpp_extension gives nvcc.
    # The libraries of CUDA 13 refuse C++14.
    nvcc -std=c++$((standard < 17 ? 17 : standard)) "${common[@]}" \
      "${warnings[@]/#/-Xcompiler=}" -Werror all-warnings --expt-relaxed-constexpr \
      -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__ \
      -D__CUDA_NO_BFLOAT16_CONVERSIONS__ "$@"
  else
    "${CXX:-c++}" -std=c++"$standard" "${common[@]}" "${warnings[@]}" "$@"
  fi
}

# Nearly all the time goes to PyTorch's headers, so they are read once. The tests that include least come first, where
# no other test's headers can stand in for one that is missing.
compile_as_one_file() {
  local source count=0
  printf '%s\n' "$here"/{removed_aten,state_declared,errors,*}.cpp | awk '!seen[$0]++' | while read -r source; do
    # `int main() {` becomes a function with a name of its own, which like main need not return a value.
    printf '#define main unused(); void test_%d\n#include "%s"\n#undef main\n' $((count++)) "$source"
  done >"$work/all.cpp"
  compile "$work/all.cpp" "${removed_aten[@]}" -fsyntax-only
}

link() {
  nvcc "$1" -o "$2" -cudart static -L"$cuda/lib" -L"$torch/lib" -Xlinker "$headers/state.ld" \
    -Xlinker --no-as-needed,--copy-dt-needed-entries,-rpath,"$torch/lib:$wheels/lib:$cuda/lib64" \
    -ltorch_cuda -ltorch_cpu -lc10_cuda -lc10
}

build_and_run() {
  local name program forced=()
  name=$(basename "$1")
  program=$work/${name%.*}
  [[ $name != state_defined.cpp ]] || export CUDA_VISIBLE_DEVICES=
  [[ $name != removed_aten.cpp ]] || forced=("${removed_aten[@]}")
  compile "$1" "${forced[@]}" -c -o "$program.o" && link "$program.o" "$program" && "$program"
}

# A project that builds itself as it is imported has no setup.py, so only CPATH can give it the headers.
load_with_cpath() {
  mkdir "$work/loaded"
  CPATH=$headers "$python" -c '
import sys
from torch.utils.cpp_extension import load
load("loaded", [sys.argv[1]], build_directory=sys.argv[2], is_python_module=False)' "$1" "$work/loaded"
}

compile_with_python() {
  "${CXX:-c++}" -std=c++"$standard" -fsyntax-only -Wall -Wextra -Werror -isystem "$torch/include" \
    -isystem "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')" "$@"
}

compile_bridge() {
  local package=$headers/..
  compile_with_python -I"$package/ffi/include" -I"$package/classic/THC" "$package/ffi/bridge/bridge.cpp"
}

check() {
  while (($(jobs -rp | wc -l) >= ${JOBS:-$(nproc)})); do wait -n; done
  if "${@:2}"; then
    echo "ok: $1"
  else
    echo "FAILED: $1"
    touch "$work/failed"
  fi &
}

if [[ $mode == run ]]; then
  for source in "$here"/*.cu "$here"/*.cpp; do check "run ${source##*/}" build_and_run "$source"; done
  check "compile the bridge" compile_bridge
  check "load kernels.cu" load_with_cpath "$here/kernels.cu"
else
  for part; do
    case $part in
      cpp) check "compile *.cpp" compile_as_one_file ;;
      bridge) check "compile the bridge" compile_bridge ;;
      sealed) check "compile sealed.cpp" compile_with_python -fno-access-control "$headers/../_mends/sealed.cpp" ;;
      cuda)
        # Not as one file, because each tests what a header brings in when it comes first. nvcc's pass for the device
        # also checks the host's code, so one of them is enough to take through its two other passes.
        check "compile kernels.cu" compile "$here/kernels.cu" -c -o "$work/kernels.o"
        check "compile moved_headers.cu" compile "$here/moved_headers.cu" --ptx -o "$work/moved_headers.ptx"
        ;;
    esac
  done
fi
wait
[[ ! -e $work/failed ]]
