#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

/// Checks the launches and the buffers that `body` takes, on a device that fuses.
template <class Body>
void check_cost(std::int64_t launches, std::int64_t allocations, Body body) {
  std::int64_t launched = 0;
  const std::int64_t allocated = ALLOCATIONS(launched = LAUNCHES(body()));
  if (fuses()) CHECK(std::pair(launched, allocated) == std::pair(launches, allocations));
}

}  // namespace

DEVICE_TEST("eval_into writes only the destination's elements, and allocates nothing") {
  const Memory memory(Ints(14, -1));
  const Array x = numbers({2, 3});
  check_cost(1, 0, [&] { ig::eval_into(memory.borrowed({2, 3}, {1, 4}, 1), x + 10); });
  CHECK(memory.contents() == Ints{-1, 10, 13, -1, -1, 11, 14, -1, -1, 12, 15, -1, -1, -1});
  check_cost(1, 0, [&] { ig::eval_into(memory.borrowed(3, {-4}, 11), ig::sum(x, {.axis = 0})); });
  CHECK(ints(memory.borrowed(3, {4}, 3)) == Ints{7, 5, 3});
}

DEVICE_TEST("a value broadcasts and converts as in set") {
  const Memory memory(counting(6));
  const Array out = memory.borrowed({2, 3});
  ig::eval_into(out, ig::astype(numbers(3), ig::int8));
  CHECK(memory.contents() == Ints{0, 1, 2, 0, 1, 2});
  ig::eval_into(out(1, 1), 9);
  ig::eval_into(out(Slice{0, 0}), 5);
  CHECK(memory.contents() == Ints{0, 1, 2, 0, 9, 2});
}

DEVICE_TEST("every type can be a destination") {
  ig::Arena arena(8192);
  for (int code = 0; code <= static_cast<int>(ig::complex128); ++code) {
    const auto type = static_cast<ig::DType>(code);
    const Array out = arena.carve(to_string(type), 21, type)(Slice{1, {}, 2});
    const Array value = sample(10, type, code);
    ig::eval_into(out, value);
    CHECK_SAME(out, value);
  }
}

DEVICE_TEST("an element that is read where it is written needs no buffer") {
  const Memory memory(counting(300));
  const Array x = memory.borrowed();
  check_cost(1, 0, [&] { ig::eval_into(x, ig::select(x > 1, -ig::abs(2 * x + 1), x)); });
  CHECK(ints(x(Slice{0, 4})) == Ints{0, 1, -5, -7});
  check_cost(1, 0, [&] { ig::eval_into(memory.borrowed(), memory.borrowed() + 1); });
  CHECK(memory.contents().back() == -598);
}

DEVICE_TEST("several destinations share a kernel, and read each other's old values") {
  for (const int size : {1, 7, 64, 301}) {
    const Memory memory(counting(2 * size));
    for (const bool interleaved : {false, true}) {
      const Array a = interleaved ? memory.borrowed(size, {2}) : memory.borrowed(size);
      const Array b =
          interleaved ? memory.borrowed(size, {2}, 1) : memory.borrowed(size, {1}, size);
      const Ints sums = ints(a + b);
      const Ints old = ints(a);
      check_cost(1, 0, [&] { ig::eval_into({{a, a + b}, {b, a}}); });
      CHECK(std::pair(ints(a), ints(b)) == std::pair(sums, old));
    }
  }
}

DEVICE_TEST("a destination that is also an input elsewhere is read first") {
  const int size = is_simulated() ? 24 : 600;
  const auto check = [&](const std::function<Array(const Array&)>& value) {
    const Memory memory(counting(size * size));
    const Array x = memory.borrowed({size, size});
    ig::eval_into(x, value(memory.borrowed({size, size})));
    CHECK_SAME(x, ig::astype(value(numbers({size, size})), ig::int32));
  };
  check([](const Array& x) { return ig::matrix_transpose(x); });
  check([](const Array& x) { return ig::flip(x) + x; });
  check([](const Array& x) { return ig::roll(x, 1); });
  check([](const Array& x) { return x - x(0); });
  check([](const Array& x) { return x - ig::max(x, {.axis = 1, .keepdims = true}); });
  check([](const Array& x) { return ig::cumulative_sum(x, {.axis = 0, .dtype = ig::int32}); });
  check([&](const Array& x) { return x(x(0) * 7 % size); });
}

DEVICE_TEST("aliasing goes by address, whatever the borrow, type or shape") {
  const Memory memory(counting(9));
  ig::eval_into(memory.borrowed(8, {1}, 1), memory.borrowed(8));
  CHECK(memory.contents() == Ints{0, 0, 1, 2, 3, 4, 5, 6, 7});

  ig::RawMemory bytes = memory.raw();
  bytes.dtype = ig::uint8;
  ig::eval_into(memory.borrowed(),
                ig::borrow(bytes, 9, ig::row_major, {.device = ig::default_device()}));
  CHECK(memory.contents() == Ints{0, 0, 0, 0, 0, 0, 0, 0, 1});

  const Array x = memory.borrowed();
  ig::eval_into(x, numbers(9));
  ig::eval_into({{x(Slice{0, 3}), x(Slice{6, 9})}, {x(Slice{7, 9}), x(Slice{0, 2})}});
  CHECK(memory.contents() == Ints{6, 7, 8, 3, 4, 5, 6, 0, 1});
}

DEVICE_TEST("a halo is copied from across its field with no buffer") {
  const Memory memory(counting(20));
  const Array field = memory.borrowed({4, 4}, {1, 5});
  check_cost(1, 0, [&] { ig::eval_into({{field(0), field(-2)}, {field(-1), field(1)}}); });
  CHECK(ints(field(Slice{}, 1)) == Ints{7, 6, 7, 6});
}

