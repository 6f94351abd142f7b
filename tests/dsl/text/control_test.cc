// `while`, `if` on an array of rank 0, and the `for` loops that become part of the graph.
#include "tests/dsl/text/helpers.h"

namespace ingot::testing {
namespace {

using doctest::Contains;

/// With `x` read as the program runs, and with `x` as the argument of a prepared function.
void check_gives(std::string_view source, const Array& x, double wanted) {
  CAPTURE(source);
  const auto f = [program = Program(source)](const Array& value) {
    return astype(program.run({{"x", value}})[0], float64);
  };
  CHECK(f(x).item<double>() == wanted);
  CHECK(compile(f)({x})[0].item<double>() == wanted);
}

TEST_CASE("while repeats on a host value or an array, whether or not that has values yet") {
  check_gives("k = 1\nwhile k < 100: k *= 3\nx + k", asarray(1), 244);
  const std::string collatz =
      "n = 0\nwhile x != 1:\n  if x % 2 == 0:\n    x = x // 2\n  else:\n    x = 3 * x + 1\n"
      "  n += 1\nn";
  check_gives(collatz, asarray(27), 111);
  check_gives(collatz, asarray(1), 0);
  check_gives("while max(x) > 1:\n  y = x / 2\n  x = y\nsum(x)", full(300, 8.0), 300);
  check_gives("t = 0\nwhile x > 0:\n  j = x\n  while j > 0:\n    j -= 1\n    t += 1\n  x -= 1\nt",
              asarray(4), 10);
}

TEST_CASE("if takes an array of rank 0") {
  const std::string sign = "s = 0\nif x > 0:\n  s = 1\nelif x < 0:\n  s = -1\ns * 2";
  for (const int value : {-1, 0, 1}) check_gives(sign, asarray(value * 5), value * 2);
  check_gives("y = x\nif sum(x) > 0: y[0] = 7\nsum(y)", ones(3), 9);
  check_refused({{"while ones(2): pass\n1", "one truth value"}});
  const auto traced = [](std::string_view source) {
    return compile([&](const Array& x) { return Program(source).run({{"x", x}}); })({asarray(1)});
  };
  CHECK_THROWS_WITH(traced("if x > 0: y = 1\ny"), Contains("'y' must be an array or a number"));
  CHECK_THROWS_WITH(traced("while x < 5: x = stack([x, x])[0:]\nx"), Contains("1:"));
}

TEST_CASE("a while counts against a run's limits") {
  for (const char* const source :
       {"while True: pass\n1", "x = ones(3)\nwhile x[0] > 0: x = x * 1\nx",
        "x = ones(())\nfor i in range(10**9): x = x * 0.5 + 1\nx"}) {
    CAPTURE(source);
    CHECK_THROWS_AS(static_cast<void>(Program(source).run({}, {.max_work = 100'000'000})),
                    WorkLimitError);
  }
}

TEST_CASE("a long for over a few numbers is one kernel, with the same bits") {
  const Array x = sin(arange(5000.0));
  eval(x);
  double wanted = 0;
  double weighted = 0;
  for (int k = 0; const double item : x.to_vector<double>()) {
    wanted = wanted / 2 + item;
    weighted = weighted / 2 + item * (3 * k++ + 1.0);
  }
  for (const auto& [source, value] :
       {std::pair("y = zeros(())\nfor item in x: y = y / 2 + item\ny", wanted),
        std::pair("y = zeros(())\nfor k in range(5000): y = y / 2 + x[k]\ny", wanted),
        std::pair("y = zeros(())\nfor k in range(5000): y = y / 2 + x[k] * (3.0 * k + 1)\ny",
                  weighted)}) {
    CAPTURE(source);
    reset_stats();
    CHECK(run(source, {{"x", x}}).item<double>() == value);
    CHECK(stats().launches <= 3);
  }
}

TEST_CASE("a long for that cannot be one kernel keeps its meaning") {
  check_true({"y = zeros(())\nfor k in range(2000):\n  if k % 2: y = y + 1\ny == 1000",
              "y = zeros(())\nfor k in range(2000): y = y + 1\nk == 1999 and y == 2000",
              "y = zeros(())\nn = 0\nfor k in range(2000):\n  y = y + n\n  n += 1\ny == 1999000"});
  check_refused({{"y = ones(())\nfor k in range(2000): y = y + 1 // (k - 1500)\ny", "zero"},
                 {"y = ones(())\nfor k in range(2000): y = y + ones(1500)[k]\neval(y)", "1500"}});
}

}  // namespace
}  // namespace ingot::testing
