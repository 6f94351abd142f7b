"""The macros that declare Ingot's C++ targets. They take the attributes of the cc_* rules."""

_WARNINGS = [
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

def ingot_library(name, copts = [], alwayslink = True, **kwargs):
    """A static library, linked whole so that libingot.so has all of it; the linker drops dead code."""
    native.cc_library(
        name = name,
        alwayslink = alwayslink,
        copts = _WARNINGS + copts,
        linkstatic = True,
        **kwargs
    )

def ingot_binary(name, copts = [], **kwargs):
    native.cc_binary(name = name, copts = _WARNINGS + copts, **kwargs)

def ingot_test(name, copts = [], deps = [], tags = [], **kwargs):
    """A doctest binary. Its own sources are not optimised, which makes them much faster to build."""
    native.cc_test(
        name = name,
        copts = _WARNINGS + ["-O0"] + copts,
        deps = deps + ["//tests:main"],
        tags = tags + ["doctest"],
        **kwargs
    )
