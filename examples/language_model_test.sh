#!/bin/bash
# The expected tokens are from the greedy `generate` of transformers 5.27 on distilbert/distilgpt2.
set -euo pipefail

if [[ -z ${INGOT_TEST_MODEL:-} ]]; then
  echo "SKIPPED: distilgpt2 could not be downloaded"
  exit 0
fi

check() {
  # shellcheck disable=SC2086  # Each token is an argument.
  diff <(echo "$2") <(examples/language_model "$INGOT_TEST_MODEL" "$(wc -w <<<"$2")" $1)
}

check "464 3139 286 4881 318 257 1748 326" "468 587 14434 656 257 1748 286 262 2003 13 198"
check "464 1266 835 284 2193 257 649 8300 3303 318" "284 2193 340 422 262 1998 286 4673 340 422 262"
