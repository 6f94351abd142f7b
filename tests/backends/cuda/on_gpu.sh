#!/bin/bash
# Runs the device tests on a real GPU, if there is one.
set -euo pipefail

first=$(tools/cli/ingot devices | grep '^cuda' | sed -n 1p)
if [[ $first == *unavailable:* || $first == *stand-in* ]]; then
  echo "SKIPPED: no CUDA test ran on a GPU: $(tr -s ' ' <<<"$first")"
  exit 0
fi
INGOT_TEST_DEVICES=cuda exec tests/backends/cuda/arrays
