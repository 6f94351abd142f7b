// Matrix and tensor products, for every type. Large floating ones go to BLAS; small, thin and
// integer ones are computed inside the kernels that use them.
#pragma once

#include <ingot/array.h>

#include <string_view>
#include <vector>

namespace ingot {

/// Multiplies the matrices in the last two axes; the other axes broadcast. An array of one axis is
/// a row on the left and a column on the right.
Array matmul(const Array& a, const Array& b);

struct VecdotOptions {
  Integer axis = -1;
};

/// The sum of `conj(a) * b` along an axis. The other axes broadcast.
Array vecdot(const Array& a, const Array& b, const VecdotOptions& options = {});

/// Sums over the last `count` axes of `a` and the first `count` of `b`.
Array tensordot(const Array& a, const Array& b, Integer count = 2);
/// Sums over these pairs of axes.
Array tensordot(const Array& a, const Array& b, const Shape& axes_of_a, const Shape& axes_of_b);

/// NumPy's Einstein sum, such as `"bij,bjk->bik"`. It multiplies pairs, those with the smallest
/// product first.
Array einsum(std::string_view subscripts, const std::vector<Array>& arrays);
template <std::same_as<Array>... Others>
Array einsum(std::string_view subscripts, const Array& first, const Others&... others) {
  return einsum(subscripts, std::vector{first, others...});
}

}  // namespace ingot
