#!/bin/bash
# `tools/dev bazel` passes arguments on whole, and a build from the shared cache leaves the files
# that a real one would: lint reads generated headers, and coverage reads objects.
set -euxo pipefail

source tests/tools/install/checkout.sh
export TEST_TMPDIR=$work/bazel
cd "$work/ingot"
trap 'tools/dev bazel clean --expunge; remove_work' EXIT

mkdir chain
cat >chain/BUILD <<END
genrule(name = "first", outs = ["first.txt"], cmd = "echo '\$(words)' >\$@; echo ran >>$work/runs")
genrule(name = "second", srcs = [":first"], outs = ["second.txt"], cmd = "cp \$< \$@")
END

for _ in cold warm; do
  tools/dev bazel clean
  tools/dev bazel build "--define=words=two words" //chain:second
  [[ $(<bazel-bin/chain/first.txt) == "two words" ]]
  [[ $(<"$work/runs") == ran ]]
done
