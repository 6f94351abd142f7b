#include "jit/support/types.h"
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

/// Only this device's library takes narrow types.
bool has_tensor_cores() { return ig::default_device().name().starts_with("cuda"); }

/// The product in float64, where sums of whole numbers are exact, and then in `type`.
Array exact_product(const Array& a, const Array& b, ig::DType type) {
  const auto on_host = [](const Array& x) {
    return ig::astype(x.to(ig::Device("cpu")), ig::float64);
  };
  const Array sums = ig::matmul(on_host(a), on_host(b));
  return ig::astype(ig::jit::is_integer(type) ? ig::astype(sums, ig::int64) : sums, type);
}

std::int64_t bytes_written_for(const Array& x) {
  const std::int64_t before = ig::stats().bytes_written;
  ig::eval(x);
  return ig::stats().bytes_written - before;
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

DEVICE_TEST("products of 16-bit floats are summed in float32, and rounded once") {
  if (!has_tensor_cores()) return;
  // The long sum invites a library to split it, and its parts pass 2^11.
  const std::int64_t side = is_simulated() ? 12 : 136;
  const std::int64_t terms = is_simulated() ? 1001 : 6001;
  for (const ig::DType type : {ig::float16, ig::bfloat16}) {
    CAPTURE(ig::to_string(type));
    const Array a = whole({2, side, terms}, type, 1);
    const Array b = whole({side + 3, terms}, type, 2);
    const Array c = whole({2, side + 3, 96}, type, 3);
    const auto wide = [](const Array& x) { return ig::astype(x, ig::float32); };
    for (const Slice part : {Slice{1, {}}, Slice{0, terms - 1}}) {
      const Array left = a(ig::ellipsis, part);
      const Array right = ig::matrix_transpose(b(Slice{}, part));
      const Array rounded = ig::matmul(left, right);
      CHECK(bytes_written_for(rounded) == rounded.bytes());
      CHECK_SAME(rounded, exact_product(left, right, type));
      const Array sums = ig::matmul(wide(left), ig::matrix_transpose(wide(b)(Slice{}, part)));
      CHECK(bytes_written_for(sums) == sums.bytes());
      CHECK_SAME(sums, exact_product(left, right, ig::float32));
    }
    // A product that is wanted both ways is not rounded for the other's sake.
    const Array turned = ig::matrix_transpose(c);
    const Array sums = ig::matmul(wide(c), wide(turned));
    const std::vector<Array> both = {sums + 1, ig::astype(sums, type)};
    ig::eval(both);
    CHECK_SAME(both[0], exact_product(c, turned, ig::float32) + 1);
    CHECK_SAME(both[1], exact_product(c, turned, type));
    const Array other = whole({96, 24}, type == ig::float16 ? ig::bfloat16 : ig::float16, 4);
    CHECK_SAME(ig::matmul(c, other), exact_product(c, other, ig::float32));
  }
}

DEVICE_TEST("products of 8-bit integers wrap, whatever their shapes and alignments") {
  if (!has_tensor_cores()) return;
  const std::int64_t n = is_simulated() ? 32 : 512;
  const Array bytes = ig::astype(sample({3, n + 16, 2 * n}, ig::int32, 1) * 37, ig::int8);
  ig::eval(bytes);
  const auto part = [&](int which, Slice rows, Slice columns) {
    return bytes(which, rows, columns);
  };
  const auto wide = [](const Array& x) { return ig::astype(x, ig::int32); };
  const Array a = part(0, {0, n}, {0, n});
  const Array b = ig::matrix_transpose(part(1, {0, n}, {n, {}}));
  const Array in_place = ig::matmul(wide(a), wide(b));
  CHECK(bytes_written_for(in_place) == in_place.bytes());

  const std::pair<Array, Array> cases[] = {
      {a, b},
      {part(0, {0, n}, {1, n + 1}), ig::matrix_transpose(part(1, {0, n}, {3, n + 3}))},
      {ig::matrix_transpose(part(0, {1, n}, {0, n + 5})), part(2, {1, n}, {2, n - 1})},
      {part(0, {0, 5}, {}), ig::matrix_transpose(part(1, {}, {}))},
      {a, bytes(Slice{{}, {}, -1}, Slice{0, n}, Slice{0, n - 2})}};
  for (const auto& [left, right] : cases) {
    CAPTURE(ig::to_string(right.shape()));
    CHECK_SAME(ig::matmul(wide(left), wide(right)), exact_product(left, right, ig::int32));
  }
  const auto& [left, right] = cases[2];
  const auto as = [&](ig::DType type) {
    return ig::matmul(ig::astype(left, type), ig::astype(right, type));
  };
  for (const ig::DType type : {ig::int8, ig::uint8, ig::int16, ig::uint64})
    CHECK_SAME(as(type), exact_product(left, right, type));
  // These have the same bits, but are other numbers.
  const Array positive = ig::astype(a, ig::uint8);
  CHECK_SAME(ig::matmul(wide(positive), wide(positive)),
             exact_product(positive, positive, ig::int32));
}

DEVICE_TEST("the longest sums of 8-bit integers are exact, and then wrap") {
  if (!has_tensor_cores() || is_simulated()) return;
  for (const std::int64_t terms : {(1 << 17) - 1, (1 << 17) + 16}) {
    const auto wide = [](const Array& x) { return ig::astype(x, ig::int32); };
    const Array lowest = ig::full({20, terms}, -128, ig::int8);
    for (const Array& a : {lowest, lowest + whole({20, terms}, ig::int8, 1)}) {
      const Array b = ig::matrix_transpose(a);
      CHECK_SAME(ig::matmul(wide(a), wide(b)), exact_product(a, b, ig::int32));
    }
  }
}

DEVICE_TEST("a product of float32 keeps every bit of its factors") {
  if (!has_tensor_cores()) return;
  const std::int64_t n = is_simulated() ? 24 : 512;
  const Array a = sample({n, n}, ig::float32, 1);
  CHECK_SAME(ig::matmul(a, ig::eye(n, {.dtype = ig::float32})), a);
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
