#!/bin/sh
# Installs what build.sh left in BUILT. No installed file names the prefix, so the tree can be moved.
set -eu

[ $# = 2 ] || { echo "usage: $0 BUILT PREFIX" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
root=$here/..
built=$1
prefix=$2
version=$("$here/version.sh")
umask 022

for file in lib/libTHC.so.0 lib/libTHC.a lib/libTHC_state.a lib/libTHC_state.so.0 bin/thc-replay bin/thc-run; do
  [ -f "$built/$file" ] || { echo "$built/$file is missing: run make first" >&2; exit 1; }
done

# Torch7's own THC has the same file names, and thc-run needs it.
for file in "$prefix/lib/libTHC.so.0" "$prefix/lib/libTHC.so"; do
  if [ -f "$file" ] && ! grep -q THC_version "$file"; then
    echo "$file is another THC: install libTHC under a prefix of its own" >&2
    exit 1
  fi
done

install -D -m 755 -t "$prefix/bin" "$built/bin/thc-replay" "$built/bin/thc-run"
install -D -m 755 -t "$prefix/lib" "$built/lib/libTHC.so.0" "$built/lib/libTHC_state.so.0"
install -m 644 -t "$prefix/lib" "$built/lib/libTHC.a" "$built/lib/libTHC_state.a"
ln -sf libTHC.so.0 "$prefix/lib/libTHC.so"
install -D -m 644 -t "$prefix/share/doc/libthc" "$root/LICENSE-MIT" "$root/LICENSE-APACHE"
if [ -f "$built/THIRD-PARTY-NOTICES" ]; then
  install -m 644 -t "$prefix/share/doc/libthc" "$built/THIRD-PARTY-NOTICES"
else
  echo "warning: $built/THIRD-PARTY-NOTICES is missing: run make notices before you pass these binaries on" >&2
fi

# Links become files, so that each folder of headers stands alone.
install_headers() {
  (cd "$root/$1" && find . -type d) | while read -r folder; do
    mkdir -p "$prefix/$2/$folder"
    find -L "$root/$1/$folder" -maxdepth 1 -type f -exec install -p -m 644 -t "$prefix/$2/$folder" {} +
  done
}
install_headers include/THC include/THC
install_headers include/THC-aten include/THC-aten
install_headers python/thc-torch/thc_torch/include include/THC-torch

install_with_version() {
  folder=$1
  shift
  mkdir -p "$folder"
  for file; do
    sed "s/@VERSION@/$version/" "$file" >"$folder/$(basename "$file" .in)"
  done
}
install_with_version "$prefix/lib/pkgconfig" "$here"/pkgconfig/*
install_with_version "$prefix/lib/cmake/THC" "$here"/cmake/*
