// The rate of small evaluations from several of an application's threads, over that from one.
#include <fmt/core.h>
#include <ingot/ingot.h>

#include <atomic>
#include <thread>

#include "tools/bench/timing.h"

namespace ig = ingot;

namespace {

/// `make` gives each thread its work.
double rate(int callers, const auto& make) {
  std::atomic<std::int64_t> total = 0;
  constexpr ig::bench::Seconds time(0.5);
  {
    std::vector<std::jthread> threads(callers);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&](const std::stop_token& token) {
        auto work = make();
        std::int64_t count = 0;
        for (; !token.stop_requested(); ++count) work();
        total += count;
      });
    }
    std::this_thread::sleep_for(time);
  }
  return static_cast<double>(total) / time.count();
}

void report(std::string_view name, std::int64_t size, const auto& make) {
  rate(1, make);
  const double alone = rate(1, make);
  fmt::print("{:10}{:9}{:10.2f}", name, size, 1e6 / alone);
  for (int callers = 2; callers <= ig::threads(); callers *= 2)
    fmt::print("{:7.2f} on {}", rate(callers, make) / alone, callers);
  fmt::print("\n");
}

}  // namespace

int main() {
  const auto formula = [](const ig::Array& x) {
    return ig::select(x > 0.5, ig::tanh(x), x * x + 1);
  };
  ig::Prepared shared = ig::compile(formula);
  fmt::print("{:10}{:>9}{:>10}\n", "", "elements", "us alone");
  for (const std::int64_t size : {100, 1'000, 4'000, 16'000}) {
    report("eval", size, [&] {
      const ig::Array x = ig::array(std::vector<float>(size, 0.7F));
      return [=] { ig::eval(formula(x)); };
    });
    report("prepared", size, [&] {
      return [&, x = std::vector<float>(size, 0.7F), y = std::vector<float>(size)]() mutable {
        shared.into({y}, {x});
      };
    });
  }
}
