"""The macros that declare Ingot's C++ targets. They take the attributes of the cc_* rules."""

COMMON_OPTIONS = [
    "-Wall",
    "-Wextra",
    # Designated initialisers are our keyword arguments: leaving one out is the point.
    "-Wno-missing-designated-field-initializers",
    # libstdc++ 12 warns about its own use of a deprecated function in every stable sort.
    "-U__DEPRECATED",
]

# Compiler options do not travel along deps, so a user of //tools/bazel/system:mpi adds these.
MPI_INCLUDES = ["-isystem/usr/include/x86_64-linux-gnu/mpi"]

# For sources that include nanobind.
PYTHON_OPTIONS = [
    "-fno-strict-aliasing",
    "--system-header-prefix=nanobind/",
]

# With any other option, such as -fopenmp, the headers might mean something else.
_SUITS_PRECOMPILED = ("-O0", "-W", "-w", "-Dmain=", "-DINGOT_UNNOTICED_SHAPES", "-fno-strict-aliasing", "-fno-optimize-sibling-calls", "--system-header")

def _compiled(copts, deps):
    """The attributes `copts` and `deps`, with the common options and a precompiled header."""
    if not all([option.startswith(_SUITS_PRECOMPILED) for option in copts]):
        return {"copts": COMMON_OPTIONS + copts, "deps": deps}
    levels = [option for option in copts if option.startswith("-O")]
    header = "unoptimised" if levels[-1:] == ["-O0"] else "optimised"
    return {
        "copts": COMMON_OPTIONS + copts + select({
            "//tools/bazel:without_precompiled_headers": [],
            "//conditions:default": ["-include-pch", "$(BINDIR)/tools/bazel/%s.pch" % header],
        }),
        "deps": deps + ["//tools/bazel:" + header],
    }

def ingot_library(name, copts = [], deps = [], alwayslink = True, **kwargs):
    """A static library, linked whole so that libingot.so has all of it; the linker drops dead code."""
    kwargs.update(_compiled(copts, deps))
    native.cc_library(name = name, alwayslink = alwayslink, linkstatic = True, **kwargs)

def ingot_binary(name, copts = [], deps = [], **kwargs):
    kwargs.update(_compiled(copts, deps))
    native.cc_binary(name = name, **kwargs)

def ingot_test(name, copts = [], deps = [], tags = [], **kwargs):
    """A doctest binary. Its own sources are not optimised, which makes them much faster to build."""
    kwargs.update(_compiled(["-O0"] + copts, deps + ["//tests:main"]))
    native.cc_test(name = name, tags = tags + ["doctest"], **kwargs)
