#!/bin/bash
# Another Bazel workspace fetches the working tree from a git URL, and builds against it.
set -euxo pipefail

source tests/tools/install/checkout.sh
# Bazel keeps its own files under this folder too, if it is set.
export TEST_TMPDIR=$work/bazel

cache=$XDG_CACHE_HOME/ingot
# shellcheck source=tools/devtools/setup.sh
source "$root/tools/devtools/setup.sh"
find_bazel

mkdir "$work/app"

cp tests/tools/install/{consumer.cc,leaky.h,shipped.c,softmax.ingot} "$work/app"
cd "$work/app"
cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git_repository(name = "ingot_source", remote = "file://$work/ingot", commit = "$(git -C "$work/ingot" rev-parse HEAD)")

load("@ingot_source//tools/install:sdk.bzl", "ingot_sdk")
ingot_sdk(name = "ingot")

load("@ingot_source//tools/bazel:repositories.bzl", "offline_stand_ins")
offline_stand_ins()
END
cat >BUILD <<'END'
load("@ingot//:defs.bzl", "ingot_functions")
load("@ingot//:export.bzl", "ingot_export")
ingot_export(name = "softmax", src = "softmax.ingot", arguments = ["x=float32[rows,1000]"])
cc_binary(name = "shipped", srcs = ["shipped.c"], deps = [":softmax"])
ingot_functions(name = "leaky", src = "leaky.h")
cc_binary(name = "consumer", srcs = ["consumer.cc"], copts = ["-std=c++20", "-DLIFTED"], deps = [":leaky", "@ingot"])
END
echo "always --noenable_bzlmod" >.bazelrc

for compiler in gcc clang-22; do
  "$bazel" --batch build --spawn_strategy=local --repo_env=CC=$compiler //:consumer //:shipped
  [[ $(bazel-bin/shipped) == "0 shared right" ]]
  [[ $(bazel-bin/consumer) == "-0.01 2 caught" ]]
done
