#include <cmath>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::CheckError;

namespace {

std::string this_line(int line) { return "checking_test.cc:" + std::to_string(line) + ": "; }

}  // namespace

DEVICE_TEST("checking names the operation, its operands, the element and the line") {
  const Array x = ig::reshape(ig::array({4.F, 1.F, 9.F, -2.F}), {2, 2});
  const ig::Checking checking;
  const std::string message = "sqrt(-2) gives nan in float32, at element [1, 1]";
  CHECK_REFUSED(ig::sqrt(x), CheckError, (this_line(__LINE__) + message).c_str());
  CHECK_REFUSED(1 / (x - 9), CheckError, "divide(1, 0) gives inf in float32, at element [1, 0]");
  CHECK_REFUSED(x / ig::array({1.F, 0.F}), CheckError,
                "divide(1, 0) gives inf in float32, at element [0, 1]");
  CHECK_REFUSED(ig::astype(x * 1e4, ig::float16), CheckError, "astype(90000) gives inf in float16");
  CHECK_REFUSED(ig::sum(ig::abs(x) * 3e37), CheckError, "sum(float32[2, 2] that reaches 2.7e+38)");
  CHECK_REFUSED(ig::eval(ig::matmul(x * 1e20, x * 1e20)), CheckError, "matmul(");
  CHECK_REFUSED(ig::take(x, ig::array({7})), IndexError, (this_line(__LINE__) + "index 7").c_str());
}

DEVICE_TEST("checking passes what is not finite already, and what a function drops by itself") {
  const Array x = ig::array<double>({0, 1, NAN, INFINITY});
  const Array finite = ig::array({0., 1., -3.});
  const Array expected = ig::sinc(finite);
  const ig::Checking checking;
  CHECK(std::isnan(ig::sum(x * 2 - x).item<double>()));
  CHECK_SAME(ig::sinc(finite), expected);
  CHECK(ig::nanmean(x(ig::Slice{0, 3})).item<double>() == 0.5);
  CHECK(ig::sum(ig::grad([](const Array& y) { return ig::sum(ig::hypot(y, y * 0)); })(finite))
            .item<double>() == 0);
  // One column has a NaN, and the other overflows.
  CHECK_REFUSED(
      ig::sum(ig::reshape(ig::array<double>({NAN, 1e308, 1, 1e308}), {2, 2}), {.axis = 0}),
      CheckError, "at element [1]");
}

DEVICE_TEST("what a function of many operations makes is reported at its next use") {
  const Array huge = ig::array({1e200, -1e200});
  Array escaped;
  const auto leave_scope = [&] {
    const ig::Checking checking;
    escaped = ig::var(huge);
  };
  CHECK_REFUSED(leave_scope(), CheckError, "gives inf in float64");
  CHECK(std::isinf(escaped.item<double>()));

  const ig::Checking checking;
  const std::string line = this_line(__LINE__ + 1);
  const Array variance = ig::var(huge);
  CHECK_REFUSED(variance + 1, CheckError, line.c_str());
  CHECK_REFUSED(ig::var(huge).item<double>(), CheckError, "inside var");
  const ig::Checking off(false);
  CHECK(std::isinf((huge(0) / 0).item<double>()));
}

DEVICE_TEST("checking sees inside prepared functions, loops and branches") {
  const auto body = [](const Array& x, const Array& shift) { return ig::log(x - shift); };
  const std::string line = this_line(__LINE__ - 1);
  ig::Prepared f = ig::compile(body);
  const Array x = ig::array({3.F, 2.F});
  const Array expected = f({x, 1.0})[0];
  const ig::Checking checking;
  CHECK_SAME(f({x, 1.0})[0], expected);
  CHECK_REFUSED(f({x, 2.0}), CheckError, (line + "log(0) gives -inf in float32").c_str());

  const auto loop = [&](int steps) {
    return ig::fori_loop(0, steps, [&](const Array&, const Array& y) { return body(y, x * 0); }, x);
  };
  CHECK_SAME(loop(2), ig::log(ig::log(x)));
  CHECK_REFUSED(ig::eval(loop(5)), CheckError, (line + "log(-0.3665").c_str());
  CHECK_SAME(ig::cond(ig::sum(x) > 0, [&] { return x + 1; }, [&] { return ig::log(-x); }), x + 1);
}

TEST_CASE("checking catches borrowed memory that changes beneath a pending expression") {
  std::vector<float> memory = {1, 2, 3};
  const ig::Checking checking;
  const std::string line = this_line(__LINE__ + 1);
  const Array doubled = ig::borrow(memory) * 2;
  const Array total = ig::sum(doubled + 1);
  memory[1] = 5;
  CHECK_REFUSED(total.item<float>(), CheckError, (line + "the borrowed memory").c_str());

  const Array before = ig::borrow(memory) + 1;
  ig::eval_into(memory, ig::borrow(memory) * 10);
  CHECK(before.to_vector<float>() == std::vector<float>{2, 6, 4});
  memory[0] = 0;
  CHECK(ig::sum(before).item<float>() == 12);
}

TEST_CASE("checking a program names its line once") {
  const ig::Program program("y = x - 1\nz = 3 + log(y)\nz", "model");
  const ig::Checking checking;
  try {
    std::ignore = program.run({{"x", ig::array({2., 1.})}});
    FAIL("it ran");
  } catch (const CheckError& error) {
    CHECK(std::string(error.what())
              .starts_with("model:2:9: log(0) gives -inf in float64, at element [1]\n"));
    CHECK(error.span().length == 3);
  }
}
