#include <functional>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("borrowed memory of any layout is read where it lies") {
  const Memory memory(counting(24));
  const auto check = [&](const ig::Layout& layout, std::size_t first, const Ints& want) {
    Array x;
    CHECK(ALLOCATIONS(x = memory.borrowed({2, 3}, layout, first)) == 0);
    CHECK(!x.is_owner());
    const Array y = x + 0;
    if (fuses()) CHECK(ALLOCATIONS(ig::eval(y)) == 1);
    CHECK(ints(y) == want);
    CHECK(ints(x) == want);
    CHECK(ints(x.to(other_device())) == want);
  };
  check(ig::row_major, 0, {0, 1, 2, 3, 4, 5});
  check(ig::column_major, 1, {1, 3, 5, 2, 4, 6});
  check({1, 8}, 3, {3, 11, 19, 4, 12, 20});
  check({-8, -1}, 23, {23, 22, 21, 15, 14, 13});
  check({0, 2}, 0, {0, 2, 4, 0, 2, 4});
}

DEVICE_TEST("a borrow shows the caller's changes once nothing is pending") {
  Ints host = counting(4);
  const Array x = ig::borrow(host.data(), {4});
  CHECK(is_host(x.device()));
  const Array before = x.to(is_host() ? other_device() : ig::default_device());
  host[0] = 9;
  CHECK(ints(x + 0)[0] == 9);
  CHECK(ints(x.to(before.device()))[0] == 9);
  CHECK(ints(before.to(x.device()))[0] == 0);
}

DEVICE_TEST("set on a copy of a handle never writes to borrowed memory") {
  const Memory memory(counting(100));
  const Array lent = memory.borrowed();
  Array x = lent;
  x.set(0, -1);
  x.set(1, -2);
  CHECK(ints(x(Slice{0, 3})) == Ints{-1, -2, 2});
  CHECK(x.is_owner());
  CHECK(memory.contents() == counting(100));

  const Array tail = lent(Slice{30, {}});
  Array part = tail;
  part.set(0, -1);
  ig::eval_into(memory.borrowed(), 0);
  ig::eval(part);
  CHECK(ints(part.to(other_device())(Slice{0, 2})) == Ints{-1, 31});
}

DEVICE_TEST("only views of a borrow are views, even where an operation has nothing to do") {
  const Memory memory(counting(3));
  const Array x = memory.borrowed();
  Array untouched = x;
  untouched.set(Slice{0, 0}, 1);
  const std::vector<Array> values = {untouched,
                                     ig::astype(x, ig::int32),
                                     ig::clip(x),
                                     ig::clip(x, -(1LL << 40)),
                                     ig::pow(x, 1),
                                     +x,
                                     ig::real(x),
                                     ig::conj(x),
                                     ig::round(x),
                                     ig::copy(x),
                                     ig::roll(x, 3),
                                     ig::pad(x, 0),
                                     ig::tile(x, 1),
                                     ig::tile(x, {1, 1}),
                                     ig::repeat(x, 1),
                                     ig::concat({x}),
                                     ig::stack({x}),
                                     ig::meshgrid({x})[0],
                                     ig::diff(x, {.n = 0}),
                                     ig::max(x(ig::newaxis), {.axis = 0}),
                                     ig::prod(x(ig::newaxis), {.axis = 0, .dtype = ig::int32}),
                                     ig::cumulative_max(x(ig::newaxis), {.axis = 0}),
                                     ig::scatter_add(x, Slice{0, 0}, 1)};
  ig::eval_into(x, 7);
  for (std::size_t k = 0; k < values.size(); ++k) {
    CAPTURE(k);
    CHECK(ints(values[k]) == counting(3));
  }
  CHECK(ints(ig::reshape(x, {3, 1})) == Ints(3, 7));
}

