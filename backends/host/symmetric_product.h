// A symmetric matrix times a vector, on many threads. The triangle is cut into strips by its size
// alone, so the rounding does not depend on the threads.
#pragma once

#include <cstdint>
#include <vector>

namespace ingot::host {

/// It keeps its working memory from one product to the next. `T` is float or double.
template <class T>
class SymmetricProduct {
 public:
  explicit SymmetricProduct(int threads) : threads_(threads) {}

  /// `y = a x`. It reads the lower triangle of `a`, whose columns are `pitch` apart.
  void operator()(int side, const T* a, std::int64_t pitch, const T* x, T* y);

 private:
  int threads_;
  /// What each strip adds to `y`.
  std::vector<T> parts_;
};

}  // namespace ingot::host
