#!/bin/sh
# usage: headers_alone.sh INCLUDE_FOLDER 1x|aten|all COMPILER [OPTION...]
set -eu
include=$1 group=$2
shift 2

# Whichever header came first, the dialect must be whole.
dialect='void *(*allocate)(THCState *, size_t) = THCudaMalloc;
THCStream *(*pooled)() = THCStream_new;
at::Allocator *(*caching)() = THCCachingAllocator_get;'

# usage: compile HEADERS COMPILER [OPTION...]
compile() {
  headers=$1
  shift
  { for header in $headers; do echo "#include <$header>"; done; echo "$dialect"; } |
    "$@" -x c++ -fsyntax-only -pedantic -Wall -Wextra -Wshadow -Werror -DTHC_DIALECT_1X -I"$include" - ||
    { echo "failed: $headers"; exit 1; }
}

aten_headers=$(cd "$include/THC-aten" && find ATen c10 -name '*.h')
case $group in
  1x)
    for name in "$include"/THC/*.hpp THCDialect1x.h THCStream.h THCStorage.h THCDeviceProperties.h; do
      compile "THC/${name##*/}" "$@"
    done
    ;;
  aten)
    # The rest only include these, and the group "all" has them.
    defining=$(cd "$include/THC-aten" && grep -rl '^namespace' ATen c10)
    for name in $defining; do
      compile "$name" "$@" -DTHC_ATEN -I"$include/THC-aten"
    done
    ;;
  all) compile "$aten_headers" "$@" -DTHC_ATEN -I"$include/THC-aten" ;;
  *) echo "no such group: $group" && exit 2 ;;
esac
