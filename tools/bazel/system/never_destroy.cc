// What LLVM's archives call in place of `__cxa_atexit`. BUILD.bazel says why.
extern "C" int ingot_never_destroy(void (* /*destructor*/)(void*), void* /*object*/,
                                   void* /*library*/) {
  return 0;
}
