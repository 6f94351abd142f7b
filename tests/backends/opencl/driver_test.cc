// What only a real driver shows: its optimiser, its math library, its queue and its threads.
#include <cfloat>
#include <numeric>
#include <thread>

#include "dsl/ops/apply.h"
#include "tests/support/devices.h"
#include "tests/support/random_script.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;
using ig::jit::Op;

namespace {

struct Bound {
  Op op;
  int ulp;
};

/// OpenCL 1.2's bounds. It sets none for lgamma.
constexpr Bound bounds[] = {
    {Op::exp, 3},  {Op::exp2, 3},  {Op::expm1, 3}, {Op::log, 3},   {Op::log1p, 2},
    {Op::log2, 3}, {Op::log10, 3}, {Op::sin, 4},   {Op::cos, 4},   {Op::tan, 5},
    {Op::asin, 4}, {Op::acos, 4},  {Op::atan, 5},  {Op::atan2, 6}, {Op::sinh, 4},
    {Op::cosh, 4}, {Op::tanh, 5},  {Op::asinh, 4}, {Op::acosh, 4}, {Op::atanh, 5},
    {Op::erf, 16}, {Op::erfc, 16}, {Op::cbrt, 2},  {Op::hypot, 4}, {Op::pow, 16}};

std::vector<Array> math_functions(ig::DType type) {
  const Array x = sample(2000, type, 1, true);
  const Array y = sample(2000, type, 2, true);
  const ig::Operand operands[] = {x, y};
  std::vector<Array> results;
  for (const Bound& bound : bounds) {
    results.push_back(ig::dsl::apply(bound.op, std::span(operands).first(info(bound.op).arity)));
  }
  ig::eval(results);
  return results;
}

/// Arithmetic that an optimiser gets wrong if the source has undefined behaviour, or may contract.
std::vector<Array> delicate_ops() {
  std::vector<Array> results;
  for (const ig::DType type : {ig::int8, ig::uint16, ig::int32, ig::int64}) {
    const Array a = sample(1031, type, 1, true);
    const Array b = sample(1031, type, 2, true);
    results.insert(results.end(), {a + 1 > a, ig::abs(a) < 0, a * b % 7, a << b, a % b});
  }
  for (const ig::DType type : {ig::float16, ig::float32, ig::float64}) {
    const Array a = sample(1031, type, 1, true);
    const Array b = sample(1031, type, 2, true);
    results.insert(results.end(), {a * b + a, a / b, ig::sqrt(a), ig::round(a), ig::maximum(a, b),
                                   ig::astype(a, ig::int32)});
  }
  ig::eval(results);
  return results;
}

std::vector<Array> on_interpreter(const std::function<std::vector<Array>()>& build) {
  const ig::DeviceScope scope(ig::Device("reference"));
  return build();
}

}  // namespace

DEVICE_TEST("math functions are within OpenCL's bounds, and exact at special values") {
  for (const ig::DType type : {ig::float32, ig::float64}) {
    const long double epsilon = type == ig::float32 ? FLT_EPSILON : DBL_EPSILON;
    const long double smallest = type == ig::float32 ? FLT_MIN : DBL_MIN;
    const auto x = elements(sample(2000, type, 1, true));
    const std::vector<Array> got = math_functions(type);
    const std::vector<Array> want = on_interpreter([&] { return math_functions(type); });
    for (std::size_t k = 0; k < got.size(); ++k) {
      const auto ours = elements(got[k]);
      const auto theirs = elements(want[k]);
      long double worst = 0;
      for (std::size_t n = 0; n < ours.size(); ++n) {
        const long double a = ours[n].real();
        const long double b = theirs[n].real();
        if (std::isnan(a) && std::isnan(b)) continue;
        if (a == b && std::signbit(a) == std::signbit(b)) continue;
        const long double ulp = std::ldexp(epsilon, std::ilogb(std::max(std::abs(b), smallest)));
        const bool at_limit = x[n].real() == 0 || std::isinf(x[n].real());
        const bool is_special =
            !std::isfinite(a) || !std::isfinite(b) || (at_limit && b == std::trunc(b));
        worst = std::max(worst, is_special ? HUGE_VALL : std::abs(a - b) / ulp);
      }
      INFO(info(bounds[k].op).name, " in ", type);
      CHECK(worst <= bounds[k].ulp + 1);  // The interpreter rounds too.
    }
  }
}

DEVICE_TEST("exact ops stay exact under the driver's optimiser") {
  const std::vector<Array> got = delicate_ops();
  const std::vector<Array> want = on_interpreter(delicate_ops);
  for (std::size_t k = 0; k < got.size(); ++k) {
    INFO("result ", k);
    CHECK_SAME(got[k], want[k]);
  }
}

DEVICE_TEST("large random graphs agree with the interpreter") {
  for (std::uint64_t seed = 1000; seed < 1012; ++seed) {
    INFO("seed ", seed);
    CHECK(report_on(random_script(seed, 150000)) == "");
  }
}

DEVICE_TEST("a transpose goes through local memory") {
  CHECK_AGREES(ig::matrix_transpose(sample({301, 203}, ig::float32, 1)) +
               sample({203, 301}, ig::float32, 2));
}

DEVICE_TEST("copies of any size and offset survive the staging buffers") {
  std::vector<Array> uploaded;
  std::vector<std::vector<int>> lists;
  for (const int count : {5, 700000, 700001, 3, 3300007, 1 << 20, 20000}) {
    std::vector<int>& values = lists.emplace_back(count);
    std::iota(values.begin(), values.end(), count);
    uploaded.push_back(ig::array(values));
  }
  for (std::size_t k = 0; k < lists.size(); ++k) {
    CHECK((uploaded[k].to_vector<int>() == lists[k]));
    lists[k].erase(lists[k].begin());
    CHECK((uploaded[k](Slice{1, {}}).to_vector<int>() == lists[k]));
  }
}

TEST_CASE("threads can launch one kernel at once") {
  std::array<int, 4> wrong = {};
  {
    std::vector<std::jthread> threads;
    threads.reserve(wrong.size());
    for (int number = 0; number < std::ssize(wrong); ++number) {
      threads.emplace_back([&wrong, number] {
        const ig::DeviceScope scope(ig::Device("opencl"));
        for (int k = 0; k < 300; ++k) {
          const Array x = ig::array(std::vector<int>(100, k)) * number;
          wrong[number] += x.to_vector<int>() != std::vector<int>(100, k * number);
        }
      });
    }
  }
  CHECK(wrong == std::array<int, 4>{});
}
