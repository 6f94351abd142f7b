#include "backends/cpu/quick/moves.h"

#include <array>

#include "backends/cpu/quick/lanes.h"

namespace ingot::cpu::quick {
namespace {

template <class T, class Step>
[[gnu::always_inline]] inline void pack(void* to, const void* from, Step step, int count) {
  for (std::int64_t k = 0; k < count; ++k) put(to, k, get<T>(from, k * step));
}

// With a step that it knows, the compiler uses shuffles.
template <class T, std::int64_t... usual>
[[gnu::always_inline]] inline bool pack_usual(void* __restrict to, const void* __restrict from,
                                              std::int64_t step, int count) {
  return ((step == usual &&
           (pack<T>(to, from, std::integral_constant<std::int64_t, usual>(), count), true)) ||
          ...);
}

template <class T>
[[gnu::always_inline]] inline void copy(void* to, std::int64_t to_step, const void* from,
                                        std::int64_t from_step, int count) {
  if (count == 1) return put(to, 0, get<T>(from, 0));
  if (to_step == 1 && from_step == 1) {
    if (to != from) std::memmove(to, from, count * sizeof(T));
    return;
  }
  if (to_step == 1 && pack_usual<T, 0, -1, 2, 3, 4>(to, from, from_step, count)) return;
#pragma clang loop vectorize(disable) unroll_count(4)
  for (std::int64_t k = 0; k < count; ++k) put(to, k * to_step, get<T>(from, k * from_step));
}

/// The last piece of a row goes back over what is done. False if the rows are shorter than a piece.
/// The rows that follow are fetched meanwhile, since the caller will soon want them.
template <class T, int bytes>
[[gnu::always_inline]] inline bool copy_in_pieces(T* to, std::int64_t to_row, const T* from,
                                                  Moves::Side side, int rows, int columns) {
  constexpr int width = bytes / sizeof(T);
  using Piece [[gnu::vector_size(bytes)]] = T;
  if (columns < width) return false;
  const std::int64_t next_block = rows * side.row_step;
  const int last = columns - width;
  for (; rows > 0; --rows, to += to_row, from += side.row_step) {
    if (side.step == 0) {
      const Piece piece = Piece{} + get<T>(from, 0);
#pragma clang loop unroll(disable)
      for (int k = 0; k < last; k += width) std::memcpy(to + k, &piece, bytes);
      std::memcpy(to + last, &piece, bytes);
      continue;
    }
#pragma clang loop unroll(disable)
    for (int k = 0; k < last; k += width) {
      __builtin_prefetch(from + next_block + k);
      std::memcpy(to + k, from + k, bytes);
    }
    __builtin_prefetch(from + next_block + last);
    std::memcpy(to + last, from + last, bytes);
  }
  return true;
}

template <class T>
[[gnu::always_inline]] inline void copy_rows(void* to, Moves::Side to_side, const void* from,
                                             Moves::Side from_side, int rows, int columns) {
  auto* target = static_cast<T*>(to);
  const auto* source = static_cast<const T*>(from);
  const auto runs_on = [&](Moves::Side side) { return side.row_step == side.step * columns; };
  if (from_side.step != 1 && runs_on(to_side) && runs_on(from_side))
    return copy<T>(to, to_side.step, from, from_side.step, rows * columns);
  if (to_side.step == 1 && (from_side.step == 0 || from_side.step == 1) &&
      (copy_in_pieces<T, 64>(target, to_side.row_step, source, from_side, rows, columns) ||
       copy_in_pieces<T, 16>(target, to_side.row_step, source, from_side, rows, columns)))
    return;
  // The longer axis makes the better inner loop.
  if (constexpr int short_row = 8; columns < short_row && rows > columns) {
    std::swap(rows, columns);
    std::swap(to_side.step, to_side.row_step);
    std::swap(from_side.step, from_side.row_step);
  }
  for (; rows > 0; --rows, target += to_side.row_step, source += from_side.row_step)
    copy<T>(target, to_side.step, source, from_side.step, columns);
}

template <class T>
void gather(void* to, const void* from, const std::int64_t* places, int count) {
#pragma clang loop unroll_count(4)
  for (int k = 0; k < count; ++k) put(to, k, get<T>(from, places[k]));
}

template <class T>
void scatter(void* to, const void* from, const std::int64_t* places, int count) {
  for (int k = 0; k < count; ++k) put(to, places[k], get<T>(from, k));
}

template <jit::Op op, class T>
void combine(void* to, std::int64_t place, T x) {
  const T old = get<T>(to, place);
  if constexpr (op == jit::Op::minimum || op == jit::Op::maximum) {
    const bool wins = op == jit::Op::minimum ? x < old : x > old;
    put(to, place, wins || x != x ? x : old);  // NOLINT(misc-redundant-expression): NaN
  } else {
    // An unsigned short would be promoted to an int, which may overflow.
    using Wide = std::common_type_t<Wrapping<T>, unsigned>;
    put(to, place, T(op == jit::Op::add ? Wide(old) + Wide(x) : Wide(old) * Wide(x)));
  }
}

template <jit::Op op, class T>
void accumulate(void* to, std::int64_t to_step, const void* from, std::int64_t from_step,
                int count) {
  for (std::int64_t k = 0; k < count; ++k)
    combine<op>(to, k * to_step, get<T>(from, k * from_step));
}

template <jit::Op op, class T>
void accumulate_at(void* to, const void* from, const std::int64_t* places, int count) {
  for (int k = 0; k < count; ++k) combine<op>(to, places[k], get<T>(from, k));
}

template <jit::Op op, class T, Isa isa>
constexpr Moves moves_with = {instance<isa, copy<Bits<T>>>(),
                              instance<isa, copy_rows<Bits<T>>>(),
                              gather<Bits<T>>,
                              scatter<Bits<T>>,
                              accumulate<op, T>,
                              accumulate_at<op, T>};

template <jit::Op op, class T>
constexpr std::array moves = {moves_with<op, T, Isa::sse42>, moves_with<op, T, Isa::avx2>,
                              moves_with<op, T, Isa::avx512>};

}  // namespace

const Moves& moves_of(Isa isa, DType type, jit::Op op) {
  using enum jit::Op;
  const auto set = static_cast<int>(isa);
  return visit_machine_type(type, [&]<class T>(T) -> const Moves& {
    switch (op) {
      case minimum: return moves<minimum, T>[set];
      case maximum: return moves<maximum, T>[set];
      case multiply: return moves<multiply, Wrapping<T>>[set];
      default: return moves<add, Wrapping<T>>[set];
    }
  });
}

}  // namespace ingot::cpu::quick
