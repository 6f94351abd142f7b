// LU, Cholesky and QR of one large matrix on many threads. The matrix is cut into panels of
// columns, whose width follows from its shape alone, so the rounding does not depend on the
// threads.
//
// Each step factors one panel, and then applies it to all those after it, side by side. The thread
// that updates the next panel goes straight on to factor it.
#pragma once

#include <algorithm>
#include <vector>

#include "backends/host/blas.h"
#include "backends/host/thread_pool.h"
#include "runtime/support/polling.h"

namespace ingot::host {

/// Below this, one call of LAPACK is faster.
inline bool suits_panels(std::int64_t rows, std::int64_t columns) {
  return std::min(rows, columns) >= 256;
}

/// Calls `visit(first column, count)` for each panel, side by side, with BLAS held to its thread.
void for_each_panel(int threads, int first, int end, int width, const auto& visit) {
  runtime::poll();
  for_each_in_turn(std::max(end - first + width - 1, 0) / width, threads, [&](std::int64_t panel) {
    const SerialBlas serial;
    const int j = first + static_cast<int>(panel) * width;
    visit(j, std::min(width, end - j));
  });
}

template <class T>
class Panels {
 public:
  /// `a` is column-major and dense. Each method overwrites it as its namesake in LAPACK does.
  Panels(T* a, int rows, int columns, int threads)
      : a_(a),
        m_(rows),
        n_(columns),
        width_(std::min(rows, columns) < 1536 ? 64 : 128),
        threads_(threads) {}

  /// Of the lower triangle. It also spoils the upper one.
  int potrf() {
    const Fortran<T> potrf("potrf"), trsm("trsm"), gemm("gemm");
    int failed_at = 0;
    sweep(
        [&](int k, int width) {
          int info = 0;
          potrf('L', width, at(k, k), m_, &info);
          if (info != 0 && failed_at == 0) failed_at = k + info;
          trsm('R', 'L', 'C', 'N', m_ - k - width, width, T{1}, at(k, k), m_, at(k + width, k), m_);
        },
        [&](int k, int j, int count) {
          gemm('N', 'C', m_ - j, count, width_, T{-1}, at(j, k), m_, at(j, k), m_, T{1}, at(j, j),
               m_);
        });
    return failed_at;
  }

  int getrf(int* pivots) {
    const Fortran<T> getrf("getrf"), laswp("laswp"), trsm("trsm"), gemm("gemm");
    int failed_at = 0;
    sweep(
        [&](int k, int width) {
          int info = 0;
          getrf(m_ - k, width, at(k, k), m_, pivots + k, &info);
          if (info != 0 && failed_at == 0) failed_at = k + info;
          for (int row = k; row < k + depth(k); ++row) pivots[row] += k;
        },
        [&](int k, int j, int count) {
          const int below = k + depth(k);
          laswp(count, at(0, j), m_, k + 1, below, pivots, 1);
          trsm('L', 'L', 'N', 'U', depth(k), count, T{1}, at(k, k), m_, at(k, j), m_);
          gemm('N', 'N', m_ - below, count, depth(k), T{-1}, at(below, k), m_, at(k, j), m_, T{1},
               at(below, j), m_);
        });
    for_panels(0, std::min(m_, n_), [&](int j, int count) {
      if (j + count < std::min(m_, n_))
        laswp(count, at(0, j), m_, j + count + 1, std::min(m_, n_), pivots, 1);
    });
    return failed_at;
  }

  /// After `getrf`.
  void getrs(int* pivots, T* b, int columns) {
    const Fortran<T> getrs("getrs");
    for_panels(0, columns, [&](int j, int count) {
      int info = 0;
      getrs('N', n_, count, a_, n_, pivots, b + std::int64_t{j} * n_, n_, &info);
    });
  }

  /// Leaves R in the upper triangle, and writes so many columns of Q to `q`, which must hold zeros.
  void qr(T* q, int columns) {
    const Fortran<T> geqrt("geqrt"), larfb("larfb");
    // For each panel, the triangle that joins its reflections into one.
    std::vector<T> triangles(std::size_t{1} * width_ * (std::min(m_, n_) + width_));
    const auto reflect = [&](char transposition, int k, T* target, int count) {
      std::vector<T> work(width_ * count);
      larfb('L', transposition, 'F', 'C', m_ - k, count, depth(k), at(k, k), m_,
            &triangles[k * width_], width_, target + k, m_, work.data(), count);
    };
    sweep(
        [&](int k, int width) {
          std::vector<T> work(width_ * width);
          int info = 0;
          geqrt(m_ - k, width, depth(k), at(k, k), m_, &triangles[k * width_], width_, work.data(),
                &info);
        },
        [&](int k, int j, int count) {
          reflect(Fortran<T>::is_real ? 'T' : 'C', k, at(0, j), count);
        });
    for_panels(0, columns, [&](int j, int count) {
      T* const panel = q + std::int64_t{j} * m_;
      for (std::int64_t column = 0; column < count; ++column) panel[column * m_ + j + column] = 1;
      for (int k = std::min(j, (std::min(m_, n_) - 1) / width_ * width_); k >= 0; k -= width_)
        reflect('N', k, panel, count);
    });
  }

 private:
  [[nodiscard]] T* at(int row, int column) const { return a_ + std::int64_t{column} * m_ + row; }
  /// The elements of the diagonal in the panel that starts there.
  [[nodiscard]] int depth(int k) const { return std::min(width_, std::min(m_, n_) - k); }

  void for_panels(int first, int end, const auto& visit) const {
    for_each_panel(threads_, first, end, width_, visit);
  }

  void sweep(const auto& factor, const auto& update) const {
    for_panels(0, width_, factor);
    for (int k = 0; k < m_ && k + width_ < n_; k += width_) {
      for_panels(k + width_, n_, [&](int j, int count) {
        update(k, j, count);
        if (j == k + width_ && j < m_) factor(j, count);
      });
    }
  }

  T* a_;
  int m_;
  int n_;
  int width_;
  int threads_;
};

}  // namespace ingot::host