DEVICE_TEST("of destinations that overlap, the later wins") {
  const Memory memory(counting(6));
  const Array x = memory.borrowed();
  const Array pending = x + 0;
  std::vector<ig::Assignment> all;
  all.push_back({x(Slice{0, 4}), x(Slice{2, 6}) * 10});
  all.push_back({x(Slice{3, 6}), x(Slice{0, 3})});
  ig::eval_into(std::move(all));
  CHECK(memory.contents() == Ints{20, 30, 40, 0, 1, 2});
  CHECK(ints(pending) == counting(6));
}

DEVICE_TEST("other pending expressions keep their old values, and views see the new") {
  const Memory memory(counting(8));
  const Array x = memory.borrowed();
  const Array view = x(Slice{2, 4});
  const Array same_borrow = view * 10;
  const Array other_borrow = memory.borrowed(2, {1}, 3) * 10;
  const Array apart = memory.borrowed(2, {1}, 6) * 10;
  const Array named = x(Slice{0, 5}) + 1;
  check_cost(1, 2, [&] { ig::eval_into(x(Slice{0, 5}), named); });
  const Array between = view * 10;
  ig::eval_into(x(Slice{0, 5}), 0);
  CHECK(ints(view) == Ints{0, 0});
  CHECK(ints(same_borrow) == Ints{20, 30});
  CHECK(ints(other_borrow) == Ints{30, 40});
  CHECK(ints(apart) == Ints{60, 70});
  CHECK(ints(named) == counting(5, 1));
  CHECK(ints(between) == Ints{30, 40});
}

DEVICE_TEST("a pending expression on other rows or columns costs no copy") {
  const Memory memory(counting(16));
  const Array x = memory.borrowed({4, 4});
  const Array column = x(Slice{}, 0) + 1;
  check_cost(1, 0, [&] { ig::eval_into(x(Slice{}, 1), x(Slice{}, 1) * 2); });
  CHECK(ints(column) == Ints{1, 5, 9, 13});
  std::vector<Array> cells;
  cells.reserve(48);
  for (int k = 0; k < 48; ++k) cells.push_back(x(k % 2, k / 2 % 4) + 0);
  check_cost(1, 0, [&] { ig::eval_into(x(2), x(2) + 1); });
  ig::eval_into(x, 0);
  CHECK(ints(ig::stack(cells)(Slice{0, 4})) == Ints{0, 4, 2, 10});
}

DEVICE_TEST("an operand can be passed on more than once") {
  const auto twice = [](const ig::Operand& a) { return ig::multiply(a, a) + a; };
  CHECK(ints(twice(numbers(3) + 1)) == Ints{2, 6, 12});
}

DEVICE_TEST("host memory takes a value from any device, and is complete on return") {
  Ints host(6, -1);
  const Array x = numbers({2, 2});
  const ig::StridedView padded(host.data(), {2, 2}, {1, 3});
  CHECK(TRANSFERS(ig::eval_into(padded, x + 1)) == (is_host() ? 0 : 1));
  CHECK(host == Ints{1, 3, -1, 2, 4, -1});
  const Memory memory(counting(6));
  ig::eval_into({{host, memory.borrowed()}, {memory.borrowed(), 4}});
  CHECK(std::pair(host, memory.contents()) == std::pair(counting(6), Ints(6, 4)));
}

DEVICE_TEST("a loop of eval_into settles, with a held value that grows too") {
  const Memory memory(Ints(5));
  const Array out = memory.borrowed();
  Array b = numbers(5);
  std::int64_t compiles = 0;
  for (int step = 0; step < 30; ++step) {
    if (step == 10) compiles = ig::stats().compiles;
    b = b + 1;
    ig::eval_into(out, out + b);
  }
  if (plans_everything()) CHECK(ig::stats().compiles == compiles);
  CHECK(memory.contents() == Ints{465, 495, 525, 555, 585});
}

DEVICE_TEST("an eval_into that is refused changes nothing") {
  const Memory memory(counting(1024));
  const Array x = memory.borrowed();
  const Array pending = x + 1;
  const auto after_a_good_pair = [&](const Array& destination, const Array& value) {
    ig::eval_into({{x(0), -1}, {destination, value}});
  };
  const Array part = x(Slice{1, 3});
  CHECK_REFUSED(after_a_good_pair(part, numbers(3)), ShapeError,
                "eval_into: a value of shape (3,)");
  CHECK_REFUSED(after_a_good_pair(part, part * 0.5), TypeError, "the value is float64");
  CHECK_REFUSED(after_a_good_pair(part, numbers(2).to(other_device())), DeviceError, ".to(");
  CHECK_REFUSED(after_a_good_pair(numbers(2), part), ArgumentError, "not a view of borrowed");
  CHECK_REFUSED(after_a_good_pair(part + 1, part), ArgumentError, "not a view of borrowed");
  CHECK_REFUSED(after_a_good_pair(ig::broadcast_to(part, {2, 2}), part), ArgumentError, "coincide");
  const Ints fixed = {1, 2};
  CHECK_REFUSED(after_a_good_pair(ig::borrow(fixed), part), ArgumentError, "read-only");
  {
    const Budget budget(0);
    CHECK_REFUSED(ig::eval_into(x, 0), MemoryError, "4096 bytes");
    CHECK_REFUSED(ig::eval_into(memory.borrowed(), ig::flip(x)), MemoryError, "4096 bytes");
  }
  CHECK(memory.contents() == counting(1024));
  CHECK(ints(pending) == counting(1024, 1));
  CHECK_REFUSED(ig::eval_into(part, ig::take(x, part + 2000)), IndexError, "out of range");
}
