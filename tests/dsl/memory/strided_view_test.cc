#include <ingot/format.h>

#include <algorithm>
#include <eigen3/Eigen/Core>
#include <sstream>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;
using ig::StridedView;

namespace {

template <class T>
concept Borrows = requires(T memory) { ig::borrow(static_cast<T&&>(memory)); };

template <class T>
concept IteratesATemporary = requires(T view) { view.transposed().begin(); };

static_assert(!IteratesATemporary<StridedView<int>>);
static_assert(std::ranges::random_access_range<StridedView<const float>>);
static_assert(std::is_convertible_v<StridedView<int>, StridedView<const int>> &&
              !std::is_constructible_v<StridedView<int>, StridedView<const int>>);
static_assert(Borrows<Ints&> && Borrows<const Ints&> && Borrows<std::span<int>> &&
              Borrows<Eigen::MatrixXf&> && Borrows<Eigen::Map<Eigen::VectorXd>>);
static_assert(!Borrows<Ints> && !Borrows<const Ints> && !Borrows<Eigen::MatrixXf> &&
              !Borrows<Eigen::VectorXf> && !Borrows<Array>);
static_assert(std::is_convertible_v<Ints&, ig::Destination> &&
              !std::is_convertible_v<const Ints&, ig::Destination>);

}  // namespace

TEST_CASE("a strided view knows its size, and whether memcpy can copy it") {
  Ints host = counting(24);
  const StridedView padded(host.data(), {2, 3}, {1, 4});
  CHECK((padded.size() == 6 && padded.bytes() == 24 && padded.ndim() == 2));
  CHECK(padded.dtype() == ig::int32);
  const auto orders = [](const StridedView<int>& view) {
    return std::pair(view.is_contiguous(ig::row_major), view.is_contiguous(ig::column_major));
  };
  CHECK(orders(padded) == std::pair(false, false));
  CHECK(orders({host.data(), {2, 3}}) == std::pair(true, false));
  CHECK(orders({host.data(), {2, 3}, ig::column_major}) == std::pair(false, true));
  CHECK(orders(padded.slice(Slice{}, Slice{1, 2})) == std::pair(true, true));
  CHECK(orders(padded.slice(Slice{{}, {}, -1}, 0)) == std::pair(false, false));
  CHECK(orders({}) == std::pair(true, true));
  CHECK_REFUSED(padded.span(), ShapeError, "not contiguous");
  CHECK_REFUSED(StridedView(host.data(), {2, 3}, {1}), ShapeError, "one for each axis");
  CHECK_REFUSED(StridedView<int>(nullptr, {2}), ArgumentError, "null");
}

TEST_CASE("a strided view is sliced and indexed as in NumPy") {
  Ints host = counting(24);
  const StridedView view(host.data(), {4, 5}, {1, 4});
  CHECK(view.slice(Slice{1, -1}).shape() == ig::Shape{2, 5});
  CHECK(view.slice(Slice{1, -1}, Slice{0, {}, 2}).to_vector() == Ints{1, 9, 17, 2, 10, 18});
  CHECK(view.slice(-1, Slice{{}, {}, -2}).to_vector() == Ints{19, 11, 3});
  CHECK(view.slice(Slice{{}, {}, -1}).slice(ig::ellipsis, 1).to_vector() == Ints{7, 6, 5, 4});
  CHECK(view.slice(Slice{3, 1}).size() == 0);
  CHECK(view.slice() == view);
  CHECK(view.slice(1, 2)() == 9);
  view(-1, 1) = 100;
  CHECK(host[7] == 100);
  CHECK_REFUSED(view.slice(0, 0, 0), IndexError, "too many");
  CHECK_REFUSED(view.slice(Slice{0, 2, 0}), ArgumentError, "step");
  CHECK_REFUSED(view.slice(ig::arange(2)), TypeError, "index array");
  CHECK_REFUSED(view(4, 0), IndexError, "(4, 0) is not an element of a view of shape (4, 5)");
  CHECK_REFUSED(view(0), IndexError, "(0,)");
}

TEST_CASE("a strided view has standard iterators in either order") {
  Ints host = counting(24);
  const StridedView view(host.data() + 1, {2, 2, 2}, {1, 3, 8});
  CHECK(Ints(view.begin(), view.end()) == Ints{1, 9, 4, 12, 2, 10, 5, 13});
  Ints seen;
  for (const int value : view.elements(ig::column_major)) seen.push_back(value);
  CHECK(seen == Ints{1, 2, 4, 5, 9, 10, 12, 13});
  CHECK(seen == Ints(view.begin(ig::column_major), view.end(ig::column_major)));
  CHECK(seen == view.to_vector(ig::column_major));
  CHECK((view.end() - view.begin() == 8 && view.begin()[5] == 10));
  CHECK(*--view.end() == 13);
  std::ranges::sort(view, std::greater<>());
  CHECK(view.to_vector() == Ints{13, 12, 10, 9, 5, 4, 2, 1});
  CHECK(std::pair(host[0], host[3]) == std::pair(0, 3));
  const StridedView empty(host.data(), {3, 0, 2});
  CHECK(empty.begin() == empty.end());
  CHECK(StridedView(host.data(), {}).to_vector() == Ints{0});
}

TEST_CASE("strided views compare, swap and print") {
  Ints host = counting(6);
  StridedView a(host.data(), {2, 3});
  StridedView b(host.data(), {2, 3}, ig::column_major);
  CHECK(a != b);
  swap(a, b);
  CHECK(b == StridedView(host.data(), {2, 3}, {3, 1}));
  const std::string text =
      fmt::format("int32 view at {}, shape (2, 3), strides (1, 2)", fmt::ptr(host.data()));
  CHECK(fmt::format("{}", a) == text);
  std::ostringstream out;
  out << a;
  CHECK(out.str() == text);
}

TEST_CASE("spans, vectors and Eigen maps convert in one call, with no copy") {
  Ints host = counting(12);
  CHECK(StridedView(host) == StridedView(std::span(host)));
  CHECK(StridedView(host).span().data() == host.data());

  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using Map = Eigen::Map<Eigen::MatrixXi, 0, Strides>;
  using RowMap = Eigen::Map<Eigen::Matrix<int, -1, -1, Eigen::RowMajor>, 0, Strides>;
  Map map(host.data(), 2, 3, Strides(4, 1));
  const StridedView view(map);
  CHECK(view == StridedView(host.data(), {2, 3}, {1, 4}));
  CHECK((view.to_eigen<Map>() == map && view.to_eigen<RowMap>() == map));
  CHECK(StridedView(view.to_eigen<RowMap>()) == view);
  CHECK(ints(ig::borrow(map.row(1))) == Ints{1, 5, 9});

  Eigen::Matrix<int, 2, 3, Eigen::RowMajor> out;
  CHECK(ALLOCATIONS(ig::eval_into(out, ig::borrow(map) * 2)) == 0);
  CHECK((out == map * 2));
  CHECK(ALLOCATIONS(ig::eval_into(view.slice(0), ig::borrow(view.slice(0)) + 100)) == 0);
  CHECK(host == Ints{100, 1, 2, 3, 104, 5, 6, 7, 108, 9, 10, 11});
}
