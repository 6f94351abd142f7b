// The right factor is copied into panels a few vectors wide, which the second cache then holds. Six
// rows of the left factor stay in the first, and meet each panel in turn. Their totals are a tile
// of registers: 6 by 4 vectors with AVX-512, and 6 by 2 with fewer registers. Weights that are used
// again and again come in such panels already.
#include "backends/cpu/block_product.h"

#include <fmt/format.h>
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backends/cpu/instances.h"

namespace ingot::cpu {
namespace {

constexpr int tile_rows = 6;
constexpr int line = 64;
/// A right factor that lies within so many bytes is read where it is.
constexpr std::int64_t first_cache = 32 << 10;
/// With more rows, copying the right factor is a small part of the time.
constexpr std::int64_t most_rows_to_prefetch = 256;
constexpr std::int64_t steps_for_a_run = 8;

template <class T, Isa isa>
struct Vectors {
  using Element = T;
  using Vector [[gnu::vector_size(vector_bytes(isa))]] = T;
  static constexpr int lanes = vector_bytes(isa) / sizeof(T);
  static constexpr int panel = isa == Isa::avx512 ? 4 : 2;

  [[gnu::always_inline]] static void multiply_add(Vector& total, T a, const Vector& b) {
#pragma clang fp contract(on)
    total = a * b + total;
  }
};

template <class T, Isa isa>
struct Rounded : Vectors<T, isa> {
  using Vector = Vectors<T, isa>::Vector;

  [[gnu::always_inline]] static void multiply_add(Vector& total, T a, const Vector& b) {
    total += a * b;
  }
};

/// Each element is two int16, and a product of two elements is the sum of theirs.
template <Isa isa, bool has_vnni = false>
struct Pairs : Vectors<std::uint32_t, isa> {
  using Vector = Vectors<std::uint32_t, isa>::Vector;

  static void multiply_add(Vector& total, std::uint32_t a, const Vector& b)
    requires(isa == Isa::sse42)
  {
    total += Vector(_mm_madd_epi16(__m128i(a + Vector{}), __m128i(b)));
  }
  [[gnu::target("avx2")]] static void multiply_add(Vector& total, std::uint32_t a, const Vector& b)
    requires(isa == Isa::avx2)
  {
    total += Vector(_mm256_madd_epi16(__m256i(a + Vector{}), __m256i(b)));
  }
  [[gnu::target("avx512bw")]] static void multiply_add(Vector& total, std::uint32_t a,
                                                       const Vector& b)
    requires(isa == Isa::avx512 && !has_vnni)
  {
    total += Vector(_mm512_madd_epi16(__m512i(a + Vector{}), __m512i(b)));
  }
  [[gnu::target("avx512vnni")]] static void multiply_add(Vector& total, std::uint32_t a,
                                                         const Vector& b)
    requires has_vnni
  {
    total = Vector(_mm512_dpwssd_epi32(__m512i(total), __m512i(a + Vector{}), __m512i(b)));
  }
};

template <class Kind>
class Multiplier {
 public:
  [[gnu::always_inline]] static void run(const void* operands) {
    BlockProduct product;
    std::memcpy(&product, operands, sizeof product);
    Multiplier(product).all();
  }

 private:
  using T = Kind::Element;
  using Vector = Kind::Vector;
  static constexpr int lanes = Kind::lanes;
  static constexpr int size = sizeof(T);

  explicit Multiplier(const BlockProduct& product)
      : p_(product),
        vectors_((p_.columns + lanes - 1) / lanes),
        panels_((vectors_ + Kind::panel - 1) / Kind::panel),
        narrow_(vectors_ / panels_),
        wide_panels_(vectors_ % panels_) {}

  [[gnu::always_inline]] static void load(Vector& to, const T* from) {
    std::memcpy(&to, from, sizeof to);
  }
  [[gnu::always_inline]] static void store(T* to, const Vector& from) {
    std::memcpy(to, &from, sizeof from);
  }

