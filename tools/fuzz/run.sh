#!/bin/bash
# usage: run.sh FUZZER FOLDER SECONDS NAME
# Runs one target, and keeps its corpus, its log and its findings in FOLDER/NAME.
set -euo pipefail

fuzzer=$1 folder=$2/$4 seconds=$3 name=$4
here=$(dirname "$0")
mkdir -p "$folder/corpus" "$folder/findings"

options=("-max_total_time=$seconds" -max_len=2048 -timeout=20 -print_final_stats=1)
[[ ! -e $here/$name.dict ]] || options+=("-dict=$here/$name.dict")
export ASAN_SYMBOLIZER_PATH=/usr/lib/llvm-22/bin/llvm-symbolizer UBSAN_OPTIONS=print_stacktrace=1
export INGOT_THREADS=1 OPENBLAS_NUM_THREADS=1

if "$fuzzer" "--$name" "${options[@]}" "-artifact_prefix=$folder/findings/" \
  "$folder/corpus" "$here/seeds/$name" >"$folder/log" 2>&1; then
  awk -v name="$name" '$2 == "DONE" { print name ": no findings in", substr($1, 2), "runs, over", $4, "edges" }' \
    "$folder/log"
else
  tail -n 60 "$folder/log"
  echo "$name: FAILED; to see it again: $fuzzer --$name $folder/findings/FILE"
  exit 1
fi
