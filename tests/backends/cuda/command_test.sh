#!/bin/bash
# The command with the real NVRTC, with the stand-in, and with the vendors' libraries unusable.
set -euo pipefail

ingot=tools/cli/ingot
program=('select(c, a, b)' 'c=bool[1024]' 'a=float32[1024]' 'b=float32[1024]')

# expect STATUS PATTERN COMMAND...
expect() {
  local status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" ]] && grep --quiet --extended-regexp -- "$2" <<<"$output" && return
  echo "expected status $1 and '$2' from: ${*:3}"$'\n'"got status $status and: $output"
  exit 1
}

expect 0 '\.entry ingot_' $ingot dump --target cuda --stage asm "${program[@]}"
expect 0 'mul\.rn\.f32' $ingot dump --target cuda --stage asm 'a * a + 1' 'a=float32[64]'
[[ $output != *fma.* && $output != *.ftz* ]]
expect 0 'div\.rn\.f32' $ingot dump --target cuda --stage asm 'sqrt(a) / a' 'a=float32[64]'
[[ $output == *sqrt.rn.f32* ]]

stand_in=(env "LD_LIBRARY_PATH=$PWD/tests/backends/cuda/stand_in" "$ingot")
expect 0 '^cuda:0 .*stand-in.*sm_90.*8\.0 GiB' "${stand_in[@]}" devices
expect 0 '^cuda:0 .*cuBLAS found, cuFFT disabled, cuSOLVER found, cuSPARSE found' \
  env INGOT_DISABLED_LIBRARIES=cufft "${stand_in[@]}" devices
expect 0 '^cuda:1 .*through PTX' "${stand_in[@]}" devices
expect 0 '\[0 2 4\]' "${stand_in[@]}" run --device cuda 'arange(3) * 2'

# Empty files hide whatever this machine has installed under those names.
mkdir "$TEST_TMPDIR/hidden"
touch "$TEST_TMPDIR"/hidden/{libcuda.so.1,libOpenCL.so{,.1},libnvrtc.so{,.13,.12,.11.2}}
bare=(env "LD_LIBRARY_PATH=$TEST_TMPDIR/hidden" "CUDA_HOME=$TEST_TMPDIR/hidden" "$ingot")
expect 0 '\[0 2 4\]' "${bare[@]}" run 'arange(3) * 2'
expect 0 '^cuda +unavailable: the NVIDIA driver was not found' "${bare[@]}" devices
expect 1 'the NVIDIA driver was not found' "${bare[@]}" run --device cuda 'arange(3)'
expect 0 '__global__' "${bare[@]}" dump --target cuda "${program[@]}"
expect 1 'NVRTC was not found.*install' "${bare[@]}" dump --target cuda --stage asm "${program[@]}"
expect 0 'libc\.so' ldd $ingot
[[ ! $output =~ libcuda|libnvrtc|libOpenCL ]]

rm "$TEST_TMPDIR/hidden/libcuda.so.1"
cp tests/backends/cuda/stand_in/libcuda.so.1 "$TEST_TMPDIR/hidden"
expect 0 '^cuda:0 +unavailable: .*NVRTC was not found' "${bare[@]}" devices

rm "$TEST_TMPDIR/hidden/libnvrtc.so.13"
cp tests/backends/cuda/stand_in/libnvrtc.so.13 "$TEST_TMPDIR/hidden"
touch "$TEST_TMPDIR"/hidden/libcu{blas,fft,solver}.so.{10,11,12,13}
expect 0 '^cuda:0 .*cuBLAS missing, cuFFT missing, cuSOLVER missing' "${bare[@]}" devices
expect 1 'NVRTC 13.0 is too new for this driver.*install NVRTC 12' \
  env INGOT_STAND_IN_VERSION=12040 "${bare[@]}" run --device cuda 'arange(3)'
