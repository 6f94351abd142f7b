#include "backends/host/tiny_matrices.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "jit/support/types.h"

namespace ingot::host {
namespace {

using jit::Procedure;

constexpr int largest_side = 8;
constexpr std::int64_t least_count = 8;

/// The matrices from `first` on. Lanes past `end` repeat the last. Nothing is contracted, so the
/// bits depend on neither the lane nor the instruction set.
template <class T, int bytes>
class Lanes {
 public:
  static constexpr int count = bytes / sizeof(T);

  [[gnu::always_inline]] Lanes(const Problems& problems, std::int64_t first, std::int64_t end)
      : problems_(problems),
        first_(first),
        used_(static_cast<int>(std::min<std::int64_t>(count, end - first))),
        side_(static_cast<int>(problems.call.operands[0].extent(-1))) {
    for (int k = 0; k < std::ssize(problems.call.operands); ++k) load(k);
  }

  [[gnu::always_inline]] void run(const std::function<void(std::int64_t)>& otherwise) {
    const Procedure procedure = problems_.call.procedure;
    procedure == Procedure::cholesky ? cholesky() : eliminate();
    if (procedure == Procedure::solve) substitute();
    procedure == Procedure::determinant ? give_determinant()
                                        : give(procedure == Procedure::solve ? side_ : 0);
    for (int lane = 0; lane < used_; ++lane) {
      if (is_sound_[lane] == 0) otherwise(first_ + lane);
    }
  }

 private:
  using Vector [[clang::ext_vector_type(count)]] = T;
  using Mask = decltype(std::declval<Vector>() < std::declval<Vector>());
  using Limits = std::numeric_limits<T>;
  /// A pivot this much smaller than what it came from may be all rounding.
  static constexpr T doubt = 256 * Limits::epsilon();

  /// The right sides go beside the matrix.
  [[gnu::always_inline]] void load(int operand) {
    const jit::Window& window = problems_.call.operands[operand];
    const auto columns = static_cast<int>(window.extent(-1));
    const std::int64_t down = window.stride(-2);
    const std::int64_t across = window.stride(-1);
    std::array<const T*, count> from;
    for (int lane = 0; lane < count; ++lane)
      from[lane] = problems_.operand<T>(operand, first_ + std::min(lane, used_ - 1));
    for (int i = 0; i < side_; ++i) {
      for (int j = 0; j < columns; ++j) {
        Vector x = {};
        for (int lane = 0; lane < count; ++lane) x[lane] = from[lane][i * down + j * across];
        a_[i][width_ + j] = x;
      }
    }
    width_ += columns;
  }

  [[gnu::always_inline]] void cholesky() {
    for (int j = 0; j < side_; ++j) {
      const Vector given = a_[j][j];
      for (int i = j; i < side_; ++i) {
        for (int k = 0; k < j; ++k) a_[i][j] -= a_[i][k] * a_[j][k];
      }
      is_sound_ &= (a_[j][j] > given * doubt) & (given > Limits::min() / doubt);
      a_[j][j] = __builtin_elementwise_sqrt(a_[j][j]);
      for (int i = j + 1; i < side_; ++i) {
        a_[i][j] /= a_[j][j];
        a_[j][i] = Vector{};
      }
    }
  }

  /// Each lane exchanges its own rows, to put the largest element of a column on the diagonal.
  [[gnu::always_inline]] void eliminate() {
    Vector largest = Limits::min() / doubt;
    for (int i = 0; i < side_; ++i) {
      for (int j = 0; j < side_; ++j) {
        const Vector size = __builtin_elementwise_abs(a_[i][j]);
        largest = size > largest ? size : largest;
      }
    }
    for (int k = 0; k < side_; ++k) {
      for (int i = k + 1; i < side_; ++i) {
        const Mask swaps =
            __builtin_elementwise_abs(a_[i][k]) > __builtin_elementwise_abs(a_[k][k]);
        determinant_ = swaps ? -determinant_ : determinant_;
        for (int j = k; j < width_; ++j) {
          const Vector upper = a_[k][j];
          a_[k][j] = swaps ? a_[i][j] : upper;
          a_[i][j] = swaps ? upper : a_[i][j];
        }
      }
      is_sound_ &= __builtin_elementwise_abs(a_[k][k]) > largest * doubt;
      determinant_ *= a_[k][k];
      for (int i = k + 1; i < side_; ++i) {
        const Vector factor = a_[i][k] / a_[k][k];
        for (int j = k + 1; j < width_; ++j) a_[i][j] -= factor * a_[k][j];
      }
    }
  }

