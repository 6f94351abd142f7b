// Groups whose bounds are data, against a reduction of each group by itself.
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Aggregate;
using ig::Array;
using ig::Slice;
using Offsets = std::vector<std::int64_t>;

namespace {

Array reduced(const Array& x, Aggregate op, int axis) {
  switch (op) {
    case Aggregate::min: return ig::min(x, {axis});
    case Aggregate::max: return ig::max(x, {axis});
    case Aggregate::prod: return ig::prod(x, {axis});
    case Aggregate::any: return ig::any(x, {axis});
    default: return ig::sum(x, {axis});
  }
}

/// Whole numbers, whose sums are exact in any order.
Array whole(const ig::Shape& shape, ig::DType type, int seed) {
  return ig::astype(sample(shape, ig::int8, seed), type);
}

}  // namespace

DEVICE_TEST("segments are reduced whatever their lengths, and the axes around them") {
  // Short ones, long ones, and one long one among many.
  const Offsets lists[] = {{1, 2, 5, 6, 20},
                           {0, 70, 199, 300},
                           {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 699, 700}};
  for (const Offsets& offsets : lists) {
    const std::int64_t n = offsets.back() + 1;
    for (const auto& [shape, axis, op, type] :
         {std::tuple(ig::Shape{n}, 0, Aggregate::sum, ig::float32),
          {{n}, 0, Aggregate::max, ig::int8},
          {{2, n}, 1, Aggregate::min, ig::float64},
          {{n, 3}, 0, Aggregate::prod, ig::int32},
          {{n, 9}, 0, Aggregate::sum, ig::complex64},
          {{n}, 0, Aggregate::any, ig::bool_}}) {
      INFO(n, " along ", axis, " of ", ig::to_string(shape), " in ", ig::to_string(type));
      const Array x = whole(shape, type, 1);
      std::vector<Array> wanted;
      {
        const ig::DeviceScope scope(ig::Device("reference"));
        const Array first = ig::moveaxis(x.to(ig::default_device()), axis, 0);
        for (std::size_t k = 1; k < offsets.size(); ++k)
          wanted.push_back(reduced(first(Slice{offsets[k - 1], offsets[k]}), op, 0));
      }
      CHECK_SAME(ig::reduce_segments(x, ig::array(offsets), {op, axis}), ig::stack(wanted, {axis}));
    }
  }
}

DEVICE_TEST("an empty segment changes nothing, and what a segment reads is fused") {
  const Array x = ig::array({1.F, 2.F, 4.F});
  const Array offsets = ig::array({0, 0, 2, 2, 3, 3});
  const auto of = [&](Aggregate op) { return ig::reduce_segments(x, offsets, {op}); };
  check_pairs(
      {{of(Aggregate::sum), ig::array({0.F, 3.F, 0.F, 4.F, 0.F})},
       {of(Aggregate::max), ig::array({-INFINITY, 2.F, -INFINITY, 4.F, -INFINITY})},
       {of(Aggregate::mean), ig::array({NAN, 1.5F, NAN, 4.F, NAN})},
       {of(Aggregate::count), ig::array<std::int64_t>({0, 2, 0, 1, 0})},
       {ig::reduce_segments(ig::zeros(0), ig::array({0, 0}), {Aggregate::prod}), ig::ones(1)},
       {ig::reduce_segments(ig::sum(x(Slice{}, ig::newaxis) * ig::ones(99, ig::float32), {1}),
                            offsets),
        99 * of(Aggregate::sum)}});
  if (fuses()) CHECK(launches_for({ig::reduce_segments(ig::exp(x) * x, offsets)}) == 1);
  CHECK_THROWS_AS(elements(ig::reduce_segments(x(ig::array({0, 1, 3})), offsets)), ig::IndexError);
  CHECK_REFUSED(ig::reduce_segments(x, ig::array({0, 2, 1})), ArgumentError, "number 2 is 1");
  CHECK_REFUSED(ig::reduce_segments(x, ig::array({0, 4})), ArgumentError, "from 0 to 3");
  const auto traced = [&](const Array& given) { return ig::reduce_segments(x, given); };
  CHECK_THROWS_AS(elements(ig::compile(traced)({ig::array({2, 1})})[0]), ig::IndexError);
  CHECK_SAME(ig::vmap(traced)(ig::reshape(ig::array({0, 1, 3, 1, 1, 2}), {2, 3})),
             ig::reshape(ig::array({1.F, 6.F, 0.F, 2.F}), {2, 2}));
}

DEVICE_TEST("keys mark runs, or groups") {
  const Array keys = ig::array({5, 5, -2, 5, 5, 5});
  const Array values = ig::array({1.0, 2.0, 3.0, 4.0, 5.0, 6.0});
  const auto runs = ig::reduce_by_key(keys, values);
  const auto groups = ig::group_by(keys, values, {Aggregate::max});
  const auto sorted = ig::sort_by_key(keys, values, {.descending = true});
  check_pairs(
      {{runs.keys, ig::array({5, -2, 5})},
       {runs.values, ig::array({3.0, 3.0, 15.0})},
       {groups.keys, ig::array({-2, 5})},
       {groups.values, ig::array({3.0, 6.0})},
       {ig::group_by(ig::array<double>({NAN, 1, NAN}), ig::ones(3)).values, ig::array({1.0, 2.0})},
       {sorted.values, ig::array({1.0, 2.0, 4.0, 5.0, 6.0, 3.0})},
       {ig::scan_by_key(keys, values), ig::array({1.0, 3.0, 3.0, 4.0, 9.0, 15.0})},
       {ig::scan_segments(values, ig::array({0, 4, 6}), {Aggregate::mean}),
        ig::array({1.0, 1.5, 2.0, 2.5, 5.0, 5.5})},
       {ig::setxor1d(keys, ig::array({5, 7})), ig::array({-2, 7})}});
  CHECK_REFUSED(ig::group_by(keys, ig::ones(2)), ShapeError, "group_by");
}

