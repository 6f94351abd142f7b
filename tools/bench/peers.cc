#include "tools/bench/peers.h"

#include <omp.h>

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>

#include "tools/bench/loops.h"

namespace ingot::bench {
namespace {

/// `repeat(count, body)` is the outermost loop.
template <class Repeat>
void run_loops(Formula formula, const Operands& operands, Repeat repeat) {
  const std::int64_t rows = operands.rows;
  const std::int64_t columns = operands.columns;
  const std::int64_t size = rows * columns;
  const float* a = operands.a;
  const float* b = operands.b;
  const float* c = operands.c;
  float* out = operands.out;
  switch (formula) {
    case Formula::select:
      return repeat(size, [=](std::int64_t i) { out[i] = a[i] > 0 ? a[i] : 0.01f * a[i]; });
    case Formula::polynomial:
      return repeat(size, [=](std::int64_t i) {
        const float x = a[i];
        out[i] = ((((0.1f * x + 0.2f) * x + 0.3f) * x + 0.4f) * x + 0.5f) * x + 0.6f;
      });
    case Formula::chain:
      return repeat(size, [=](std::int64_t i) {
        out[i] = (a[i] > b[i] ? a[i] * b[i] + c[i] : (a[i] - c[i]) * (b[i] + c[i])) + 1.f;
      });
    case Formula::math:
      return repeat(size, [=](std::int64_t i) {
        out[i] = std::exp(-a[i] * a[i]) * std::sin(3.f * b[i]) + std::tanh(c[i]);
      });
    case Formula::transpose:
      return repeat(rows, [=](std::int64_t i) {
        for (std::int64_t j = 0; j < columns; ++j) {
          out[i * columns + j] = a[i * columns + j] + b[j * rows + i];
        }
      });
    case Formula::broadcast:
      return repeat(rows, [=](std::int64_t i) {
        for (std::int64_t j = 0; j < columns; ++j) {
          out[i * columns + j] = (a[i * columns + j] - b[j]) * c[i];
        }
      });
  }
}

template <class T, class... Extents>
auto tensor(T* data, Extents... extents) {
  const std::array shape{static_cast<std::size_t>(extents)...};
  return xt::adapt(+data, static_cast<std::size_t>((extents * ...)), xt::no_ownership(), shape);
}

}  // namespace

void run_loop(Formula formula, const Operands& operands) {
  run_loops(formula, operands, [](std::int64_t count, auto body) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
  });
}

void run_openmp(Formula formula, const Operands& operands, int threads) {
  run_loops(formula, operands, [threads](std::int64_t count, auto body) {
#pragma omp parallel for num_threads(threads) firstprivate(body)
    for (std::int64_t i = 0; i < count; ++i) body(i);
  });
}

void run_openmp(Iteration iteration, std::span<const float> xs, std::span<const float> ys,
                int limit, int* out, int threads) {
  const auto run = [&](auto function) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::size_t row = 0; row < ys.size(); ++row) {
      for (std::size_t k = 0; k < xs.size(); ++k)
        out[row * xs.size() + k] = function(xs[k], ys[row]);
    }
  };
  if (iteration == Iteration::escape) run([=](float x, float y) { return escape(x, y, limit); });
  if (iteration == Iteration::newton) run([=](float x, float y) { return newton(x, y, limit); });
}

void rest_openmp() { omp_pause_resource_all(omp_pause_soft); }

void run_eigen(Formula formula, const Operands& operands) {
  using Grid = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::Map<const Grid> a(operands.a, operands.rows, operands.columns);
  const Eigen::Map<const Grid> b(operands.b, operands.rows, operands.columns);
  const Eigen::Map<const Grid> c(operands.c, operands.rows, operands.columns);
  Eigen::Map<Grid> out(operands.out, operands.rows, operands.columns);
  switch (formula) {
    case Formula::select: out = (a > 0.f).select(a, 0.01f * a); break;
    case Formula::polynomial:
      out = ((((0.1f * a + 0.2f) * a + 0.3f) * a + 0.4f) * a + 0.5f) * a + 0.6f;
      break;
    case Formula::chain: out = (a > b).select(a * b + c, (a - c) * (b + c)) + 1.f; break;
    case Formula::math: out = (-a * a).exp() * (3.f * b).sin() + c.tanh(); break;
    case Formula::transpose: out = a + b.transpose(); break;
    case Formula::broadcast:
      out = (a.rowwise() - b.row(0)).colwise() *
            Eigen::Map<const Eigen::ArrayXf>(operands.c, operands.rows);
      break;
  }
}

void run_xtensor(Formula formula, const Operands& operands) {
  const auto a = tensor(operands.a, operands.rows, operands.columns);
  const auto b = tensor(operands.b, operands.rows, operands.columns);
  const auto c = tensor(operands.c, operands.rows, operands.columns);
  auto result = tensor(operands.out, operands.rows, operands.columns);
  auto out = xt::noalias(result);
  switch (formula) {
    case Formula::select: out = xt::where(a > 0.f, a, 0.01f * a); break;
    case Formula::polynomial:
      out = ((((0.1f * a + 0.2f) * a + 0.3f) * a + 0.4f) * a + 0.5f) * a + 0.6f;
      break;
    case Formula::chain: out = xt::where(a > b, a * b + c, (a - c) * (b + c)) + 1.f; break;
    case Formula::math: out = xt::exp(-a * a) * xt::sin(3.f * b) + xt::tanh(c); break;
    case Formula::transpose: out = a + xt::transpose(b); break;
    case Formula::broadcast:
      out = (a - tensor(operands.b, operands.columns)) * tensor(operands.c, operands.rows, 1);
      break;
  }
}

}  // namespace ingot::bench
