// One graph at many sizes: its plans and kernels level off, and its answers stay the same.
#include <ingot/ingot.h>

#include <functional>
#include <map>
#include <random>

#include "runtime/execute/kernel_device.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace {

namespace ig = ingot;
using ig::Array;
using ig::Slice;
using namespace ig::testing;

/// Of a matrix, and of a number below both of its extents.
using Graph = std::function<Array(const Array& x, int k)>;

const std::map<std::string, Graph>& graphs() {
  static const std::map<std::string, Graph> all = {
      {"map", [](const Array& x, int k) { return x * 3 + x(k); }},
      {"slice", [](const Array& x, int k) { return (x + 1)(Slice{k, {}}, Slice{{}, k + 1}) * 2; }},
      {"roll", [](const Array& x, int k) { return x + ig::roll(x * 2, k, {.axis = 1}); }},
      {"stencil",
       [](const Array& x, int) {
         const Array u = ig::pad(x, 1, {.mode = ig::PadMode::edge});
         return u(Slice{2, {}}, Slice{1, -1}) + u(Slice{1, -1}, Slice{{}, -2}) - x;
       }},
      {"transpose", [](const Array& x, int) { return ig::copy(ig::matrix_transpose(x + 1)); }},
      {"reshape",
       [](const Array& x, int) {
         return ig::reshape(ig::matrix_transpose(x), -1) - ig::reshape(x, -1);
       }},
      {"steps",
       [](const Array& x, int k) { return ig::flip(x + 1)(Slice{{}, {}, 2 + k % 3}) + 1; }},
      {"rows", [](const Array& x, int) { return x - ig::sum(x, {.axis = 1, .keepdims = true}); }},
      {"columns", [](const Array& x, int) { return ig::sum(x * x, {.axis = 0}); }},
      {"total", [](const Array& x, int k) { return ig::sum(x(Slice{}, Slice{k, {}})); }},
      {"argmax", [](const Array& x, int) { return ig::argmax(x, {.axis = 1}); }},
      {"scan", [](const Array& x, int) { return ig::cumulative_sum(x, {.axis = 1}); }},
      {"gather", [](const Array& x,
                    int) { return x(ig::arange(x.shape()[1], ig::int32) % x.shape()[0]) + 1; }},
      {"update",
       [](const Array& x, int k) {
         Array y = x + 1;
         y.set({k}, x(0));
         return y;
       }},
      {"product", [](const Array& x, int) { return ig::matmul(x, ig::matrix_transpose(x)); }},
      {"sort", [](const Array& x, int) { return ig::sort(x + 1); }},
  };
  return all;
}

void forget_plans() {
  auto& device =
      dynamic_cast<ig::runtime::KernelDevice&>(ig::runtime::Device::of(ig::default_device()));
  device.retarget(device.target());
}

}  // namespace

DEVICE_TEST("plans for many shapes give the reference's answers") {
  if (!fuses()) return;
  std::mt19937 random(1);
  for (const auto& [name, graph] : graphs()) {
    for (int trial = 0; trial < (is_simulated()                         ? 5
                                 : ig::default_device().name() == "cpu" ? 40
                                                                        : 8);
         ++trial) {
      const int most = trial % 4 == 3 && !is_simulated() ? 300 : 40;
      const ig::Shape shape = {1 + random() % most, 1 + random() % most};
      const int k = static_cast<int>(random() % std::min(shape[0], shape[1]));
      INFO(name, " of ", to_string(shape), " and ", k);
      CHECK_AGREES(graph(sample(shape, ig::int32, trial), k));
    }
  }
}

