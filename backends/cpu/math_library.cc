// SLEEF's vector functions, with libm in the next wider type for the lanes where they lose
// accuracy.
#include "backends/cpu/math_library.h"

#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "backends/cpu/instances.h"
#include "jit/support/fail.h"

// ROW(op, C's name, SLEEF's accuracy suffix, where SLEEF is within 2 ulp)
// clang-format off
#define INGOT_LIBRARY_FUNCTIONS(ROW)           \
  ROW(exp,    exp,    u10, exp_is_finite)      \
  ROW(exp2,   exp2,   u10, everywhere)         \
  ROW(expm1,  expm1,  u10, exp_is_finite)      \
  ROW(log,    log,    u10, everywhere)         \
  ROW(log1p,  log1p,  u10, moderate)           \
  ROW(log2,   log2,   u10, everywhere)         \
  ROW(log10,  log10,  u10, everywhere)         \
  ROW(sin,    sin,    u10, everywhere)         \
  ROW(cos,    cos,    u10, everywhere)         \
  ROW(tan,    tan,    u10, moderate)           \
  ROW(asin,   asin,   u10, everywhere)         \
  ROW(acos,   acos,   u10, everywhere)         \
  ROW(atan,   atan,   u10, everywhere)         \
  ROW(atan2,  atan2,  u10, both_moderate)      \
  ROW(sinh,   sinh,   u10, exp_is_finite)      \
  ROW(cosh,   cosh,   u10, exp_is_finite)      \
  ROW(tanh,   tanh,   u10, everywhere)         \
  ROW(asinh,  asinh,  u10, moderate)           \
  ROW(acosh,  acosh,  u10, moderate)           \
  ROW(atanh,  atanh,  u10, everywhere)         \
  ROW(erf,    erf,    u10, moderate)           \
  ROW(erfc,   erfc,   u15, before_erfc_tail)   \
  ROW(lgamma, lgamma, u10, off_lgamma_zeros)   \
  ROW(cbrt,   cbrt,   u10, everywhere)         \
  ROW(hypot,  hypot,  u05, both_moderate)      \
  ROW(pow,    pow,    u10, both_moderate)      \
  ROW(modulo, fmod,      , small_quotient)

// The "cinz" and "finz" variants, because in the others one large lane changes how all are rounded.
#define INGOT_SLEEF_SYMBOLS(name, ulp, AFTER)                                             \
  Sleef_cinz_##name##f4_##ulp##sse4 AFTER,     Sleef_cinz_##name##d2_##ulp##sse4 AFTER,   \
  Sleef_finz_##name##f8_##ulp##avx2 AFTER,     Sleef_finz_##name##d4_##ulp##avx2 AFTER,   \
  Sleef_finz_##name##f16_##ulp##avx512f AFTER, Sleef_finz_##name##d8_##ulp##avx512f AFTER
// clang-format on

// <sleef.h> hides the functions of instruction sets that the compiler's flags do not enable.
#define INGOT_DECLARE(op, name, ulp, domain) extern "C" void INGOT_SLEEF_SYMBOLS(name, ulp, ());
INGOT_LIBRARY_FUNCTIONS(INGOT_DECLARE)
#undef INGOT_DECLARE

namespace ingot::cpu {
namespace {

using jit::Op;
using Symbol = void (*)();

// SLEEF takes its vectors in registers. Clang passes wide vectors there only if the whole file is
// compiled for AVX, whatever a function's target attribute says, so these three make the call.
#define INGOT_VECTOR_CALL(name, move, reg, leave)                                         \
  [[gnu::naked]] void name(void* /*out*/, const void* /*a*/, const void* /*b*/, Symbol) { \
    asm("push %rdi;" move " (%rsi), %" reg "0;" move " (%rdx), %" reg                     \
        "1; call *%rcx;"                                                                  \
        "pop %rdi;" move " %" reg "0, (%rdi);" leave);                                    \
  }
INGOT_VECTOR_CALL(call_sse42, "movups", "xmm", "ret")
INGOT_VECTOR_CALL(call_avx2, "vmovups", "ymm", "vzeroupper; ret")
INGOT_VECTOR_CALL(call_avx512, "vmovups", "zmm", "vzeroupper; ret")
#undef INGOT_VECTOR_CALL

constexpr std::array vector_calls = {call_sse42, call_avx2, call_avx512};

template <class T>
constexpr T by_type(double for_float, double for_double) {
  return static_cast<T>(std::is_same_v<T, float> ? for_float : for_double);
}

constexpr auto everywhere = [](auto, auto) { return true; };

/// Zero, or far enough from both ends of the range for SLEEF's double-length products.
constexpr auto moderate = []<class T>(T x, T) {
  const T size = std::abs(x);
  return size < by_type<T>(0x1p50, 0x1p450) && (size > by_type<T>(0x1p-50, 0x1p-450) || x == 0);
};
constexpr auto both_moderate = [](auto x, auto y) { return moderate(x, x) && moderate(y, y); };
constexpr auto exp_is_finite = []<class T>(T x, T) { return std::abs(x) < by_type<T>(88, 709); };
constexpr auto before_erfc_tail = []<class T>(T x, T) { return x < by_type<T>(8.5, 25.5); };
constexpr auto off_lgamma_zeros = []<class T>(T x, T) {
  return moderate(x, x) && (x > T{2.5} || (x > 0 && x < T{0.5}));
};
constexpr auto small_quotient = []<class T>(T x, T y) {
  return both_moderate(x, y) && std::abs(x) < std::abs(y) * by_type<T>(0x1p20, 0x1p48);
};

/// libm, without the global variable in which `lgamma` leaves a sign, or a fault in `pow`.
namespace libm {
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt,
    std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2, std::expm1, std::fmod,
    std::hypot, std::log, std::log10, std::log1p, std::log2, std::sin, std::sinh, std::tan,
    std::tanh;

double lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}
long double lgamma(long double x) {
  int sign = 0;
  return lgammal_r(x, &sign);
}

double pow(double x, double y) { return std::pow(x, y); }
/// glibc's long double pow(-inf, -2^63) is inf.
long double pow(long double x, long double y) {
  return std::isinf(x) ? std::pow(static_cast<double>(x), static_cast<double>(y)) : std::pow(x, y);
}
}  // namespace libm

template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

template <class T>
T element(const void* memory, int index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(memory) + index * sizeof(T), sizeof(T));
  return value;
}