  /// The panels are as even as can be, since a narrow one is slow.
  [[nodiscard]] std::int64_t width_of(std::int64_t panel) const {
    return (narrow_ + (panel < wide_panels_)) * lanes;
  }
  [[nodiscard]] const T* right() const { return static_cast<const T*>(p_.right); }
  [[nodiscard]] T* spare() const { return static_cast<T*>(p_.spare); }

  [[gnu::always_inline]] void pack_rows() {
    const std::int64_t whole = p_.columns / lanes * lanes;
    for (std::int64_t k = 0; k < p_.terms; ++k) {
      const T* const row = right() + k * p_.right_term;
      for (std::int64_t panel = 0, first = 0; panel < panels_; first += width_of(panel++)) {
        const std::int64_t width = width_of(panel);
        T* const to = spare() + first * p_.terms + k * width;
#pragma clang loop unroll(full)
        for (int j = 0; j < Kind::panel * lanes; j += lanes) {
          if (j >= width) break;
          Vector x;
          if (first + j < whole) {
            load(x, row + first + j);
          } else {
            using Mask [[clang::ext_vector_type(lanes)]] = bool;
            using Masked [[clang::ext_vector_type(lanes)]] = T;
            Masked counts;
            for (int n = 0; n < lanes; ++n) counts[n] = n;
            x = Vector(__builtin_masked_load(
                __builtin_convertvector(counts < static_cast<T>(p_.columns - whole), Mask),
                row + whole, Masked{}));
          }
          store(to + j, x);
        }
      }
    }
  }

  /// Interleaving the two halves of the list, once for each bit of the lanes, transposes it.
  template <std::size_t... n>
  [[gnu::always_inline]] static void transpose(std::array<Vector, lanes>& x,
                                               std::index_sequence<n...> /*each lane*/) {
    constexpr int half = lanes / 2;
#pragma clang loop unroll(full)
    for (int bit = 1; bit < lanes; bit *= 2) {
      std::array<Vector, lanes> y;
#pragma clang loop unroll(full)
      for (int k = 0; k < half; ++k) {
        y[2 * k] = __builtin_shufflevector(x[k], x[k + half], (n / 2 + n % 2 * lanes)...);
        y[2 * k + 1] =
            __builtin_shufflevector(x[k], x[k + half], (half + n / 2 + n % 2 * lanes)...);
      }
      x = y;
    }
  }

  /// Lanes past the last column repeat it. The last square of terms goes back to be whole.
  [[gnu::always_inline]] void pack_columns() {
    for (std::int64_t panel = 0, first = 0; panel < panels_; first += width_of(panel++)) {
      const std::int64_t width = width_of(panel);
      for (std::int64_t j = 0; j < width; j += lanes) {
        T* const to = spare() + first * p_.terms + j;
        const auto column = [&](int n) {
          return right() + std::min(first + j + n, p_.columns - 1) * p_.right_column;
        };
        for (std::int64_t k = 0; k < p_.terms && p_.terms < lanes; ++k) {
          for (int n = 0; n < lanes; ++n) to[k * width + n] = column(n)[k];
        }
        for (std::int64_t next = 0; next < p_.terms && p_.terms >= lanes; next += lanes) {
          const std::int64_t k = std::min(next, p_.terms - lanes);
          std::array<Vector, lanes> x;
#pragma clang loop unroll(full)
          for (int n = 0; n < lanes; ++n) load(x[n], column(n) + k);
          transpose(x, std::make_index_sequence<lanes>());
#pragma clang loop unroll(full)
          for (int n = 0; n < lanes; ++n) store(to + (k + n) * width, x[n]);
        }
      }
    }
  }

  /// What scratch held before may be subnormal, which some processors are slow to multiply.
  [[gnu::always_inline]] void clear_margin() {
    for (std::int64_t k = 0; k < p_.terms && p_.columns % lanes != 0; ++k)
      store(spare() + k * p_.right_term + p_.columns, Vector{});
  }

