"""Code that exported objects carry, as LLVM bitcode inside the library."""

_CLANG = "/usr/lib/llvm-22/bin/clang"
_FLAGS = "-std=c++20 -I. -Ijit/include -DNDEBUG -DINGOT_EXPORTED -fPIC -ffp-contract=off -fno-math-errno -fno-stack-protector"

def embedded_bitcode(name, src, hdrs, copts):
    """Makes NAME.o, whose symbols `ingot_NAME` and `ingot_NAME_end` enclose the bitcode of `src`.

    Args:
      name: the target's name.
      src: a C++ file.
      hdrs: the project's headers that it includes.
      copts: more flags, such as the target.
    """
    symbol = "ingot_" + name
    assembly = [
        '.section .rodata.%s,"a"' % symbol,
        ".globl {0}, {0}_end".format(symbol),
        ".hidden {0}, {0}_end".format(symbol),
        ".balign 16",
        '%s: .incbin "$@.bc"' % symbol,
        symbol + "_end:",
        '.section .note.GNU-stack,""',
    ]
    native.genrule(
        name = name,
        srcs = [src] + hdrs,
        outs = [name + ".o"],
        cmd = " && ".join([
            "%s %s %s -emit-llvm -c $(location %s) -o $@.bc" % (_CLANG, _FLAGS, " ".join(copts), src),
            "echo '%s' | %s -c -xassembler - -o $@" % ("; ".join(assembly), _CLANG),
            "rm $@.bc",
        ]),
    )
