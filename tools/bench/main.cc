// Times C++ expressions in Ingot beside a plain loop, Eigen and xtensor, and checks every answer.
#include <fmt/core.h>
#include <ingot/ingot.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <random>
#include <span>
#include <stdexcept>

#include "tools/bench/embedding.h"
#include "tools/bench/functions.h"
#include "tools/bench/peers.h"
#include "tools/bench/timing.h"

namespace ingot::bench {
namespace {

constexpr const char* usage =
    "usage: tools/dev bench [--device DEVICE] [NAME...]\n"
    "Runs the workloads whose names contain a NAME, or all of them.\n";

struct Workload {
  std::string_view name;
  Formula formula;
  std::int64_t rows;
  std::int64_t columns;
};

constexpr Workload workloads[] = {
    {"select_16m", Formula::select, 4096, 4096},
    {"select_64k", Formula::select, 256, 256},
    {"polynomial_1m", Formula::polynomial, 1024, 1024},
    {"polynomial_16k", Formula::polynomial, 128, 128},
    {"chain_4m", Formula::chain, 2048, 2048},
    {"chain_256", Formula::chain, 1, 256},
    {"math_1m", Formula::math, 1024, 1024},
    {"math_4k", Formula::math, 64, 64},
    {"transpose_4m", Formula::transpose, 2000, 2000},
    {"broadcast_4m", Formula::broadcast, 2000, 2000},
};

Array express(Formula formula, const Array& a, const Array& b, const Array& c) {
  switch (formula) {
    case Formula::select: return select(a > 0, a, 0.01 * a);
    case Formula::polynomial: return ((((0.1 * a + 0.2) * a + 0.3) * a + 0.4) * a + 0.5) * a + 0.6;
    case Formula::chain: return select(a > b, a * b + c, (a - c) * (b + c)) + 1;
    case Formula::math: return exp(-a * a) * sin(3 * b) + tanh(c);
    case Formula::transpose: return a + matrix_transpose(b);
    case Formula::broadcast: break;
  }
  return (a - b) * c;
}

/// Random floats that start on a cache line, as Ingot's buffers do.
class Floats {
 public:
  Floats(std::size_t size, unsigned seed) : storage_(size + line / sizeof(float)) {
    void* start = storage_.data();
    std::size_t space = storage_.size() * sizeof(float);
    values_ = {static_cast<float*>(std::align(line, size * sizeof(float), start, space)), size};
    std::minstd_rand engine(seed);
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (float& value : values_) value = uniform(engine);
  }
  Floats(const Floats&) = delete;
  Floats& operator=(const Floats&) = delete;

  float* data() const { return values_.data(); }
  std::span<float> values() const { return values_; }

 private:
  static constexpr std::size_t line = 64;
  std::vector<float> storage_;
  std::span<float> values_;
};

/// One workload's data, and each contender's turn at it.
class Contest {
 public:
  explicit Contest(const Workload& workload)
      : workload_(workload),
        size_(workload.rows * workload.columns),
        operands_{workload.rows, workload.columns, a_.data(), b_.data(), c_.data(), out_.data()} {
    run_loop(workload.formula, operands_);
    expected_.assign(out_.data(), out_.data() + size_);
  }

  template <class Run>
  Seconds time_peer(std::string_view name, Run run) const {
    std::ranges::fill(out_.values(), NAN);
    const Seconds time = median_time([&] { run(workload_.formula, operands_); });
    check(name, out_.values());
    return time;
  }

  struct Outcome {
    Seconds time;
    double allocations_per_run;
  };

  /// Each run builds the expression, allocates its result and waits for it.
  Outcome time_ingot(Device device, int threads) const {
    set_threads(threads);
    const Shape shape{workload_.rows, workload_.columns};
    const bool broadcast = workload_.formula == Formula::broadcast;
    const Array a = array(a_.data(), shape, float32, device);
    const Array b = array(b_.data(), broadcast ? Shape{shape[1]} : shape, float32, device);
    const Array c = array(c_.data(), broadcast ? Shape{shape[0], 1} : shape, float32, device);
    Array result;
    double runs = 0;
    reset_stats();
    const Seconds time = median_time([&] {
      result = express(workload_.formula, a, b, c);
      eval(result);
      synchronize(device);
      ++runs;
    });
    const Outcome outcome{time, stats().allocations / runs};
    check("Ingot", result.to_vector<float>());
    return outcome;
  }

