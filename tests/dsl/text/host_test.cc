#include <cmath>

#include "tests/dsl/text/helpers.h"

namespace ingot::testing {
namespace {

TEST_CASE("host integers are exact from -2^63 to 2^64 - 1") {
  check_true({"2 ** 63 - 1 + 2 ** 63 == 18446744073709551615",
              "(-2) ** 63 == -9223372036854775808",
              "(2 ** 32 - 1) * (2 ** 32 + 1) == 18446744073709551615",
              "-7 // 2 == -4",
              "-7 % 2 == 1",
              "7 % -2 == -1",
              "-9223372036854775808 // -1 == 2 ** 63",
              "1 << 63 == 2 ** 63",
              "0 << 1000 == 0",
              "-1 >> 1000 == -1",
              "-1 & 2 ** 63 == 2 ** 63",
              "(-1) ** 18446744073709551615 == -1",
              "0 ** 0 == 1",
              "True + True == 2",
              "~True == -2",
              "(True & False) is False",
              "(True | 0) is not True",
              "9007199254740993 != 9007199254740992.0",
              "9007199254740993 > 9007199254740992.0",
              "9007199254740993 / 3 == 3002399751580331",
              "int(-2.7) == -2",
              "float(3) == 3"});
  check_refused<OverflowError>({{"2 ** 64", "outside"},
                                {"18446744073709551615 + 1", "outside"},
                                {"18446744073709551615 * 18446744073709551615", "outside"},
                                {"-2 ** 63 - 1", "outside"},
                                {"~(2 ** 63)", "outside"},
                                {"1 << 64", "outside"},
                                {"int(1e30)", "outside"}});
  check_refused<ArgumentError>({{"int(nan)", "nan"},
                                {"1 << -1", "negative"},
                                {"1 / 0", "1:3: division by zero"},
                                {"1 // 0", "division by zero"},
                                {"1.0 % 0", "division by zero"},
                                {"1j / 0", "division by zero"},
                                {"0 ** -1", "division by zero"},
                                {"10.0 ** 400", "too large"}});
}

TEST_CASE("host floats and complex numbers follow Python") {
  check_true({"7.5 // 2 == 3", "-7.5 % 2 == 0.5", "1 // 0.1 == 9", "-1 % inf == inf", "nan != nan",
              "not nan < 1", "1j ** 2 == -1", "(1 + 2j) * (3 - 1j) == 5 + 5j",
              "((-4) ** 0.5).imag == 2", "complex(1, 2) == 1 + 2j", "1 + 0j == 1"});
  CHECK(std::signbit(run("-0.0").item<double>()));
  CHECK(std::signbit(run("0 / -1").item<double>()));
  CHECK(std::signbit(run("complex(-1, -0.0).imag").item<double>()));
  CHECK(std::signbit(run("4.0 % -2").item<double>()));
  check_refused<TypeError>({{"1j < 2", "'<'"},
                            {"1j // 2", "'//'"},
                            {"1.0 << 2", "the float 1.0"},
                            {"~1.5", "'~'"},
                            {"2.0 ^ 2", "**"},
                            {"None + 1", "None"},
                            {"2(3)", "a product needs its *"}});
}

TEST_CASE("logic on host values short-circuits and gives an operand") {
  check_true({"(0 or 5) == 5", "(2 and 3) == 3", "(0 and 1 / 0) == 0", "(1 or missing) == 1",
              "(1 if True else 1 / 0) == 1", "(() or [] or '' or None or 0.0 or 7) == 7",
              "1 < 2 <= 2 < 3", "not 1 < 0 < 1 / 0", "not 1 < 3 < 2", "None is None",
              "0 is not None", "2 in (1, 2)", "3 not in range(3)", "float32 != float64"});
}

TEST_CASE("tuples, lists and ranges") {
  check_true({"(1, 2) + (3,) == (1, 2, 3)", "2 * [1, 2] == [1, 2, 1, 2]", "(1,) * -1 == ()",
              "() * 5 == ()", "(1, 2) != [1, 2]", "(1, 2) < (1, 3)", "(1,) < (1, 0)",
              "(1, 2, 3)[-1] == 3", "(1, 2, 3, 4)[::-2] == (4, 2)", "(1, 2, 3)[-9:2] == (1, 2)",
              "(1, 2)[5:] == ()", "len(range(10, 0, -3)) == 4", "len(range(3, 1)) == 0",
              "range(2 ** 62)[-1] == 2 ** 62 - 1"});
  check_refused<IndexError>({{"(1, 2)[2]", "index 2 is out of range for a tuple of length 2"}});
  check_refused({{"(1,) + [2]", "a tuple and a list"},
                 {"[1] * 2.0", "asarray"},
                 {"(1, 2)[0.0]", "integer"},
                 {"(1, 2)[::0]", "step"},
                 {"range(1, 2, 0)", "step"},
                 {"range(2.0)", "integer"},
                 {"a = [1]; a[0] = 2; a", "a list"}});
}

TEST_CASE("assignment and unpacking") {
  check_true({"a = b = 2; a + b == 4", "a, b = 1, 2; a, b = b, a; (a, b) == (2, 1)",
              "a, (b, [c]), = 1, (2, (3,)); a + b + c == 6",
              "a = (1, 2); a, b = a; (a, b) == (1, 2)", "(a) = 1, 2; a == (1, 2)",
              "a = 1; b = a; a += 1; b == 1",
              "a = 7; a //= 2; a **= 2; a <<= 1; a %= 5; a |= 4; a == 7", "a = 1; a /= 2; a == 0.5",
              "a = (1,); a += 2, 3; a == (1, 2, 3)", "pi = 3; sin = pi; sin == 3"});
  check_refused({{"a, b = 1, 2, 3; a", "cannot unpack 3 items into 2 names"},
                 {"a, b = 1; a", "unpacking needs"},
                 {"a += 1; a", "'a' has no value yet"}});
}

TEST_CASE("loops and branches") {
  check_true({
      "t = 0\nfor i in range(4):\n  for j in range(i):\n    t += i * j\nt == 11",
      "t = 0\nfor a, b in (1, 2), [3, 4]: t += a * b\nt == 14",
      "k = 7\nfor k in range(0): pass\nk == 7",
      "for k in range(5, 0, -2): pass\nk == 1",
      "s = (1, 2, 3); t = 0\nfor k in s:\n  s = (); t += k; k = 9\nt == 6",
      R"(t = ()
for k in range(4):
  if k == 0: t += 'a',
  elif k == 2:
    t += 'b',
  else: t += k,
t == ('a', 1, 'b', 3))",
      "t = 0\nfor k in range(3):\n  if k: t += before\n  before = k + 1\nt == 3",
      "a = 1; t = 0\nfor i in range(2):\n  for j in range(2):\n    t += a\n  if i: a = 5\nt == 4",
  });
  check_refused({{"for k in 3: pass\n1", "'for' needs a range"},
                 {"for k in (): a = k\na", "2:1: 'a' has no value yet"}});
}

}  // namespace
}  // namespace ingot::testing
