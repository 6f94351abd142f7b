"""The order of Ingot's layers. Each is a folder and a target, and may use only those before it."""

load(":rules.bzl", "ingot_library")

# The back ends are built on these, and see nothing of live graphs or of arrays.
_BENEATH_BACKENDS = [
    "jit/support",
    "jit/kernel",
    "jit/target",
    "jit/scalar",
    "jit/routine",
    "jit/graph",
    "jit/passes",
    "jit/sort",
    "jit/fusion",
    "jit/schedule",
    "jit/lower",
    "jit/plan",
    "jit",
    "runtime/support",
    "runtime/observe",
    "runtime/device",
    "runtime/execute",
]

# The text language, C and Python stand side by side on the last of these.
LAYERS = _BENEATH_BACKENDS + [
    "runtime/graph",
    "runtime/evaluate",
    "dsl/core",
    "dsl/ops",
    "dsl/numerics",
    "dsl/memory",
    "dsl/lifted",
    "dsl/gradient",
    "dsl/control",
    "dsl/ragged",
    "dsl/filters",
    "dsl/distributions",
    "dsl/prepared",
    "dsl/io",
    "dsl/inspect",
    "dsl/export",
    "dsl/distributed",
    "dsl/dynamic",
    "dsl/registry",
]

_USERS = ["//:__pkg__", "//examples:__pkg__", "//tests:__subpackages__", "//tools:__subpackages__"]
_BINDINGS = ["dsl/text", "dsl/c", "dsl/python"]

def ingot_layer(name, deps = []):
    """All the C++ in this folder. It depends on the layer before it, and only later ones can see it.

    Args:
      name: the folder's name.
      deps: the other libraries that it needs.
    """
    position = LAYERS.index(native.package_name())
    later = ["//%s:__pkg__" % layer for layer in LAYERS[position + 1:] + _BINDINGS]
    backends = ["//backends:__subpackages__"] if position < len(_BENEATH_BACKENDS) else []
    copts = []
    if native.package_name().startswith("dsl/"):
        # The checking mode finds on the stack which function the user called.
        copts.append("-fno-optimize-sibling-calls")
        if position < LAYERS.index("dsl/dynamic"):
            copts.append("-DINGOT_UNNOTICED_SHAPES")  # See <ingot/array.h>.
    ingot_library(
        name = name,
        srcs = native.glob(["*.cc"]),
        hdrs = native.glob(["*.h"]),
        textual_hdrs = native.glob(["*.inc"], allow_empty = True),
        copts = copts,
        visibility = later + backends + _USERS,
        deps = deps + ["//" + layer for layer in LAYERS[:position][-1:]],
    )
