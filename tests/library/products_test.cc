#include "jit/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

/// Small whole numbers, whose sums are exact in any order.
Array whole(const ig::Shape& shape, ig::DType type, int seed) {
  Array x = ig::astype(sample(shape, ig::int8, seed) % 5 + 1, type);
  if (ig::jit::is_complex(type))
    x = x + whole(shape, ig::jit::part_type(type), seed + 9) * std::complex<float>(0, 1);
  ig::eval(x);
  return x;
}

}  // namespace

DEVICE_TEST("matmul gives NumPy's shapes and values") {
  const Array a = ig::array(std::vector{1, 2, 3, 4, 5, 6}, {2, 3});
  const Array v = ig::array({1, 0, -1});
  check_pairs({
      {ig::matmul(a, ig::matrix_transpose(a)), ig::array(std::vector{14, 32, 32, 77}, {2, 2})},
      {ig::matmul(a, v), ig::array({-2, -2})},
      {ig::matmul(v(Slice{0, 2}), a), ig::array({1, 2, 3})},
      {ig::matmul(v, v), ig::asarray(2, ig::int32)},
      {ig::matmul(a > 5, v < 0), ig::array({false, true})},
      {ig::matmul(a(Slice{}, Slice{0, 0}), a(Slice{0, 0})), ig::zeros({2, 3}, ig::int32)},
      {ig::matmul(ig::ones(2100, ig::float16), ig::ones(2100, ig::int8)),
       ig::asarray(2100, ig::float16)},
      {ig::vecdot(ig::array({std::complex<double>(0, 1)}), ig::array({2})),
       ig::asarray(std::complex<double>(0, -2))},
      {ig::vecdot(a, a, {0}), ig::array({17, 29, 45})},
      {ig::tensordot(a, a), ig::asarray(91, ig::int32)},
      {ig::tensordot(v, v(Slice{0, 1}), 0), ig::reshape(v, {3, 1})},
  });
  CHECK_REFUSED(ig::matmul(a, a), ShapeError, "(2, 3) and (2, 3) do not fit");
  CHECK_REFUSED(ig::matmul(a, a(0, 0)), ShapeError, "need an axis");
  CHECK_REFUSED(ig::matmul(ig::ones({2, 3, 3}), ig::ones({4, 3, 3})), ShapeError,
                "do not broadcast");
  CHECK_REFUSED(ig::vecdot(a, ig::ones(1)), ShapeError, "equal along axis -1");
  CHECK_REFUSED(ig::tensordot(a, a, 1), ShapeError, "do not match");
}

DEVICE_TEST("products of every type broadcast, wrap, and agree with the definition") {
  check_all_agree([] {
    std::vector<Array> all;
    all.reserve(std::size(ig::jit::all_types));
    for (const ig::DType type : ig::jit::all_types)
      all.push_back(ig::matmul(whole({2, 1, 3, 37}, type, 1), whole({3, 37, 5}, type, 2)));
    return all;
  });
}

DEVICE_TEST("a library reads transposed, sliced, reversed and broadcast operands") {
  const std::vector<ig::DType> types =
      ig::default_device().name().starts_with("opencl")
          ? std::vector{ig::float32}
          : std::vector{ig::float32, ig::float64, ig::complex64, ig::complex128};
  for (const ig::DType type : types) {
    check_all_agree([&] {
      const Array a = whole({3, 26, 29}, type, 1);
      const Array b = whole({2, 1, 31, 33}, type, 2);
      const Array pending = b + 1;
      return std::vector{
          ig::matmul(a, ig::matrix_transpose(b(ig::ellipsis, Slice{2, 31}))),
          ig::matmul(ig::matrix_transpose(a(Slice{{}, {}, -1})), pending(1, 0, Slice{5, {}})),
          ig::matmul(a(0, Slice{{}, {}, -1}), ig::full({29, 27}, 2, type))};
    });
  }
}

DEVICE_TEST("large products copy nothing, and small ones fuse") {
  if (!fuses()) return;
  const Array a = whole({40, 50}, ig::float32, 1);
  const Array v = whole(50, ig::float32, 2);
  CHECK(launches_for({ig::matmul(ig::matrix_transpose(a), a(Slice{}, Slice{3, 40}))}) == 1);
  CHECK(launches_for({ig::tanh(ig::matmul(a + 1, 2 * v)) + 1}) == 1);
  CHECK(launches_for(
            {ig::matmul(ig::reshape(a, {-1, 5, 4}) + 1, ig::reshape(a, {-1, 4, 5})) * 2}) == 1);
  const Array h = a * 3;
  CHECK(launches_for({ig::einsum("ij,kj", h, h)}) <= 2);
}

DEVICE_TEST("einsum has diagonals, ellipses, broadcasting and any number of operands") {
  const Array a = whole({2, 3, 3}, ig::int32, 1);
  const Array b = whole({3, 4}, ig::int32, 2);
  const Array c = whole({4, 2}, ig::float32, 3);
  check_pairs({
      {ig::einsum("bii->b", a), ig::linalg::trace(a, {.dtype = ig::int32})},
      {ig::einsum("ba", b), ig::matrix_transpose(b)},
      {ig::einsum("...j, jk", a, b), ig::matmul(a, b)},
      {ig::einsum("i...i->...i", ig::moveaxis(a, 0, 1)), ig::linalg::diagonal(a)},
      {ig::einsum("bij,kl,jk->bil", a, c, b), ig::matmul(ig::matmul(a, b), c)},
      {ig::einsum("ij,ij->ij", b, b(Slice{0, 1})), b * b(0)},
      {ig::einsum("ij,->", b, b(0, 0)), ig::sum(b, {.dtype = ig::int32}) * b(0, 0)},
  });
  CHECK_REFUSED(ig::einsum("ij,jk", b), ArgumentError, "describes 2 arrays");
  CHECK_REFUSED(ig::einsum("ij,jk", b, b), ShapeError, "'j' the extents 4 and 3");
  CHECK_REFUSED(ig::einsum("ii", b), ShapeError, "extents 3 and 4");
  CHECK_REFUSED(ig::einsum("i", b), ShapeError, "labels an array of shape (3, 4)");
  CHECK_REFUSED(ig::einsum("ij->k", b), ArgumentError, "'k' only after");
  CHECK_REFUSED(ig::einsum("ij->ii", b), ArgumentError, "repeats 'i'");
  CHECK_REFUSED(ig::einsum("i1", b), ArgumentError, "only letters");
  CHECK_REFUSED(ig::einsum("...j->j", b), ArgumentError, "needs '...'");
}