/// SLEEF's `pow` overflows a little too early, but is right at its pole.
template <class Function, class T>
[[gnu::always_inline]] inline bool is_good(T x, T y, T result) {
  const bool is_bounded = static_cast<int>(!std::isinf(result)) | static_cast<int>(x == 0);
  [[clang::always_inline]] return Function::trusted(x, y) & is_bounded;
}

template <class Function, class T, Isa Level>
[[gnu::always_inline]] inline void evaluate_vector(void* out, const void* a, const void* b) {
  constexpr int lanes = vector_bytes(Level) / sizeof(T);
  constexpr int level = static_cast<int>(Level);
  using Vector = std::array<T, lanes>;
  Vector result;
  vector_calls[level](&result, a, b, Function::symbols[2 * level + std::is_same_v<T, double>]);
  int bad = 0;
#pragma clang loop vectorize_width(lanes) unroll(disable)
  for (int lane = 0; lane < lanes; ++lane)
    bad |= !is_good<Function>(element<T>(a, lane), element<T>(b, lane), result[lane]);
  for (int lane = 0; bad != 0 && lane < lanes; ++lane) {
    const T x = element<T>(a, lane);
    const T y = element<T>(b, lane);
    if (!is_good<Function>(x, y, result[lane]))
      result[lane] = static_cast<T>(Function::template exact<Wider<T>>(x, y));
  }
  std::memcpy(out, &result, sizeof result);
}

template <class Function, class T, Isa Level>
[[gnu::always_inline]] inline void evaluate(void* out, const void* a, const void* b,
                                            const void* /*c*/, std::int32_t count) {
  constexpr int lanes = vector_bytes(Level) / sizeof(T);
  if (jit::info(Function::op).arity == 1) b = a;
  std::array<T, lanes> x;
  std::array<T, lanes> y;
  for (int first = 0; first < count; first += lanes) {
    const int rest = count - first;
    const auto padded = [&](const void* memory, std::array<T, lanes>& spare) -> const void* {
      if (rest >= lanes) return static_cast<const T*>(memory) + first;
      for (int lane = 0; lane < lanes; ++lane)
        spare[lane] = element<T>(memory, first + std::min(lane, rest - 1));
      return &spare;
    };
    T* const results = static_cast<T*>(out) + first;
    evaluate_vector<Function, T, Level>(rest >= lanes ? results : x.data(), padded(a, x),
                                        padded(b, y));
    if (rest < lanes) std::memcpy(results, &x, rest * sizeof(T));
  }
}

template <class T>
void fused_multiply_add(void* out, const void* a, const void* b, const void* c,
                        std::int32_t count) {
  for (int index = 0; index < count; ++index) {
    const T result = std::fma(element<T>(a, index), element<T>(b, index), element<T>(c, index));
    std::memcpy(static_cast<char*>(out) + index * sizeof(T), &result, sizeof(T));
  }
}

#define INGOT_DEFINE(row, name, ulp, domain)                                \
  struct Function_##row {                                                   \
    static constexpr Op op = Op::row;                                       \
    static constexpr Symbol symbols[] = {INGOT_SLEEF_SYMBOLS(name, ulp, )}; \
    static constexpr auto trusted = domain;                                 \
    template <class T>                                                      \
    static T exact(T x, T y) {                                              \
      if constexpr (jit::info(op).arity == 1) {                             \
        return libm::name(x);                                               \
      } else {                                                              \
        return libm::name(x, y);                                            \
      }                                                                     \
    }                                                                       \
  };
INGOT_LIBRARY_FUNCTIONS(INGOT_DEFINE)
#undef INGOT_DEFINE

template <class T, Isa Level>
LibraryFunction find(Op op) {
  switch (op) {
#define INGOT_CASE(row, ...) \
  case Op::row: return instance<Level, evaluate<Function_##row, T, Level>>();
    INGOT_LIBRARY_FUNCTIONS(INGOT_CASE)
#undef INGOT_CASE
    case Op::fma: return fused_multiply_add<T>;
    default: fail<InternalError>("internal error: {} is no library function", jit::info(op).name);
  }
}

template <class T>
LibraryFunction find(Op op, Isa isa) {
  if (isa == Isa::sse42) return find<T, Isa::sse42>(op);
  return isa == Isa::avx2 ? find<T, Isa::avx2>(op) : find<T, Isa::avx512>(op);
}

}  // namespace

LibraryFunction library_function(Op op, DType type, Isa isa) {
  ensure(type == float32 || type == float64, "a library function of float32 or float64");
  return type == float32 ? find<float>(op, isa) : find<double>(op, isa);
}

}  // namespace ingot::cpu
