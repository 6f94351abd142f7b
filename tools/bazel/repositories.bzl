"""External repositories, all made from what is on the machine: the build downloads nothing."""

def _inline_repository(context):
    for path, text in context.attr.files.items():
        context.file(path, text, executable = False)

inline_repository = repository_rule(
    implementation = _inline_repository,
    attrs = {"files": attr.string_dict(doc = "The text of each file, by path.")},
)

def _forwarders(rules):
    return "".join(["def %s(**kwargs):\n    native.%s(**kwargs)\n" % (rule, rule) for rule in rules])

# buildifier: disable=unnamed-macro
def offline_stand_ins():
    """Replaces the rule sets that Bazel's own tools load, and would fetch, with its native rules."""
    inline_repository(
        name = "rules_cc",
        files = {
            "cc/BUILD": "",
            "cc/defs.bzl": _forwarders(
                ["cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"],
            ),
        },
    )
    inline_repository(
        name = "rules_python",
        files = {
            "python/BUILD": "",
            "python/defs.bzl": _forwarders(["py_binary", "py_library", "py_runtime", "py_test"]),
        },
    )
    native.local_repository(name = "bazel_skylib", path = "/usr/share/bazel/tools/skylib")
    if not native.bazel_version.startswith("7."):
        native.local_repository(name = "rules_java", path = "/usr/share/bazel/rules/java")
    inline_repository(
        name = "remote_coverage_tools",
        files = {
            "BUILD": "\n".join([
                "filegroup(name = '%s', visibility = ['//visibility:public'])" % name
                for name in ["coverage_report_generator", "lcov_merger"]
            ]),
        },
    )

def _llvm_libraries(context):
    command = ["llvm-config-22", "--version", "--link-static", "--libfiles"] + context.attr.components
    result = context.execute(command)
    if result.return_code != 0:
        fail("llvm-config-22 failed; `tools/dev setup` installs it\n" + result.stderr)
    context.file("BUILD", "")
    version, archives = result.stdout.strip().split("\n")
    context.file("archives.bzl", "LLVM_VERSION = %r\nLLVM_ARCHIVES = %r\n" % (version, archives.split(" ")))

llvm_libraries = repository_rule(
    doc = "Lists the static archives of some LLVM components as LLVM_ARCHIVES in archives.bzl, with LLVM_VERSION.",
    implementation = _llvm_libraries,
    attrs = {"components": attr.string_list()},
    local = True,
)

_PYTHON_BUILD = """
cc_library(
    name = "nanobind",
    srcs = ["nanobind/src/nb_combined.cpp"],
    hdrs = glob(["include/**/*.h", "nanobind/**/*.h"]),
    textual_hdrs = glob(["nanobind/src/*.cpp"]),
    copts = ["-fno-strict-aliasing", "-w"],
    includes = ["include", "nanobind/include", "nanobind/ext/robin_map/include"],
    linkstatic = True,
    visibility = ["//visibility:public"],
)
"""

def _python_headers(context):
    python = context.os.environ.get("INGOT_PYTHON", "python3")
    question = "import nanobind, sysconfig; print(sysconfig.get_path('include'), *nanobind.__path__, sep='\\n')"
    result = context.execute([python, "-c", question])
    if result.return_code != 0:
        fail("%s has no nanobind; `tools/dev setup` installs it\n%s" % (python, result.stderr))
    include, nanobind = result.stdout.splitlines()
    context.symlink(include, "include")
    context.symlink(nanobind, "nanobind")
    context.file("BUILD", _PYTHON_BUILD)

python_headers = repository_rule(
    doc = "The headers of the interpreter that INGOT_PYTHON names, and its nanobind.",
    implementation = _python_headers,
    environ = ["INGOT_PYTHON"],
    local = True,
)
