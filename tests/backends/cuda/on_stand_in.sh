#!/bin/bash
# Runs a test binary with the stand-in in place of the CUDA driver and NVRTC.
set -euo pipefail

: "${INGOT_TEST_NVRTC:?names the real NVRTC; tools/dev sets it}"
export LD_LIBRARY_PATH=$PWD/tests/backends/cuda/stand_in${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export INGOT_TEST_DEVICES=cuda INGOT_TEST_SIMULATED=1
export INGOT_TEST_PROGRAMS=${INGOT_TEST_PROGRAMS:-60}
export TMPDIR=$TEST_TMPDIR
exec "$@"
