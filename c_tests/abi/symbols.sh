#!/bin/sh
# Usage: symbols.sh CHECK LIBRARY
set -eu
export LC_ALL=C
here=$(dirname "$0")
library=$2
exported=$(nm -D --defined-only "$library" | awk '{print $3}' | sort)

refuse() {
  [ -z "$2" ] || { printf '%s:\n%s\n' "$1" "$2"; exit 1; }
}

case $1 in
exports)
  echo "$exported" | diff "$here/exports.txt" - || {
    echo "A name marked < is gone, which breaks built programs. Add a name marked > to exports.txt, for good."
    exit 1
  }
  ;;
classic)
  classic=$(sort -u "$here"/../conformance/symbols/*.txt)
  refuse "not exported" "$(echo "$classic" | comm -23 - "$here/exports.txt")"
  ;;
names)
  # Of the functions on host types, only copies from a device are THC's. The rest are libTH's.
  ours='^(THC|__THCu(da|blas|sparse)Check|getStreamFromPool$|TH[A-Za-z0-9]+(Storage|Tensor)_copy(Async)?Cuda)'
  refuse "not a THC name" "$(echo "$exported" | grep -Ev "$ours")"
  refuse "libTH's own" "$(echo "$exported" | grep -E '^THC(har|omplex)' | grep -Ev '_copy(Async)?Cuda')"
  ;;
soname)
  dynamic=$(readelf -d "$library")
  echo "$dynamic" | grep 'SONAME.*\[libTHC\.so\.0\]'
  refuse "would not load without" "$(echo "$dynamic" | grep -E 'NEEDED.*(libcuda|libTH|libstd-)')"
  ;;
*)
  echo "unknown check: $1"
  exit 2
  ;;
esac
