#include "jit/kernel/index.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>

#include "jit/graph/access.h"

using namespace ingot::jit;

namespace {

using Point = std::array<std::int64_t, 3>;

std::int64_t floor_divide(std::int64_t a, std::int64_t b) { return (a - (a % b + b) % b) / b; }

/// The value of a simplified expression, by the definition of each atom.
std::int64_t evaluate(const IndexAlgebra& algebra, Index index, const Tuple& variables,
                      const Point& point) {
  std::int64_t total = algebra.sum(index).constant.value();
  for (const auto [term, multiple] : algebra.sum(index).terms) {
    const std::int64_t factor = multiple.value();
    const Atom& atom = algebra.atom(term);
    if (atom.kind == Atom::Kind::variable) {
      total += factor * point[std::ranges::find(variables, term) - variables.begin()];
      continue;
    }
    const std::int64_t x = evaluate(algebra, atom.operand, variables, point);
    const std::int64_t n = atom.number.value();
    switch (atom.kind) {
      case Atom::Kind::quotient: total += factor * (x / n); break;
      case Atom::Kind::remainder: total += factor * (x % n); break;
      case Atom::Kind::at_least: total += factor * std::max(x, n); break;
      default: total += factor * std::min(x, n);
    }
  }
  return total;
}

}  // namespace

TEST_CASE("simplified indices equal plain arithmetic, and lie in their ranges") {
  std::mt19937 random(1);
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(random() % limit);
  };
  for (int trial = 0; trial < 6000; ++trial) {
    IndexAlgebra algebra;
    Tuple variables;
    Point point;
    std::vector<std::pair<Index, std::int64_t>> pool;
    for (std::int64_t& value : point) {
      const std::int64_t extent = 2 + below(23);
      value = below(extent);
      pool.emplace_back(variables.emplace_back(algebra.variable(extent)), value);
    }
    for (int step = 0; step < 10; ++step) {
      const auto [a, x] = below(2) == 0 ? pool.back() : pool[below(std::ssize(pool))];
      const auto [b, y] = pool[below(std::ssize(pool))];
      const std::int64_t n = std::array{1, 2, 2, 3, 4, 4, 6, 8, 12}[below(9)];
      switch (below(6)) {
        case 0: pool.emplace_back(algebra.add(b, a, n), y + n * x); break;
        case 1: pool.emplace_back(algebra.add(a, b, -n), x - n * y); break;
        case 2: pool.emplace_back(algebra.shift(a, n - 5), x + n - 5); break;
        case 3: pool.emplace_back(algebra.divide(a, n), floor_divide(x, n)); break;
        case 4: pool.emplace_back(algebra.modulo(a, n), x - n * floor_divide(x, n)); break;
        default: pool.emplace_back(algebra.clamp(a, n - 3, 2 * n), std::clamp(x, n - 3, 2 * n));
      }
    }
    const auto [index, want] = pool.back();
    IndexAlgebra::Substitution fixed;
    for (int k = 0; k < 3; ++k) fixed[variables[k]] = algebra.constant(point[k]);
    INFO("trial ", trial);
    REQUIRE(evaluate(algebra, index, variables, point) == want);
    REQUIRE(algebra.substitute(index, fixed) == algebra.constant(want));
    REQUIRE((algebra.range(index).low <= want && want <= algebra.range(index).high));
  }
}

TEST_CASE("flattening undoes unflattening") {
  IndexAlgebra algebra;
  const Sizes shape = {5, 3, 1, 4, 7};
  const Index position = algebra.variable(420);
  CHECK(address_of(algebra, unflatten(algebra, position, shape), row_major_strides(shape)) ==
        position);

  Tuple index;
  for (const Size extent : shape) index.push_back(algebra.variable(extent));
  CHECK(unflatten(algebra, address_of(algebra, index, row_major_strides(shape)), shape) == index);
}
