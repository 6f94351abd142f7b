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

template <jit::Op op, class T>
constexpr Moves moves_with(Moves::Strided copy) {
  return {copy, gather<Bits<T>>, scatter<Bits<T>>, accumulate<op, T>, accumulate_at<op, T>};
}

template <jit::Op op, class T>
constexpr std::array moves = {moves_with<op, T>(Instances<copy<Bits<T>>>::sse42),
                              moves_with<op, T>(Instances<copy<Bits<T>>>::avx2),
                              moves_with<op, T>(Instances<copy<Bits<T>>>::avx512)};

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
