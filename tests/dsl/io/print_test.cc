// The expected texts are NumPy's own.
#include <doctest/doctest.h>
#include <ingot/format.h>
#include <ingot/ingot.h>

#include <limits>
#include <sstream>

namespace ingot::test {
namespace {

using namespace std::complex_literals;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST_CASE("integers and bools are aligned") {
  CHECK(to_string(array({1, -20, 300})) == "[  1 -20 300]");
  CHECK(to_string(array({true, true})) == "[ True  True]");
  CHECK(to_string(array({~std::uint64_t{0}})) == "[18446744073709551615]");
  CHECK(to_string(array<std::int8_t>({-128, 7})) == "[-128    7]");
  CHECK(to_string(zeros({2, 0})) == "[]");
}

TEST_CASE("floats show their shortest digits, up to eight") {
  CHECK(to_string(array({1.0, -2.5, 0.125})) == "[ 1.    -2.5    0.125]");
  CHECK(to_string(array({1.0 / 3, 0.1 + 0.2})) == "[0.33333333 0.3       ]");
  CHECK(to_string(array({0.1f, 1.f / 3})) == "[0.1        0.33333334]");
  CHECK(to_string(array({Float16(0.1), Float16(3.14159)})) == "[0.1  3.14]");
  CHECK(to_string(array({-0.0, nan, -inf})) == "[ -0.  nan -inf]");
}

TEST_CASE("a wide range switches to exponents") {
  CHECK(to_string(array({1.0, 1000.0})) == "[   1. 1000.]");
  CHECK(to_string(array({1.0, 1001.0})) == "[1.000e+00 1.001e+03]");
  CHECK(to_string(array({1e-5, 1.5e100, inf})) == "[1.0e-005 1.5e+100      inf]");
  CHECK(to_string(array({1e6})) == "[1000000.]");
  CHECK(to_string(array({1e6f})) == "[1.e+06]");
}

TEST_CASE("the parts of complex numbers are aligned apart") {
  CHECK(to_string(array({1.0 + 2.5i, -0.25 - 10.0i})) == "[ 1.   +2.5j -0.25-10.j ]");
  CHECK(to_string(array({std::complex(nan, inf), 1.0i})) == "[nan+infj  0. +1.j]");
}

TEST_CASE("rank 0 prints as a scalar") {
  CHECK(to_string(asarray(true)) == "True");
  CHECK(to_string(asarray(-7)) == "-7");
  CHECK(to_string(asarray(2.0)) == "2.0");
  CHECK(to_string(asarray(1.0 / 3)) == "0.3333333333333333");
  CHECK(to_string(asarray(1e16)) == "1e+16");
  CHECK(to_string(asarray(1.5e-5f)) == "1.5e-05");
  CHECK(to_string(asarray(1.0 - 2.5i)) == "(1-2.5j)");
  CHECK(to_string(asarray(2.0i)) == "2j");
}

TEST_CASE("blocks are nested and long rows wrap") {
  CHECK(to_string(reshape(arange(8), {2, 2, 2})) == "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  CHECK(to_string(reshape(arange(30) * 0.25, {1, 30})) ==
        "[[0.   0.25 0.5  0.75 1.   1.25 1.5  1.75 2.   2.25 2.5  2.75 3.   3.25\n"
        "  3.5  3.75 4.   4.25 4.5  4.75 5.   5.25 5.5  5.75 6.   6.25 6.5  6.75\n"
        "  7.   7.25]]");
}

TEST_CASE("a large array shows its edges") {
  CHECK(to_string(arange(1001)) == "[   0    1    2 ...  998  999 1000]");
  CHECK(to_string(reshape(arange(1400), {7, 200})) ==
        "[[   0    1    2 ...  197  198  199]\n"
        " [ 200  201  202 ...  397  398  399]\n"
        " [ 400  401  402 ...  597  598  599]\n"
        " ...\n"
        " [ 800  801  802 ...  997  998  999]\n"
        " [1000 1001 1002 ... 1197 1198 1199]\n"
        " [1200 1201 1202 ... 1397 1398 1399]]");
  CHECK(to_string(reshape(arange(2000), {2, 1, 1000})) ==
        "[[[   0    1    2 ...  997  998  999]]\n"
        "\n"
        " [[1000 1001 1002 ... 1997 1998 1999]]]");
}

TEST_CASE("only the edges of a large array are computed") {
  const Array huge = reshape(arange(std::int64_t{1} << 40), {1 << 20, 1 << 20}) % 10;
  reset_stats();
  CHECK(to_string(huge).starts_with("[[0 1 2 ... 3 4 5]\n [6 7 8 ... 9 0 1]\n"));
  CHECK(stats().bytes_written < 1000);
}

TEST_CASE("bfloat16 prints its own shortest digits") {
  CHECK(to_string(array({BFloat16(0.1), BFloat16(3.14159)})) == "[0.1  3.14]");
}

TEST_CASE("an array whose edges alone are too many is refused") {
  CHECK_THROWS_WITH_AS((void)to_string(ones(std::vector(20, 7))), doctest::Contains("would show"),
                       ShapeError);
}

TEST_CASE("streams and fmt print the same text") {
  const Array x = array({1.5f, 2.f}).to(Device("reference"));
  std::ostringstream stream;
  stream << x;
  CHECK(stream.str() == "[1.5 2. ]");
  CHECK(fmt::format("{} {} {:>8} {}", x, x.shape(), x.dtype(), x.device()) ==
        "[1.5 2. ] (2,)  float32 reference");
}

}  // namespace
}  // namespace ingot::test
