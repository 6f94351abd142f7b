#!/bin/bash
# archive.sh PROGRAMS MODULE ARCHIVE: packs //tools/pack:programs and the Python module with the
# scripts and the libraries that they need. The archive's name chooses its compression.
set -euo pipefail

programs=$1 module=$2 archive=$3
root=$(dirname "$0")/../..
most_bytes=$((56 << 20))
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
top=$work/ingot

install -D "$programs" "$top/bin/ingot"
for name in tests bench bandwidth; do ln --symbolic ingot "$top/bin/ingot-$name"; done
install -D --target-directory "$top/python" "$root"/tools/{pack,bench}/python/*.py
install -D --target-directory "$top/python/ingot" "$root"/dsl/python/ingot/*.* "$module"
strip "$top/python/ingot/_core.so"
install -D --target-directory "$top/tests" "$root"/tests/dsl/python/{conftest,streams_test}.py
ln --symbolic python/check.py "$top/check"

# These two are loaded by name. The C and C++ run times stay the machine's own, for its driver.
loaded=(/usr/lib/x86_64-linux-gnu/{libopenblas.so.0,libOpenCL.so.1})
mkdir "$top/lib"
{
  printf '%s\n' "${loaded[@]}"
  ldd "$programs" "$module" "${loaded[@]}" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|stdc\+\+|gcc_s)\.so/ { print $3 }'
} | sort --unique | xargs cp --dereference --target-directory "$top/lib"

packed=$work/${archive##*/}
XZ_OPT=--threads=0 tar --create --auto-compress --owner=0 --group=0 --directory "$work" --file "$packed" ingot
bytes=$(stat --format=%s "$packed")
if ((bytes > most_bytes)); then
  echo "the archive has $bytes bytes, and may have $most_bytes" >&2
  exit 1
fi
mv --no-target-directory "$packed" "$archive"
echo "Packed $archive ($((bytes / 1000000)) MB). Unpack it with tar -xf, and run ingot/check."
