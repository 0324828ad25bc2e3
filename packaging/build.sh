#!/bin/sh
# Builds the libraries into DIR/lib and the commands into DIR/bin, for make and for CMake.
set -eu

[ $# = 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
root=$(cd "$(dirname "$0")/.." && pwd)
out=$1
target=${CARGO_TARGET_DIR:-$root/target}

"${CARGO:-cargo}" build --release --locked --manifest-path "$root/Cargo.toml" --target-dir "$target"
mkdir -p "$out/lib" "$out/bin"
${CC:-cc} -Wall -Wextra -Werror -fPIC -c "$root/packaging/state/state.c" -o "$out/state.o"
${AR:-ar} rcsD "$out/state.a" "$out/state.o"
# It has no link without the version, so that -lTHC_state goes on meaning the archive.
${CC:-cc} -shared "$out/state.o" "$target/release/libthc.so" -Wl,-soname,libTHC_state.so.0 -Wl,-rpath,'$ORIGIN' \
  -o "$out/state.so"

# A copy that is unchanged keeps its date, so that nothing is linked again.
install -C -m 755 "$target/release/libthc.so" "$out/lib/libTHC.so.0"
install -C -m 644 "$target/release/libthc.a" "$out/lib/libTHC.a"
install -C -m 644 "$out/state.a" "$out/lib/libTHC_state.a"
install -C -m 755 "$out/state.so" "$out/lib/libTHC_state.so.0"
install -C -m 755 -t "$out/bin" "$target/release/thc-replay" "$target/release/thc-run"
ln -sf libTHC.so.0 "$out/lib/libTHC.so"
