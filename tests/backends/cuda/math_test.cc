// A GPU's math library is the vendor's, so results are close to the interpreter's but not the same.
#include <string>

#include "backends/reference/scalar.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;

namespace {

void check_calls(const std::vector<std::string>& calls, ig::DType type, double tolerance,
                 bool awkward) {
  std::string source;
  for (const std::string& call : calls) source += call + ", ";
  const ig::Program program(source);
  const auto run = [&] {
    return program.run(
        {{"x", sample({600}, type, 1, awkward)}, {"y", sample({600}, type, 2, awkward)}});
  };
  const std::vector<ig::Array> got = run();
  ig::eval(got);
  const ig::DeviceScope scope(ig::Device("reference"));
  const std::vector<ig::Array> want = run();
  for (std::size_t k = 0; k < calls.size(); ++k) {
    INFO(calls[k], " in ", to_string(type));
    CHECK_SAME(got[k], want[k], tolerance);
  }
}

}  // namespace

DEVICE_TEST("real math functions are close to the interpreter's") {
  std::vector<std::string> calls = {"x % y"};
  for (const ig::jit::OpInfo& row : ig::jit::public_ops()) {
    if (!ig::reference::rounds_freely(row.op, ig::float32)) continue;
    const bool is_bounded = row.name == "asin" || row.name == "acos" || row.name == "atanh";
    calls.push_back(std::string(row.name) + (row.arity == 2 ? "(x, y)"
                                             : is_bounded   ? "(x / 4)"
                                                            : "(x)"));
  }
  check_calls(calls, ig::float16, 2e-3, true);
  check_calls(calls, ig::bfloat16, 2e-2, true);
  check_calls(calls, ig::float32, 2e-6, true);
  check_calls(calls, ig::float64, 4e-15, true);
}

DEVICE_TEST("complex math functions are close to the interpreter's") {
  const std::vector<std::string> calls = {"x * y",  "x / y",  "abs(x)", "sqrt(x)",
                                          "exp(x)", "log(x)", "sin(x)", "tanh(x)"};
  check_calls(calls, ig::complex64, 1e-5, false);
  check_calls(calls, ig::complex128, 1e-13, false);
}
