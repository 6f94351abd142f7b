/* One name, so that the module's LLVM cannot meet JAX's, Numba's or PyTorch's. */
{
  global: PyInit__core;
  local: *;
};
