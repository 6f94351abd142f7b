// Factorisations by cuSOLVER. Kernels copy the matrices to column-major areas of the pool, which it
// overwrites, and from there to the result. Only the statuses come to the host.
#include <algorithm>
#include <climits>

#include "backends/cuda/families.h"
#include "backends/cuda/matrix_kernels.h"
#include "backends/cuda/solver_run.h"
#include "backends/host/procedures.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/observe/events.h"

namespace ingot::cuda {
namespace {

using jit::Procedure;
using jit::Window;
using Part = CopyOptions::Part;

/// The batched Jacobi routines take no larger side.
constexpr std::int64_t jacobi_side = 32;
/// A batched LU or Cholesky gives each matrix few threads, so a larger one needs more company.
constexpr std::int64_t batched_side = 512;
constexpr std::int64_t side_per_matrix = 32;
/// With no batched routine, more than a few matrices below this size are faster on the host.
constexpr std::int64_t few_matrices = 8;
constexpr std::int64_t small_elements = 256 * 256;

bool iterates(Procedure procedure) { return procedure >= Procedure::svd; }

bool is_batched(const jit::LibraryCall& call) {
  const Window& a = call.operands[0];
  const std::int64_t side = std::max(a.extent(-2), a.extent(-1));
  if (a.problems(2) == 1 || call.procedure == Procedure::qr) return false;
  if (iterates(call.procedure)) return side <= jacobi_side;
  return side <= batched_side && jit::ceil_divide(side, side_per_matrix) <= a.problems(2);
}

Window transposed(Window window) {
  std::swap(window.shape.end()[-1], window.shape.end()[-2]);
  std::swap(window.strides.end()[-1], window.strides.end()[-2]);
  return window;
}

/// The top left of each matrix.
Window corner(Window window, std::int64_t rows, std::int64_t columns) {
  window.shape.end()[-2] = rows;
  window.shape.end()[-1] = columns;
  return window;
}

using Body = std::function<void(SolverRun&)>;

/// Compiles the kernels of a call, and gives what each launch does with them.
class Binder {
 public:
  Binder(Libraries& owner, const jit::LibraryCall& call)
      : owner_(owner),
        call_(call),
        api_(*cusolver()),
        solver_(owner.solver()),
        type_(call.result.type),
        count_(call.operands[0].problems(2)),
        m_(static_cast<int>(call.operands[0].extent(-2))),
        n_(static_cast<int>(call.operands[0].extent(-1))),
        is_batched_(is_batched(call)) {
    if (!is_batched_ || iterates(call.procedure)) return;
    blas_ = owner.blas();
    tabulate_ = address_table(owner.device, count_);
  }

  /// It refers to the binder.
  [[nodiscard]] Body body() const {
    switch (call_.procedure) {
      case Procedure::cholesky: return cholesky();
      case Procedure::solve: return solve();
      case Procedure::determinant: return determinant();
      case Procedure::qr: return qr();
      case Procedure::svd:
      case Procedure::svdvals: return svd(call_.procedure == Procedure::svd);
      default: return eigh(call_.procedure == Procedure::eigh);
    }
  }

 private:
  /// Dense and column-major.
  [[nodiscard]] Window matrices(DType type, std::int64_t rows, std::int64_t columns) const {
    return {type, {count_, rows, columns}, {rows * columns, 1, rows}};
  }

  /// One of the answers, after so many elements of the others.
  [[nodiscard]] Window answer(std::int64_t before, std::int64_t rows, std::int64_t columns) const {
    const std::int64_t each = jit::element_count(call_.result.shape) / count_;
    return {type_, {count_, rows, columns}, {each, columns, 1}, call_.result.offset + before};
  }

  [[nodiscard]] MatrixKernel copy(const Window& from, const Window& to,
                                  const CopyOptions& options = {}) const {
    return matrix_copy(owner_.device, from, to, options);
  }

  /// The address of each matrix, as the batched LU and Cholesky take them.
  [[nodiscard]] Area table_of(SolverRun& run, const Area& area) const {
    const Area table = run.allocate(matrices(int64, 1, 1));
    (*tabulate_)({table}, {reinterpret_cast<std::uintptr_t>(area[0]), area.step});
    return table;
  }

