// Work that a library does better than a generated kernel: a step of a plan that reads whole
// arrays.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/shape.h"

namespace ingot::jit {

/// Each works on the last axis or two of its operands, for every position along the others, which
/// are the same for all. Nothing is empty. Where there are several answers they lie one after
/// another, each row-major, along the result's last axis.
enum class Procedure : std::uint8_t {
  /// The option is "the right operand is transposed", as it always is for int8, which gives int32.
  /// 16-bit floats are summed in float32, and give that or their own type.
  matmul,
  /// A matrix in compressed rows times a vector. The operands are lists: the values, their columns
  /// and the rows' offsets, both sound and of int32, and the vector. Only the library of a GPU has
  /// it.
  sparse_matmul,
  // Stable, with NaN the greatest, for real types of 16 bits or more. The option is "descending".
  sort,
  argsort,  ///< Gives as many of the first positions as the result has room for.
  // Not normalised.
  fft,
  ifft,
  rfft,
  irfft,
  cholesky,     ///< The lower factor, from the lower triangle.
  solve,        ///< Of a matrix and its right sides.
  determinant,  ///< The determinant, its sign, and the logarithm of its magnitude.
  lu,   ///< L below the diagonal with U, and then for each of their rows its own number in the
        ///< matrix.
  qr,   ///< Q and R. The option is "complete".
  svd,  ///< The values, U and V^H. The option is "full matrices".
  svdvals,
  eigh,  ///< The values and the vectors, from the lower triangle.
  eigvalsh,
  eig,  ///< The values and the vectors, always complex.
  eigvals,
  /// Runs a `Subplan`, whose operands may have any shapes and types.
  loop,
};

class Subplan;

std::string_view to_string(Procedure procedure);
constexpr bool is_sorting(Procedure p) { return p == Procedure::sort || p == Procedure::argsort; }
constexpr bool is_fourier(Procedure p) { return p >= Procedure::fft && p <= Procedure::irfft; }
constexpr bool is_product(Procedure p) {
  return p == Procedure::matmul || p == Procedure::sparse_matmul;
}
/// Whether kernels can do without a library for it.
constexpr bool has_substitute(Procedure p) {
  return is_product(p) || is_sorting(p) || is_fourier(p);
}
/// Whether some values of its operands are an error.
constexpr bool may_refuse(Procedure p) {
  return !has_substitute(p) && p != Procedure::determinant && p != Procedure::qr &&
         p != Procedure::lu;
}
/// How many axes of an operand one problem takes.
constexpr int core_rank(Procedure p) {
  return p == Procedure::sparse_matmul || is_sorting(p) || is_fourier(p) ? 1 : 2;
}

/// Elements of a buffer.
template <class Number>
struct WindowOf {
  using Numbers = std::conditional_t<std::is_same_v<Number, Size>, Sizes, std::vector<Number>>;

  DType type = bool_;
  Numbers shape;
  Numbers strides;
  Number offset = 0;

  /// These count axes from the end: the last is -1.
  [[nodiscard]] Number extent(int axis) const { return shape.end()[axis]; }
  [[nodiscard]] Number stride(int axis) const { return strides.end()[axis]; }
  /// The positions along all but the last `core` axes, and the offset of each.
  [[nodiscard]] Number problems(int core) const {
    return element_count(std::span(shape).first(shape.size() - core));
  }
  [[nodiscard]] Number offset_of(Number problem, int core) const {
    Number total = offset;
    for (std::size_t axis = shape.size() - core; axis-- > 0 && problem > 0;) {
      total += problem % shape[axis] * strides[axis];
      problem /= shape[axis];
    }
    return total;
  }
};

using Window = WindowOf<std::int64_t>;

template <class Number>
struct LibraryCallOf {
  Procedure procedure = Procedure::matmul;
  bool option = false;
  std::vector<WindowOf<Number>> operands;
  /// Dense and row-major.
  WindowOf<Number> result;
  const Subplan* subplan = nullptr;
};

using LibraryCall = LibraryCallOf<std::int64_t>;

/// The call with a number for each of its sizes.
LibraryCall resolve(const LibraryCallOf<Size>& call,
                    const std::function<std::int64_t(Size)>& number);

/// Throws the `LinAlgError` for one matrix of a factorisation, with a `fault` such as those below.
[[noreturn]] void refuse_matrix(const LibraryCall& call, std::int64_t problem,
                                std::string_view fault);
inline constexpr std::string_view singular = "is singular";
inline constexpr std::string_view not_finite = "holds a NaN or an infinity";
std::string not_positive_definite(int leading_side);

/// Of a Fourier transform: how many samples there are on its side that is not halved.
inline std::int64_t transform_length(const LibraryCall& call) {
  return (call.procedure == Procedure::irfft ? call.result : call.operands[0]).extent(-1);
}

/// The last two axes as a row-major BLAS takes them.
struct BlasMatrix {
  bool transposed;
  int leading;
};
std::optional<BlasMatrix> as_blas_matrix(const Window& window);

/// The terms and the columns of an int8 product are multiples of this, and so are the strides of
/// its operands, but for those along the terms, which are 1.
inline constexpr std::int64_t int8_tile = 16;
/// Whether BLAS can read an operand of a product where it lies.
bool suits_blas(const WindowOf<Size>& window);

/// A matrix product as calls of `count` evenly spaced problems, one for each `count` in all.
struct ProductRun {
  std::int64_t count = 1;
  std::int64_t left_step = 0;
  std::int64_t right_step = 0;
};
ProductRun longest_run(const LibraryCall& product);

}  // namespace ingot::jit
