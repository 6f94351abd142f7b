"""Debian's Clang 22, lld and libstdc++, spelt out so that every Bazel runs the same commands."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path")

_LLVM = "/usr/lib/llvm-22"

_TOOLS = {
    "ar": "llvm-ar",
    "cpp": "clang-cpp",
    "gcc": "clang",
    "gcov": "llvm-cov",
    "ld": "ld.lld",
    "nm": "llvm-nm",
    "objdump": "llvm-objdump",
    "strip": "llvm-strip",
}

_COMPILE = [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile]
_LINK = [
    ACTION_NAMES.cpp_link_dynamic_library,
    ACTION_NAMES.cpp_link_executable,
    ACTION_NAMES.cpp_link_nodeps_dynamic_library,
]

_COMPILE_FLAGS = [
    "-O2",
    "-DNDEBUG",
    # Results have the same bits as NumPy's only if a * b + c rounds twice.
    "-ffp-contract=off",
    "-fno-semantic-interposition",
    "-ffunction-sections",
    "-fdata-sections",
    "-isystem" + _LLVM + "/include",
    "-isystem/usr/include/eigen3",
]

_LINK_FLAGS = [
    "--driver-mode=g++",
    "-fuse-ld=lld",
    "-pthread",
    "-Wl,--build-id=fast",
    "-Wl,--as-needed,--gc-sections,-z,relro,-z,now",
]

def _flags(name, actions, groups):
    return feature(name = name, enabled = True, flag_sets = [flag_set(actions, flag_groups = groups)])

def _each(variable, option):
    return flag_group([option + "%{" + variable + "}"], iterate_over = variable)

def _clang_config(context):
    return cc_common.create_cc_toolchain_config_info(
        ctx = context,
        toolchain_identifier = "clang-22",
        host_system_name = "local",
        target_system_name = "local",
        target_cpu = "k8",
        target_libc = "glibc",
        compiler = "clang",
        abi_version = "local",
        abi_libc_version = "local",
        cxx_builtin_include_directories = ["/usr/include", "/usr/lib", "/usr/local"],
        tool_paths = [tool_path(name, _LLVM + "/bin/" + tool) for name, tool in _TOOLS.items()],
        features = [
            feature(name = "supports_pic", enabled = True),
            feature(name = "supports_start_end_lib", enabled = True),
            _flags("default_compile_flags", _COMPILE, [flag_group(_COMPILE_FLAGS)]),
            _flags("language", [ACTION_NAMES.cpp_compile], [flag_group(["-std=c++20"])]),
            _flags("default_link_flags", _LINK, [flag_group(_LINK_FLAGS)]),
            # Bazel passes `includes` with -isystem, which would hide warnings in public headers.
            _flags("include_paths", _COMPILE, [
                _each("quote_include_paths", "-iquote"),
                _each("include_paths", "-I"),
                _each("system_include_paths", "-I"),
            ]),
        ],
    )

clang_config = rule(implementation = _clang_config, provides = [CcToolchainConfigInfo])
