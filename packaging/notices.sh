#!/bin/sh
# Prints the licences of the crates that are linked into the binaries. Run it after a build, which fetches them.
# Usage: notices.sh [FOLDER OF ANOTHER CRATE]
set -eu

root=$(cd "${1:-$(dirname "$0")/..}" && pwd)
in_project() {
  subcommand=$1
  shift
  "${CARGO:-cargo}" "$subcommand" --quiet --locked --manifest-path "$root/Cargo.toml" "$@"
}

linked=$(in_project tree --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p} {l}')
# Unlike `cargo metadata`, a build that is up to date fetches nothing that only the tests need.
artifacts=$(in_project build --release --message-format json --target-dir "${CARGO_TARGET_DIR:-$root/target}")

echo "libTHC's binaries contain Rust's standard library (MIT OR Apache-2.0, copyright the Rust Project Developers),"
echo "and the crates below."
printf '%s\n' "$linked" | sed 1d | LC_ALL=C sort -u | while read -r name version licence; do
  folder=$(printf '%s\n' "$artifacts" | grep -F "#$name@${version#v}\"" |
    sed -n 's|.*"manifest_path":"\([^"]*\)/Cargo.toml".*|\1|p;q')
  texts=$(find "${folder:?the source of $name was not found}" -maxdepth 1 -type f \
    \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | LC_ALL=C sort)
  printf '\n======== %s %s: %s\n' "$name" "$version" "$licence"
  printf '%s\n' "${texts:?$name has no licence file}" | while read -r text; do
    printf '\n-------- %s\n\n' "${text##*/}"
    cat "$text"
  done
done
