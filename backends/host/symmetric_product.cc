#include "backends/host/symmetric_product.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "backends/host/thread_pool.h"

namespace ingot::host {
namespace {

/// So many columns are read side by side, and share their loads and stores of the two vectors.
constexpr int together = 4;

template <class T>
struct Strip {
  int side;
  const T* a;
  std::int64_t pitch;
  const T* x;
  T* y;
  int first;
  int end;
};

/// Each element below the diagonal is read once, for its own row and for its mirror image's.
template <class T>
[[gnu::always_inline]] inline void add_strip(const Strip<T>& strip) {
#pragma clang fp contract(on)
  using Vector [[gnu::vector_size(32), gnu::aligned(alignof(T)), gnu::may_alias]] = T;
  constexpr int lanes = sizeof(Vector) / sizeof(T);
  const auto [side, a, pitch, x, y, first, end] = strip;
  for (int j = first; j < end; j += together) {
    const T* const columns = a + j * pitch;
    const int count = std::min(together, side - j);
    // The vectors end with the columns, and what comes before them goes one by one.
    const int whole = j + count + (side - j - count) % lanes;
    for (int k = 0; k < count; ++k) {
      const T* const column = columns + k * pitch;
      T total = column[j + k] * x[j + k];
      for (int i = j + k + 1; i < whole; ++i) {
        y[i] += column[i] * x[j + k];
        total += column[i] * x[i];
      }
      y[j + k] += total;
    }
    if (whole == side) continue;
    const std::array factors = {x[j], x[j + 1], x[j + 2], x[j + 3]};
    Vector totals[together] = {};
    for (int i = whole; i < side; i += lanes) {
      const Vector along = *reinterpret_cast<const Vector*>(x + i);
      Vector sum = *reinterpret_cast<const Vector*>(y + i);
#pragma clang loop unroll(full)
      for (int k = 0; k < together; ++k) {
        const Vector elements = *reinterpret_cast<const Vector*>(columns + k * pitch + i);
        sum += elements * factors[k];
        totals[k] += elements * along;
      }
      *reinterpret_cast<Vector*>(y + i) = sum;
    }
#pragma clang loop unroll(full)
    for (int k = 0; k < together; ++k) {
      T total = 0;
      for (int lane = 0; lane < lanes; ++lane) total += totals[k][lane];
      y[j + k] += total;
    }
  }
}

template <class T>
[[gnu::target("avx2,fma")]] void add_strip_with_avx2(const Strip<T>& strip) {
  add_strip(strip);
}

}  // namespace

template <class T>
void SymmetricProduct<T>::operator()(int side, const T* a, std::int64_t pitch, const T* x, T* y) {
  // Adding up the strips' parts then takes a small share of the time.
  constexpr unsigned columns_for_strip = 64;
  constexpr unsigned most_strips = 16;
  const auto strips =
      static_cast<int>(std::bit_floor(std::clamp(side / columns_for_strip, 1U, most_strips)));
  const auto first_of = [&](std::int64_t strip) {
    const double share = 1 - std::sqrt(1 - static_cast<double>(strip) / strips);
    return strip == strips ? side : static_cast<int>(share * side) / together * together;
  };
  parts_.resize(std::max(parts_.size(), std::size_t{1} * strips * side));
  const auto part = [&](std::int64_t strip) { return strip == 0 ? y : &parts_[strip * side]; };
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const double work = 2.0 * side * side / strips;
  for_each_range(strips, work, threads_, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      const Strip<T> strip = {side, a, pitch, x, part(k), first_of(k), first_of(k + 1)};
      std::fill(strip.y + strip.first, strip.y + side, T{});
      has_avx2 ? add_strip_with_avx2(strip) : add_strip(strip);
    }
  });
  for (int k = 1; k < strips; ++k) {
    const int first = first_of(k);
    std::transform(y + first, y + side, part(k) + first, y + first, std::plus<>());
  }
}

template class SymmetricProduct<float>;
template class SymmetricProduct<double>;

}  // namespace ingot::host
