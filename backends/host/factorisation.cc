// The procedures of LAPACK. Each matrix is copied to column-major scratch, which LAPACK overwrites.
#include <algorithm>
#include <climits>
#include <cmath>
#include <vector>

#include "backends/host/blas.h"
#include "backends/host/families.h"
#include "backends/host/panels.h"
#include "backends/host/thread_pool.h"
#include "backends/host/tiny_matrices.h"
#include "backends/host/tridiagonal.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::host {
namespace {

using jit::Procedure;

bool takes_panels(const jit::LibraryCall& call) {
  constexpr std::array procedures = {Procedure::cholesky, Procedure::solve, Procedure::determinant,
                                     Procedure::lu, Procedure::qr};
  const bool is_symmetric =
      (call.procedure == Procedure::eigh || call.procedure == Procedure::eigvalsh) &&
      !jit::is_complex(call.operands[0].type);
  return (is_symmetric || std::ranges::count(procedures, call.procedure) > 0) &&
         suits_panels(call.operands[0].extent(-2), call.operands[0].extent(-1));
}

/// Column-major.
template <class T>
struct Matrix {
  Matrix(int rows, int columns)
      : rows(rows), columns(columns), values(static_cast<std::size_t>(rows) * columns) {}

  T& operator()(std::int64_t row, std::int64_t column) { return values[column * rows + row]; }
  T* data() { return values.data(); }

  /// Calls `visit(row, column)` a few rows at a time, which suits both layouts.
  void for_each(auto visit, int threads = 1) const {
    const auto visit_bands = [&](std::int64_t begin, std::int64_t end) {
      for (int first = 16 * static_cast<int>(begin); first < 16 * end; first += 16) {
        for (int column = 0; column < columns; ++column) {
          for (int row = first; row < std::min(first + 16, rows); ++row) visit(row, column);
        }
      }
    };
    const int bands = (rows + 15) / 16;
    threads > 1 && suits_panels(rows, columns)
        ? for_each_range(bands, 64.0 * columns, threads, visit_bands)
        : visit_bands(0, bands);
  }

  int rows;
  int columns;
  std::vector<T> values;
};

template <class T>
class Solver {
 public:
  using Real = decltype(std::abs(T{}));
  using Complex = std::complex<Real>;
  static constexpr bool is_real = Fortran<T>::is_real;

  struct Routines {
    Fortran<T> potrf{"potrf"}, getrf{"getrf"}, getrs{"getrs"}, geqrf{"geqrf"},
        orgqr{"orgqr", "ungqr"}, gesdd{"gesdd"}, syevd{"syevd", "heevd"}, geev{"geev"};
  };

  Solver(const Routines& lapack, const Problems& problems, std::int64_t problem)
      : lapack_(lapack),
        problems_(problems),
        problem_(problem),
        a_(load(0)),
        m_(a_.rows),
        n_(a_.columns) {
    if (takes_panels(problems.call)) panels_.emplace(a_.data(), m_, n_, problems.threads);
  }

  void run() {
    const Procedure procedure = problems_.call.procedure;
    switch (procedure) {
      case Procedure::cholesky: return cholesky();
      case Procedure::solve: return solve();
      case Procedure::determinant: return determinant();
      case Procedure::lu: return lu();
      case Procedure::qr: return qr();
      case Procedure::svd:
      case Procedure::svdvals: return svd(procedure == Procedure::svd);
      case Procedure::eigh:
      case Procedure::eigvalsh: return eigh(procedure == Procedure::eigh);
      default: return eig(procedure == Procedure::eig);
    }
  }

 private:
  [[nodiscard]] Matrix<T> load(int k) const {
    const jit::Window& window = problems_.call.operands[k];
    const T* const from = problems_.operand<T>(k, problem_);
    const std::int64_t down = window.stride(-2);
    const std::int64_t across = window.stride(-1);
    Matrix<T> matrix(static_cast<int>(window.extent(-2)), static_cast<int>(window.extent(-1)));
    matrix.for_each(
        [&](int row, int column) { matrix(row, column) = from[row * down + column * across]; },
        problems_.threads);
    return matrix;
  }

  /// Appends to the result, as elements of type `Out`.
  template <class Out = T, class In>
  void give(Matrix<In>& matrix) {
    const std::int64_t each = jit::element_count(problems_.call.result.shape) / problems_.count();
    Out* const to = problems_.result<Out>() + problem_ * each + given_;
    matrix.for_each([&](std::int64_t row,
                        int column) { to[row * matrix.columns + column] = matrix(row, column); },
                    problems_.threads);
    given_ += std::ssize(matrix.values);
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    refuse_matrix(problems_.call, problem_, fault);
  }

  /// The iterative methods may print, or never end, on anything else.
  void require_finite() const {
    const auto is_finite = [](T x) {
      return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
    };
    if (!std::ranges::all_of(a_.values, is_finite)) refuse(jit::not_finite);
  }