  template <int rows, int vectors>
  [[gnu::always_inline]] void tile(T* out, const T* left, const T* panel, std::int64_t pitch) {
    std::array<std::array<Vector, vectors>, rows> totals = {};
    const std::int64_t left_row = p_.left_row;
    const std::int64_t left_term = p_.left_term;
    for (std::int64_t rest = p_.terms; rest > 0;) {
      const std::int64_t steps = fetched_ < to_fetch_ ? std::min(rest, steps_for_a_run) : rest;
      if (fetched_ < to_fetch_) prefetch_right(fetched_++);
      rest -= steps;
#pragma clang loop unroll_count(4)
      for (std::int64_t k = steps; k > 0; --k) {
        std::array<Vector, vectors> b;
#pragma clang loop unroll(full)
        for (int j = 0; j < vectors; ++j) load(b[j], panel + j * lanes);
#pragma clang loop unroll(full)
        for (int i = 0; i < rows; ++i) {
#pragma clang loop unroll(full)
          for (int j = 0; j < vectors; ++j)
            Kind::multiply_add(totals[i][j], left[i * left_row], b[j]);
        }
        left += left_term;
        panel += pitch;
      }
    }
    const std::int64_t out_row = p_.out_row;
    const bool adds = p_.adds != 0;
#pragma clang loop unroll(full)
    for (int i = 0; i < rows; ++i, out += out_row) {
#pragma clang loop unroll(full)
      for (int j = 0; j < vectors; ++j) {
        Vector before = {};
        if (adds) load(before, out + j * lanes);
        store(out + j * lanes, before + totals[i][j]);
      }
    }
  }

  template <int rows = tile_rows>
  [[gnu::always_inline]] void any_height(std::int64_t height, auto... rest) {
    if constexpr (rows > 1) {
      if (height < rows) return any_height<rows - 1>(height, rest...);
    }
    any_width<rows, Kind::panel>(rest...);
  }
  template <int rows, int vectors>
  [[gnu::always_inline]] void any_width(std::int64_t width, auto... places) {
    if constexpr (vectors > 1) {
      if (width < vectors * lanes) return any_width<rows, vectors - 1>(width, places...);
    }
    tile<rows, vectors>(places...);
  }

  /// The processor is slow to notice a short row that lies far from the last.
  [[gnu::always_inline]] void prefetch_row(std::int64_t row) {
    if (row >= p_.rows) return;
    for (std::int64_t k = 0; k < p_.terms; k += line / size)
      __builtin_prefetch(static_cast<const T*>(p_.left) + row * p_.left_row + k);
  }

  /// What is needed next is fetched a run at a time while this block is multiplied, so that it does
  /// not wait for memory.
  [[gnu::always_inline]] void prefetch_right(std::int64_t run) {
    const T* const first = ahead_.first + run * ahead_.step;
#pragma clang loop unroll(disable)
    for (std::int64_t k = 0; k < ahead_.length; k += line / size)
      __builtin_prefetch(first + k, 0, 2);
  }

  /// A factor that lies in panels comes from further away than the left one, so each panel meets
  /// all the rows before the next is read.
  [[gnu::always_inline]] void by_panels() {
    constexpr std::int64_t width = Kind::panel * lanes;
    const std::int64_t block = p_.terms * width;
    const std::int64_t runs = (p_.rows + tile_rows - 1) / tile_rows *
                              ((p_.terms + steps_for_a_run - 1) / steps_for_a_run);
    const std::int64_t length =
        ((block + runs - 1) / runs + line / size - 1) / (line / size) * (line / size);
    for (std::int64_t panel = 0; panel < panels_; ++panel) {
      const T* const own = right() + panel * p_.right_panel;
      ahead_ = {panel + 1 < panels_ ? own + p_.right_panel : right() + block, length, length};
      fetched_ = 0;
      to_fetch_ = (block + length - 1) / length;
      for (std::int64_t row = 0; row < p_.rows; row += tile_rows) {
        any_height(p_.rows - row, width, static_cast<T*>(p_.out) + row * p_.out_row + panel * width,
                   static_cast<const T*>(p_.left) + row * p_.left_row, own, width);
      }
    }
  }

