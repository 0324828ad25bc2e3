#!/bin/sh
# Compiles each public header alone, as C99 and as C++11, and THC.h also as C++98.
# Usage: headers.sh MODE INCLUDE_DIR CC CXX [CUDA_INCLUDE_DIR...]
set -eu
mode=$1 include=$2 cc=$3 cxx=$4
shift 4
C_INCLUDE_PATH=$(IFS=: && echo "$*")
export C_INCLUDE_PATH CPLUS_INCLUDE_PATH="$C_INCLUDE_PATH"

cuda='#include <cuda_runtime.h>
#include <cuda.h>
#ifdef __cplusplus
#include <cuda_fp16.h>
#endif'
before='' after=''
case $mode in
plain) before='#define THC_NO_CUDA_HEADERS' ;;
opaque) before='#define THC_OPAQUE' ;;
cuda_before) before=$cuda ;;
cuda_after) after=$cuda ;;
*) echo "unknown mode: $mode" && exit 2 ;;
esac

program() {
  echo "$before"
  for header; do
    case $header in
    THCGenerate*) printf '#define THC_GENERIC_FILE <stddef.h>\n#include <THC/%s>\n' "$header" ;;
    *THGenerate*) printf '#define TH_GENERIC_FILE <stddef.h>\n#include <%s>\n' "$header" ;;
    # The second spelling also shows that the header can be included twice.
    *) printf '#include <THC/%s>\n#include "%s"\n' "$header" "$header" ;;
    esac
  done
  printf '%s\nint main(void) { return 0; }\n' "$after"
}

# usage: compile COMPILER STANDARD LANGUAGE HEADER...
compile() {
  compiler=$1 standard=$2 language=$3
  shift 3
  echo "$standard: $*"
  program "$@" | "$compiler" -std="$standard" -x "$language" -Wall -Wextra -Werror -pedantic -fsyntax-only -
}

# Many classic names only include another header, and those for one element type differ only in that. Each of these two
# kinds is compiled together.
compile_each() {
  compiler=$1 standard=$2 language=$3 aliases='' of_one_type=''
  shift 3
  for name; do
    if [ "$(grep -c '^#' "$name")" = 1 ]; then
      aliases="$aliases $name"
    elif [ "${name#THCGenerate*Type.h}" = '' ] || [ "${name#*THGenerate}" != "$name" ]; then
      of_one_type="$of_one_type $name"
    else
      compile "$compiler" "$standard" "$language" "$name"
    fi
  done
  compile "$compiler" "$standard" "$language" $aliases
  compile "$compiler" "$standard" "$language" $of_one_type
}

export CPATH="$include:$include/THC"
cd "$include/THC"
compile_each "$cc" c99 c *.h TH/TH.h TH/THGenerate*
compile_each "$cxx" c++11 c++ *.h* TH/TH.h TH/THGenerate*
as_cxx98() { "$cxx" -std=c++98 -x c++ -fsyntax-only "$@" -; }
if [ "$mode" != plain ] && ! printf '#if __has_include(<cuda_fp16.h>)\n#include <cuda_fp16.h>\n#endif\n' | as_cxx98 2>/dev/null
then
  echo "skipped C++98: this CUDA's own cuda_fp16.h needs C++11"
else
  # Not pedantic: macros of any number of arguments are an extension there.
  program THC.h | as_cxx98 -Wall -Wextra -Werror
fi
