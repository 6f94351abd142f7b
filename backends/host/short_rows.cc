#include "backends/host/short_rows.h"

#include <algorithm>
#include <array>
#include <span>

#include "jit/support/sorting_network.h"

namespace ingot::host {
namespace {

using Exchanges = std::span<const ShortRows::Exchange>;

/// One key of each row. AVX2 compares only signed integers, so their top bits are flipped.
template <class Key>
struct Wire {
  using Word = std::make_signed_t<Key>;
  using Vector [[gnu::vector_size(32)]] = Word;
  static constexpr int lanes = sizeof(Vector) / sizeof(Word);
  static constexpr Key top = Key{1} << (8 * sizeof(Key) - 1);

  [[gnu::always_inline]] void set(int lane, Key key) { words[lane] = static_cast<Word>(key ^ top); }
  [[gnu::always_inline, nodiscard]] Key get(int lane) const {
    return static_cast<Key>(words[lane]) ^ top;
  }
  [[gnu::always_inline]] static void exchange(Wire& low, Wire& high) {
    // From two choices of 64 bits the compiler would make a masked store, which AMD's is slow at.
    const Vector least = __builtin_elementwise_min(low.words, high.words);
    high.words ^= low.words ^ least;
    low.words = least;
  }

  Vector words;
};

template <>
struct Wire<__uint128_t> {
  using Half = Wire<std::uint64_t>;
  static constexpr int lanes = Half::lanes;

  [[gnu::always_inline]] void set(int lane, __uint128_t key) {
    upper.set(lane, static_cast<std::uint64_t>(key >> 64));
    lower.set(lane, static_cast<std::uint64_t>(key));
  }
  [[gnu::always_inline, nodiscard]] __uint128_t get(int lane) const {
    return __uint128_t{upper.get(lane)} << 64 | lower.get(lane);
  }
  [[gnu::always_inline]] static void exchange(Wire& low, Wire& high) {
    const Wire a = low;
    const Wire b = high;
    const auto swaps = (a.upper.words > b.upper.words) |
                       ((a.upper.words == b.upper.words) & (a.lower.words > b.lower.words));
    for (const auto half : {&Wire::upper, &Wire::lower}) {
      const auto change = ((a.*half).words ^ (b.*half).words) & swaps;
      (low.*half).words ^= change;
      (high.*half).words ^= change;
    }
  }

  Half upper;
  Half lower;
};

/// Lanes past the last row repeat it.
template <class Key>
[[gnu::always_inline]] inline void sort_on_lanes(Key* rows, std::int64_t count, std::int64_t length,
                                                 Exchanges exchanges) {
  constexpr int lanes = Wire<Key>::lanes;
  std::array<Wire<Key>, ShortRows::longest> wires;
  for (std::int64_t first = 0; first < count; first += lanes) {
    std::array<Key*, lanes> row;
    for (int lane = 0; lane < lanes; ++lane)
      row[lane] = rows + std::min(first + lane, count - 1) * length;
    for (std::int64_t k = 0; k < length; ++k) {
      Wire<Key> wire = {};
      for (int lane = 0; lane < lanes; ++lane) wire.set(lane, row[lane][k]);
      wires[k] = wire;
    }
    for (const auto [low, high] : exchanges) Wire<Key>::exchange(wires[low], wires[high]);
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::int64_t k = 0; k < length; ++k) row[lane][k] = wires[k].get(lane);
    }
  }
}

template <class Key>
[[gnu::target("avx2")]] void sort_with_avx2(Key* rows, std::int64_t count, std::int64_t length,
                                            Exchanges exchanges) {
  sort_on_lanes(rows, count, length, exchanges);
}

}  // namespace

ShortRows::ShortRows(std::int64_t length) : length_(length) {
  jit::for_each_exchange(
      length, [&](std::size_t low, std::size_t high) { exchanges_.emplace_back(low, high); });
}

template <class Key>
void ShortRows::sort(Key* rows, std::int64_t count) const {
  __builtin_cpu_supports("avx2") ? sort_with_avx2(rows, count, length_, exchanges_)
                                 : sort_on_lanes(rows, count, length_, exchanges_);
}

template void ShortRows::sort(std::uint16_t*, std::int64_t) const;
template void ShortRows::sort(std::uint32_t*, std::int64_t) const;
template void ShortRows::sort(std::uint64_t*, std::int64_t) const;
template void ShortRows::sort(__uint128_t*, std::int64_t) const;

}  // namespace ingot::host
