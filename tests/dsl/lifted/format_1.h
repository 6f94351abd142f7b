// The source of format_1.ingot.h, which is kept as the first release wrote it. Never lift it again.
#pragma once

#include <ingot/function.h>

#include <bit>
#include <cmath>
#include <complex>

namespace stored {

struct Settings {
  int rounds;
  float step;
};

struct Outcome {
  std::complex<double> value;
  int count;
};

inline constexpr int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29};

INGOT_FUNCTION Outcome every_form(double x, Settings settings, ingot::Table<float> weights) {
  const double options[] = {x, -x, INFINITY};
  int count = 0;
  while (count < settings.rounds && x < 5) {
    x += weights[count++ % weights.size()] * settings.step;
  }
  const int low_bits = std::bit_cast<int>(settings.step) >> 23;
  return {{x, options[count & 1]}, x < 0 ? primes[count] : low_bits / 7};
}

}  // namespace stored