  [[nodiscard]] Body cholesky() const {
    const Window square = matrices(type_, n_, n_);
    return [=, this, load = copy(call_.operands[0], square, {Part::lower}),
            store = copy(square, answer(0, n_, n_), {Part::lower})](SolverRun& run) {
      const Area a = run.allocate(square);
      load({run.operand(0), a});
      if (is_batched_) {
        const Area table = table_of(run, a);
        run.for_each_batch([&](std::int64_t k, int count) {
          check_solver(api_.potrf_batched[type_](solver_.handle, Fill::lower, n_, table[k], n_,
                                                 run.statuses[k], count));
        });
      } else {
        const Work work = run.work(api_.potrf_size, Fill::lower, n_, a[0], n_);
        for (std::int64_t k = 0; k < count_; ++k) {
          check_solver(api_.potrf[type_](solver_.handle, Fill::lower, n_, a[k], n_, work.area,
                                         work.size, run.statuses[k]));
        }
      }
      store({a, run.result()});
    };
  }

  /// Leaves the LU factors in `a`, and gives the pivots.
  [[nodiscard]] Area factor(SolverRun& run, const Area& a) const {
    const Area pivots = run.allocate(matrices(int32, n_, 1));
    if (is_batched_) {
      const Area table = table_of(run, a);
      run.for_each_batch([&](std::int64_t k, int count) {
        check_blas(cublas()->getrf_batched[type_](blas_, n_, table[k], n_, pivots[k],
                                                  run.statuses[k], count));
      });
    } else {
      const Work work = run.work(api_.getrf_size, n_, n_, a[0], n_);
      for (std::int64_t k = 0; k < count_; ++k) {
        check_solver(api_.getrf[type_](solver_.handle, n_, n_, a[k], n_, work.area, pivots[k],
                                       run.statuses[k]));
      }
    }
    return pivots;
  }

  [[nodiscard]] Body solve() const {
    const auto columns = static_cast<int>(call_.operands[1].extent(-1));
    const Window square = matrices(type_, n_, n_);
    const Window sides = matrices(type_, n_, columns);
    return
        [=, this, load_a = copy(call_.operands[0], square), load_b = copy(call_.operands[1], sides),
         store = copy(sides, answer(0, n_, columns))](SolverRun& run) {
          const Area a = run.allocate(square);
          const Area b = run.allocate(sides);
          load_a({run.operand(0), a});
          load_b({run.operand(1), b});
          const Area pivots = factor(run, a);
          if (is_batched_) {
            const Area left = table_of(run, a);
            const Area right = table_of(run, b);
            run.for_each_batch([&](std::int64_t k, int count) {
              int unused = 0;
              check_blas(cublas()->getrs_batched[type_](blas_, false, n_, columns, left[k], n_,
                                                        pivots[k], right[k], n_, &unused, count));
            });
          } else {
            for (std::int64_t k = 0; k < count_; ++k) {
              check_solver(api_.getrs[type_](solver_.handle, false, n_, columns, a[k], n_,
                                             pivots[k], b[k], n_, run.spare_status()));
            }
          }
          store({b, run.result()});
        };
  }

  [[nodiscard]] Body determinant() const {
    const Window square = matrices(type_, n_, n_);
    return [=, this, load = copy(call_.operands[0], square),
            multiply = determinants(owner_.device, square)](SolverRun& run) {
      const Area a = run.allocate(square);
      load({run.operand(0), a});
      multiply({a, factor(run, a), run.statuses, run.result()});
    };
  }

