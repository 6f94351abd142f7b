"""Gathers the files of an installation into one folder."""

def _install_prefix(context):
    library = context.file.library
    binaries = {"bin/" + command.basename: command for command in context.files.commands}
    binaries["lib/" + library.basename] = library

    files = {}
    for header in context.attr.headers[CcInfo].compilation_context.headers.to_list():
        _, public, name = header.short_path.partition("/include/ingot/")
        if public:
            files["include/ingot/" + name] = header
    for template, path in context.attr.templates.items():
        files[path] = context.actions.declare_file("expanded/" + path)
        context.actions.expand_template(
            template = template.files.to_list()[0],
            output = files[path],
            substitutions = {"@SONAME@": library.basename, "@VERSION@": context.attr.version},
        )

    prefix = context.actions.declare_directory(context.label.name)
    strip = "install -D --strip --strip-program=llvm-strip-22 '%s' '%s/%s'"
    copy = "install -D --mode=644 '%s' '%s/%s'"
    complete = "{0}/bin/ingot completion {1} | install -D --mode=644 /dev/stdin '{0}/{2}'"
    context.actions.run_shell(
        command = " && ".join(
            ["set -o pipefail"] +
            [strip % (file.path, prefix.path, path) for path, file in binaries.items()] +
            [copy % (file.path, prefix.path, path) for path, file in files.items()] +
            [complete.format(prefix.path, *each) for each in context.attr.completions.items()],
        ),
        inputs = binaries.values() + files.values(),
        outputs = [prefix],
        progress_message = "Laying out the installation",
        use_default_shell_env = True,
    )
    return DefaultInfo(files = depset([prefix]), runfiles = context.runfiles([prefix]))

install_prefix = rule(
    implementation = _install_prefix,
    attrs = {
        "commands": attr.label_list(),
        "completions": attr.string_dict(doc = "Where each shell's completion script goes."),
        "headers": attr.label(
            doc = "The headers under */include/ingot of this library and its deps are merged.",
            providers = [CcInfo],
        ),
        "library": attr.label(allow_single_file = True, doc = "Named after its soname."),
        "templates": attr.label_keyed_string_dict(
            allow_files = True,
            doc = "Where each goes, once @SONAME@ and @VERSION@ are filled in.",
        ),
        "version": attr.string(),
    },
)
