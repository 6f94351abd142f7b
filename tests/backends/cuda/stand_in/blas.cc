// The calls of cuBLAS that Ingot makes, from their definitions and with their documented demands.
#include <bit>

#include "tests/backends/cuda/stand_in/injection.h"
#include "tests/backends/cuda/stand_in/lapack.h"

namespace {

using namespace stand_in;
using Single = std::complex<float>;
using Number = std::complex<double>;

constexpr int invalid_value = 7;
constexpr int not_supported = 15;

/// The values of `cudaDataType` and `cublasComputeType_t`.
enum Type : int { r32 = 0, r64 = 1, r16 = 2, i8 = 3, c32 = 4, c64 = 5, i32 = 10, b16 = 14 };
enum Compute : int { in_32f = 68, in_64f = 70, in_32i = 72 };

struct Blas {
  void* stream = nullptr;
  int math = 0;
};

struct Bfloat {
  Bfloat() = default;
  explicit Bfloat(float x) {
    const auto wide = std::bit_cast<std::uint32_t>(x);
    bits = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

  std::uint16_t bits = 0;
};

struct Factor {
  const void* first;
  bool turned;
  int leading;
  long long step;
};

struct Product {
  Blas* blas;
  int m, n, k, count;
  const void *alpha, *beta;
  Factor a, b;
  void* c;
  int ldc;
  long long c_step;
};

template <class In, class Sum, class Out>
void multiply(const Product& p) {
  void* const stream = p.blas->stream;
  demand(p.ldc == p.m && are_aligned(sizeof(Out), p.c));
  demand(*static_cast<const Sum*>(p.alpha) == Sum(1) && *static_cast<const Sum*>(p.beta) == Sum());
  // Unless the math mode forbids it, the two halves of a sum are rounded to the result's type.
  const int half = (p.blas->math & 16) != 0 ? -1 : p.k / 2;
  for (long long problem = 0; problem < p.count; ++problem) {
    const auto read = [&](const Factor& x, int rows, int columns) {
      if (x.turned) std::swap(rows, columns);
      return matrix(stream, static_cast<const In*>(x.first) + problem * x.step, rows, columns,
                    x.leading);
    };
    const Mirror<In> left = read(p.a, p.m, p.k);
    const Mirror<In> right = read(p.b, p.k, p.n);
    std::vector<Out> product(p.m * p.n);
    for (int at = 0; at < p.m * p.n; ++at) {
      const int i = at % p.m, j = at / p.m;
      Sum total = {};
      for (int term = 0; term < p.k; ++term) {
        if (term == half) total = Sum(Out(total));
        total += Sum(left[p.a.turned ? i * p.a.leading + term : term * p.a.leading + i]) *
                 Sum(right[p.b.turned ? term * p.b.leading + j : j * p.b.leading + term]);
      }
      product[at] = Out(total);
    }
    put(stream, static_cast<Out*>(p.c) + problem * p.c_step, product);
  }
}

/// What the tensor cores need of int8 on every architecture.
bool suits_int8(const Product& p) {
  return p.a.turned && !p.b.turned && are_aligned(4, p.a.first, p.b.first, p.c) &&
         (p.m | p.k | p.a.leading | p.b.leading | p.ldc | p.a.step | p.b.step) % 4 == 0;
}

template <class T>
int getrf_batched(Blas* blas, int n, T* const* table, int lda, int* pivots, int* info, int count) {
  return status_of(invalid_value, [&] {
    for (T* const a : Mirror<T*>(blas->stream, table, count)) {
      getrf(blas->stream, n, n, a, lda, pivots, info++);
      pivots += n;
    }
  });
}

/// Its `info` is on the host.
template <class T>
int getrs_batched(Blas* blas, int turn, int n, int sides, T* const* left, int lda,
                  const int* pivots, T* const* right, int ldb, int* info, int count) {
  *info = 0;
  return status_of(invalid_value, [&] {
    const Mirror<T*> a(blas->stream, left, count);
    const Mirror<T*> b(blas->stream, right, count);
    for (int k = 0; k < count; ++k)
      getrs(blas->stream, turn, n, sides, a[k], lda, pivots + k * n, b[k], ldb);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TYPED(letter, T)                                                                         \
  int cublas##letter##getrfBatched(Blas* blas, int n, T* const* a, int lda, int* pivots,         \
                                   int* info, int count) {                                       \
    return getrf_batched(blas, n, a, lda, pivots, info, count);                                  \
  }                                                                                              \
  int cublas##letter##getrsBatched(Blas* blas, int turn, int n, int sides, T* const* a, int lda, \
                                   const int* pivots, T* const* b, int ldb, int* info,           \
                                   int count) {                                                  \
    return getrs_batched(blas, turn, n, sides, a, lda, pivots, b, ldb, info, count);             \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

TYPED(S, float)
TYPED(D, double)
TYPED(C, Single)
TYPED(Z, Number)

int cublasGemmStridedBatchedEx(Blas* blas, int turn_a, int turn_b, int m, int n, int k,
                               const void* alpha, const void* a, Type a_type, int lda,
                               long long a_step, const void* b, Type b_type, int ldb,
                               long long b_step, const void* beta, void* c, Type c_type, int ldc,
                               long long c_step, int count, Compute compute, int algorithm) {
  constexpr struct {
    Type factors, result;
    Compute compute;
    void (*run)(const Product&);
  } supported[] = {{i8, i32, in_32i, multiply<std::int8_t, std::int32_t, std::int32_t>},
                   {r16, r16, in_32f, multiply<_Float16, float, _Float16>},
                   {r16, r32, in_32f, multiply<_Float16, float, float>},
                   {b16, b16, in_32f, multiply<Bfloat, float, Bfloat>},
                   {b16, r32, in_32f, multiply<Bfloat, float, float>},
                   {r32, r32, in_32f, multiply<float, float, float>},
                   {r64, r64, in_64f, multiply<double, double, double>},
                   {c32, c32, in_32f, multiply<Single, Single, Single>},
                   {c64, c64, in_64f, multiply<Number, Number, Number>}};
  const Factor left = {a, turn_a != 0, lda, a_step};
  const Factor right = {b, turn_b != 0, ldb, b_step};
  const Product product = {blas, m, n, k, count, alpha, beta, left, right, c, ldc, c_step};
  if (algorithm != -1 || a_type != b_type || (a_type == i8 && !suits_int8(product)))
    return not_supported;
  for (const auto& row : supported) {
    if (row.factors == a_type && row.result == c_type && row.compute == compute)
      return status_of(invalid_value, [&] { row.run(product); });
  }
  return not_supported;
}

int cublasCreate_v2(Blas** blas) {
  if (const int error = injected_error(__func__)) return error;
  *blas = new Blas;
  return 0;
}

int cublasSetStream_v2(Blas* blas, void* stream) {
  blas->stream = stream;
  return 0;
}

// The low bits would allow TF32 and the like.
int cublasSetMathMode(Blas* blas, int math) {
  blas->math = math;
  return (math & ~16) == 0 ? 0 : not_supported;
}
}
