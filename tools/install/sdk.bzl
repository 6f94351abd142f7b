"""Ingot for another Bazel workspace. See docs/installing.md."""

_BUILD = """\
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "ingot",
    srcs = glob(["lib/libingot.so.*"]),
    hdrs = glob(["include/ingot/*.h"]),
    includes = ["include"],
    linkopts = ["-lfmt"],
)

filegroup(
    name = "command",
    srcs = ["bin/ingot"],
)

filegroup(
    name = "ingot-lift",
    srcs = ["bin/ingot-lift"],
)
"""

def _ingot_sdk(context):
    dev = context.path(Label("//:WORKSPACE")).dirname.get_child("tools").get_child("dev")
    result = context.execute([dev, "install", context.path("")], timeout = 7200, quiet = False)
    context.execute([dev, "bazel", "shutdown"])
    if result.return_code != 0:
        fail("Ingot did not build:\n" + result.stderr)
    context.file("BUILD.bazel", _BUILD)
    context.template(
        "defs.bzl",
        Label("//tools/lift:defs.bzl"),
        {"//dsl/lifted": "//:ingot", "//tools/lift:ingot-lift": "//:ingot-lift"},
    )
    context.template("export.bzl", Label("//tools/cli:export.bzl"), {"//tools/cli:ingot": "//:command"})

ingot_sdk = repository_rule(
    doc = "Builds the fetched sources with Ingot's own toolchain, so that the workspace can use any.",
    implementation = _ingot_sdk,
)
