// The calls of cuBLAS and cuFFT that Ingot makes, from their definitions and with their documented
// demands. They reach the pretended GPU as any application would.
#include <dlfcn.h>

#include <complex>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <numbers>
#include <vector>

#include "tests/cuda/stand_in/injection.h"

namespace {

using Number = std::complex<double>;

template <class... Arguments>
bool driver(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(
             arguments...) == 0;
}

/// Copies in either direction, in the stream's order.
template <class T>
bool transfer(std::vector<T>& host, const void* device, void* stream, bool to_device) {
  const std::size_t bytes = host.size() * sizeof(T);
  void* pinned = nullptr;
  if (!driver("cuMemHostAlloc", &pinned, bytes, 0U)) return false;
  std::memcpy(pinned, host.data(), bytes);
  const bool copied = to_device ? driver("cuMemcpyHtoDAsync_v2", device, pinned, bytes, stream)
                                : driver("cuMemcpyDtoHAsync_v2", pinned, device, bytes, stream);
  const bool done = copied && driver("cuStreamSynchronize", stream);
  std::memcpy(host.data(), pinned, bytes);
  return driver("cuMemFreeHost", pinned) && done;
}

bool are_aligned(std::size_t bytes, const auto*... pointers) {
  return (reinterpret_cast<std::uintptr_t>(pointers) | ...) % bytes == 0;
}

struct Blas {
  void* stream = nullptr;
};

template <class T>
int gemm(Blas* blas, int turn_a, int turn_b, int m, int n, int k, const T* alpha, const T* a,
         int lda, long long a_step, const T* b, int ldb, long long b_step, const T* beta, T* c,
         int ldc, long long c_step, int count) {
  constexpr int invalid_value = 7;
  constexpr int execution_failed = 13;
  if (lda < (turn_a ? k : m) || ldb < (turn_b ? n : k) || ldc != m || *beta != T{})
    return invalid_value;
  if (!are_aligned(sizeof(T), a, b, c)) return execution_failed;
  for (long long problem = 0; problem < count; ++problem) {
    std::vector<T> left(turn_a ? (m - 1) * lda + k : (k - 1) * lda + m);
    std::vector<T> right(turn_b ? (k - 1) * ldb + n : (n - 1) * ldb + k);
    std::vector<T> product(m * n);
    if (!transfer(left, a + problem * a_step, blas->stream, false) ||
        !transfer(right, b + problem * b_step, blas->stream, false))
      return execution_failed;
    for (int at = 0; at < m * n * k; ++at) {
      const int i = at % m, j = at / m % n, term = at / m / n;
      product[j * m + i] += *alpha * left[turn_a ? i * lda + term : term * lda + i] *
                            right[turn_b ? term * ldb + j : j * ldb + term];
    }
    if (!transfer(product, c + problem * c_step, blas->stream, true)) return execution_failed;
  }
  return 0;
}

struct Plan {
  int length = 0;
  int type = 0;
  int count = 0;
  void* stream = nullptr;
  bool allocates = true;
  void* work_area = nullptr;

