#!/bin/sh
# Writes the wheels of thc-torch and libthc to OUT. The second holds what make left in BUILT.
# Needs auditwheel on the PATH.
set -eu

[ $# = 2 ] || { echo "usage: $0 BUILT OUT" >&2; exit 2; }
for file in lib/libTHC.so.0 python-module/thc/_native.abi3.so THIRD-PARTY-NOTICES; do
  [ -f "$1/$file" ] || { echo "$1/$file is missing: run make python-module notices first" >&2; exit 1; }
done
here=$(cd "$(dirname "$0")" && pwd)
THC_BUILT=$(cd "$1" && pwd)
export THC_BUILT
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build() { "${PYTHON:-python3}" -m pip wheel --quiet --no-deps --wheel-dir "$2" "$here/$1"; }
build thc-torch "$2"
build thc "$work"
# With no patcher, it fails if libTHC ever needs a library that manylinux does not promise.
auditwheel repair --patcher none --wheel-dir "$2" "$work"/*.whl
ls "$2"/*.whl