  [[nodiscard]] Body qr() const {
    const int reflections = std::min(m_, n_);
    const int kept = call_.option ? m_ : reflections;
    // The matrix, then R and the reflections, and then Q.
    const Window all = matrices(type_, m_, std::max(n_, kept));
    return [=, this, load = copy(call_.operands[0], corner(all, m_, n_)),
            store_q = copy(corner(all, m_, kept), answer(0, m_, kept)),
            store_r = copy(corner(all, kept, n_), answer(std::int64_t{m_} * kept, kept, n_),
                           {Part::upper})](SolverRun& run) {
      const Area a = kept > n_ ? run.allocate_zeros(all) : run.allocate(all);
      const Area scales = run.allocate(matrices(type_, reflections, 1));
      load({run.operand(0), a});
      Work work = run.work(api_.geqrf_size, m_, n_, a[0], m_);
      for (std::int64_t k = 0; k < count_; ++k) {
        check_solver(api_.geqrf[type_](solver_.handle, m_, n_, a[k], m_, scales[k], work.area,
                                       work.size, run.spare_status()));
      }
      store_r({a, run.result()});
      work = run.work(api_.orgqr_size, m_, kept, reflections, a[0], m_, scales[0]);
      for (std::int64_t k = 0; k < count_; ++k) {
        check_solver(api_.orgqr[type_](solver_.handle, m_, kept, reflections, a[k], m_, scales[k],
                                       work.area, work.size, run.spare_status()));
      }
      store_q({a, run.result()});
    };
  }

  /// cuSOLVER takes only tall matrices. If A' = U S Vh, then A = Vh' S U'.
  [[nodiscard]] Body svd(bool with_vectors) const {
    const bool is_wide = m_ < n_;
    const int m = std::max(m_, n_);
    const int n = std::min(m_, n_);
    const int kept = call_.option ? m : n;
    const Window tall = matrices(type_, m, n);
    const Window values = matrices(jit::part_type(type_), 1, n);
    // The batched routine works in all of U and of V, whatever is wanted, and gives V for Vh.
    const Window left = matrices(type_, m, is_batched_ ? m : with_vectors ? kept : 1);
    const Window right = matrices(type_, n, is_batched_ || with_vectors ? n : 1);
    std::optional<MatrixKernel> store_u;
    std::optional<MatrixKernel> store_vh;
    if (with_vectors) {
      store_u =
          copy(corner(left, m, kept),
               is_wide ? transposed(answer(n + std::int64_t{n} * n, kept, m)) : answer(n, m, kept));
      store_vh =
          copy(is_batched_ ? transposed(right) : right,
               is_wide ? transposed(answer(n, n, n)) : answer(n + std::int64_t{m} * kept, n, n),
               {.conjugates = is_batched_});
    }
    const Window& given = call_.operands[0];
    return [=, this, load = copy(is_wide ? transposed(given) : given, tall, {.screens = true}),
            store_values = copy(values, answer(0, 1, n))](SolverRun& run) {
      const Area a = run.allocate(tall);
      const Area s = run.allocate(values);
      const Area u = run.allocate(left);
      const Area v = run.allocate(right);
      load({run.operand(0), a, run.not_finite});
      if (is_batched_) {
        run.for_each_batch([&](std::int64_t k, int count) {
          int size = 0;
          check_solver(api_.gesvdj_batched_size[type_](solver_.handle, with_vectors, m, n, a[k], m,
                                                       s[k], u[k], m, v[k], n, &size,
                                                       solver_.for_svd, count));
          check_solver(api_.gesvdj_batched[type_](solver_.handle, with_vectors, m, n, a[k], m, s[k],
                                                  u[k], m, v[k], n, run.work(size).area, size,
                                                  run.statuses[k], solver_.for_svd, count));
        });
      } else {
        const signed char job = !with_vectors ? 'N' : call_.option ? 'A' : 'S';
        const Area unconverged = run.allocate(values);
        const Work work = run.work(api_.gesvd_size, m, n);
        for (std::int64_t k = 0; k < count_; ++k) {
          check_solver(api_.gesvd[type_](solver_.handle, job, job, m, n, a[k], m, s[k], u[k], m,
                                         v[k], n, work.area, work.size, unconverged[k],
                                         run.statuses[k]));
        }
      }
      store_values({s, run.result()});
      if (store_u) (*store_u)({u, run.result()});
      if (store_vh) (*store_vh)({v, run.result()});
    };
  }