DEVICE_TEST("a scatter takes the least, the greatest or the product") {
  for (const std::int64_t count : {40, is_simulated() ? 3000 : 300'000}) {
    for (const ig::DType type : {ig::float32, ig::int64, ig::uint8, ig::float16}) {
      INFO(count, " of ", ig::to_string(type));
      const Array values = whole({count / 4, 4}, type, 1) + 1;
      const Array base = ig::astype(ig::array({0, 1, 100, 2, 9}), type);
      const Array places = ig::arange(4);
      const Array all = ig::broadcast_to(places, values.shape());
      const auto with = [&](const Array& four) { return ig::concat({four, base(Slice{4, {}})}); };
      check_pairs({{ig::scatter_min(base, all, values),
                    with(ig::minimum(base(places), ig::min(values, {0})))},
                   {ig::scatter_max(base, all, values),
                    with(ig::maximum(base(places), ig::max(values, {0})))}});
    }
  }
  const Array twice = ig::array({1, 0, 1});
  check_pairs(
      {{ig::scatter_prod(ig::array({2, 3}), twice, ig::array({-2, 5, 7})), ig::array({10, -42})},
       {ig::scatter_min(ig::ones(2), twice, ig::array<double>({NAN, 3, 0})),
        ig::array<double>({1, NAN})},
       {ig::scatter_max(ig::zeros(3, ig::bool_), twice, twice == 1),
        ig::array({false, true, false})},
       {ig::scatter_max(ig::arange(3), Slice{0, 2}, 1), ig::array<std::int64_t>({1, 1, 2})}});
}

DEVICE_TEST("a sparse matrix acts as its dense one does") {
  const Array dense =
      ig::select(sample({9, 300}, ig::int8, 1) % 7 == 0 || ig::arange(9)(Slice{}, ig::newaxis) == 4,
                 whole({9, 300}, ig::float32, 2), 0);
  const ig::sparse::Csr a = ig::sparse::from_dense(dense);
  const Array x = whole({300, 6}, ig::float32, 3);
  const Array column = x(Slice{0, 9}, Slice{0, 1});
  const auto same = [](const Array& got, const Array& wanted) { CHECK_SAME(got, wanted, 1e-6); };
  same(ig::sparse::matmul(a, x), ig::matmul(dense, x));
  same(ig::sparse::matmul(a, x(Slice{}, 0)), ig::matmul(dense, x(Slice{}, 0)));
  same(ig::sparse::rmatmul(ig::ravel(column), a), ig::matmul(ig::ravel(column), dense));
  same(ig::sparse::to_dense(ig::sparse::transpose(a)), ig::matrix_transpose(dense));
  same(ig::sparse::to_dense(ig::sparse::add(a, ig::sparse::multiply(a, column))),
       dense + dense * column);
}

DEVICE_TEST("a sparse matrix may have more entries than places") {
  const auto a = ig::sparse::csr(ig::ones(602), ig::zeros(602, ig::int32),
                                 ig::concat({ig::array({0}), 583 + ig::arange(20)}), {20, 20});
  CHECK_SAME(ig::sparse::matmul(a, ig::ones(20)), ig::concat({ig::array({583.0}), ig::ones(19)}));
}

DEVICE_TEST("a sparse matrix times a vector is right for rows of any length") {
  for (const int usual : {3, 7, 13, 30, 60}) {
    for (const bool is_uneven : {false, true}) {
      INFO(usual, " entries in a row, uneven: ", is_uneven);
      const ig::DType type = usual % 2 == 0 ? ig::float64 : ig::float32;
      // Some rows are empty, and columns repeat.
      std::vector<int> offsets = {0};
      std::vector<int> columns;
      for (int row = 0; row < 37; ++row) {
        const int length = is_uneven && row == 20 ? 1100 : row % 3 * usual;
        for (int k = 0; k < length; ++k) columns.push_back(k * 50 / length);
        offsets.push_back(static_cast<int>(columns.size()));
      }
      const Array data = whole(offsets.back() + 1, type, 1)(Slice{1, {}});
      const auto a = ig::sparse::csr(data, ig::array(columns), ig::array(offsets), {37, 50});
      const Array dense = ig::sparse::to_dense(a);
      const Array x = whole(51, type, 2)(Slice{1, {}});
      CHECK_SAME(ig::sparse::matmul(a, x), ig::matmul(dense, x));
      if (usual != 7) continue;
      const auto product = [&](const Array& v) { return ig::sparse::matmul(a, v); };
      auto prepared = ig::compile(product);
      const auto again = [&](const Array& v) { return prepared({v})[0]; };
      CHECK_SAME(again(x), ig::matmul(dense, x));
      CHECK_SAME(ig::grad([&](const Array& v) { return ig::sum(again(v)); })(x),
                 ig::sum(dense, {0}));
      CHECK_SAME(ig::vmap(again)(ig::stack({x, -x}))(1), ig::matmul(dense, -x));
    }
  }
}
