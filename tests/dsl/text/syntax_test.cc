#include "tests/dsl/text/helpers.h"

namespace ingot::testing {
namespace {

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int k = 0; k < times; ++k) all += text;
  return all;
}

TEST_CASE("number literals are Python's") {
  check_true({"0xFf == 255", "0x_1e+1 == 31", "0b1010 == 10", "0O17 == 15", "1_000_000 == 10 ** 6",
              "000 == 0", "1. == 1", ".5 == 1 / 2", "1e3 == 1000", "1_0.2_5E-1 == 1.025",
              "01.5 == 1.5", "2j * 2J == -4", "1.5e1j == 15j", "1e999 == inf", "1e-999 == 0",
              "0.001e400 == inf", "5e-324 > 0"});
  CHECK(run("18446744073709551615").item<std::uint64_t>() == UINT64_MAX);
  CHECK(run("-9223372036854775808").item<std::int64_t>() == INT64_MIN);
  check_refused<OverflowError>(
      {{"18446744073709551616", "64 bits"}, {"-9223372036854775809", "outside"}});
  check_refused<ArgumentError>({{"1__0", "not a number"},
                                {"1_", "not a number"},
                                {"1_.0", "not a number"},
                                {"0x", "not a number"},
                                {"0b12", "not a number"},
                                {"1e+", "not a number"},
                                {"017", "0o17"},
                                {"2x", "a product needs its *"}});
}

