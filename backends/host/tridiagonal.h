// The eigenproblem of one large real symmetric matrix, on many threads. Reflections make the matrix
// tridiagonal, LAPACK solves that, and the reflections then carry its vectors back. As in
// "backends/host/panels.h", the rounding does not depend on the threads.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "backends/host/blas.h"
#include "backends/host/panels.h"
#include "backends/host/symmetric_product.h"

namespace ingot::host {

template <class T>
class Tridiagonal {
 public:
  /// `a` is column-major, dense and finite. Its lower triangle is read, and all of it is spoiled.
  Tridiagonal(T* a, int side, int threads)
      : a_(a),
        n_(side),
        threads_(threads),
        below_(side),
        scales_(side),
        updates_(std::size_t{width} * side),
        product_(threads) {}

  /// `vectors` may be null. False if the iteration did not converge.
  bool solve(T* values, T* vectors) {
    const int exponent = normalise();
    for (int k = 0; k < n_; k += width) {
      reflect_panel(k, values);
      update_after(k);
    }
    if (!solve_tridiagonal(values, vectors)) return false;
    for (T& value : std::span(values, n_)) value = std::ldexp(value, exponent);
    if (vectors != nullptr) reflect_back(vectors);
    return true;
  }

 private:
  /// The reflections that are applied together, and the columns that a thread takes at a time.
  static constexpr int width = 32;
  static constexpr int task_columns = 64;

  [[nodiscard]] T* at(int row, int column) const { return a_ + std::int64_t{column} * n_ + row; }
  T* update_at(int row, int column) { return &updates_[std::size_t{1} * column * n_ + row]; }

  /// Scales a matrix whose products could leave the range by a power of two, which it returns.
  int normalise() {
    const std::span all(a_, std::size_t{1} * n_ * n_);
    T largest = 0;
    for (const T x : all) largest = std::max(largest, std::abs(x));
    const int exponent = largest > 0 ? std::ilogb(largest) : 0;
    if (std::abs(exponent) < std::numeric_limits<T>::max_exponent / 4) return 0;
    for (T& x : all) x = std::ldexp(x, -exponent);
    return exponent;
  }

  // The reflection of a column is I - scale v v', and takes the matrix to A - v w' - w v'. The
  // panel's v replace its columns and its w are in `updates_`, while what follows it waits.
  void reflect_panel(int k, T* diagonal) {
    for (int done = 0, c = k; c < std::min(k + width, n_); ++done, ++c) {
      const int rest = n_ - c - 1;
      T* const v = at(c + 1, c);
      {
        const SerialBlas serial;
        gemv_('N', rest + 1, done, T{-1}, at(c, k), n_, update_at(c, 0), n_, T{1}, at(c, c), 1);
        gemv_('N', rest + 1, done, T{-1}, update_at(c, 0), n_, at(c, k), n_, T{1}, at(c, c), 1);
        diagonal[c] = *at(c, c);
        if (rest == 0) return;
        larfg_(rest, v, v + 1, 1, &scales_[c]);
        below_[c] = std::exchange(*v, T{1});
      }
      T* const w = update_at(c + 1, done);
      product_(rest, at(c + 1, c + 1), n_, v, w);
      const SerialBlas serial;
      std::array<T, width> shares = {};
      T* const pair[] = {at(c + 1, k), update_at(c + 1, 0)};
      for (const int own : {0, 1}) {
        gemv_('T', rest, done, T{1}, pair[own], n_, v, 1, T{0}, shares.data(), 1);
        gemv_('N', rest, done, T{-1}, pair[1 - own], n_, shares.data(), 1, T{1}, w, 1);
      }
      const T scale = scales_[c];
      const T along = scale / 2 * std::transform_reduce(w, w + rest, v, T{0});
      for (int i = 0; i < rest; ++i) w[i] = scale * (w[i] - along * v[i]);
    }
  }

  void update_after(int k) {
    for_each_panel(threads_, k + width, n_, task_columns, [&](int j, int count) {
      gemm_('N', 'T', n_ - j, count, width, T{-1}, at(j, k), n_, update_at(j, 0), n_, T{1},
            at(j, j), n_);
      gemm_('N', 'T', n_ - j, count, width, T{-1}, update_at(j, 0), n_, at(j, k), n_, T{1},
            at(j, j), n_);
    });
  }

  bool solve_tridiagonal(T* values, T* vectors) {
    const Fortran<T> stedc("stedc");
    std::vector<T> work(vectors != nullptr ? (std::size_t{4} + n_) * n_ + 1 : 1);
    std::vector<int> integers(std::size_t{5} * n_ + 3);
    int info = 0;
    const SerialBlas serial;
    stedc(vectors != nullptr ? 'I' : 'N', n_, values, below_.data(), vectors, n_, work.data(),
          static_cast<int>(work.size()), integers.data(), static_cast<int>(integers.size()), &info);
    return info == 0;
  }

  void reflect_back(T* vectors) {
    const Fortran<T> larft("larft"), larfb("larfb");
    constexpr int joined = task_columns;
    const int reflections = n_ - 1;
    // For each run of reflections, the triangle that joins them into one.
    std::vector<T> triangles(std::size_t{joined} * (n_ + joined));
    const auto triangle = [&](int k) { return &triangles[std::size_t{joined} * k]; };
    for_each_panel(threads_, 0, reflections, joined, [&](int k, int count) {
      larft('F', 'C', reflections - k, count, at(k + 1, k), n_, &scales_[k], triangle(k), joined);
    });
    for_each_panel(threads_, 0, n_, task_columns * (n_ < 1536 ? 1 : 2), [&](int j, int count) {
      std::vector<T> work(std::size_t{joined} * count);
      for (int k = (reflections - 1) / joined * joined; k >= 0; k -= joined) {
        larfb('L', 'N', 'F', 'C', reflections - k, count, std::min(joined, reflections - k),
              at(k + 1, k), n_, triangle(k), joined, vectors + std::int64_t{j} * n_ + k + 1, n_,
              work.data(), count);
      }
    });
  }

  const Fortran<T> gemv_{"gemv"}, gemm_{"gemm"}, larfg_{"larfg"};
  T* a_;
  int n_;
  int threads_;
  /// The elements below the diagonal of the tridiagonal matrix.
  std::vector<T> below_;
  std::vector<T> scales_;
  std::vector<T> updates_;
  SymmetricProduct<T> product_;
};

}  // namespace ingot::host
