// Draws that try again until they succeed. Each element has a key of its own, in uint64, and its
// parameters are in float64. Parameters that make no sense give some number, and do not hang.
#pragma once

#include <ingot/array.h>

// The namespace is a public one, but the library must not export these.
#pragma GCC visibility push(hidden)
namespace ingot::random {

struct GammaDraw {
  /// Of a gamma variate of scale 1, which may itself be too small for a float.
  Array logarithm;
  /// A Gaussian that is independent of it.
  Array normal;
};

GammaDraw draw_gamma(const Array& keys, const Array& shape);
Array draw_poisson(const Array& keys, const Array& mean);
Array draw_binomial(const Array& keys, const Array& trials, const Array& chance);

}  // namespace ingot::random
#pragma GCC visibility pop
