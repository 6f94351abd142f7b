#!/bin/bash
# archive.sh PROGRAMS ARCHIVE: packs //tools/pack:programs with the libraries that it needs.
set -euo pipefail

programs=$1 archive=$2
most_bytes=40000000
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
top=$work/ingot

install -D "$programs" "$top/bin/ingot"
for name in tests bench bandwidth; do ln --symbolic ingot "$top/bin/ingot-$name"; done
install "$(dirname "$0")/check.sh" "$top/check"

# The C and C++ run times stay the machine's own, since its driver needs those.
mkdir "$top/lib"
ldd "$programs" | awk '$2 == "=>" && $1 !~ /^lib(c|m|stdc\+\+|gcc_s)\.so/ { print $3 }' |
  xargs --no-run-if-empty cp --dereference --target-directory "$top/lib"

tar --create --xz --owner=0 --group=0 --directory "$work" --file "$work/archive" ingot
bytes=$(stat --format=%s "$work/archive")
if ((bytes > most_bytes)); then
  echo "the archive has $bytes bytes, and may have $most_bytes" >&2
  exit 1
fi
mv --no-target-directory "$work/archive" "$archive"
echo "Packed $archive ($((bytes / 1000000)) MB). Unpack it with tar -xf, and run ingot/check."
