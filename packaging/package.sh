#!/bin/sh
# Writes a tarball and a Debian package of the installed tree to OUT. Needs neither root nor dpkg.
set -eu

[ $# = 2 ] || { echo "usage: $0 BUILT OUT" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
version=$("$here/version.sh")
machine=$(uname -m)
case $machine in
  x86_64) architecture=amd64 ;;
  aarch64) architecture=arm64 ;;
  ppc64le) architecture=ppc64el ;;
  *) architecture=$machine ;;
esac
umask 022
mkdir -p "$2"
out=$(cd "$2" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

name=libthc-$version-linux-$machine
"$here/install.sh" "$1" "$work/$name"
cd "$work"
archive() { tar --owner=root:0 --group=root:0 --sort=name -czf "$@"; }
archive "$out/$name.tar.gz" "$name"

mkdir data control
mv "$name" data/usr
cat data/usr/share/doc/libthc/* >copyright
mv copyright data/usr/share/doc/libthc
glibc=$(objdump -p data/usr/lib/libTHC.so.0 data/usr/bin/thc-replay |
  sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
cat >control/control <<END
Package: libthc
Version: $version
Architecture: $architecture
Maintainer: the libTHC authors
Installed-Size: $(du -sk data | cut -f 1)
Depends: libc6 (>= ${glibc:?the library is not linked with glibc}), libgcc-s1
Section: libs
Priority: optional
Description: CUDA streams, storages and a caching allocator
 A drop-in replacement for the stream and storage interface of Torch7's THC:
 the libraries, the headers, and files for CMake and pkg-config.
END
echo "activate-noawait ldconfig" >control/triggers
echo "libTHC 0 libthc (>= $version)" >control/shlibs
(cd data && find usr -type f -exec md5sum {} +) >control/md5sums
echo 2.0 >debian-binary
archive control.tar.gz -C control .
archive data.tar.gz -C data .
ar rcD package.deb debian-binary control.tar.gz data.tar.gz
deb=$out/libthc_${version}_$architecture.deb
mv package.deb "$deb"
printf '%s\n' "$out/$name.tar.gz" "$deb"
