#!/bin/bash
# Installs Ingot, moves the prefix, and uses it from outside in each way that a user would.
set -euxo pipefail

work=$TEST_TMPDIR
prefix=$work/moved
tools/install/copy.sh tools/install/prefix "$work/installed"
mv "$work/installed" "$prefix"

expect_consumer_works() {
  [[ $("$1") == "-0.01 2 caught" ]]
}

"$prefix/bin/ingot" devices >"$work/devices"
grep cpu "$work/devices"

nm --dynamic --defined-only --just-symbols "$prefix/lib/libingot.so" >"$work/exports"
if grep --invert-match '^_Z[A-Z]*5ingot' "$work/exports"; then
  echo "libingot.so exports names outside its namespace"
  exit 1
fi

flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs ingot)
for compiler in g++ clang++-22; do
  # shellcheck disable=SC2086  # The flags are several words.
  $compiler -std=c++20 -Wall -Wextra -Werror tests/install/consumer.cc $flags -o "$work/consumer"
  expect_consumer_works "$work/consumer"
done

cmake -S tests/install -B "$work/cmake" -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$work/cmake"
expect_consumer_works "$work/cmake/consumer"
