// Work for the default device, for tests of the order in which it is done.
#pragma once

#include "tests/support/devices.h"

namespace ingot::testing {

/// The same GPU as another device, on CUDA's default stream.
inline Device on_default_stream() {
  return share_device(default_device(), {nullptr, reinterpret_cast<void*>(1)});
}

/// Queues kernels that nothing depends on: enough for a copy to overtake them, and on a GPU for
/// the host to get ahead. Returns how many.
inline int keep_busy() {
  constexpr int kernels = 40;
  const bool is_hardware = !is_simulated() && default_device().name().starts_with("cuda");
  Array x = zeros(is_hardware ? 1 << 25 : 7, int32);
  for (int k = 0; k < kernels; ++k) {
    x = x + 1;
    eval(x);
  }
  return kernels;
}

inline Array square(int seed) {
  Array x = reshape(arange(64, int64), {8, 8}) + seed;
  eval(x);
  return x;
}

/// Several kernels on a `square`, each of which needs all of the one before.
inline Array stir(Array x, int amount) {
  for (int pass = 0; pass < 4; ++pass) x = cumulative_sum(x % 101 + amount, {.axis = pass % 2});
  return x;
}

}  // namespace ingot::testing
