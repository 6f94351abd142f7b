#include "backends/cpu/quick/loops.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/arithmetic.h"
#include "backends/cpu/quick/division.h"
#include "backends/cpu/quick/lanes.h"
#include "jit/kernel/kernel.h"

namespace ingot::cpu::quick {
namespace {

using jit::Op;
using Bool = std::uint8_t;

template <Op op, class T, class First>
[[gnu::always_inline]] inline auto compute(First a, T b, T c) {
  using enum Op;
  constexpr bool is_float = std::floating_point<T>;
  // C would promote a narrow integer to a signed one, whose overflow is undefined.
  using Safe = std::conditional_t<is_float, T, std::common_type_t<Wrapping<T>, unsigned>>;
  // clang-format off
  if constexpr (op == add) return T(Safe(a) + Safe(b));
  if constexpr (op == subtract) return T(Safe(a) - Safe(b));
  if constexpr (op == multiply) return T(Safe(a) * Safe(b));
  if constexpr (op == divide) return a / b;
  if constexpr (op == negative) return T(-Safe(a));
  if constexpr (op == fma) return __builtin_elementwise_fma(a, b, c);
  if constexpr (op == abs && is_float) return __builtin_elementwise_abs(a);
  if constexpr (op == abs && !is_float) return a < 0 ? T(-Safe(a)) : a;
  if constexpr (op == sqrt) return __builtin_elementwise_sqrt(a);
  if constexpr (op == copysign) return __builtin_elementwise_copysign(a, b);
  if constexpr (op == ceil) return __builtin_elementwise_ceil(a);
  if constexpr (op == floor) return __builtin_elementwise_floor(a);
  if constexpr (op == round) return __builtin_elementwise_roundeven(a);
  if constexpr (op == trunc) return __builtin_elementwise_trunc(a);
  if constexpr (op == minimum) return b != b ? b : a > b ? b : a;  // NOLINT(misc-redundant-expression)
  if constexpr (op == maximum) return b != b ? b : a < b ? b : a;  // NOLINT(misc-redundant-expression)
  if constexpr (op == equal) return Bool(a == b);
  if constexpr (op == not_equal) return Bool(a != b);
  if constexpr (op == less) return Bool(a < b);
  if constexpr (op == less_equal) return Bool(a <= b);
  if constexpr (op == greater) return Bool(a > b);
  if constexpr (op == greater_equal) return Bool(a >= b);
  if constexpr (op == bitwise_and) return T(a & b);
  if constexpr (op == bitwise_or) return T(a | b);
  if constexpr (op == bitwise_xor) return T(a ^ b);
  if constexpr (op == bitwise_invert) return T(~a);
  if constexpr (op == logical_not) return Bool(a == 0);
  if constexpr (op == astype) return Bool(a != 0);
  if constexpr (op == shift_left) return T(Safe(a) << (b & (8 * sizeof(T) - 1)));
  if constexpr (op == shift_right) return T(a >> (b & (8 * sizeof(T) - 1)));
  if constexpr (op == quotient) return quotient_of(a, b);
  if constexpr (op == modulo) return T(Safe(a) - Safe(quotient_of(a, b)) * Safe(b));
  if constexpr (op == select) return a != 0 ? b : c;
  if constexpr (op == bitcast) return a;
  // clang-format on
}

template <Op op>
constexpr Uniforms all_uniform = (1U << info(op).arity) - 1;

template <Op op, class T, Uniforms uniforms>
[[gnu::always_inline]] inline void each(void* out, const void* a, const void* b, const void* c,
                                        int count) {
  using First = std::conditional_t<op == Op::select, Bool, T>;
  constexpr int arity = info(op).arity;
  const auto x = get<First>(a, 0);
  const T y = arity > 1 ? get<T>(b, 0) : T();
  const T z = arity > 2 ? get<T>(c, 0) : T();
  if constexpr (uniforms == all_uniform<op>) {
    put(out, 0, compute<op>(x, y, z));
  } else {
    if constexpr (op == Op::quotient && sizeof(T) == 8) {
      if (divide_small_words<T>(
              out, [=](std::int64_t k) { return uniforms & 1 ? x : get<T>(a, k); },
              [=](std::int64_t k) { return uniforms & 2 ? y : get<T>(b, k); }, count))
        return;
    }
    for_each_lane<T>(count, [=](std::int64_t k) {
      put(out, k,
          compute<op>(uniforms & 1 ? x : get<First>(a, k),
                      uniforms & 2 || arity < 2 ? y : get<T>(b, k),
                      uniforms & 4 || arity < 3 ? z : get<T>(c, k)));
    });
  }
}

template <Op op, class T>
Loop loop_of(Isa isa, Uniforms uniforms) {
  return [&]<Uniforms... form>(std::integer_sequence<Uniforms, form...>) {
    constexpr std::array forms = {Instances<each<op, T, form>>::of...};
    return forms[uniforms](isa);
  }(std::make_integer_sequence<Uniforms, all_uniform<op> + 1>());
}

// Out of range, a lane is not used.
template <class To, class From>
[[gnu::always_inline, clang::no_sanitize("float-cast-overflow")]] inline To cast(From x) {
  return static_cast<To>(x);
}

template <class From, class To>
[[gnu::always_inline]] inline void convert(void* out, const void* a, const void* /*b*/,
                                           const void* /*c*/, int count) {
  for_each_lane<std::conditional_t<(sizeof(From) > sizeof(To)), From, To>>(
      count, [=](std::int64_t k) { put(out, k, cast<To>(get<From>(a, k))); });
}

Loop conversion(Isa isa, DType from, DType to) {
  return visit_machine_type(from, [&]<class From>(From) {
    return visit_machine_type(to, [&]<class To>(To) -> Loop {
      return Instances<
          convert<From, std::conditional_t<std::integral<From>, Wrapping<To>, To>>>::of(isa);
    });
  });
}

/// The instructions for halves start with AVX2.
template <class From, class To>
Loop half_conversion(Isa isa) {
  using Loops = Instances<convert<From, To>>;
  return isa == Isa::avx2 ? Loops::avx2 : Loops::avx512;
}

template <class T>
Loop find_typed(Isa isa, Op op, Uniforms uniforms) {
  using enum Op;
#define INGOT_CASE(name, Type) \
  case name: return loop_of<name, Type>(isa, uniforms)
  switch (op) {
    INGOT_CASE(add, Wrapping<T>);
    INGOT_CASE(subtract, Wrapping<T>);
    INGOT_CASE(multiply, Wrapping<T>);
    INGOT_CASE(negative, Wrapping<T>);
    INGOT_CASE(equal, Wrapping<T>);
    INGOT_CASE(not_equal, Wrapping<T>);
    INGOT_CASE(abs, T);
    INGOT_CASE(minimum, T);
    INGOT_CASE(maximum, T);
    INGOT_CASE(less, T);
    INGOT_CASE(less_equal, T);
    INGOT_CASE(greater, T);
    INGOT_CASE(greater_equal, T);
    INGOT_CASE(select, Bits<T>);
    INGOT_CASE(bitcast, Bits<T>);
    default: break;
  }
  if constexpr (std::floating_point<T>) {
    switch (op) {
      INGOT_CASE(divide, T);
      INGOT_CASE(fma, T);
      INGOT_CASE(sqrt, T);
      INGOT_CASE(copysign, T);
      INGOT_CASE(ceil, T);
      INGOT_CASE(floor, T);
      INGOT_CASE(round, T);
      INGOT_CASE(trunc, T);
      default: break;
    }
  } else {
    switch (op) {
      INGOT_CASE(bitwise_and, Bits<T>);
      INGOT_CASE(bitwise_or, Bits<T>);
      INGOT_CASE(bitwise_xor, Bits<T>);
      INGOT_CASE(bitwise_invert, Bits<T>);
      INGOT_CASE(shift_left, Bits<T>);
      INGOT_CASE(shift_right, T);
      INGOT_CASE(quotient, T);
      INGOT_CASE(modulo, T);
      default: break;
    }
  }
#undef INGOT_CASE
  fail<InternalError>("internal error: the quick path has no {}", info(op).name);
}

template <class T>
[[gnu::always_inline]] inline void ramp(void* out, const void* a, const void* b, const void* /*c*/,
                                        int count) {
  const T step = get<T>(b, 0);
  T next = get<T>(a, 0);
  for (int k = 0; k < count; ++k, next += step) put(out, k, next);
}

// In each run of 2, 4, 8... lanes, the upper half takes in the last total of the lower half.
template <Op op, class T>
[[gnu::always_inline]] inline void scan_in_place(void* x, int half, int count) {
  for (; half < count; half *= 2) {
    for (int k = half; k < count; k = (k + 1) | half)
      put(x, k, compute<op>(get<T>(x, (k & -half) - 1), get<T>(x, k), T()));
  }
}

/// The same for a count that is a known power of two, with no loop.
template <Op op, int count, class T>
[[gnu::always_inline]] inline void scan_unrolled(T* x) {
  if constexpr (count > 1) {
    scan_unrolled<op, count / 2>(x);
    scan_unrolled<op, count / 2>(x + count / 2);
    for (int k = count / 2; k < count; ++k) x[k] = compute<op>(x[count / 2 - 1], x[k], T());
  }
}

template <Op op, class T>
void scan(void* out, const void* a, const void* /*b*/, const void* /*c*/, int count) {
  constexpr int run = 16;
  if (count % run != 0)
    return scan_in_place<op, T>(std::memmove(out, a, count * sizeof(T)), 1, count);
  for (int first = 0; first < count; first += run) {
    std::array<T, run> x;
    std::memcpy(&x, static_cast<const T*>(a) + first, sizeof x);
    scan_unrolled<op, run>(x.data());
    std::memcpy(static_cast<T*>(out) + first, &x, sizeof x);
  }
  scan_in_place<op, T>(out, run, count);
}

template <Op op, class T>
void running_total(void* out, const void* a, const void* b, const void* c, int count) {
  const auto lanes = static_cast<int>(get<std::int64_t>(b, 0));
  T total = get<T>(c, 0);
  int done = 0;
  const auto add_on = [&](const void* scanned, int length) __attribute__((always_inline)) {
    const T last = get<T>(scanned, length - 1);
    for (int k = 0; k < length; ++k)
      put(out, done + k, compute<op>(total, get<T>(scanned, k), T()));
    total = compute<op>(total, last, T());
    done += length;
  };
  const auto take_whole = [&]<int width>() {
    while (lanes == width && done + width <= count) {
      std::array<T, width> x;
      std::memcpy(&x, static_cast<const T*>(a) + done, sizeof x);
      scan_unrolled<op, width>(x.data());
      add_on(&x, width);
    }
  };
  take_whole.template operator()<8>();
  take_whole.template operator()<16>();
  while (done < count) {
    const int length = std::min(lanes, count - done);
    scan<op, T>(static_cast<T*>(out) + done, static_cast<const T*>(a) + done, b, c, length);
    add_on(static_cast<T*>(out) + done, length);
  }
  for (int k = 0; k < lanes; ++k) put(const_cast<void*>(c), k, total);
}

template <class T, int parts>
[[gnu::always_inline]] inline void interleave(void* __restrict out, const void* a, const void* b,
                                              const void* c, int count) {
  for (std::int64_t k = 0; k < count; ++k) {
    put(out, parts * k, get<T>(a, k));
    put(out, parts * k + 1, get<T>(b, k));
    if (parts > 2) put(out, parts * k + 2, get<T>(c, k));
  }
}

// `a` is where the sum starts, `b` is x, and `c` is the count of the coefficients and then those.
// Several vectors hide the latency of each other's steps.
template <class T, bool is_in_pairs>
[[gnu::always_inline]] inline void horner(void* out, const void* a, const void* b, const void* c,
                                          int count) {
  const auto* const first = static_cast<const std::uint64_t*>(c) + 1;
  const std::uint64_t* const end = first + first[-1];
  std::int64_t done = 0;
  const auto take = [&]<int width>() __attribute__((always_inline)) {
    using Lanes [[clang::ext_vector_type(width)]] = T;
    for (; done + width <= count; done += width) {
      Lanes sum;
      Lanes x;
      std::memcpy(&sum, static_cast<const T*>(a) + done, sizeof sum);
      std::memcpy(&x, static_cast<const T*>(b) + done, sizeof x);
      const Lanes factor = is_in_pairs ? x * x : x;
#pragma clang loop unroll(disable)
      for (const std::uint64_t* next = first; next != end; ++next) {
        Lanes term = get<T>(next, 0);
        if constexpr (is_in_pairs)
          term = __builtin_elementwise_fma(x, term, Lanes(get<T>(++next, 0)));
        sum = __builtin_elementwise_fma(sum, factor, term);
      }
      std::memcpy(static_cast<T*>(out) + done, &sum, sizeof sum);
    }
  };
  take.template operator()<256 / sizeof(T)>();
  take.template operator()<32 / sizeof(T)>();
  take.template operator()<1>();
}

// The totals of a vector's worth of lanes stay in a register, while it goes through all their
// terms.
template <Op op, class T>
[[gnu::always_inline]] inline void fold(void* out, const void* a, const void* b, const void* /*c*/,
                                        int count) {
  constexpr int width = std::min<int>(128 / sizeof(T), 64);
  const auto lanes = get<std::int64_t>(b, 0);
  const auto take = [&](void* totals, std::int64_t first) {
    return [=](std::int64_t k) {
      put(totals, k, compute<op>(get<T>(totals, k), get<T>(a, first + k), T()));
    };
  };
  std::int64_t done = 0;
  if (lanes % width == 0) {
    done = count / lanes * lanes;
    for (std::int64_t lane = 0; lane < lanes; lane += width) {
      alignas(64) std::array<T, width> totals;
      std::memcpy(&totals, static_cast<T*>(out) + lane, sizeof totals);
      for (std::int64_t first = lane; first < done; first += lanes)
        at_once<width>(0, take(&totals, first));
      std::memcpy(static_cast<T*>(out) + lane, &totals, sizeof totals);
    }
  }
  for (; done < count; done += lanes)
    for_each_lane<T>(std::min(lanes, count - done), take(out, done));
}

// The upper half of the lanes is combined with the lower, until there is one.
template <Op op, class T, int count>
[[gnu::always_inline]] inline T halved(const void* lanes) {
  if constexpr (count == 1) {
    return get<T>(lanes, 0);
  } else {
    std::array<T, count / 2> half;
    for (int k = 0; k < count / 2; ++k)
      half[k] = compute<op>(get<T>(lanes, k), get<T>(lanes, count / 2 + k), T());
    return halved<op, T, count / 2>(&half);
  }
}

template <Op op, class T>
[[gnu::always_inline]] inline void total(void* out, const void* a, const void* b, const void* /*c*/,
                                         int count) {
  void* const spare = const_cast<void*>(b);
  for (;; a = spare) {
    // The usual counts need no loop.
    if (count == 32) return put(out, 0, halved<op, T, 32>(a));
    if (count == 16) return put(out, 0, halved<op, T, 16>(a));
    if (count == 1) return put(out, 0, get<T>(a, 0));
    count /= 2;
    for (int k = 0; k < count; ++k)
      put(spare, k, compute<op>(get<T>(a, k), get<T>(a, count + k), T()));
  }
}

/// Calls `visitor` with an op that can combine a total with a term, and the type to do that in.
template <class Visitor>
Loop visit_combination(Op op, DType type, const Visitor& visitor) {
  return visit_machine_type(type, [&]<class T>(T) -> Loop {
    switch (op) {
      case Op::add: return visitor.template operator()<Op::add, Wrapping<T>>();
      case Op::multiply: return visitor.template operator()<Op::multiply, Wrapping<T>>();
      case Op::minimum: return visitor.template operator()<Op::minimum, T>();
      case Op::maximum: return visitor.template operator()<Op::maximum, T>();
      case Op::bitwise_and: return visitor.template operator()<Op::bitwise_and, Bits<T>>();
      case Op::bitwise_or: return visitor.template operator()<Op::bitwise_or, Bits<T>>();
      default: return nullptr;
    }
  });
}

}  // namespace

bool takes_uniforms(Isa isa, Op op, DType from) {
  return !jit::is_library_function(op, from) && (op != Op::fma || isa != Isa::sse42);
}

Loop find_loop(Isa isa, Op op, DType from, DType to, Uniforms uniforms) {
  if (!takes_uniforms(isa, op, from)) return library_function(op, from);
  if (op == Op::convert) return conversion(isa, from, to);
  if (op == Op::from_half) return half_conversion<_Float16, float>(isa);
  if (op == Op::to_half) return half_conversion<float, _Float16>(isa);
  if (op == Op::bitwise_invert && from == bool_)
    return loop_of<Op::logical_not, Bool>(isa, uniforms);
  return visit_machine_type(from, [&]<class T>(T) { return find_typed<T>(isa, op, uniforms); });
}

Loop find_ramp(Isa isa, DType type) {
  return visit_machine_type(type,
                            [&]<class T>(T) -> Loop { return Instances<ramp<Bits<T>>>::of(isa); });
}

Loop find_truth(Isa isa) { return loop_of<Op::astype, Bool>(isa, 0); }

Loop find_scan(Op op, DType type) {
  return visit_combination(op, type, []<Op known, class T>() -> Loop { return scan<known, T>; });
}

Loop find_running_total(Op op, DType type) {
  return visit_combination(op, type,
                           []<Op known, class T>() -> Loop { return running_total<known, T>; });
}

Loop find_interleaving(Isa isa, DType type, int parts) {
  return visit_machine_type(type, [&]<class T>(T) -> Loop {
    return parts == 2 ? Instances<interleave<Bits<T>, 2>>::of(isa)
                      : Instances<interleave<Bits<T>, 3>>::of(isa);
  });
}

Loop find_polynomial(Isa isa, DType type, bool is_in_pairs) {
  if (type == float32)
    return is_in_pairs ? Instances<horner<float, true>>::of(isa)
                       : Instances<horner<float, false>>::of(isa);
  return is_in_pairs ? Instances<horner<double, true>>::of(isa)
                     : Instances<horner<double, false>>::of(isa);
}

Loop find_total(Isa isa, Op op, DType type) {
  return visit_combination(
      op, type, [&]<Op known, class T>() -> Loop { return Instances<total<known, T>>::of(isa); });
}

Loop find_fold(Isa isa, Op op, DType type) {
  return visit_combination(
      op, type, [&]<Op known, class T>() -> Loop { return Instances<fold<known, T>>::of(isa); });
}

}  // namespace ingot::cpu::quick
