#!/bin/bash
# links_test.sh ARCHIVE...: no layer uses a function of a later one. Bazel checks that for headers,
# but the public headers of a top folder are visible to all its layers.
set -euo pipefail
export LC_ALL=C

symbols() {
  llvm-nm-22 --just-symbol-name --demangle "$@" | { grep 'ingot::' || true; } | sort --unique
}

status=0
earlier=()
for archive; do
  [[ $archive == *.lo ]] || continue
  earlier+=("$archive")
  missing=$(comm -23 <(symbols --undefined-only "$archive") <(symbols --defined-only "${earlier[@]}"))
  [[ -n $missing ]] || continue
  printf '%s uses these, which neither it nor an earlier layer defines:\n%s\n' "$archive" "$missing"
  status=1
done
((${#earlier[@]} > 1))
exit $status
