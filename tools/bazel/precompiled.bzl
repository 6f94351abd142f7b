"""Parses the standard headers once, which is otherwise most of the work of compiling a file."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")

def _precompiled_header(context):
    toolchain = context.attr._toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(ctx = context, cc_toolchain = toolchain)
    cpp = context.fragments.cpp
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = ACTION_NAMES.cpp_compile,
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            user_compile_flags = cpp.copts + cpp.cxxopts + context.attr.copts,
            use_pic = True,
        ),
    )

    # It holds the paths of its sources. So none is the checkout's, and checkouts can share it.
    out = context.actions.declare_file(context.label.name + ".pch")
    context.actions.run(
        executable = toolchain.compiler_executable,
        arguments = flags + ["-include" + header for header in context.attr.headers] + [
            "-fpch-instantiate-templates",
            "-Xclang",
            "-fno-pch-timestamp",
            "-w",
            "-xc++-header",
            "/usr/include/stdc-predef.h",
            "-o",
            out.path,
        ],
        outputs = [out],
        progress_message = "Precompiling headers",
    )
    return CcInfo(compilation_context = cc_common.create_compilation_context(headers = depset([out])))

precompiled_header = rule(
    implementation = _precompiled_header,
    attrs = {
        "copts": attr.string_list(),
        "headers": attr.string_list(doc = "System headers."),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
)
