#!/bin/bash
# Packages Ingot, unpacks it elsewhere, and uses it from outside in each way that a user would.
set -euxo pipefail

work=$TEST_TMPDIR
tools/install/package.sh tools/install/prefix "$work/dist"
mkdir "$work/moved"
tar --extract --file="$(echo "$work"/dist/*.tar.gz)" --directory="$work/moved" --strip-components=1
dpkg-deb --extract "$work"/dist/*.deb "$work/deb"
[[ $(dpkg-deb --field "$work"/dist/*.deb Depends) == *libzip4* ]]
prefix=$work/moved
library=$prefix/lib/libingot.so
grep -q LLVM "$prefix/share/doc/ingot/notices/llvm-22"

expect_consumer_works() {
  [[ $("$1") == "-0.01 2 caught" ]]
}

"$prefix/bin/ingot" devices >"$work/devices"
grep cpu "$work/devices"
[[ $("$prefix/bin/ingot" --version) == "ingot $(pkg-config --modversion "$prefix/lib/pkgconfig/ingot.pc")" ]]
for pair in "bash $prefix/share/bash-completion/completions/ingot" \
  "fish $prefix/share/fish/vendor_completions.d/ingot.fish" \
  "zsh $prefix/share/zsh/site-functions/_ingot" \
  "zsh $work/deb/usr/share/zsh/vendor-completions/_ingot"; do
  read -r shell script <<<"$pair"
  "$prefix/bin/ingot" completion "$shell" | cmp - "$script"
done
(($(stat --dereference --format=%s "$library") < 60000000))

nm --dynamic --defined-only --without-symbol-versions "$library" >"$work/symbols"
if grep --invert-match -E ' (_Z[A-Z]*5ingot|ingot_|INGOT_)' "$work/symbols"; then
  echo "libingot.so exports names that are not Ingot's"
  exit 1
fi
# A program has its own copies of the weak functions, which are the inline ones.
awk '$2 == "T" || $3 ~ /^_ZTI.*Error/ { print $3 }' "$work/symbols" | LC_ALL=C sort -u >"$work/exports"
if LC_ALL=C comm -23 tools/install/exports.txt "$work/exports" | grep .; then
  echo "These symbols of a release are lost, which breaks programs."
  exit 1
fi
# What is new since then must come from the headers.
c++filt --no-params <"$work/exports" | sed -n 's/\[abi:cxx11\]//; /^ingot::/p' | sort -u >"$work/functions"
grep --recursive --no-filename --only-matching -E '\w+' "$prefix/include" | sort -u >"$work/declared"
if grep --only-matching -E '\w+' "$work/functions" | grep --invert-match --line-regexp --fixed-strings --file="$work/declared"; then
  echo "libingot.so exports names that no header has. Hide them in tools/install/exports.lds."
  exit 1
fi

for pair in "g++ $prefix" "clang++-22 $work/deb/usr"; do
  read -r compiler root <<<"$pair"
  flags=$(PKG_CONFIG_PATH=$root/lib/pkgconfig pkg-config --cflags --libs ingot)
  # shellcheck disable=SC2086  # The flags are several words.
  $compiler -std=c++20 -Wall -Wextra -Werror tests/tools/install/consumer.cc $flags -o "$work/consumer"
  expect_consumer_works "$work/consumer"

  lacks_fmt=$([[ $compiler == g++ ]] && echo ON || echo OFF)
  CXX=$compiler cmake -S tests/tools/install -B "$work/$compiler" -DCMAKE_PREFIX_PATH="$root" \
    -DCMAKE_DISABLE_FIND_PACKAGE_fmt="$lacks_fmt"
  cmake --build "$work/$compiler"
  expect_consumer_works "$work/$compiler/consumer"
  [[ $("$work/$compiler/shipped") == "0 shared right" ]]
done

localedef --inputfile=de_DE --charmap=UTF-8 "$work/de_DE.UTF-8"
gcc -std=c99 -pedantic -Wall -Wextra -Werror -I"$prefix/include" tests/tools/install/plugin_host.c -o "$work/host"
answer=$(LOCPATH=$work LC_ALL=de_DE.UTF-8 INGOT_CACHE_DIR=$work/cache "$work/host" "$library" "$work/cache")
[[ $answer == "1000000,5 1000000,5 " ]]
