#!/bin/bash
# The disk cache between processes, and the variables that show Ingot's work.
set -euxo pipefail

ingot=$PWD/tools/cli/ingot
stand_in=$PWD/tests/backends/cuda/stand_in
cd "$TEST_TMPDIR"
export INGOT_COMPILE=wait INGOT_CACHE_DIR=$PWD/cache OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=$PWD/pocl

# Checks the answer, and prints how many kernels it took to compile.
compiles() {
  local trace=trace.$BASHPID answer
  answer=$(INGOT_TRACE=$trace "$ingot" run "$@" 'sum(arange(100) * 3)')
  [[ $answer == 14850 ]] || return
  python3 -c 'import json, sys; print(sum(e["cat"] == "compile" for e in json.load(open(sys.argv[1]))))' "$trace"
}

for k in {1..8}; do compiles >"count.$k" & done
wait
[[ $(cat count.* | grep -c '^[01]$') == 8 && $(compiles) == 0 ]]
entry=$(echo cache/kernels/*)
[[ $(stat -c %a "$entry") == 600 ]]

for device in cpu:sse4.2 opencl cuda; do
  [[ $device != cuda ]] || export LD_LIBRARY_PATH=$stand_in:$LD_LIBRARY_PATH TMPDIR=$PWD
  [[ $(compiles --device $device) == [12] && $(compiles --device $device) == 0 ]]
done

for damage in "truncate -s 200" "truncate -s 0" "sed -i 1s/kernel.1/kernel\x202/" "sed -i 5s/./x/"; do
  $damage "$entry"
  [[ $(compiles) == 1 && $(compiles) == 0 ]]
done

"$ingot" cache clear
[[ $(compiles) == 1 ]]

chmod 777 cache/kernels
[[ $(compiles) == 1 && $("$ingot" cache info) == *"other users can write"* ]]
chmod 700 cache/kernels
[[ $(INGOT_CACHE_DIR=/proc/nowhere compiles) == 1 ]]

if INGOT_CACHE_BYTES=many "$ingot" cache info 2>error; then exit 1; fi
grep INGOT_CACHE_BYTES error

INGOT_DUMP=dump INGOT_PERF_MAP=1 "$ingot" run 'sum(arange(100) * 3)' &
map=/tmp/perf-$!.map
wait $!
mv "$map" map
kernel=$(basename dump/*.ll .ll)
grep -q "$kernel" map