DEVICE_TEST("a float answer does not depend on the sizes that came before") {
  if (!fuses()) return;
  for (const char* name : {"rows", "columns", "total", "scan", "product"}) {
    const auto at = [&](int n) {
      return graphs().at(name)(sample({5 + n % 50, n}, ig::float32, n), 2);
    };
    std::vector<std::pair<int, Array>> in_turn;
    for (int n = is_simulated() ? 20 : 3; n < (is_simulated() ? 200 : 50'000); n += 1 + n / 2)
      ig::eval(in_turn.emplace_back(n, at(n)).second);
    for (const auto& [n, answer] : in_turn) {
      INFO(std::string(name), " at ", n);
      forget_plans();
      CHECK_SAME(at(n), answer);
    }
  }
}

DEVICE_TEST("after the first few sizes, a new one needs neither a plan nor a kernel") {
  if (!plans_everything() || is_simulated()) return;
  for (const char* name :
       {"map", "slice", "roll", "stencil", "reshape", "argmax", "gather", "update"}) {
    INFO(std::string(name));
    const auto run = [&](int first, int last) {
      ig::reset_stats();
      for (int n = first; n < last; ++n)
        ig::eval(graphs().at(name)(sample({n, 40}, ig::int32, n), 9 + n % 20));
      return ig::stats();
    };
    forget_plans();
    CHECK(run(70, 95).plans <= 8);
    const ig::Stats later = run(95, 125);
    CHECK(later.plans <= 1);
    CHECK(later.compiles == 0);
  }
}

DEVICE_TEST("graphs with float sums share plans too") {
  if (!plans_everything()) return;
  for (const char* name : {"rows", "columns", "total", "scan"}) {
    INFO(std::string(name));
    forget_plans();
    for (int n = 70; n < 90; ++n) {
      if (n == 80) ig::reset_stats();
      ig::eval(graphs().at(name)(sample({n, 20}, ig::float32, n), 2));
    }
    CHECK(ig::stats().plans == 0);
  }
}

DEVICE_TEST("what a mask chooses has a plan for any count from the first") {
  if (!plans_everything() || is_simulated()) return;
  const Array x = ig::array(ig::arange(1000, ig::int32).to_vector<int>());
  forget_plans();
  for (const int count : {300, 350}) {
    Array chosen = x(x < count);
    ig::reset_stats();
    CHECK(ig::max(std::move(chosen) * 2).item<int>() == 2 * (count - 1));
    CHECK(ig::stats().plans == (count == 300 ? 1 : 0));
  }
}

DEVICE_TEST("a prepared function's sizes share plans, whichever axes vary") {
  if (!fuses() || is_simulated()) return;
  ig::Prepared f = ig::compile([](const Array& x) { return x * 3 - x(0); });
  std::mt19937 random(1);
  ig::reset_stats();
  for (int trial = 0; trial < 60; ++trial) {
    const Array x = sample({10 + random() % 60, 10 + random() % 60}, ig::int32, trial);
    const std::vector<int> values = x.to_vector<int>();
    CHECK(f({x})[0].to_vector<int>().back() == values.back() * 3 - values[x.shape()[1] - 1]);
  }
  CHECK(ig::stats().plans <= 16);
}

DEVICE_TEST("an error names the extent of the shape at hand") {
  for (int n = 10; n < 20; ++n) {
    CHECK_REFUSED(sample(n, ig::int32, 1)(ig::array({3, 50})).to_vector<int>(), IndexError,
                  ("of extent " + std::to_string(n)).c_str());
  }
}

TEST_CASE("a size that stays hot earns a plan of its own") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const CompileScope waits(ig::CompileMode::wait);
  forget_plans();
  const auto run = [](const Array& x) { ig::eval(ig::sin(x) - x); };
  for (int n = 100'000; n < 100'008; ++n) run(sample(n, ig::float32, 1));
  const Array x = sample(100'100, ig::float32, 1);
  ig::reset_stats();
  run(x);
  CHECK(ig::stats().plans == 0);
  for (int k = 0; k < 1000; ++k) run(x);
  CHECK(ig::stats().plans == 1);
  CHECK(ig::stats().planning_seconds > 0);
}
