// An update reaches its target or throws, and one that throws has changed nothing.
#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

TEST_CASE("an update may not leave writable borrowed or arena memory behind") {
  Ints mine = counting(4);
  ig::Arena arena(1024);
  Array lent = ig::borrow(mine);
  Array part = lent(Slice{1, {}});
  Array carved = arena.carve("v", 4, ig::int32);
  std::vector<Array> only = {ig::borrow(mine)};
  Array copy = lent;
  for (Array* handle : {&lent, &part, &carved, only.data()}) {
    CHECK_REFUSED(*handle -= 1, ArgumentError, "eval_into");
    CHECK_REFUSED(handle->set(0, 1), ArgumentError, "eval_into");
  }
  CHECK_REFUSED(ig::ReadWriteAccess<int>(lent), ArgumentError, "eval_into");
  CHECK_REFUSED(ig::WriteAccess<int>(part), ArgumentError, "eval_into");
  copy += 1;
  Array fixed = ig::borrow(std::as_const(mine));
  fixed += 1;
  CHECK(ints(copy) == counting(4, 1));
  CHECK(ints(fixed) == counting(4, 1));
  CHECK(mine == counting(4));
}

DEVICE_TEST("a failed update leaves its array as it was") {
  Array x = numbers(4);
  const Array bad = ig::array({0, 1, 9, 2});
  CHECK_REFUSED(x.set(bad, 7), IndexError, "index 9");
  CHECK_REFUSED(x += x(bad), IndexError, "index 9");
  CHECK_REFUSED(
      x.set(0, ig::astype(ig::linalg::inv(ig::zeros({2, 2}, ig::float32))(0, 0), ig::int32)),
      LinAlgError, "singular");
  CHECK(ints(x) == counting(4));
}

DEVICE_TEST("a bad index is found before the caller's memory is written") {
  ig::Arena arena(1024, {.device = ig::default_device()});
  const Array state = arena.carve("state", 4, ig::int32);
  const Array bad = ig::array({0, 1, 9, 2});
  ig::eval_into(state, numbers(4));
  const auto step = [](const Array& x, const Array& index) { return x + 1 + numbers(3)(index); };
  CHECK_REFUSED(ig::eval_into(state, step(state, bad)), IndexError, "index 9");
  CHECK_REFUSED(ig::compile(step).into({state}, {state, bad}), IndexError, "index 9");
  CHECK(ints(state) == counting(4));
}

TEST_CASE("a formula's results are not the memory that it was lent") {
  for (const char* formula : {"x", "x[0]", "x[1:]", "int32(x)", "x.T", "stop_gradient(x)"}) {
    CAPTURE(formula);
    Ints column = counting(3, 1);
    const Array limited = ig::Program(formula).run({{"x", ig::borrow(column)}}, ig::RunLimits{})[0];
    const Array plain = ig::Program(formula).run({{"x", ig::borrow(column)}})[0];
    const Ints before = ints(plain);
    column.assign(3, -7);
    CHECK(ints(limited) == before);
    CHECK(ints(plain) == before);
  }
}
