// The stored form of a function, and functions in the text language.
#include "jit/routine/routine.h"
#include "tests/dsl/lifted/format_1.ingot.h"
#include "tests/dsl/lifted/uses.ingot.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

TEST_CASE("a header of format 1 still works") {
  const std::vector<float> host = {0.5F, -2, 3};
  const Array x = ig::array({-1.5, 0.0, 2.25, 40.0});
  const auto [value, count] = stored::every_form(x, {3, 0.25}, ig::array(host));
  for (int k = 0; k < 4; ++k) {
    const stored::Outcome want =
        stored::every_form(x(k).item<double>(), {3, 0.25F}, {host.data(), 3});
    CHECK(value(k).item<std::complex<double>>() == want.value);
    CHECK(count(k).item<int>() == want.count);
  }
}

TEST_CASE("a routine prints as it was read") {
  const std::string text = R"(ingot function 1
f(z: complex64, w: int8[2]) -> (r: float32)
const t: float64 = [
  0.1, -0, 1e+300, 0x7ff8000000000001]
k: int32 = checked(extent(w, 1), 4, row)
while less(k, int32(-2147483648)) {
  k = pick(k, int32(w[k, k]), bitcast(z.im, int32))
}
if isnan(t[k]) {
  r = float32(1e-45)
} else {
  r = z.re
}
)";
  CHECK(to_string(ig::jit::parse_routine(text)) == text);
}

TEST_CASE("text that is not a routine is refused, with its line") {
  const auto refused = [](const std::string& body, const char* cause) {
    CHECK_REFUSED(ig::Function("ingot function 1\nf(x: int32, w: int8[2]) -> (r: int32)\n" + body),
                  ArgumentError, cause);
  };
  refused("r = y", "line 3 near '': 'y' is not declared");
  refused("if less(x, x) { y: int32 = x }\nr = y", "'y' is not declared here");
  refused("x: int32 = x", "declared twice");
  refused("r = float32(x)", "differs in type");
  refused("r = add(x, int64(1))", "differ in type");
  refused("r = sqrt(x)", "does not take these operands");
  refused("r = shift_left(x, x)", "no operation 'shift_left'");
  refused("r = int32(w[x])", "an index for each axis");
  refused("r = int32(2147483648)", "out of range");
  refused("while x { }", "a condition is bool");
  refused("if less(x, x) {", "expected a name");
  std::string deep = "r = ";
  for (int k = 0; k < 100000; ++k) deep += "abs(";
  refused(deep, "too deep");
  CHECK_REFUSED(ig::Function("ingot function 2"), ArgumentError, "needs a newer Ingot");
  CHECK_REFUSED(ig::Function(""), ArgumentError, "expected 'ingot'");
}

TEST_CASE("a program calls, scans and reduces with the functions that it is given") {
  const auto run = [](const char* text) {
    return ig::Program(text).run({{"x", ig::array({4, 6, 12})},
                                  {"smooth", ig::Function(smooth)},
                                  {"compose", ig::Function(compose)},
                                  {"gcd", ig::Function(common_divisor)}});
  };
  CHECK_SAME(run("gcd(x, [2, 4, 9])")[0], ig::array({2, 2, 3}));
  CHECK_SAME(run("a, b = compose((x, 1), (2, x)); a + b")[0], ig::array({14U, 20U, 38U}));
  CHECK_SAME(run("scan(smooth, 0, (x, 0.5), axis=0)")[0], ig::array({2.F, 4.F, 8.F}));
  CHECK(run("reduce(gcd, 0, x)")[0].item<int>() == 2);
  CHECK_REFUSED(run("gcd(x)"), ArgumentError, "takes 2 arguments, not 1");
  CHECK_REFUSED(run("gcd(x, None)"), TypeError, "not None");
  CHECK_REFUSED(run("reduce(add, 0, x)"), TypeError, "must be a lifted C++ function");
}
