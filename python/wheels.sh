#!/bin/sh
# Writes the pure wheel of thc-torch to OUT, and the binary one, which holds the libTHC that make left in BUILT.
set -eu

[ $# = 2 ] || { echo "usage: $0 BUILT OUT" >&2; exit 2; }
for file in lib/libTHC.so.0 THIRD-PARTY-NOTICES; do
  [ -f "$1/$file" ] || { echo "$1/$file is missing: run make notices first" >&2; exit 1; }
done
here=$(cd "$(dirname "$0")" && pwd)
built=$(cd "$1" && pwd)

for bundle in "" "$built"; do
  THC_TORCH_BUNDLE=$bundle "${PYTHON:-python3}" -m pip wheel --quiet --no-deps --wheel-dir "$2" "$here"
done
ls "$2"/thc_torch-*.whl
