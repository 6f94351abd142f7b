// The calls of cuSOLVER that Ingot makes, with their documented demands. Whatever a routine may
// overwrite becomes NaN, and vectors have the other sign than LAPACK's.
#include "tests/backends/cuda/stand_in/injection.h"
#include "tests/backends/cuda/stand_in/lapack.h"

namespace {

using namespace stand_in;

constexpr int invalid_value = 3;
constexpr int lower = 0;
constexpr int jacobi_side = 32;

struct Solver {
  void* stream = nullptr;
};

enum class Jacobi { for_eigh, for_svd };

int work_size(int m, int n, int count = 1) { return 8 * (m + n) * count; }

template <class T>
void spoil(Solver* solver, T* device, int count) {
  put(solver->stream, device, std::vector<T>(count, NAN));
}

/// Gives LAPACK a work area of its own.
template <class T>
std::vector<T> use_work(Solver* solver, T* work, int size, int needed) {
  demand(size >= needed);
  spoil(solver, work, size);
  return std::vector<T>(needed);
}

/// An iteration may never end on anything else.
template <class T>
void demand_finite(const std::vector<T>& values) {
  demand(std::ranges::all_of(values, [](T x) { return std::isfinite(std::abs(x)); }));
}

template <class T>
std::vector<T> negated(std::vector<T> values) {
  for (T& x : values) x = -x;
  return values;
}

template <class T>
void cholesky(Solver* solver, int fill, int n, T* device, int lda, int* info) {
  demand(fill == lower);
  Mirror<T> a = matrix(solver->stream, device, n, n, lda);
  put(solver->stream, info, {lapack<T>("potrf", 'L', n, a, lda)});
  for (int column = 1; column < n; ++column) std::fill_n(&a[column * lda], column, NAN);
  a.put_back();
}

template <class T>
void diagonalise(Solver* solver, int with_vectors, int fill, int n, T* device, int lda,
                 Real<T>* values, int* info) {
  demand(fill == lower);
  Mirror<T> a = matrix(solver->stream, device, n, n, lda);
  demand_finite(a);
  std::vector<Real<T>> w(n);
  std::vector<T> work(work_size(n, n));
  const auto call = [&](const char* name, auto&&... more) {
    return lapack<T>(name, 'V', 'L', n, a, lda, w, work, work_size(n, n), more...);
  };
  const int status = is_real<T> ? call("syev") : call("heev", std::vector<Real<T>>(3 * n));
  put(solver->stream, info, {status + injected_error("convergence")});
  put(solver->stream, values, w);
  with_vectors ? put(solver->stream, device, negated<T>(a)) : spoil(solver, device, a.size());
}

/// Gives U and Vh, with `kept` columns of U.
template <class T>
std::pair<std::vector<T>, std::vector<T>> decompose(Solver* solver, int m, int n, int kept,
                                                    T* device, int lda, Real<T>* values,
                                                    int* info) {
  Mirror<T> a = matrix(solver->stream, device, m, n, lda);
  demand(m >= n);
  demand_finite(a);
  std::vector<Real<T>> s(n);
  std::vector<T> u(m * kept), vh(n * n), work(work_size(m, n));
  const auto call = [&](auto&&... more) {
    return lapack<T>("gesvd", kept == m ? 'A' : 'S', 'A', m, n, a, lda, s, u, m, vh, n, work,
                     work_size(m, n), more...);
  };
  const int status = is_real<T> ? call() : call(std::vector<Real<T>>(5 * n));
  put(solver->stream, info, {status + injected_error("convergence")});
  put(solver->stream, values, s);
  spoil(solver, device, a.size());
  return {negated(u), negated(vh)};
}

template <class T>
struct Routines {
  using R = Real<T>;

  static void potrf_size(Solver*, int, int n, T*, int, int* size) { *size = work_size(n, n); }
  static void potrf(Solver* solver, int fill, int n, T* a, int lda, T* work, int size, int* info) {
    use_work(solver, work, size, work_size(n, n));
    cholesky(solver, fill, n, a, lda, info);
  }
  static void potrf_batched(Solver* solver, int fill, int n, T** table, int lda, int* info,
                            int count) {
    for (T* const a : Mirror<T*>(solver->stream, table, count))
      cholesky(solver, fill, n, a, lda, info++);
  }