 private:
  void check(std::string_view contender, std::span<const float> answer) const {
    for (std::size_t k = 0; k < size_; ++k) {
      if (std::abs(answer[k] - expected_[k]) <= 1e-5f) continue;
      throw std::runtime_error(fmt::format("{}: {} gives {} for element {}, and the loop {}",
                                           workload_.name, contender, answer[k], k, expected_[k]));
    }
  }

  Workload workload_;
  std::size_t size_;
  Floats a_{size_, 1}, b_{size_, 2}, c_{size_, 3}, out_{size_, 4};
  Operands operands_;
  std::vector<float> expected_;
};

constexpr const char* row_format = "{:<15}{:>9}{:>9}{:>9}{:>9}{:>7}  |{:>9}{:>9}{:>7}  |{:>8}\n";

void report(const Workload& workload, Device device, int threads) {
  const Contest contest(workload);
  const Seconds loop = contest.time_peer("the loop", run_loop);
  const Seconds eigen = contest.time_peer("Eigen", run_eigen);
  const Seconds xtensor = contest.time_peer("xtensor", run_xtensor);
  const Seconds alone = contest.time_ingot(device, 1).time;
  const Seconds openmp = contest.time_peer(
      "OpenMP", [&](Formula formula, const Operands& data) { run_openmp(formula, data, threads); });
  rest_openmp();
  const Contest::Outcome together = contest.time_ingot(device, threads);

  const Seconds best_alone = std::min({loop, eigen, xtensor});
  const auto ratio = [](Seconds peer, Seconds ours) { return fmt::format("{:.2f}", peer / ours); };
  fmt::print(row_format, workload.name, to_string(loop), to_string(eigen), to_string(xtensor),
             to_string(alone), ratio(best_alone, alone), to_string(openmp),
             to_string(together.time), ratio(std::min(best_alone, openmp), together.time),
             together.allocations_per_run);
  std::fflush(stdout);
}

template <class Visit>
void for_each_workload(Visit visit) {
  std::ranges::for_each(workloads, visit);
  std::ranges::for_each(function_workloads, visit);
}

int run(std::span<char*> arguments) {
  std::optional<Device> device;
  std::vector<std::string_view> filters;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const std::string_view argument = arguments[k];
    if (argument == "--device" && k + 1 < arguments.size()) {
      device = Device(arguments[++k]);
    } else {
      filters.push_back(argument);
    }
  }
  std::vector<std::string_view> names(embedding_workloads.size());
  std::ranges::transform(embedding_workloads, names.begin(), &EmbeddingWorkload::name);
  for_each_workload([&](const auto& workload) { names.push_back(workload.name); });
  const auto matches = [](std::string_view name, std::string_view filter) {
    return name.find(filter) != std::string_view::npos;
  };
  for (const std::string_view filter : filters) {
    if (std::ranges::any_of(names, [&](std::string_view name) { return matches(name, filter); }))
      continue;
    const bool asked = filter == "--help" || filter == "-h";
    std::FILE* stream = asked ? stdout : stderr;
    if (!asked) fmt::print(stream, "bench: no workload matches '{}'\n", filter);
    fmt::print(stream, "{}", usage);
    for (const std::string_view name : names) fmt::print(stream, "  {}\n", name);
    return asked ? 0 : 2;
  }

  const auto is_wanted = [&](std::string_view name) {
    return filters.empty() || std::ranges::any_of(filters, [&](std::string_view filter) {
             return matches(name, filter);
           });
  };
  for (const EmbeddingWorkload& workload : embedding_workloads) {
    if (is_wanted(workload.name)) workload.report();
  }

  if (!device) device = default_device();
  const int all = threads();
  fmt::print(
      "Median times in float32, with Ingot on {}. A ratio is the time of the fastest peer to its\n"
      "left over Ingot's. Buffers are those that Ingot allocates in a run; its result is one.\n\n"
      "{:<15}{:^43}  |{:^25}  |\n",
      device->name(), "", "1 thread", fmt::format("{} thread{}", all, all == 1 ? "" : "s"));
  fmt::print(row_format, "workload", "loop", "Eigen", "xtensor", "Ingot", "ratio", "OpenMP",
             "Ingot", "ratio", "buffers");
  for_each_workload([&](const auto& workload) {
    if (is_wanted(workload.name)) report(workload, *device, all);
  });
  return 0;
}

}  // namespace
}  // namespace ingot::bench

int main(int argc, char** argv) {
  try {
    return ingot::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
