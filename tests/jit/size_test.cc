#include "jit/support/size.h"

#include <doctest/doctest.h>

#include <array>
#include <random>

#include "jit/support/formulas.h"

using namespace ingot::jit;

namespace {

using Point = std::array<std::int64_t, 2>;

/// A random computation with branches, which the seed decides.
Size compute(unsigned seed, Size n, Size m) {
  std::mt19937 random(seed);
  Sizes pool = {n, m, 1, 3, 64};
  for (int step = 0; step < 8; ++step) {
    const Size a = pool[pool.size() - 1 - random() % 4];
    const Size b = pool[random() % pool.size()];
    switch (random() % 8) {
      case 0: pool.push_back(a + b); break;
      case 1: pool.push_back(a - b); break;
      case 2: pool.push_back(a * pool[random() % 4]); break;
      case 3: pool.push_back(b == 0 ? a : a / b); break;
      case 4: pool.push_back(b == 0 ? a : a % b); break;
      case 5: pool.push_back(larger(a, b)); break;
      case 6: pool.push_back(a < b ? a + 1 : b * 2); break;
      default: pool.emplace_back(a > 0 ? power_of_two_above(a) : 0);
    }
  }
  return pool.back() + pool.end()[-2];
}

}  // namespace

TEST_CASE("a recorded size is right for all values that pass its guards") {
  std::mt19937 random(1);
  const auto draw = [&] {
    return Point{2 + static_cast<int>(random() % 40), 2 + static_cast<int>(random() % 40)};
  };
  int served = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    const Point first = draw();
    Formulas formulas;
    Size result;
    {
      const Formulas::Recording recording(&formulas);
      const Size n = formulas.variable(first[0]);
      result = formulas.keep(compute(seed, n, formulas.variable(first[1])));
    }
    formulas.finish();
    std::vector<std::int64_t> changes;
    REQUIRE(formulas.solve([&](int k) { return first[k]; }, changes));
    REQUIRE(changes == formulas.unchanged());
    for (int trial = 0; trial < 10; ++trial) {
      const Point other = draw();
      const bool serves = formulas.solve([&](int k) { return other[k]; }, changes);
      ++(serves ? served : refused);
      if (serves && result.at(changes) != compute(seed, other[0], other[1]).value())
        FAIL("seed ", seed);
    }
  }
  CHECK(served > 5000);
  CHECK(refused > 1000);
}

TEST_CASE("what cancels needs no guard") {
  Formulas formulas;
  const Formulas::Recording recording(&formulas);
  const Size n = formulas.variable(10);
  const Size m = formulas.variable(7);
  CHECK(((n - 1) + (m - n) - m).is(-1));
  CHECK((n * m / m).key() == n.key());
  CHECK(((4 * n + 8) / 4).key() == (n + 2).key());
  CHECK(n < n + 1);
  CHECK(!same(n, m));
  formulas.finish();
  std::vector<std::int64_t> changes;
  CHECK(formulas.solve([](int /*number*/) { return 5; }, changes));
}
