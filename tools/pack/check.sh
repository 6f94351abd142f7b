#!/bin/bash
# Runs the device tests, and then measures bandwidth. It lies at the top of the archive.
set -euo pipefail

usage() {
  echo "usage: $0 [--device DEVICE] [--sanitizer memcheck|racecheck|initcheck|synccheck]" >&2
  exit 2
}

bin=$(dirname "$(readlink -f "$0")")/bin
device=cuda
sanitizer=()
while [[ $# != 0 ]]; do
  [[ $# -ge 2 ]] || usage
  case $1 in
    --device) device=$2 ;;
    --sanitizer) sanitizer=(compute-sanitizer --tool "$2" --error-exitcode 1) ;;
    *) usage ;;
  esac
  shift 2
done

if [[ ${#sanitizer[@]} != 0 ]]; then
  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
  if ! command -v compute-sanitizer >/dev/null; then
    echo "compute-sanitizer was not found; it comes with the CUDA toolkit" >&2
    exit 1
  fi
  export INGOT_TEST_SIMULATED=1 # Keeps the arrays small.
fi

"$bin/ingot" devices
"$bin/ingot" run --device "$device" 'arange(3) * 2' >/dev/null
status=0
INGOT_TEST_DEVICES=$device "${sanitizer[@]}" "$bin/ingot-tests" || status=1
[[ ${#sanitizer[@]} != 0 ]] || "$bin/ingot-bandwidth" "$device" || status=1
exit $status