  [[nodiscard]] std::size_t work_bytes() const { return length > 2 ? 8UL * length * count : 0; }
};

std::mutex mutex;
std::map<int, Plan> plans;

template <class In, class Out>
bool transform(const Plan& plan, void* from, void* to, int direction) {
  constexpr bool from_real = std::is_floating_point_v<In>;
  constexpr bool to_real = std::is_floating_point_v<Out>;
  const int n = plan.length;
  const int given = to_real ? n / 2 + 1 : n;
  const int wanted = from_real ? n / 2 + 1 : n;
  std::vector<In> in(given * plan.count);
  std::vector<Out> out(wanted * plan.count);
  std::vector<char> rubbish(plan.allocates ? 0 : plan.work_bytes(), -1);
  if (!rubbish.empty() && !transfer(rubbish, plan.work_area, plan.stream, true)) return false;
  if (!are_aligned(std::max(sizeof(In), sizeof(Out)), from, to) ||
      !transfer(in, from, plan.stream, false))
    return false;
  for (int at = 0; at < wanted * plan.count; ++at) {
    Number total = 0;
    for (int k = 0; k < n; ++k) {
      const In* const row = &in[at / wanted * given];
      total += (k < given ? Number(row[k]) : conj(Number(row[n - k]))) *
               std::polar(1.0, (from_real ? -2
                                : to_real ? 2
                                          : 2 * direction) *
                                   std::numbers::pi * (at % wanted * k % n) / n);
    }
    if constexpr (to_real) {
      const In* const row = &in[at / wanted * given];
      const bool is_hermitian = row[0].imag() == 0 && (n % 2 != 0 || row[n / 2].imag() == 0);
      out[at] = is_hermitian ? total.real() : NAN;
    } else {
      out[at] = total;
    }
  }
  in.assign(in.size(), NAN);
  return transfer(out, to, plan.stream, true) &&
         (!to_real || transfer(in, from, plan.stream, true));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GEMM(letter, T)                                                                           \
  int cublas##letter##gemmStridedBatched(Blas* blas, int turn_a, int turn_b, int m, int n, int k, \
                                         const T* alpha, const T* a, int lda, long long a_step,   \
                                         const T* b, int ldb, long long b_step, const T* beta,    \
                                         T* c, int ldc, long long c_step, int count) {            \
    return gemm(blas, turn_a, turn_b, m, n, k, alpha, a, lda, a_step, b, ldb, b_step, beta, c,    \
                ldc, c_step, count);                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

GEMM(S, float)
GEMM(D, double)
GEMM(C, std::complex<float>)
GEMM(Z, Number)

int cublasCreate_v2(Blas** blas) {
  if (const int error = stand_in::injected_error(__func__)) return error;
  *blas = new Blas;
  return 0;
}

int cublasSetStream_v2(Blas* blas, void* stream) {
  blas->stream = stream;
  return 0;
}

int cufftCreate(int* plan) {
  static int latest = 0;
  const std::scoped_lock lock(mutex);
  plans[*plan = ++latest] = {};
  return 0;
}

int cufftSetAutoAllocation(int plan, int allocates) {
  const std::scoped_lock lock(mutex);
  plans.at(plan).allocates = allocates != 0;
  return 0;
}

int cufftMakePlanMany(int number, int rank, const int* lengths, const int* in_layout,
                      int /*stride*/, int /*distance*/, const int* out_layout, int /*stride*/,
                      int /*distance*/, int type, int count, std::size_t* work_bytes) {
  if (const int error = stand_in::injected_error(__func__)) return error;
  const std::scoped_lock lock(mutex);
  Plan& plan = plans.at(number);
  plan = {lengths[0], type, count, plan.stream, plan.allocates};
  *work_bytes = plan.work_bytes();
  return rank == 1 && in_layout == nullptr && out_layout == nullptr ? 0 : 4;
}

int cufftSetWorkArea(int plan, void* area) {
  const std::scoped_lock lock(mutex);
  plans.at(plan).work_area = area;
  return 0;
}

int cufftSetStream(int plan, void* stream) {
  const std::scoped_lock lock(mutex);
  plans.at(plan).stream = stream;
  return 0;
}

int cufftXtExec(int number, void* from, void* to, int direction) {
  using Single = std::complex<float>;
  const std::map<int, decltype(&transform<float, Single>)> by_type = {
      {0x2a, transform<float, Single>},  {0x2c, transform<Single, float>},
      {0x29, transform<Single, Single>}, {0x6a, transform<double, Number>},
      {0x6c, transform<Number, double>}, {0x69, transform<Number, Number>}};
  const std::scoped_lock lock(mutex);
  const Plan& plan = plans.at(number);
  return by_type.at(plan.type)(plan, from, to, direction) ? 0 : 6;
}

int cufftDestroy(int plan) {
  const std::scoped_lock lock(mutex);
  return plans.erase(plan) == 1 ? 0 : 1;
}
}