  void clear_upper_triangle() {
    for (int column = 1; column < n_; ++column) std::fill_n(&a_(0, column), column, T{});
  }

  template <class Element>
  [[nodiscard]] std::vector<Element> workspace(double size) const {
    if (size < 0 || size >= INT_MAX) refuse("is too large for LAPACK's 32-bit integers");
    return std::vector<Element>(static_cast<std::size_t>(size) + 1);
  }

  /// Asks `call(work, size)` how much it needs, and then gives it that.
  void with_workspace(auto call) {
    T wanted{};
    call(&wanted, -1);
    // A float may have rounded the size down.
    std::vector<T> work = workspace<T>(std::real(wanted) * (1 + 0x1p-22));
    call(work.data(), static_cast<int>(work.size()));
    if (info_ != 0) refuse("did not converge");
  }

  void cholesky() {
    panels_ ? void(info_ = panels_->potrf()) : lapack_.potrf('L', n_, a_.data(), n_, &info_);
    if (info_ != 0) refuse(jit::not_positive_definite(info_));
    clear_upper_triangle();
    give(a_);
  }

  std::vector<int> factor() {
    std::vector<int> pivots(std::min(m_, n_));
    panels_ ? void(info_ = panels_->getrf(pivots.data()))
            : lapack_.getrf(m_, n_, a_.data(), m_, pivots.data(), &info_);
    return pivots;
  }

  void solve() {
    std::vector<int> pivots = factor();
    if (info_ != 0) refuse(jit::singular);
    Matrix<T> b = load(1);
    panels_ ? panels_->getrs(pivots.data(), b.data(), b.columns)
            : lapack_.getrs('N', n_, b.columns, a_.data(), n_, pivots.data(), b.data(), n_, &info_);
    give(b);
  }

  void determinant() {
    const std::vector<int> pivots = factor();
    Matrix<T> answers(1, 3);
    // The product keeps its exponent apart, so that it overflows only if the answer does.
    long double fraction = 1;
    std::int64_t exponent = 0;
    T sign = 1;
    for (int k = 0; k < n_ && info_ == 0; ++k) {
      const Real size = std::abs(a_(k, k));
      const T direction = is_real && std::isinf(size)
                              ? T(std::copysign(Real{1}, std::real(a_(k, k))))
                              : a_(k, k) / size;
      sign *= pivots[k] == k + 1 ? direction : -direction;
      int shift = 0;
      fraction = std::frexp(fraction * size, &shift);
      exponent += std::isfinite(fraction) ? shift : 0;
    }
    if (info_ != 0) sign = fraction = 0;
    const auto size = static_cast<Real>(std::scalbln(fraction, exponent));
    answers.values = {sign * size, sign,
                      static_cast<Real>(std::log(fraction) + exponent * std::log(2.0L))};
    give(answers);
  }

  void lu() {
    Matrix<T> order(1, m_);
    for (int k = 0; k < m_; ++k) order.values[k] = static_cast<Real>(k);
    for (int k = 0; const int pivot : factor())
      std::swap(order.values[k++], order.values[pivot - 1]);
    give(a_);
    give(order);
  }

  void reflect_whole(Matrix<T>& q) {
    const int reflections = std::min(m_, n_);
    std::vector<T> scales(reflections);
    with_workspace([&](T* work, int size) {
      lapack_.geqrf(m_, n_, a_.data(), m_, scales.data(), work, size, &info_);
    });
    std::copy_n(a_.data(), std::int64_t{m_} * reflections, q.data());
    with_workspace([&](T* work, int size) {
      lapack_.orgqr(m_, q.columns, reflections, q.data(), m_, scales.data(), work, size, &info_);
    });
  }

  void qr() {
    const int kept = problems_.call.option ? m_ : std::min(m_, n_);
    Matrix<T> q(m_, kept);
    panels_ ? panels_->qr(q.data(), kept) : reflect_whole(q);
    Matrix<T> r(kept, n_);
    r.for_each(
        [&](int row, int column) { r(row, column) = row <= column ? a_(row, column) : T{}; });
    give(q);
    give(r);
  }

  void svd(bool with_vectors) {
    require_finite();
    const int k = std::min(m_, n_);
    const char job = !with_vectors ? 'N' : problems_.call.option ? 'A' : 'S';
    Matrix<Real> values(1, k);
    Matrix<T> u(m_, job == 'A' ? m_ : job == 'S' ? k : 0);
    Matrix<T> vh(job == 'A' ? n_ : job == 'S' ? k : 1, with_vectors ? n_ : 0);
    std::vector<int> integers(std::size_t{8} * k);
    const double for_vectors = with_vectors ? std::max(5.0 * k, 2.0 * (std::max(m_, n_) + k)) : 0;
    std::vector<Real> reals = workspace<Real>(is_real ? 0 : (for_vectors + 7) * k);
    with_workspace([&](T* work, int size) {
      const auto call = [&](auto... more) {
        lapack_.gesdd(job, m_, n_, a_.data(), m_, values.data(), u.data(), m_, vh.data(), vh.rows,
                      work, size, more..., integers.data(), &info_);
      };
      is_real ? call() : call(reals.data());
    });
    give(values);
    give(u);
    give(vh);
  }

