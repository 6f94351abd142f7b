"""The Bazel rule for `ingot export`."""

def _export(context):
    arguments = context.actions.args()
    arguments.add_all(["export", "--file", context.file.src, "-o", context.outputs.object])
    arguments.add_all([context.expand_location(each, context.attr.data) for each in context.attr.arguments])
    context.actions.run(
        executable = context.executable._command,
        arguments = [arguments],
        inputs = [context.file.src] + context.files.data,
        outputs = [context.outputs.object, context.outputs.header],
        env = {"INGOT_CACHE_DIR": "off"},
        mnemonic = "IngotExport",
        progress_message = "Exporting " + context.file.src.short_path,
    )

_exported_files = rule(
    implementation = _export,
    attrs = {
        "arguments": attr.string_list(),
        "data": attr.label_list(allow_files = True),
        "header": attr.output(),
        "object": attr.output(),
        "src": attr.label(allow_single_file = True),
        # It runs where it is built, so a second build of it for the host would only take time.
        "_command": attr.label(default = Label("//tools/cli:ingot"), executable = True, cfg = "target"),
    },
)

def ingot_export(name, src, arguments, data = [], **kwargs):
    """A C library with the function NAME and the header NAME.h. It needs no Ingot.

    Args:
      name: the library's name, and the function's.
      src: a program in the text language.
      arguments: its inputs and options, as `ingot export` takes them. `$(location)` names data.
      data: the files that those name.
      **kwargs: `visibility` and `testonly`.
    """
    header, object = name + ".h", name + ".o"
    _exported_files(name = name + "_exported", src = src, arguments = arguments, data = data, header = header, object = object, tags = ["lifted"], **kwargs)
    native.cc_library(name = name, srcs = [object], hdrs = [header], linkopts = ["-lm"], linkstatic = True, **kwargs)
