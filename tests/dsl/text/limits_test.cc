// What no program may pass, and what an application may cap.
#include <thread>

#include "tests/dsl/text/helpers.h"

namespace ingot::testing {
namespace {

using doctest::Contains;

constexpr RunLimits modest = {.max_bytes = 4 << 20, .max_work = 1'000'000'000};

std::vector<Array> capped(std::string_view source, const RunLimits& limits = modest,
                          Inputs inputs = {}) {
  return Program(source).run(inputs, limits);
}

template <class Refusal>
void check_stopped(std::initializer_list<std::string> sources, const RunLimits& limits,
                   const char* cause) {
  for (const char* const device : {"cpu", "reference"}) {
    const DeviceScope scope{Device(device)};
    const std::size_t before = memory_report().live_bytes;
    for (const std::string& source : sources) {
      INFO(source, " on ", std::string(device));
      CHECK_THROWS_WITH_AS(capped(source, limits), Contains(cause), Refusal);
    }
    CHECK(memory_report().live_bytes == before);
  }
}

TEST_CASE("sizes past the fixed limits are refused") {
  std::string branches;
  for (int k = 0; k < 12000; ++k) branches += "if a" + std::to_string(k) + ": pass\n";
  check_refused({{"1" + std::string(4 << 20, ' '), "more than 4 MiB"},
                 {"'" + std::string(4097, 'a') + "'", "at most 4096 bytes"},
                 {branches + "1", "too many branches"},
                 {"for k in range(10**9 + 1): pass\n1", "at most 1000000000 times"},
                 {"for row in zeros(2**40): pass\n1", "at most 1000000000 times"},
                 {"unstack(zeros(2**50))", "holds at most"},
                 {"zeros((1,) * 33)", "at most 32 axes"},
                 {"zeros((2**30, 2**30))", "2^58"}});
  CHECK(run("1" + std::string((4 << 20) - 1, ' ')).item<std::int64_t>() == 1);
}

TEST_CASE("a range is searched and compared without a walk") {
  check_true({"2**61 in range(0, 2**62, 2)", "2**61 + 1 not in range(0, 2**62, 2)",
              "-6.0 in range(0, -2**62, -3)", "2.5 not in range(2**62)", "-1 not in range(2**62)",
              "nan not in range(2**62)", "2 + 1j not in range(2**62)", "None not in range(2**62)",
              "5 not in range(5)", "range(2**62) == range(0, 2**62)",
              "range(2**61) != range(0, 2**62, 2)"});
}

TEST_CASE("a capped run gives evaluated, dense results") {
  const Array x = array({1, 2, 3});
  const Array y = capped("broadcast_to(eval(x * 2), (2, 3)).T", modest, {{"x", x}})[0];
  reset_stats();
  CHECK(y.to_vector<int>() == std::vector{2, 2, 4, 4, 6, 6});
  CHECK(stats().launches == 0);
  CHECK_THROWS_WITH_AS(capped("\nx[[3]]", modest, {{"x", x}}), Contains("2:1: index 3"),
                       IndexError);
}

TEST_CASE("work is capped, whatever kind it is") {
  std::string einsum = "einsum('" + std::string(99, ',') + "'";
  for (int k = 0; k < 100; ++k) einsum += ", 1";
  check_stopped<WorkLimitError>(
      {"for i in range(10**9): pass\n1", "for i in range(999):\n  for j in range(999): pass\n1",
       "a = [0] * 10**4\nfor i in range(999): 1 in a\n1", "sum(ones((2**28, 2**28)))",
       "int(max(arange(2**50)))", "sum(arange(10**5)[:, None] * arange(10**5))",
       "a = ones((400, 400)); a @ a", "linalg.eigvals(eye(200))", "fft.fft([1], 2**40)[0]",
       "sort(ones(2**40))[0]", "convolve(ones(10**5), ones(10**5))",
       "diff(zeros((0, 2**50)), 2**49)", einsum + ")"},
      {.max_bytes = INT64_MAX, .max_work = 50'000'000}, "too much work");
}

TEST_CASE("compiling is work, and a cached plan is still charged") {
  const DeviceScope scope(Device("cpu"));
  const char* const source = "sum(cbrt(arange(1000.5)) * tan(arange(1000.5)))";
  reset_stats();
  CHECK_THROWS_AS(capped(source, {.max_work = 5'000'000}), LimitError);
  CHECK(stats().compiles == 0);
  const auto total = capped(source)[0].item<double>();
  CHECK(capped(source, {.max_work = 100'000})[0].item<double>() == total);
  CHECK_THROWS_AS(capped(source, {.max_work = 5000}), LimitError);
}

TEST_CASE("memory is capped, in buffers and on the host") {
  check_stopped<MemoryLimitError>(
      {"arange(10**6)", "broadcast_to(eval(ones(1)), 2**50)",
       "a = eval(arange(300000)); b = eval(a + 1); a[0] + b[0]", "len([0] * 10**6)",
       "a = []\nfor k in range(100): a = a + [[k] * 10**4]\nlen(a)",
       "asarray([[0] * 1000] * 1000, int8)", "len(unstack(zeros(10**5)))",
       "repeat(ones(2**50), ones(2**50, int8))", "concat([[0]] * 10**5)",
       "len(random.split(1, 10**7))", "fft.fft([1], 10**5)[0]",
       "a = eval(ones(10**5)); (a,) * 100"},
      {.max_bytes = 4 << 20, .max_work = INFINITY}, "too much memory");
}

TEST_CASE("the pending graph counts as memory") {
  const std::string chains =
      "a = []\nfor k in range(2000):\n  y = ones(1)\n  for j in range(40): y = y + 1\n";
  const RunLimits limits = {.max_bytes = 4 << 20};
  CHECK(capped(chains + "  a = [y]\nlen(a)", limits)[0].item<std::int64_t>() == 1);
  check_stopped<MemoryLimitError>({chains + "  a = a + [y]\nlen(a)"}, limits, "too much memory");
}

TEST_CASE("limits that are left out have defaults, and senseless ones are refused") {
  CHECK_THROWS_AS(capped("arange(2**28)", {.max_work = INFINITY}), MemoryLimitError);
  CHECK_THROWS_AS(capped("sum(arange(2**40))", {}), WorkLimitError);
  CHECK_THROWS_AS(capped("1", {.max_work = {}}), WorkLimitError);
  CHECK_THROWS_WITH_AS(capped("1", {.max_bytes = -1}), Contains("max_bytes"), ArgumentError);
  CHECK_THROWS_WITH_AS(capped("1", {.max_work = NAN}), Contains("max_work"), ArgumentError);
}

TEST_CASE("a run's usage is the least limits that it passes") {
  const Program program("a = eval(arange(10**5) * 3); a + a[::-1]");
  RunUsage usage;
  for (int round = 0; round < 2; ++round) (void)program.run({}, modest, &usage);
  CHECK(usage.peak_bytes >= 1'600'000);
  CHECK_NOTHROW((void)program.run({}, {usage.peak_bytes, usage.work}));
  CHECK_THROWS_AS((void)program.run({}, {usage.peak_bytes - 1, usage.work}), MemoryLimitError);
  RunUsage stopped;
  CHECK_THROWS_AS((void)program.run({}, {usage.peak_bytes, usage.work - 1}, &stopped),
                  WorkLimitError);
  CHECK(stopped.work > 100'000);
  CHECK(stopped.work < usage.work);
}

TEST_CASE("inputs and freed memory do not count") {
  const DeviceScope scope(Device("cpu"));
  const Array big = array(std::vector<float>(2 << 20, 1));
  const char* const source =
      "a = x[:10**5]\nfor k in range(50):\n  a = eval(a + 1)\n  b = [k] * 10**4\nsum(x) + a[0]";
  CHECK(capped(source, modest, {{"x", big}})[0].item<float>() == (2 << 20) + 51);
}

TEST_CASE("limits hold for one call, on one thread") {
  const DeviceScope scope(Device("cpu"));
  const std::vector<std::int8_t> bytes(8 << 20);
  std::size_t allocated = 0;
  set_log_callback([&](LogLevel, std::string_view) {
    std::thread([&] { allocated = array(bytes).allocated(); }).join();
  });
  capped("erfc(arange(5.5)) * lgamma(arange(5.5))");  // Its compile is logged.
  set_log_callback({});
  CHECK(allocated == 8 << 20);
  CHECK_THROWS_AS(capped("arange(10**6)"), LimitError);
  CHECK(run("arange(10**6)").allocated() == 8'000'000);
}

TEST_CASE("a capped program has a generator of its own") {
  const char* const source = "random.seed(9); random.uniform(); random.uniform(size=3)";
  const auto seeded = run(source).to_vector<double>();
  random::seed(5);
  const auto next = run("random.uniform()").item<double>();
  random::seed(5);
  CHECK(capped(source)[0].to_vector<double>() == seeded);
  CHECK(capped("random.uniform()")[0].item<double>() != next);
  CHECK(run("random.uniform()").item<double>() == next);
}

TEST_CASE("a capped program keeps to the devices that it is given") {
  const DeviceScope scope(Device("cpu"));
  for (const std::string name : {"reference", "cuda", "opencl:0"}) {
    CHECK_THROWS_WITH_AS(capped("ones(1, device='" + name + "')"), Contains("may use 'cpu', but"),
                         DeviceError);
  }
  const Array x = ones(1, int8, Device("reference"));
  CHECK(capped("x + ones(1, device='reference')", modest, {{"x", x}})[0].device() == x.device());
}

TEST_CASE("limits are refused where they would not cover the evaluation") {
  Prepared traced = compile([](const Array& x) { return capped("x", modest, {{"x", x}})[0]; });
  CHECK_THROWS_WITH_AS((void)traced({ones(1)}), Contains("traced"), ArgumentError);
}

TEST_CASE("the language has no name for a file or a process") {
  for (const std::string name :
       {"load", "save", "load_npz", "save_npz", "load_mapped", "load_image", "save_image", "open",
        "exec", "system", "__import__", "getattr"})
    check_refused({{name + "('x')", "unknown name"}});
  check_refused({{"ones(1).__class__", "unknown attribute"}});
  check_true({"eval('1 + 1') == '1 + 1'"});
}

}  // namespace

TEST_CASE("adding to a list costs its new items, and leaves its copies alone") {
  const std::string source =
      "xs = []\nfor k in range(50000):\n  xs += [k]\n  ys = xs if k == 1 else ys if k > 1 else "
      "0\nlen(xs) + len(ys)";
  CHECK(capped(source, modest).at(0).item<std::int64_t>() == 50002);
}
}  // namespace ingot::testing