DEVICE_TEST("make_private ends a borrow, for its views and pending expressions too") {
  Array x;
  Array view;
  Array pending;
  {
    const Memory memory(counting(12));
    x = memory.borrowed({2, 3}, {-6, 2}, 7);
    view = x(1);
    pending = x * 2;
    CHECK(ALLOCATIONS(view.make_private()) == 1);
    CHECK(ALLOCATIONS(x.make_private()) == 0);
    CHECK(ALLOCATIONS(ig::eval_into(memory.borrowed(), -1)) <= (fuses() ? 0 : 3));
  }
  ig::trim();
  CHECK((x.is_owner() && !view.is_owner()));
  CHECK(ints(view) == Ints{1, 3, 5});
  CHECK_REFUSED(ig::eval_into(x, 0), ArgumentError, "not a view of borrowed memory");
  view = {};
  x.set({0, 0}, 0);
  CHECK(ints(x) == Ints{0, 9, 11, 1, 3, 5});
  CHECK(ints(pending) == Ints{14, 18, 22, 2, 6, 10});
}

DEVICE_TEST("a deleter is called once, when the last reader has gone") {
  const Memory memory(counting(4));
  int deletions = 0;
  Array x = memory.adopted(deletions);
  CHECK(x.is_owner());
  Array view = x(Slice{1, 3});
  const Array pending = x + 1;
  x = {};
  view = {};
  CHECK(deletions == 0);
  CHECK(ints(pending) == counting(4, 1));
  CHECK(deletions == 1);

  x = memory.adopted(deletions);
  ig::ReadWriteAccess<int>(x, {.device = other_device()}).span()[0] = 5;
  CHECK(deletions == 2);

  x = memory.adopted(deletions).to(other_device());
  CHECK(deletions == 2);
  ig::trim();
  CHECK(deletions == 3);
  CHECK(ints(x) == counting(4));
}

DEVICE_TEST("a deleter finds the device done, and may use arrays") {
  const Memory memory(counting(4));
  Ints seen;
  const auto deleter = [&] {
    seen = ints(numbers(2) + 1);
    ig::eval_into(memory.borrowed(), 0);
  };
  const Array y =
      ig::adopt(memory.raw(), 4, deleter, ig::row_major, {.device = ig::default_device()}) * 2;
  CHECK(ints(y) == Ints{0, 2, 4, 6});
  CHECK(seen == Ints{1, 2});
}

DEVICE_TEST("a vector that is given up moves to a host device, and is copied to any other") {
  Ints values = counting(6);
  const int* data = values.data();
  CHECK_REFUSED(ig::array(std::move(values), {4}), ShapeError, "6 values");
  // NOLINTNEXTLINE(bugprone-use-after-move): a call that fails takes nothing.
  const Array x = ig::array(std::move(values), {2, 3});
  CHECK((ig::ReadAccess<int>(x).memory() == data) == is_host());
  CHECK(x.allocated() == 24);
  CHECK(ints(x + 1) == counting(6, 1));
}

TEST_CASE("memory that cannot be an array is refused, and stays the caller's") {
  std::vector<double> host(8);
  int deletions = 0;
  const auto deleter = [&](double*) { ++deletions; };
  CHECK_REFUSED(ig::borrow(static_cast<float*>(nullptr), {2}), ArgumentError, "null");
  CHECK(ig::borrow(static_cast<float*>(nullptr), {0, 2}).to_vector<float>().empty());
  CHECK_REFUSED(ig::borrow(host.data(), {2, 4}, {1}), ShapeError, "strides (1,)");
  CHECK_REFUSED(ig::borrow(host.data(), {2, 4}, {1, INT64_MIN}), ShapeError, "spans more than");
  CHECK_REFUSED(ig::borrow({.handle = host.data(), .byte_offset = 4}, {2}), ArgumentError,
                "alignment of 8 bytes");
  CHECK_REFUSED(ig::adopt(host.data(), {-1}, deleter), ShapeError, "-1");
  CHECK_REFUSED(ig::adopt({.handle = host.data()}, {2}, nullptr), ArgumentError,
                "deleter is empty");
  CHECK_REFUSED(ig::adopt({.handle = host.data(), .read_only = true}, {2}, [&] { ++deletions; }),
                ArgumentError, "read-only");
  CHECK(deletions == 0);
  std::ignore = ig::adopt(host.data(), {8}, deleter);
  CHECK(deletions == 1);
  std::ignore = ig::adopt(host.data(), {8},
                          [&, owned = std::make_unique<int>(2)](double*) { deletions += *owned; });
  CHECK(deletions == 3);
  CHECK(ig::borrow(host.data(), {2, 4}, {.keep_current = true}).is_contiguous());
}
