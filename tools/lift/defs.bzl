"""The Bazel rule for ingot-lift."""

def _lift(context):
    includes = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in context.attr.deps]).compilation_context
    arguments = context.actions.args()
    arguments.add(context.file.src)
    arguments.add("-o", context.outputs.out)
    arguments.add("--include-as", context.file.src.basename if context.label.workspace_name else context.file.src.short_path)
    arguments.add_all(["--", "-iquote."])
    arguments.add_all(includes.quote_includes, before_each = "-iquote")
    arguments.add_all(includes.includes, before_each = "-I")
    arguments.add_all(includes.system_includes, before_each = "-I")
    arguments.add_all(includes.defines, format_each = "-D%s")
    arguments.add_all(context.attr.copts)
    context.actions.run(
        executable = context.executable._lifter,
        arguments = [arguments],
        inputs = depset([context.file.src], transitive = [includes.headers]),
        outputs = [context.outputs.out],
        mnemonic = "IngotLift",
        progress_message = "Lifting " + context.file.src.short_path,
    )

_lifted_header = rule(
    implementation = _lift,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "out": attr.output(),
        "src": attr.label(allow_single_file = True),
        # It runs where it is built, so a second build of it for the host would only take time.
        "_lifter": attr.label(default = Label("//tools/lift:ingot-lift"), executable = True, cfg = "target"),
    },
)

def ingot_functions(name, src, deps = [], copts = [], **kwargs):
    """A C++ library with the header `src`, NAME.h, and its lifted functions in NAME.ingot.h.

    Args:
      name: the library's name.
      src: a header of this package with functions marked INGOT_FUNCTION.
      deps: the libraries that it includes.
      copts: more flags for parsing it.
      **kwargs: `visibility` and `testonly`.
    """
    out = src.rpartition(".")[0] + ".ingot.h"
    _lifted_header(name = name + "_lifted", src = src, out = out, deps = deps, copts = copts, tags = ["lifted"], **kwargs)
    native.cc_library(name = name, hdrs = [src, out], deps = deps + [Label("//dsl/lifted")], **kwargs)
