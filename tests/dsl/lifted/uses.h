// Functions for the tests of calls, tables, scans and reductions.
#pragma once

#include <ingot/function.h>

#include <complex>
#include <limits>
#include <span>
#include <tuple>

INGOT_FUNCTION float scale(float x, int times = -3, double offset = 0.5) {
  return static_cast<float>(x * static_cast<float>(times) + offset);
}

INGOT_FUNCTION std::tuple<int, int, int, int, unsigned char> undefined(int a, int b, float x,
                                                                       long count) {
  return {a / b, a % b, a << count, static_cast<int>(x), static_cast<unsigned char>(x)};
}

enum class Side { below, above };

INGOT_FUNCTION std::complex<float> capped(ingot::Table<float> values, Side side,
                                          float cap = std::numeric_limits<float>::infinity(),
                                          std::complex<float> unit = {1, 2}) {
  float total = 0;
  for (const float each : values) total += (each < cap) == (side == Side::below) ? each : 0;
  return unit * total;
}

INGOT_FUNCTION int lower_bound(ingot::Table<float> sorted, float x) {
  int low = 0;
  for (auto high = static_cast<int>(sorted.size()); low < high;) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < x) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

INGOT_FUNCTION int cell_or_zero(const ingot::Table<int, 2>& grid, int row, long column) {
  return row < grid.extent(0) ? grid(row, column) : 0;
}

INGOT_FUNCTION std::complex<float> polynomial(std::span<const std::complex<float>> coefficients,
                                              float x) {
  std::complex<float> total = 0;
  for (const std::complex<float> each : coefficients) total = total * x + each;
  return total;
}

INGOT_FUNCTION int length_from(ingot::Table<int> text, int start) {
  int length = 0;
  while (text[start + length] != 0) ++length;
  return length;
}

INGOT_FUNCTION int one_of_three(int a, int which) {
  const int options[] = {a, 2 * a, 3 * a};
  return options[which];
}

INGOT_FUNCTION float smooth(float y, float x, float rate) { return y + rate * (x - y); }

struct Biquad {
  double y, z1, z2;
};

INGOT_FUNCTION Biquad filter(Biquad state, double x) {
  const double y = 0.2 * x + state.z1;
  return {y, 0.4 * x + 0.5 * y + state.z2, 0.2 * x - 0.3 * y};
}

/// A row of a tridiagonal system, once it reads x + upper * next = right.
struct Row {
  double upper, right;
};

INGOT_FUNCTION Row eliminate(Row above, double lower, double diagonal, double upper, double right) {
  const double pivot = diagonal - lower * above.upper;
  return {upper / pivot, (right - lower * above.right) / pivot};
}

INGOT_FUNCTION double substitute(double next, Row row) { return row.right - row.upper * next; }

INGOT_FUNCTION int follow(int state, int symbol, ingot::Table<int, 2> transitions) {
  return transitions(state, symbol);
}

INGOT_FUNCTION int common_divisor(int a, int b) {
  while (b != 0) a %= b, std::swap(a, b);
  return a;
}

/// x -> times * x + plus. Composing these is associative, and not commutative.
struct Affine {
  unsigned times, plus;
};

INGOT_FUNCTION Affine compose(Affine first, Affine then) {
  return {first.times * then.times, first.plus * then.times + then.plus};
}

INGOT_FUNCTION std::complex<double> product(std::complex<double> a, std::complex<double> b) {
  return a * b;
}
