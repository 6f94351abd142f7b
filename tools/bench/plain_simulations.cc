#include "tools/bench/plain_simulations.h"

#include <Eigen/SparseCore>
#include <numeric>

#include "examples/lattice_boltzmann.h"
#include "examples/shallow_water.h"

namespace ingot::bench {
namespace {

/// Calls `visit` with the starts of three rows and with three columns, each of which wraps round.
/// The middle of a row is a loop that the compiler can vectorise.
template <class Visit>
[[gnu::always_inline]] inline void for_each_cell(std::int64_t side, const Visit& visit) {
  using Three = std::array<std::int64_t, 3>;
  for (std::int64_t y = 0; y < side; ++y) {
    const Three rows = {(y + side - 1) % side * side, y * side, (y + 1) % side * side};
    visit(rows, side - 1, 0, 1);
#pragma clang loop vectorize(assume_safety)
    for (std::int64_t x = 1; x < side - 1; ++x) [[clang::always_inline]]
      visit(rows, x - 1, x, x + 1);
    visit(rows, side - 2, side - 1, 0);
  }
}

}  // namespace

void plain_flow(Floats& lattice, const std::vector<unsigned char>& is_solid, int side, int steps) {
  const std::int64_t area = std::int64_t{side} * side;
  for (Floats other(lattice.size()); steps-- > 0; lattice.swap(other)) {
    for_each_cell(side, [=, from = lattice.data(), to = other.data(), solid = is_solid.data()](
                            const auto& rows, std::int64_t left, std::int64_t x,
                            std::int64_t right) __attribute__((flatten)) {
      std::array<float, 9> f;
#pragma unroll
      for (int k = 0; k < 9; ++k)
        f[k] = from[k * area + rows[1 - flow::down[k]] +
                    (k % 3 == 0   ? right
                     : k % 3 == 1 ? x
                                  : left)];
      const auto moments = flow::Moments<float>::of(f);
      const bool turns = solid[rows[1] + x] != 0;
#pragma unroll
      for (int k = 0; k < 9; ++k)
        to[k * area + rows[1] + x] =
            turns ? f[8 - k] : f[k] + flow::relaxation * (moments.at_rest(k) - f[k]);
    });
  }
}

void plain_water(Floats& state, int side, int steps) {
  const std::int64_t area = std::int64_t{side} * side;
  for (Floats other(state.size()); steps-- > 0; state.swap(other)) {
    for_each_cell(side,
                  [=, from = state.data(), to = other.data()](const auto& rows, std::int64_t left,
                                                              std::int64_t x, std::int64_t right) {
                    const auto at = [&](std::int64_t k) {
                      return water::State<float>{from[k], from[area + k], from[2 * area + k]};
                    };
                    water::State<float> next;
                    [[clang::always_inline]] next = water::from_neighbours(
                        at(rows[1] + left), at(rows[1] + right), at(rows[0] + x), at(rows[2] + x));
                    for (int k = 0; k < 3; ++k) to[k * area + rows[1] + x] = next[k];
                  });
  }
}

void plain_corners(const Floats& image, int side, Floats& room, Floats& out) {
  const std::int64_t n = side;
  const std::int64_t area = n * n;
  const float* const in = image.data();
  float* const products = room.data();
  float* const to = out.data();
#pragma clang loop vectorize(assume_safety)
  for (std::int64_t k = n + 1; k < area - n - 1; ++k) {
    const float falling = in[k + n + 1] - in[k - n - 1];
    const float rising = in[k + n - 1] - in[k - n + 1];
    const float down = (falling + rising + 2 * (in[k + n] - in[k - n])) * (1 / 12.F);
    const float across = (falling - rising + 2 * (in[k + 1] - in[k - 1])) * (1 / 12.F);
    products[k] = down * down;
    products[area + k] = across * across;
    products[2 * area + k] = down * across;
  }
  const auto box = [n](const float* p) {
    return p[-n - 1] + p[-n] + p[1 - n] + p[-1] + p[0] + p[1] + p[n - 1] + p[n] + p[n + 1];
  };
#pragma clang loop vectorize(assume_safety)
  for (std::int64_t k = 2 * n + 2; k < area - 2 * n - 2; ++k) {
    const float a = box(products + k);
    const float b = box(products + area + k);
    const float c = box(products + 2 * area + k);
    to[k] = a * b - c * c - 0.04F * (a + b) * (a + b);
  }
}

void plain_product(const Compressed& a, const Doubles& x, Doubles& out) {
  for (std::size_t row = 0; row < out.size(); ++row) {
    double total = 0;
    for (int k = a.starts[row]; k < a.starts[row + 1]; ++k) total += a.values[k] * x[a.columns[k]];
    out[row] = total;
  }
}

void eigen_product(const Compressed& a, const Doubles& x, Doubles& out) {
  const auto n = std::ssize(x);
  const Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> matrix(
      n, n, std::ssize(a.values), a.starts.data(), a.columns.data(), a.values.data());
  Eigen::Map<Eigen::VectorXd>(out.data(), n).noalias() =
      matrix * Eigen::Map<const Eigen::VectorXd>(x.data(), n);
}

Doubles plain_gradients(const Compressed& a, const Doubles& b, int steps) {
  const auto dot = [](const Doubles& u, const Doubles& v) {
    return std::transform_reduce(u.begin(), u.end(), v.begin(), 0.0);
  };
  Doubles x(b.size());
  Doubles residual = b;
  Doubles direction = b;
  Doubles bent(b.size());
  for (double error = dot(b, b); steps-- > 0;) {
    plain_product(a, direction, bent);
    const double length = error / dot(direction, bent);
    for (std::size_t k = 0; k < x.size(); ++k) {
      x[k] += length * direction[k];
      residual[k] -= length * bent[k];
    }
    const double next = dot(residual, residual);
    for (std::size_t k = 0; k < x.size(); ++k)
      direction[k] = residual[k] + next / error * direction[k];
    error = next;
  }
  return x;
}

}  // namespace ingot::bench
