// Products take every type. They fuse with the elementwise operations on both sides of them.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <string_view>
#include <vector>

namespace ingot {

struct MatmulOptions {
  /// The type of the sums and of the result, such as int32 for factors of int8.
  std::optional<DType> dtype = {};
};

/// Multiplies the matrices in the last two axes; the other axes broadcast. An array of one axis is
/// a row on the left and a column on the right.
Array matmul(const Array& x1, const Array& x2, const MatmulOptions& options);
Array matmul(const Array& x1, const Array& x2);

/// Sums over the last axis of `a` and the last but one of `b`, or its only one. With a number it
/// multiplies.
Array dot(const Array& a, const Array& b);
/// Sums over the last axis of each. With a number it multiplies.
Array inner(const Array& a, const Array& b);
/// The sum of `conj(a) * b`, both flattened.
Array vdot(const Array& a, const Array& b);
/// The Kronecker product, which has a copy of `b` scaled by each element of `a`.
Array kron(const Array& a, const Array& b);

struct VecdotOptions {
  Integer axis = -1;
};

/// The sum of `conj(x1) * x2` along an axis. The other axes broadcast.
Array vecdot(const Array& x1, const Array& x2, const VecdotOptions& options = {});

/// Sums over so many of the last axes of one array and the first of the other, or over pairs of
/// axes.
Array tensordot(const Array& a, const Array& b, Integer count = 2);
/// Sums over these pairs of axes.
Array tensordot(const Array& a, const Array& b, const Shape& axes_of_a, const Shape& axes_of_b);

/// NumPy's Einstein sum, such as `"bij,bjk->bik"`. It multiplies pairs, those with the smallest
/// product first.
/// \variadic
Array einsum(std::string_view subscripts, const std::vector<Array>& operands);
template <std::same_as<Array>... Others>
Array einsum(std::string_view subscripts, const Array& first, const Others&... others) {
  return einsum(subscripts, std::vector{first, others...});
}

}  // namespace ingot
