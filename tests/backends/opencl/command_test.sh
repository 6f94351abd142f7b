#!/bin/bash
# What the command says about OpenCL on a machine that has none, or none of use.
set -euo pipefail
ingot=$1
empty=$TEST_TMPDIR/empty
mkdir "$empty"
export OCL_ICD_VENDORS=$empty

# expect STATUS TEXT COMMAND...
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    printf '%s\nwanted status %s and "%s", and got %s:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output"
    exit 1
  fi
}

expect 0 pocl-opencl-icd "$ingot" devices
expect 1 'no OpenCL driver' "$ingot" run 'x + 1' 'x=float32[4]' --device opencl

select=('select(c, a, 2)' 'c=bool[4096]' 'a=float32[4096]')
expect 0 'const float4*' "$ingot" dump --target opencl "${select[@]}"
expect 0 '= select(' "$ingot" dump --target opencl "${select[@]}"
expect 0 '__local float' "$ingot" dump --target opencl 'a.T + a' 'a=float32[256,256]'
expect 1 'no assembly' "$ingot" dump --target opencl --stage asm "${select[@]}"

expect 0 'no 64-bit integers' env OCL_ICD_VENDORS=pocl.icd POCL_DEVICES=basic INGOT_TEST_EMBEDDED=1 \
  OPENCL_LAYERS=tests/backends/opencl/libweak_layer.so POCL_CACHE_DIR="$TEST_TMPDIR" "$ingot" devices

# Files that are no libraries hide the real loader.
touch "$TEST_TMPDIR"/libOpenCL.so{,.1}
expect 0 ocl-icd-libopencl1 env LD_LIBRARY_PATH="$TEST_TMPDIR" "$ingot" devices
