#!/bin/bash
# ingot-lift and `ingot --functions`, as a user runs them.
set -euo pipefail

lift=$PWD/tools/lift/ingot-lift
ingot=$PWD/tools/cli/ingot
cd "$TEST_TMPDIR"

fail() {
  echo "FAILED: $*"
  cat error 2>/dev/null
  exit 1
}

# expect STATUS TEXT COMMAND...: the command exits so, and its errors hold the text.
expect() {
  local status=0
  "${@:3}" >output 2>error || status=$?
  [[ $status == "$1" ]] || fail "${*:3} exited with $status"
  [[ -z $2 ]] || grep -qF -- "$2" error || fail "${*:3} did not say: $2"
}

# Each marked function has one fault, on the line whose comment gives the message.
cat >bad.h <<'END'
#include <ingot/function.h>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <span>
#include <vector>
int counter;
int elsewhere(int);
union Both { int i; float f; };
inline int factorial(int n) { return n > 1 ? n * factorial(n - 1) : 1; }  // recursion, and 'factorial' calls itself; write it as a loop
INGOT_FUNCTION int a(int n) { return factorial(n); }
INGOT_FUNCTION int b(const int* p) { return 1; }  // cannot use pointers; take a reference, or an ingot::Table
INGOT_FUNCTION int c(int n) { int* p = &n; return *p; }  // cannot use pointers
INGOT_FUNCTION int d(int n) { again: if (--n > 0) goto again; return n; }  // cannot use goto; use a loop
INGOT_FUNCTION int e(int n) { return n + counter; }  // 'counter' is a mutable global; pass it as a parameter
INGOT_FUNCTION int f(int n) { static int calls = 0; return n + ++calls; }  // 'calls' is a mutable static
INGOT_FUNCTION int g(int n) { new int; return n; }  // cannot allocate; use a local variable
INGOT_FUNCTION int h(int n) { std::vector<int> v(n); return v[0]; }  // as types that allocate do; use a std::array
INGOT_FUNCTION int i(int n) { std::printf("%d", n); return n; }  // cannot do I/O; return the value
INGOT_FUNCTION int j(int n) { std::cout << n; return n; }  // cannot do I/O
INGOT_FUNCTION int k(int n) { return elsewhere(n); }  // 'elsewhere' has no visible definition; define it
INGOT_FUNCTION int l(int n) { if (n < 0) throw n; return n; }  // cannot use exceptions; return a flag
INGOT_FUNCTION int m(int& n) { return ++n; }  // cannot change its arguments; return a struct
INGOT_FUNCTION int o(long double x) { return 1; }  // 'long double' is not a type that devices compute in
INGOT_FUNCTION int p(int n) { Both both; both.i = n; return n; }  // is a union; use a struct, or std::bit_cast
INGOT_FUNCTION int q(float x) { return reinterpret_cast<int&>(x); }  // as another type; use std::bit_cast
INGOT_FUNCTION void r(int n) {}  // must return something
template <class T> INGOT_FUNCTION T s(T x) { return x; }  // mark a plain function that calls it
INGOT_FUNCTION int t(int n) { assert(n > 0); return n; }  // cannot assert
INGOT_FUNCTION int u(int n) { return n + std::rand(); }  // has hidden state
INGOT_FUNCTION int v(std::span<int> all) { return all[0]; }  // make its elements const
INGOT_FUNCTION int w(int n) { int big[999] = {}; big[n] = 1; return big[0]; }  // at most 256 elements
INGOT_FUNCTION int x(int n) { return n; }
INGOT_FUNCTION int x(float n) { return 1; }  // give each marked function its own name
END
expect 1 "note: reached from 'a'" "$lift" bad.h -o bad.ingot.h
[[ ! -e bad.ingot.h ]] || fail "a refusal left a file"
grep -n '  // ' bad.h | while IFS=: read -r line text; do
  grep "bad.h:$line:[0-9]*: error: " error | grep -qF -- "${text##*  // }" || fail "line $line"
done

mkdir -p source build out
cat >source/good.h <<'END'
#include <ingot/function.h>
#ifndef FACTOR
#define FACTOR 2
#endif
constexpr int squares[10] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81};
INGOT_FUNCTION int times(int x) { return FACTOR * squares[x]; }
namespace inner { INGOT_FUNCTION int plus(int a, int b) { return a + b; } }
END
expect 0 "" "$lift" source/good.h -o out/good.ingot.h -- -DFACTOR=41
grep -q 'int32(41)' out/good.ingot.h || fail "a compiler flag was ignored"
grep -qF '#include "../source/good.h"' out/good.ingot.h || fail "the header cannot find its source"
echo "[{\"directory\": \"$PWD\", \"file\": \"source/app.cc\", \"command\": \"g++ -std=c++20 -DFACTOR=43 -c source/app.cc\"}]" >build/compile_commands.json
expect 0 "" "$lift" source/good.h -p build --text
grep -q 'int32(43)' output || fail "the compilation database was ignored"

echo 'int plain;' >none.h
echo 'int broken(' >broken.h
expect 1 "marks no function" "$lift" none.h
expect 1 "broken.h:1:" "$lift" broken.h
expect 1 "cannot read 'missing.h'" "$lift" missing.h
expect 1 "cannot write" "$lift" source/good.h -o nowhere/good.ingot.h
expect 2 "would overwrite" "$lift" source/good.h -o source/good.h
expect 2 "" "$lift"

expect 0 "" "$ingot" run --functions source/good.h 'scan(plus, 0, times(arange(4)), 0)'
[[ $(<output) == "[ 0  2 10 28]" ]] || fail "run printed $(<output)"
expect 0 "" "$ingot" bench --functions source/good.h 'plus(x, 1)' 'x=int32[64]'
expect 0 "" "$ingot" dump --functions source/good.h --target cuda 'times(x)' 'x=int32[64]'
grep -q '= times(' output || fail "the dump does not name the function"
expect 1 "index 10 is out of range for 'squares' in times" "$ingot" run --functions source/good.h 'times(arange(11))'
expect 1 "did you mean 'times'" "$ingot" run --functions source/good.h 'timse(1)'
expect 1 "bad.h:15:" "$ingot" run --functions bad.h 1
expect 1 "'plus' names two things" "$ingot" run --functions source/good.h 'plus' plus=1
