#!/bin/sh
# Writes the pure wheel of thc-torch to OUT, and the binary one, which holds the libTHC that make left in BUILT.
# Needs auditwheel on the PATH.
set -eu

[ $# = 2 ] || { echo "usage: $0 BUILT OUT" >&2; exit 2; }
for file in lib/libTHC.so.0 THIRD-PARTY-NOTICES; do
  [ -f "$1/$file" ] || { echo "$1/$file is missing: run make notices first" >&2; exit 1; }
done
here=$(cd "$(dirname "$0")" && pwd)
built=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

build() { THC_TORCH_BUNDLE=$1 "${PYTHON:-python3}" -m pip wheel --quiet --no-deps --wheel-dir "$2" "$here"; }
build "" "$2"
build "$built" "$work"
# With no patcher, it fails if libTHC ever needs a library that manylinux does not promise.
auditwheel repair --patcher none --wheel-dir "$2" "$work"/*.whl
ls "$2"/thc_torch-*.whl
