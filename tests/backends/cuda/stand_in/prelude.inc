// CUDA's built-ins as host C++. It follows kernel_interface.h and precedes each kernel's source.

namespace stand_in {

static Machine* machine;

struct CheckedAssignment {
  void operator=(const CheckedAssignment&) {}
};

template <class T, T... values> struct List {};

template <class Function> struct Signature;
template <class... Types> struct Signature<void(Types...)> {
  static constexpr unsigned count = sizeof...(Types);
  static constexpr Parameter parameters[] = {{sizeof(Types), __is_pointer(Types)}..., {}};

  template <unsigned... k>
  static void call(void (*kernel)(Types...), const unsigned long* words, List<unsigned, k...>) {
    kernel(*(const Types*)(words + k)...);
  }
  template <void (*kernel)(Types...)> static void run(const unsigned long* words) {
    call(kernel, words, __make_integer_seq<List, unsigned, count>());
  }
};

}  // namespace stand_in

// The linker gathers shared memory between these two, so that the driver can measure and spoil it.
extern "C" __attribute__((weak)) char __start_shared_memory[], __stop_shared_memory[];

#define STAND_IN_EXPORT(name)                                                         \
  using StandInSignature = stand_in::Signature<decltype(name)>;                       \
  extern "C" const stand_in::Kernel stand_in_kernel = {                               \
      &stand_in::machine,          StandInSignature::parameters, StandInSignature::count, \
      StandInSignature::run<name>, __start_shared_memory,        __stop_shared_memory};

// The compiler's checks call these.
extern "C" __attribute__((visibility("hidden"))) void __ubsan_handle_type_mismatch_minimal_abort() {
  stand_in::machine->trap(716);
}
extern "C" __attribute__((visibility("hidden"))) void __ubsan_handle_out_of_bounds_minimal_abort() {
  stand_in::machine->trap(700);
}

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
#define __shared__ static __attribute__((section("shared_memory")))

#define threadIdx (stand_in::machine->thread)
#define blockIdx (stand_in::machine->block)
#define __syncthreads() stand_in::machine->barrier(__LINE__)
inline unsigned __shfl_sync(unsigned mask, unsigned value, int lane, int width = 32) {
  return stand_in::machine->shuffle(mask, value, lane, width);
}
#define __syncwarp(mask) __shfl_sync(mask, 0, 0, 1)

#define INGOT_HALF_CONVERSIONS
inline float from_half(unsigned short bits) { return stand_in::machine->from_half(bits); }
inline unsigned short to_half(float value) { return stand_in::machine->to_half(value); }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

// Threads take turns, so nothing can come between a read and a write.
#define STAND_IN_ATOMIC_ADD(T) \
  inline T atomicAdd(T* address, T value) { T old = *address; *address = old + value; return old; }
STAND_IN_ATOMIC_ADD(unsigned)
STAND_IN_ATOMIC_ADD(unsigned long long)
STAND_IN_ATOMIC_ADD(double)

// In global memory the hardware flushes the subnormal operands and results of this one.
inline float atomicAdd(float* address, float value) {
  const bool shared = (char*)address >= __start_shared_memory && (char*)address < __stop_shared_memory;
  const auto flush = [shared](float x) {
    return !shared && __builtin_fabsf(x) < __FLT_MIN__ ? __builtin_copysignf(0, x) : x;
  };
  const float old = *address;
  *address = flush(flush(old) + flush(value));
  return old;
}

template <class T>
T atomicCAS(T* address, decltype(+*address) expected, decltype(+*address) value) {
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}

#define STAND_IN_UNARY(name) double name(double); float name##f(float);
#define STAND_IN_BINARY(name) double name(double, double); float name##f(float, float);
extern "C" {
STAND_IN_UNARY(fabs) STAND_IN_UNARY(sqrt) STAND_IN_UNARY(cbrt)
STAND_IN_UNARY(ceil) STAND_IN_UNARY(floor) STAND_IN_UNARY(rint) STAND_IN_UNARY(trunc)
STAND_IN_UNARY(exp) STAND_IN_UNARY(exp2) STAND_IN_UNARY(expm1)
STAND_IN_UNARY(log) STAND_IN_UNARY(log1p) STAND_IN_UNARY(log2) STAND_IN_UNARY(log10)
STAND_IN_UNARY(sin) STAND_IN_UNARY(cos) STAND_IN_UNARY(tan)
STAND_IN_UNARY(asin) STAND_IN_UNARY(acos) STAND_IN_UNARY(atan)
STAND_IN_UNARY(sinh) STAND_IN_UNARY(cosh) STAND_IN_UNARY(tanh)
STAND_IN_UNARY(asinh) STAND_IN_UNARY(acosh) STAND_IN_UNARY(atanh)
STAND_IN_UNARY(erf) STAND_IN_UNARY(erfc) STAND_IN_UNARY(lgamma)
STAND_IN_BINARY(atan2) STAND_IN_BINARY(copysign) STAND_IN_BINARY(fmod) STAND_IN_BINARY(hypot)
STAND_IN_BINARY(fmin) STAND_IN_BINARY(fmax) STAND_IN_BINARY(pow)
double fma(double, double, double);
float fmaf(float, float, float);
}