TEST_CASE("strings take either quote") {
  check_true({R"('a"b' == "a\"b")", R"('#;=' != '')", R"('\\' != '\n')"});
  check_refused({{"'open", "never closed"}, {"'open\\", "never closed"}, {R"('\q')", "escape"}});
}

TEST_CASE("layout") {
  check_true({
      "\ufeffa = 1\r\nfor k in range(3):\r\n\ta *= 2\r\n\r\na == 8\r\n",
      "a = 1\ra == 1",
      "a = 1 + \\ \t\r\n  2 \t\r\na == 3  ",
      "a = (1 +  # a comment\n\n  2) * \\\n 3\n   # indented comment\na == 9",
      "a = 1; b = 2;\na + b == 3;",
      "\n    a = 0\n    for k in range(4): a += k; a += 1\n    a == 10\n  ",
      "\u03b8 = 2; \u03b8 == 2",
  });
  check_refused<ArgumentError>({
      {"", "empty"},
      {"# nothing\n", "empty"},
      {"a = 1", "no result"},
      {"for k in range(2):\n  k", "no result"},
      {"a = 1\n  a", "2:3: unexpected indentation"},
      {"for k in range(2):\nk", "2:1: expected an indented block"},
      {"for k in range(2):\n    a = k\n  a", "3:3: the indentation matches no"},
      {"for k in range(2):\n    a = k\n\ta\na", "tabs and spaces"},
      {"for k in range(2)\n  a = k\na", "1:18: expected ':'"},
      {"(1 +\n 2", "1:1: '(' is never closed"},
      {"1)", "closes nothing"},
      {"[1)", "does not match"},
      {"1 + \\ 2", "backslash"},
      {"1 +", "1:4: expected an expression"},
      {"1 2", "1:3: expected an operator"},
  });
}

TEST_CASE("UTF-16 is read after its mark, and named without one") {
  std::string little;
  std::string big;
  for (const char16_t unit :
       std::u16string_view(u"\ufeff\u03b8 = 2  # \U0001f600\r\n\u03b8 == 2\r\n")) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  check_true({little, big});
  check_refused<ArgumentError>({{little + "1", "UTF-16"}, {std::string("a\0+\0b\0", 6), "UTF-16"}});
}

TEST_CASE("pasted characters and other languages' habits are named") {
  check_refused<ArgumentError>({
      {"1 \u2212 2", "1:3: unexpected minus sign (U+2212): write -"},
      {"\u201ca\u201d", "curly quote"},
      {"a\u00a0+ 1", "no-break space"},
      {"a\u00b2", "** 2"},
      {"'clip\u2019", "1:6: unexpected curly quote"},
      {"a\u202f+ 1", "narrow no-break space"},
      {"a\u02c62", "write **"},
      {"a = 1\n\ufeffa", "byte order mark"},
      {"2 * \u03c0", "write pi"},
      {"'\x1b'", "U+001B"},
      {"'\xe9'", "not UTF-8"},
      {"1 \u2603", "U+2603"},
      {"1 \xff", "not UTF-8"},
      {std::string("1 \0", 3), "U+0000"},
      {"a && b", "write &"},
      {"!a", "write ~"},
      {"a ? b : c", "select"},
      {"np.sin(a)", "write sin for np.sin"},
      {"a.sum(axis=0)", "write sum(a, ...)"},
      {"a.shpe", "did you mean 'shape'"},
      {"linalg.slove(a, a)", "did you mean 'linalg.solve'"},
      {"linalg.schur(a)", "'linalg.schur'\n"},
      {"import numpy\n1", "already in scope"},
      {"break", "put the condition in a 'while'"},
      {"f = lambda a=1: a", "cannot define functions"},
      {"lambda = 1", "cannot define functions"},
      {"[k for k in range(2)]", "comprehensions"},
      {"if a = 1: pass", "a comparison is =="},
      {"f(a=1, 2)", "cannot follow a keyword"},
      {"a + 1 = 2", "only a name"},
      {"a[0][1] = 2", "a[i, j]"},
      {"a, b += 1", "only a name"},
      {"None = 1", "keyword"},
  });
}

TEST_CASE("precedence is Python's") {
  check_true({"2 + 3 * 4 == 14", "10 - 3 - 2 == 5", "-2 ** 2 == -4", "2 ** -1 == 0.5",
              "2 ** 3 ** 2 == 512", "2 * 3 ** 2 == 18", "2 ** -1 * 4 == 2", "1 << 2 + 1 == 8",
              "1 | 6 ^ 3 & 5 == 7", "~1 + 1 == -1", "7 // 2 * 2 == 6", "not 1 == 2",
              "True or True and False", "not (not 0 and 0)", "(1 if 0 else 2 if 0 else 3) == 3",
              "(1 + 1 if 0 or 1 else 5) == 2", "((1 if 0 else 2) if (0 if 0 else 1) else 3) == 2"});
}

TEST_CASE("an error shows its place") {
  CHECK(failure("y = 1\nselcet(y > 0, y, y)") ==
        "2:1: unknown name 'selcet'; did you mean 'select'?\n"
        "  selcet(y > 0, y, y)\n"
        "  ^");
  CHECK(failure("\t\u03b8 = 1 +\t$") == "1:10: unexpected '$'\n   \u03b8 = 1 + $\n           ^");
  CHECK_THROWS_WITH_AS(Program("1 +", "blur.ingot"),
                       "blur.ingot:1:4: expected an expression before the end of the line\n"
                       "  1 +\n"
                       "     ^",
                       ArgumentError);
  const std::string long_line = failure(repeated("1 + ", 1000) + "$" + repeated(" + 1", 1000));
  CHECK(long_line.starts_with("1:4001:"));
  CHECK(long_line.size() < 300);
  CHECK(long_line[long_line.find('\n') + long_line.size() - 1 - long_line.rfind('\n')] == '$');
}

TEST_CASE("long chains work and deep nesting is refused") {
  constexpr int many = 100000;
  CHECK(run("a" + repeated("+a", many - 1), {{"a", 1}}).item<std::int64_t>() == many);
  check_true({"0" + repeated(" or 0", many) + " or True", "0" + repeated(" <= 0", many),
              "a = 0\n" + repeated("a += 1\n", many) + "a == 100000",
              "(1,)" + repeated("[:]", many) + " == (1,)",
              repeated("(", 90) + "True" + repeated(")", 90)});
  std::string blocks;
  for (int depth = 0; depth < 200; ++depth) blocks += std::string(depth, ' ') + "if 1:\n";
  check_refused<ArgumentError>({
      {repeated("(", many) + "1" + repeated(")", many), "nests"},
      {repeated("[", 1000) + "a" + repeated("]", 1000) + " = 1", "nests"},
      {repeated("-", many) + "1", "nests"},
      {repeated("not ", many) + "1", "nests"},
      {repeated("1 ** ", many) + "1", "nests"},
      {repeated("1 if 1 else ", many) + "1", "nests"},
      {blocks, "nests"},
      {"t = ()\nfor k in range(1000000): t = (t,)\n1", "nest at most"},
      {"t = ()\nfor k in range(60): t = (t, t)\n1", "holds at most"},
      {"[0] * 10 ** 18", "holds at most"},
  });
}

TEST_CASE("every piece of a program either runs or is refused with a place") {
  const std::string source =
      "a, [b, c] = 1, (2.5e-1, 'q\\n')\nfor k in range(2):\n  if not k < 1 <= a: a += -k ** 2\n"
      "  else: b = (a, b)[::-1][0] if c is not None else ...\nzeros((a + 1,), dtype=int8).T[0:], b";
  for (std::size_t first = 0; first < source.size(); ++first) {
    for (std::size_t count = 0; first + count <= source.size(); count += 3) {
      const std::string message = failure(source.substr(first, count));
      REQUIRE((message == "no error" || message.ends_with('^')));
      REQUIRE(message.find("internal error") == std::string::npos);
    }
  }
}

}  // namespace
}  // namespace ingot::testing