  [[gnu::always_inline]] void all() {
    if (p_.right_panel != 0) return by_panels();
    const bool is_scratch = p_.spare == p_.right;
    const bool stays = is_scratch || (p_.right_column == 1 && p_.columns % lanes == 0 &&
                                      p_.terms * std::abs(p_.right_term) * size <= first_cache);
    if (is_scratch) clear_margin();
    if (!stays) p_.right_column == 1 ? pack_rows() : pack_columns();
    if (!stays && p_.rows <= most_rows_to_prefetch && p_.terms >= 256) {
      const T* const next = right() + p_.terms * p_.right_term;
      ahead_ = p_.right_column == 1 ? Runs{next, p_.right_term, p_.columns}
                                    : Runs{next, p_.right_column, p_.terms};
      to_fetch_ = p_.right_column == 1 ? p_.terms : p_.columns;
    }
    const bool looks_ahead = p_.left_term == 1 && std::abs(p_.left_row) > p_.terms + line / size;
    for (std::int64_t row = 0; row < p_.rows; row += tile_rows) {
      const T* const left = static_cast<const T*>(p_.left) + row * p_.left_row;
      T* const out = static_cast<T*>(p_.out) + row * p_.out_row;
      for (std::int64_t panel = 0, first = 0; panel < panels_; first += width_of(panel++)) {
        for (std::int64_t next = panel; looks_ahead && next < tile_rows; next += panels_)
          prefetch_row(row + tile_rows + next);
        if (p_.is_upper_only != 0 && first + width_of(panel) <= row) continue;
        any_height(p_.rows - row, width_of(panel), out + first, left,
                   stays ? right() + first : spare() + first * p_.terms,
                   stays ? p_.right_term : width_of(panel));
      }
    }
  }

  const BlockProduct p_;
  const std::int64_t vectors_;
  const std::int64_t panels_;
  const std::int64_t narrow_;
  const std::int64_t wide_panels_;
  struct Runs {
    const T* first;
    std::int64_t step;
    std::int64_t length;
  } ahead_ = {};
  std::int64_t fetched_ = 0;
  std::int64_t to_fetch_ = 0;
};

[[maybe_unused, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")]] void
multiply_with_vnni(const void* operands) {
  Multiplier<Pairs<Isa::avx512, true>>::run(operands);
}

template <class T, Isa isa>
void multiply_floats(const void* operands) {
  BlockProduct product;
  std::memcpy(&product, operands, sizeof product);
  // SSE has no instruction that rounds once.
  if (isa == Isa::sse42 || product.rounds_products != 0)
    return instance<isa, Multiplier<Rounded<T, isa>>::run>()(operands);
  if constexpr (isa != Isa::sse42) instance<isa, Multiplier<Vectors<T, isa>>::run>()(operands);
}

template <Isa isa>
BlockFunction find(DType type) {
  if (type == float32) return multiply_floats<float, isa>;
  if (type == float64) return multiply_floats<double, isa>;
  if (type == int32) return instance<isa, Multiplier<Vectors<std::uint32_t, isa>>::run>();
#ifndef INGOT_EXPORTED  // Asking would need the compiler's support library.
  if (isa == Isa::avx512 && __builtin_cpu_supports("avx512vnni")) return multiply_with_vnni;
#endif
  return instance<isa, Multiplier<Pairs<isa>>::run>();
}

}  // namespace

#ifdef INGOT_EXPORTED
// By the names of `block_symbol`.
#define INGOT_PRODUCT(type, isa)                                       \
  extern "C" void ingot_product_##type##_##isa(const void* operands) { \
    find<static_cast<Isa>(isa)>(type)(operands);                       \
  }
#define INGOT_PRODUCTS(type) INGOT_PRODUCT(type, 0) INGOT_PRODUCT(type, 1) INGOT_PRODUCT(type, 2)
INGOT_PRODUCTS(float32)
INGOT_PRODUCTS(float64)
INGOT_PRODUCTS(int32)
INGOT_PRODUCTS(uint32)
#else
BlockFunction block_function(DType type, Isa isa) {
  if (isa == Isa::sse42) return find<Isa::sse42>(type);
  return isa == Isa::avx2 ? find<Isa::avx2>(type) : find<Isa::avx512>(type);
}

std::string block_symbol(DType type, Isa isa) {
  return fmt::format("ingot_product_{}_{}", to_string(type), static_cast<int>(isa));
}
#endif

}  // namespace ingot::cpu