  static void general_size(Solver*, int m, int n, T*, int, int* size) { *size = work_size(m, n); }
  static void getrf(Solver* solver, int m, int n, T* a, int lda, T* work, int* pivots, int* info) {
    spoil(solver, work, work_size(m, n));
    stand_in::getrf(solver->stream, m, n, a, lda, pivots, info);
  }
  static void getrs(Solver* solver, int turn, int n, int sides, T* a, int lda, int* pivots, T* b,
                    int ldb, int* info) {
    stand_in::getrs(solver->stream, turn, n, sides, a, lda, pivots, b, ldb);
    put(solver->stream, info, {0});
  }

  static void geqrf(Solver* solver, int m, int n, T* device, int lda, T* scales, T* work, int size,
                    int* info) {
    Mirror<T> a = matrix(solver->stream, device, m, n, lda);
    Mirror<T> tau(solver->stream, scales, std::min(m, n));
    std::vector<T> own = use_work(solver, work, size, work_size(m, n));
    put(solver->stream, info, {lapack<T>("geqrf", m, n, a, lda, tau, own, work_size(m, n))});
    a.put_back();
    tau.put_back();
  }
  static void orgqr_size(Solver*, int m, int n, int, T*, int, T*, int* size) {
    *size = work_size(m, n, 2);
  }
  static void orgqr(Solver* solver, int m, int n, int k, T* device, int lda, T* scales, T* work,
                    int size, int* info) {
    demand(m >= n && n >= k);
    Mirror<T> a = matrix(solver->stream, device, m, n, lda);
    std::vector<T> own = use_work(solver, work, size, work_size(m, n, 2));
    put(solver->stream, info,
        {lapack<T>(is_real<T> ? "orgqr" : "ungqr", m, n, k, a, lda,
                   Mirror<T>(solver->stream, scales, k), own, work_size(m, n))});
    a.put_back();
  }

  static void gesvd_size(Solver*, int m, int n, int* size) { *size = work_size(m, n); }
  static void gesvd(Solver* solver, signed char job_u, signed char job_vh, int m, int n, T* a,
                    int lda, R* s, T* u, int ldu, T* vh, int ldvh, T* work, int size, R* reals,
                    int* info) {
    demand(job_u == job_vh && (job_u == 'A' || job_u == 'S' || job_u == 'N'));
    demand(ldu == m && ldvh == n);
    use_work(solver, work, size, work_size(m, n));
    if (n > 1) spoil(solver, reals, n - 1);
    const auto [left, right] = decompose(solver, m, n, job_u == 'A' ? m : n, a, lda, s, info);
    if (job_u == 'N') return;
    put(solver->stream, u, left);
    put(solver->stream, vh, right);
  }

  static void gesvdj_size(Solver*, int, int m, int n, T*, int, R*, T*, int, T*, int, int* size,
                          Jacobi*, int count) {
    *size = work_size(m, n, count);
  }
  /// It gives V itself, and writes U and V even if they are not wanted.
  static void gesvdj(Solver* solver, int with_vectors, int m, int n, T* a, int lda, R* s, T* u,
                     int ldu, T* v, int ldv, T* work, int size, int* info, Jacobi* options,
                     int count) {
    demand(*options == Jacobi::for_svd && std::max(m, n) <= jacobi_side && ldu == m && ldv == n);
    use_work(solver, work, size, work_size(m, n, count));
    for (int k = 0; k < count; ++k) {
      const auto [left, vh] = decompose(solver, m, n, m, a + k * lda * n, lda, s + k * n, info + k);
      std::vector<T> right(n * n);
      for (int at = 0; at < n * n; ++at) {
        right[at] = vh[at % n * n + at / n];
        if constexpr (!is_real<T>) right[at] = conj(right[at]);
      }
      put(solver->stream, u + k * m * m, left);
      put(solver->stream, v + k * n * n, right);
    }
    if (with_vectors) return;
    spoil(solver, u, count * m * m);
    spoil(solver, v, count * n * n);
  }

