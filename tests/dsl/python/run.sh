#!/bin/bash
# Lays the package out, and runs its tests.
set -euo pipefail

mkdir "$TEST_TMPDIR/ingot"
cp dsl/python/ingot/* tools/wheel/_core.so "$TEST_TMPDIR/ingot"
export PYTHONPATH=$TEST_TMPDIR SCIPY_ARRAY_API=1
exec "${INGOT_PYTHON:?names the interpreter; tools/dev sets it}" -B -m pytest -q -p no:cacheprovider tests/dsl/python/*_test.py "$@"