  [[nodiscard]] Body eigh(bool with_vectors) const {
    const Window square = matrices(type_, n_, n_);
    const Window values = matrices(jit::part_type(type_), 1, n_);
    std::optional<MatrixKernel> store_vectors;
    if (with_vectors) store_vectors = copy(square, answer(n_, n_, n_));
    return [=, this, load = copy(call_.operands[0], square, {.part = Part::lower, .screens = true}),
            store_values = copy(values, answer(0, 1, n_))](SolverRun& run) {
      const Area a = run.allocate(square);
      const Area w = run.allocate(values);
      load({run.operand(0), a, run.not_finite});
      if (is_batched_) {
        run.for_each_batch([&](std::int64_t k, int count) {
          int size = 0;
          check_solver(api_.syevj_batched_size[type_](solver_.handle, with_vectors, Fill::lower, n_,
                                                      a[k], n_, w[k], &size, solver_.for_eigh,
                                                      count));
          check_solver(api_.syevj_batched[type_](solver_.handle, with_vectors, Fill::lower, n_,
                                                 a[k], n_, w[k], run.work(size).area, size,
                                                 run.statuses[k], solver_.for_eigh, count));
        });
      } else {
        const Work work = run.work(api_.syevd_size, with_vectors, Fill::lower, n_, a[0], n_, w[0]);
        for (std::int64_t k = 0; k < count_; ++k) {
          check_solver(api_.syevd[type_](solver_.handle, with_vectors, Fill::lower, n_, a[k], n_,
                                         w[k], work.area, work.size, run.statuses[k]));
        }
      }
      store_values({w, run.result()});
      if (store_vectors) (*store_vectors)({a, run.result()});
    };
  }

  Libraries& owner_;
  const jit::LibraryCall& call_;
  const Cusolver& api_;
  Libraries::Solver solver_;
  BlasHandle blas_ = nullptr;
  DType type_;
  std::int64_t count_;
  int m_;
  int n_;
  bool is_batched_;
  std::optional<MatrixKernel> tabulate_;
};

class Factorisation final : public runtime::CompiledKernel {
 public:
  Factorisation(Libraries& owner, jit::LibraryCall call) : owner_(owner), call_(std::move(call)) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    SolverRun run(owner_, call_, arguments.buffers);
    {
      const std::scoped_lock lock(owner_.mutex);
      const Context::Scope scope(owner_.context);
      body_(run);
    }
    // Every matrix has these, so the host need not wait.
    if (call_.procedure == Procedure::determinant || call_.procedure == Procedure::qr) return;
    const std::optional<SolverRun::Failure> failure = run.first_failure();
    if (!failure) return;
    const auto [problem, status] = *failure;
    if (status < 0) fail<InternalError>("internal error: cuSOLVER refused argument {}", -status);
    if (status == 0) refuse_matrix(call_, problem, jit::not_finite);
    if (call_.procedure == Procedure::solve) refuse_matrix(call_, problem, jit::singular);
    if (call_.procedure == Procedure::cholesky)
      refuse_matrix(call_, problem, jit::not_positive_definite(status));
    runtime::log(LogLevel::warning,
                 fmt::format("{}: cuSOLVER did not converge, so the call goes through the host",
                             to_string(call_.procedure)));
    host::bind_staged(call_, owner_.device)->launch(arguments);
  }

 private:
  Libraries& owner_;
  jit::LibraryCall call_;
  Binder binder_{owner_, call_};
  Body body_ = binder_.body();
};

}  // namespace

std::string_view obstacle_to_factorising(const jit::LibraryCall& call) {
  const Window& a = call.operands[0];
  const std::int64_t elements = a.extent(-2) * a.extent(-1);
  const std::int64_t answers = jit::element_count(call.result.shape) / a.problems(2);
  // An iterative method's work area holds its matrix a few times over.
  if (elements > INT_MAX / (iterates(call.procedure) ? 4 : 1) || answers > INT_MAX)
    return "cuSOLVER counts in 32 bits";
  if (a.problems(2) > few_matrices && elements < small_elements && !is_batched(call))
    return "cuSOLVER would take these small matrices one at a time";
  return {};
}

Bound factorisation(Libraries& owner, const jit::LibraryCall& call) {
  return std::make_shared<Factorisation>(owner, call);
}

}  // namespace ingot::cuda