  static void syevd_size(Solver*, int, int, int n, T*, int, R*, int* size) {
    *size = work_size(n, n);
  }
  static void syevd(Solver* solver, int with_vectors, int fill, int n, T* a, int lda, R* w, T* work,
                    int size, int* info) {
    use_work(solver, work, size, work_size(n, n));
    diagonalise(solver, with_vectors, fill, n, a, lda, w, info);
  }

  static void syevj_size(Solver*, int, int, int n, T*, int, R*, int* size, Jacobi*, int count) {
    *size = work_size(n, n, count);
  }
  static void syevj(Solver* solver, int with_vectors, int fill, int n, T* a, int lda, R* w, T* work,
                    int size, int* info, Jacobi* options, int count) {
    demand(*options == Jacobi::for_eigh && n <= jacobi_side);
    use_work(solver, work, size, work_size(n, n, count));
    for (int k = 0; k < count; ++k)
      diagonalise(solver, with_vectors, fill, n, a + k * lda * n, lda, w + k * n, info + k);
  }
};

/// A routine as a function that returns its status.
template <auto routine, class... Parameters>
constexpr auto with_status(void (*)(Parameters...)) {
  return +[](Parameters... all) { return status_of(invalid_value, [&] { routine(all...); }); };
}

}  // namespace

// The loader calls a resolver to learn a symbol's address, so no signature is written twice.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPORT(symbol, routine)                                                               \
  void* resolve_##symbol() { return reinterpret_cast<void*>(with_status<routine>(routine)); } \
  __attribute__((ifunc("resolve_" #symbol))) void cusolverDn##symbol();
#define TYPED(routine, real_name, complex_name)                   \
  EXPORT(S##real_name, Routines<float>::routine)                  \
  EXPORT(D##real_name, Routines<double>::routine)                 \
  EXPORT(C##complex_name, Routines<std::complex<float>>::routine) \
  EXPORT(Z##complex_name, Routines<std::complex<double>>::routine)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

TYPED(potrf_size, potrf_bufferSize, potrf_bufferSize)
TYPED(potrf, potrf, potrf)
TYPED(potrf_batched, potrfBatched, potrfBatched)
TYPED(general_size, getrf_bufferSize, getrf_bufferSize)
TYPED(getrf, getrf, getrf)
TYPED(getrs, getrs, getrs)
TYPED(general_size, geqrf_bufferSize, geqrf_bufferSize)
TYPED(geqrf, geqrf, geqrf)
TYPED(orgqr_size, orgqr_bufferSize, ungqr_bufferSize)
TYPED(orgqr, orgqr, ungqr)
TYPED(gesvd_size, gesvd_bufferSize, gesvd_bufferSize)
TYPED(gesvd, gesvd, gesvd)
TYPED(gesvdj_size, gesvdjBatched_bufferSize, gesvdjBatched_bufferSize)
TYPED(gesvdj, gesvdjBatched, gesvdjBatched)
TYPED(syevd_size, syevd_bufferSize, heevd_bufferSize)
TYPED(syevd, syevd, heevd)
TYPED(syevj_size, syevjBatched_bufferSize, heevjBatched_bufferSize)
TYPED(syevj, syevjBatched, heevjBatched)

int cusolverDnCreate(Solver** solver) {
  if (const int error = injected_error(__func__)) return error;
  *solver = new Solver;
  return 0;
}

int cusolverDnSetStream(Solver* solver, void* stream) {
  solver->stream = stream;
  return 0;
}

int cusolverDnCreateSyevjInfo(Jacobi** options) {
  *options = new Jacobi(Jacobi::for_eigh);
  return 0;
}

int cusolverDnCreateGesvdjInfo(Jacobi** options) {
  *options = new Jacobi(Jacobi::for_svd);
  return 0;
}
}
