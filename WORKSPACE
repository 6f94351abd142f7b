workspace(name = "ingot")

load("//tools/bazel:repositories.bzl", "llvm_libraries", "offline_stand_ins", "python_headers")

offline_stand_ins()

llvm_libraries(
    name = "llvm_libraries",
    components = [
        "aarch64",
        "analysis",
        "bitreader",
        "bitwriter",
        "core",
        "linker",
        "orcjit",
        "passes",
        "x86",
    ],
)

python_headers(name = "python")

register_toolchains("//tools/bazel/toolchain")
