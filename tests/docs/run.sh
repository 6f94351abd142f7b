#!/bin/bash
# usage: run.sh TEST...
# Runs those files of this folder in the checkout itself, whose pages and paths they read.
set -euo pipefail

if [[ -d dsl/python/ingot ]]; then
  mkdir "$TEST_TMPDIR/ingot"
  cp dsl/python/ingot/* tools/wheel/_core.so "$TEST_TMPDIR/ingot"
  export PYTHONPATH=$TEST_TMPDIR
fi
here=$(dirname "$(readlink -f tests/docs/run.sh)")
exec "${INGOT_PYTHON:?names the interpreter; tools/dev sets it}" -B -m pytest -q --tb=short \
  -p no:cacheprovider --basetemp="$TEST_TMPDIR/pytest" "${@/#/$here/}"
