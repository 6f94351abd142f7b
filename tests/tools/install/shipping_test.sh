#!/bin/bash
# Exports functions, and runs C programs that have nothing else of Ingot's: here, and under QEMU.
set -euxo pipefail

ingot=$PWD/tools/install/prefix/bin/ingot
cp tests/tools/install/{shipped.c,softmax.ingot} "$TEST_TMPDIR"
cd "$TEST_TMPDIR"
strict=(-std=c99 -pedantic -Wall -Wextra -Werror -O1)

"$ingot" export --file softmax.ingot 'x=float32[rows,1000]' -o softmax.o
g++ -Wall -Werror -fsyntax-only -xc++ softmax.h
gcc "${strict[@]}" -c shipped.c
gcc -nodefaultlibs shipped.o softmax.o -lm -lc -o shipped
[[ $(./shipped) == "0 shared right" ]]
(($(stat --format=%s softmax.o) < 100000))
if nm --undefined-only softmax.o | grep -E 'alloc|ingot'; then exit 1; fi
[[ $(nm --extern-only --defined-only --just-symbols softmax.o | xargs) == "softmax softmax_extent softmax_scratch_bytes" ]]

# Each older processor gets a version that it can run.
for processor in Nehalem Haswell; do
  [[ $(qemu-x86_64 -cpu $processor ./shipped) == "0 shared right" ]]
done
[[ $(qemu-x86_64 -cpu core2duo ./shipped) == "6 alone wrong" ]]

build_for_aarch64() {
  clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -static "${strict[@]}" "$@" -lm
}
"$ingot" export --file softmax.ingot 'x=float32[rows,1000]' --target aarch64 -o softmax.o
build_for_aarch64 shipped.c softmax.o -o shipped
[[ $(qemu-aarch64 ./shipped) == "0 shared right" ]]

# Every kind of node gives on AArch64 what it does here.
cat >mixed.ingot <<'END'
whole = int32(x * 100)
product = x @ x.T
parts = [sum(product) / 100, max(cumulative_sum(x, axis=1)), sum(tan(x) + lgamma(x + 2) + exp(x)), sum(whole // 7 % 5),
         sum(float32(float16(x)) + float32(bfloat16(x))), sum(x[:, abs(whole[0]) % 50]), argmax(x), sort(x[0])[3],
         sum(abs(fft.fft(x[0, :32]))), sum(scatter_add(zeros(8), abs(whole[0]) % 8, 1.0) ** 2), sum(x[1:, ::2] - x[:-1, 1::2])]
stack([float64(parts[0]), float64(parts[1]), float64(parts[2]), float64(parts[3]), float64(parts[4]), float64(parts[5]),
       float64(parts[6]), float64(parts[7]), float64(parts[8]), float64(parts[9]), float64(parts[10])])
END
cat >main.c <<'END'
#include <stdio.h>
#include "mixed.h"
int main(void) {
  static float x[70 * 50];
  static char scratch[1 << 22];
  double out[11];
  for (int k = 0; k < 70 * 50; ++k) x[k] = (float)(k * 7919 % 1009) / 1024;
  if (mixed(out, x, scratch, sizeof scratch, NULL) != INGOT_EXPORTED_OK) return 1;
  for (int k = 0; k < 11; ++k) printf("%.4g\n", out[k]);
  return 0;
}
END
"$ingot" export --file mixed.ingot 'x=float32[70,50]' -o mixed.o
gcc "${strict[@]}" main.c mixed.o -lm -o here
"$ingot" export --file mixed.ingot 'x=float32[70,50]' --target aarch64 -o mixed.o
build_for_aarch64 main.c mixed.o -o there
./here >expected
qemu-aarch64 ./there | diff expected -