  [[gnu::always_inline]] void substitute() {
    for (int k = side_; k-- > 0;) {
      for (int j = side_; j < width_; ++j) {
        const Vector x = a_[k][j] /= a_[k][k];
        for (int i = 0; i < k; ++i) a_[i][j] -= a_[i][k] * x;
      }
    }
  }

  /// The columns from this one on.
  [[gnu::always_inline]] void give(int first_column) {
    const std::int64_t each = std::int64_t{side_} * (width_ - first_column);
    T* to = problems_.result<T>() + first_ * each;
    for (int i = 0; i < side_; ++i) {
      for (int j = first_column; j < width_; ++j, ++to) {
        is_sound_ &= __builtin_elementwise_abs(a_[i][j]) <= Limits::max();
        for (int lane = 0; lane < used_; ++lane) to[lane * each] = a_[i][j][lane];
      }
    }
  }

  [[gnu::always_inline]] void give_determinant() {
    const Vector size = __builtin_elementwise_abs(determinant_);
    is_sound_ &= (size >= Limits::min() / doubt) & (size <= Limits::max());
    T* to = problems_.result<T>() + first_ * 3;
    for (int lane = 0; lane < used_; ++lane) {
      *to++ = determinant_[lane];
      *to++ = determinant_[lane] < 0 ? -1 : 1;
      *to++ = std::log(T{size[lane]});
    }
  }

  const Problems& problems_;
  std::int64_t first_;
  int used_;
  int side_;
  int width_ = 0;
  Mask is_sound_ = -1;
  Vector determinant_ = 1;
  Vector a_[largest_side][2 * largest_side];
};

template <class Batch>
[[gnu::always_inline]] inline void run_all(const Problems& problems, std::int64_t begin,
                                           std::int64_t end,
                                           const std::function<void(std::int64_t)>& otherwise) {
  for (; begin < end; begin += Batch::count) Batch(problems, begin, end).run(otherwise);
}

template <class T>
[[gnu::target("avx2")]] void run_with_avx2(const Problems& problems, std::int64_t begin,
                                           std::int64_t end,
                                           const std::function<void(std::int64_t)>& otherwise) {
  run_all<Lanes<T, 64>>(problems, begin, end, otherwise);
}

template <class T>
void run(const Problems& problems, std::int64_t begin, std::int64_t end,
         const std::function<void(std::int64_t)>& otherwise) {
  if (__builtin_cpu_supports("avx2")) return run_with_avx2<T>(problems, begin, end, otherwise);
  run_all<Lanes<T, 32>>(problems, begin, end, otherwise);
}

}  // namespace

bool suits_lanes(const jit::LibraryCall& call) {
  const auto is_tiny = [](const jit::Window& x) { return x.extent(-1) <= largest_side; };
  return (call.procedure == Procedure::cholesky || call.procedure == Procedure::solve ||
          call.procedure == Procedure::determinant) &&
         jit::is_float(call.operands[0].type) && std::ranges::all_of(call.operands, is_tiny) &&
         call.operands[0].problems(2) >= least_count;
}

void factorise_on_lanes(const Problems& problems, std::int64_t begin, std::int64_t end,
                        const std::function<void(std::int64_t)>& otherwise) {
  (problems.call.operands[0].type == float32 ? run<float> : run<double>)(problems, begin, end,
                                                                         otherwise);
}

}  // namespace ingot::host