  void eigh(bool with_vectors) {
    clear_upper_triangle();
    require_finite();
    Matrix<Real> values(1, n_);
    if constexpr (is_real) {
      if (panels_) {
        Matrix<T> vectors(n_, with_vectors ? n_ : 0);
        Tridiagonal<T> problem(a_.data(), n_, problems_.threads);
        if (!problem.solve(values.data(), with_vectors ? vectors.data() : nullptr))
          refuse("did not converge");
        give(values);
        return give(vectors);
      }
    }
    std::vector<int> integers(std::size_t{5} * n_ + 3);
    std::vector<Real> reals = workspace<Real>(is_real ? 0 : (with_vectors ? 2.0 * n_ + 5 : 1) * n_);
    with_workspace([&](T* work, int size) {
      const auto call = [&](auto... more) {
        lapack_.syevd(with_vectors ? 'V' : 'N', 'L', n_, a_.data(), n_, values.data(), work, size,
                      more..., integers.data(), static_cast<int>(integers.size()), &info_);
      };
      is_real ? call() : call(reals.data(), static_cast<int>(reals.size()));
    });
    give(values);
    if (with_vectors) give(a_);
  }

  void eig(bool with_vectors) {
    require_finite();
    const char job = with_vectors ? 'V' : 'N';
    Matrix<Complex> values(1, n_);
    Matrix<Complex> vectors(n_, with_vectors ? n_ : 0);
    std::vector<Real> reals(std::size_t{2} * n_);
    T unused{};
    if constexpr (is_real) {
      Matrix<T> packed(n_, vectors.columns);
      const Real* const imaginary = &reals[n_];
      with_workspace([&](T* work, int size) {
        lapack_.geev('N', job, n_, a_.data(), n_, reals.data(), &reals[n_], &unused, 1,
                     packed.data(), n_, work, size, &info_);
      });
      for (int k = 0; k < n_; ++k) values(0, k) = {reals[k], imaginary[k]};
      // A conjugate pair's vectors are stored as a real and an imaginary column.
      vectors.for_each([&](int row, int k) {
        vectors(row, k) = imaginary[k] > 0   ? Complex(packed(row, k), packed(row, k + 1))
                          : imaginary[k] < 0 ? Complex(packed(row, k - 1), -packed(row, k))
                                             : Complex(packed(row, k));
      });
    } else {
      with_workspace([&](T* work, int size) {
        lapack_.geev('N', job, n_, a_.data(), n_, values.data(), &unused, 1, vectors.data(), n_,
                     work, size, reals.data(), &info_);
      });
    }
    give<Complex>(values);
    give<Complex>(vectors);
  }

  const Routines& lapack_;
  const Problems& problems_;
  std::int64_t problem_;
  Matrix<T> a_;
  int m_;
  int n_;
  std::optional<Panels<T>> panels_;
  int info_ = 0;
  std::int64_t given_ = 0;
};

/// LAPACK works out its workspaces in 32 bits too, and overruns one whose size has wrapped around.
bool fits_integers(Procedure procedure, const jit::Window& matrix) {
  const auto [least, most] = std::minmax({matrix.extent(-2), matrix.extent(-1)});
  if (most > INT_MAX / 8) return false;
  if (procedure == Procedure::svd) return (4 * least + 7) * least + most < INT_MAX;
  return procedure != Procedure::eigh || (2 * least + 6) * least + 1 < INT_MAX;
}

}  // namespace

Body factorisation(const jit::LibraryCall& call) {
  for (const jit::Window& operand : call.operands) {
    if (fits_integers(call.procedure, operand)) continue;
    fail<ShapeError>("{}: shape {} is too large for LAPACK's 32-bit integers",
                     to_string(call.procedure), to_string(Shape(operand.shape)));
  }
  const auto elements =
      static_cast<double>(call.operands[0].extent(-2) * call.operands[0].extent(-1));
  const double work = (suits_lanes(call) ? 30 : 1000) + elements * std::sqrt(elements);
  return for_inexact_type(call.operands[0].type, [&]<class T>(T /*type*/) -> Body {
    return [lapack = typename Solver<T>::Routines(), work](const Problems& problems) {
      for_each_range(
          problems.count(), work, problems.threads, [&](std::int64_t begin, std::int64_t end) {
            // A thread that waits for others must not hold one of OpenBLAS's seats.
            std::optional<SerialBlas> serial;
            if (!takes_panels(problems.call)) serial.emplace();
            const auto solve = [&](std::int64_t k) { Solver<T>(lapack, problems, k).run(); };
            if (suits_lanes(problems.call)) return factorise_on_lanes(problems, begin, end, solve);
            for (std::int64_t k = begin; k < end; ++k) solve(k);
          });
    };
  });
}

}  // namespace ingot::host
