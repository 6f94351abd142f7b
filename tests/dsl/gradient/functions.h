// Lifted functions to differentiate.
#pragma once

#include <ingot/function.h>

#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>

namespace lifted {

INGOT_FUNCTION double newton_root(double x, double power) {
  double y = 1 + x;
  for (int step = 0; step < 200 && std::abs(std::pow(y, power) - x) > 1e-14; ++step)
    y -= (std::pow(y, power) - x) / (power * std::pow(y, power - 1));
  return y;
}

INGOT_FUNCTION double guarded(double x, double y) {
  const std::array<double, 3> options = {std::sqrt(x), y * y, std::fmod(y, 0.3) * x};
  return options[x < 0 ? 1 : x < 0.5 ? 2 : 0] + y;
}

INGOT_FUNCTION double series(double x, ingot::Table<double, 2> terms) {
  double total = terms(0, 0);
  for (int k = 0; k < 4 * x && k < terms.extent(1); ++k)
    total = std::sin(total) * x + terms(k % 2, k);
  return total;
}

INGOT_FUNCTION double blend(double x, ingot::Table<double> table) {
  const int cell = static_cast<int>(x * 2);
  return table[cell] * table[cell + 1] * x;
}

INGOT_FUNCTION std::complex<double> spiral(std::complex<double> z, float turn) {
  return std::exp(z * z) * static_cast<double>(turn);
}

INGOT_FUNCTION double scramble(double x) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 1);
}

struct Swing {
  double angle;
  int steps;
  double speed;
};

INGOT_FUNCTION Swing swing(Swing now, double push, double step) {
  const double speed = now.speed + step * (push - std::sin(now.angle));
  return {now.angle + step * speed, now.steps + 1, now.steps % 2 == 0 ? speed : 0.9 * speed};
}

INGOT_FUNCTION double combine(double a, double b) { return a + b + 0.1 * a * b; }

}  // namespace lifted
