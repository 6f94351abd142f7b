#!/bin/bash
# What a user of the installed library sees: of a slip, in the checking mode, and in gdb.
set -euxo pipefail

prefix=$PWD/tools/install/prefix
cd "$TEST_TMPDIR"

cat >slips.cc <<'END'
#include <ingot/ingot.h>
namespace ig = ingot;
void slips(ig::Array a, ig::Array b) {
  a(0) = 1;
  a(1) = b;
  b = sum(a, 0);
  b = ig::max(a, b);
  if (sum(a) > 1) return;
}
END
cat >model.cc <<'END'
#include <ingot/ingot.h>
#include <iostream>
namespace ig = ingot;
int main() try {
  const ig::Array x = ig::reshape(ig::array({1.f, 2.5f, -3.f, 4.f}), {2, 2});
  const ig::Array mask = (x > 0 && x < 3) || false;
  const ig::Array pending = x * 2;
  const ig::Array root = ig::sqrt(pending);
  std::cout << "no error";
} catch (const ig::CheckError& error) {
  std::cout << error.what();
}
END
for compiler in g++ clang++-22; do
  if $compiler -std=c++20 -fsyntax-only -I"$prefix/include" slips.cc 2>errors; then exit 1; fi
  for advice in 'write a.set(i, v)' 'write sum(a, {.axis = 0})' 'write maximum(a, b)' '.item<bool>()'; do
    grep error errors | grep -F "$advice"
  done
  for level in -O2 -O0; do
    $compiler -std=c++20 -g $level -I"$prefix/include" model.cc "$prefix/lib/libingot.so.0" -Wl,-rpath,"$prefix/lib" -o model
    [[ $(INGOT_CHECK=1 ./model) == *"model.cc:8: sqrt(-6) gives nan in float32, at element [1, 0]" ]]
  done
  [[ $(./model) == "no error" ]]
done

g++ -std=c++20 -g -I"$prefix/include" model.cc "$prefix/lib/libingot.so.0" -Wl,-rpath,"$prefix/lib" -o model
gdb -batch -ex "source $prefix/share/ingot/ingot-gdb.py" -ex 'break 9' -ex run -ex 'info locals' ./model >shown
grep -F 'x = float32[2, 2] on cpu = [[1, 2.5], [-3, 4]]' shown
grep -F 'root = float32[2, 2] on cpu, pending: sqrt(multiply(float32[2, 2], 2))' shown
