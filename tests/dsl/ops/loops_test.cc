// Loops with no `eval` in them: their answers, and what they cost as they go on.
#include <ingot/ingot.h>

#include <random>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace {

namespace ig = ingot;
using ig::Array;
using ig::Slice;
using namespace ig::testing;

Array evaluated(const Array& x) {
  ig::eval(x);
  return x;
}

/// A loop whose statements the seed chooses.
class RandomLoop {
 public:
  static constexpr int width = 2048;
  static constexpr int rows = 64;

  explicit RandomLoop(unsigned seed) {
    std::mt19937 random(seed);
    for (unsigned count = 3 + random() % 4; count > 0; --count) body_.push_back(random() % 9);
  }

  std::vector<Array> run(int steps) {
    a_ = sample(width, ig::int32, 1);
    b_ = sample(width, ig::int32, 2);
    table_ = sample({rows, width}, ig::int32, 3);
    total_ = ig::zeros({}, ig::int32);
    for (int step = 0; step < steps; ++step) {
      for (const unsigned statement : body_) execute(statement, step);
    }
    return {evaluated(a_), evaluated(b_), evaluated(table_), evaluated(total_)};
  }

 private:
  void execute(unsigned statement, int step) {
    const int row = step % rows;
    const int cut = 100 + step * 37 % 900;
    switch (statement) {
      case 0: a_ = a_ * 3 + b_; break;
      case 1: b_ = (b_ ^ a_) - step; break;
      case 2: a_ = a_ + ig::roll(a_, 1) - ig::roll(b_, -1); break;
      case 3: b_ = b_ + ig::roll(a_, cut); break;
      case 4: b_ = b_ + ig::max(a_).item<int>() % 7; break;
      case 5: table_.set({row}, table_((row + rows - 1) % rows) + a_); break;
      case 6: total_ = total_ + ig::min(table_(row)); break;
      case 7: total_ = total_ ^ ig::max(b_(Slice{{}, cut})); break;
      default: a_.set({Slice{cut, cut + 50}}, b_(Slice{{}, 50}));
    }
  }

  std::vector<unsigned> body_;
  Array a_;
  Array b_;
  Array table_;
  Array total_;
};

}  // namespace

DEVICE_TEST("random loops are right, and their costs level off") {
  if (!fuses()) return;
  const bool is_main = ig::default_device().name() == "cpu";
  for (unsigned seed = 0; seed < (is_main ? 16 : is_simulated() ? 0 : 2); ++seed) {
    INFO("seed ", seed);
    RandomLoop loop(seed);
    const auto costs = [&](int steps) {
      ig::reset_stats();
      loop.run(steps);
      return ig::stats();
    };
    const ig::Stats brief = costs(300);
    const ig::Stats tenfold = costs(3000);
    CHECK(tenfold.kernels <= brief.kernels + 20);
    CHECK(tenfold.plans <= 40);
    CHECK(tenfold.peak_bytes <= brief.peak_bytes + (4 << 20));
    CHECK(tenfold.bytes_written <= 3000 * 16 * RandomLoop::width * 4);
    CHECK_AGREES(ig::concat(loop.run(70), {.axis = std::nullopt}));
  }
}

DEVICE_TEST("a loop's kernels do not depend on how many steps it takes") {
  if (!fuses() || is_simulated()) return;
  const auto run = [](auto p, auto v, const auto& read) {
    for (int count = 30; count > 0; --count) {
      for (int step = 0; step < count; ++step) {
        v = v - (p >> 3U);
        p = p + v * 5U;
      }
      read(p);
    }
    return p;
  };
  const Array p =
      run(ig::array({7U, 8U}), ig::array({1U, 1U}), [](const Array& x) { ig::eval(x); });
  CHECK(ig::stats().kernels <= 2);
  CHECK(p.to_vector<unsigned>()[0] == run(7U, 1U, [](unsigned /*x*/) {}));
}

DEVICE_TEST("a loop gives the same bits with and without eval") {
  if (!fuses()) return;
  const auto run = [](bool by_hand) {
    Array x = sample({40, 100}, ig::float32, 1);
    for (int step = 0; step < (is_simulated() ? 8 : 300); ++step) {
      const Array mean = ig::mean(x, {.axis = step % 2, .keepdims = true});
      if (by_hand) ig::eval(mean);
      x = ig::sin(x) - mean;
      if (by_hand) ig::eval(x);
    }
    return x;
  };
  CHECK_SAME(run(false), run(true));
}

DEVICE_TEST("reading one number keeps the state that it came from") {
  if (!fuses()) return;
  Array x = sample(500, ig::float32, 1);
  const Array y = sample(500, ig::float32, 2);
  for (int step = 0; step < 3; ++step) {
    x = ig::sin(x) + y;
    std::ignore = ig::max(x).item<float>();
    CHECK(launches_for({x}) == 0);
  }
}

DEVICE_TEST("the operand of a sum is not stored for being alive until the statement ends") {
  if (!fuses()) return;
  const Array x = sample(500, ig::float32, 1);
  const Array y = sample(500, ig::float32, 2);
  ig::reset_stats();
  std::ignore = ig::sum(ig::exp(x) * y).item<float>();
  CHECK(ig::stats().bytes_written == 4);
}

DEVICE_TEST("a held product, update or library result is computed once") {
  if (!fuses()) return;
  const Array m = sample({30, 30}, ig::float32, 1);
  Array updated = m + 1;
  updated.set({2}, m(3));
  for (const Array& held : {ig::matmul(m, m(0)), ig::matmul(m, m), ig::sort(m), updated}) {
    ig::eval(held + 1);
    CHECK(launches_for({held}) == 0);
  }
}

DEVICE_TEST("a huge named temporary that feeds a reduction is not stored") {
  if (!fuses() || is_simulated()) return;
  const Array x = sample(2 << 20, ig::float32, 1);
  const Array wave = ig::sin(x) * ig::exp(x);
  const Array few = x(Slice{{}, 2000});
  const Array pairs = ig::abs(few(Slice{}, ig::newaxis) - few);
  ig::reset_stats();
  ig::eval(ig::sum(wave), ig::max(pairs));
  CHECK(ig::stats().bytes_written < 100'000);
}

DEVICE_TEST("a running total of random arrays needs three of them") {
  if (!fuses() || is_simulated()) return;
  constexpr int size = 1 << 18;
  const std::int64_t before = ig::stats().peak_bytes;
  Array total = ig::zeros(size, ig::float32);
  for (int k = 0; k < 200; ++k) total += ig::random::uniform(0, 1, size, {.dtype = ig::float32});
  CHECK(std::abs(ig::mean(total).item<float>() - 100) < 0.1);
  CHECK(ig::stats().peak_bytes - before <= 3 * 4 * size + 10'000);
}

DEVICE_TEST("a loop that fits a memory limit with eval fits it without") {
  if (!fuses() || is_simulated()) return;
  constexpr int size = 1 << 20;
  const std::vector<int> ones(size, 1);
  const auto run = [&](bool by_hand) {
    Array total = ig::array(ones);
    for (int k = 0; k < 20; ++k) {
      total = total + ig::array(ones) * k;
      if (by_hand) ig::eval(total);
    }
    return ig::max(total).item<int>();
  };
  CHECK(run(true) == 191);
  ig::set_memory_limit(ig::stats().peak_bytes + 100'000);
  CHECK_NOTHROW(CHECK(run(false) == 191));
  ig::set_memory_limit(std::nullopt);
}

DEVICE_TEST("a loop with shifts fits any limit that it fits with eval") {
  if (!fuses() || is_simulated()) return;
  const auto run = [] {
    Array x = sample(100'000, ig::int32, 1);
    for (int k = 0; k < 100; ++k) x = ig::roll(x, 7 * k + 9) * 3 + x;
    return ig::max(x).item<int>();
  };
  const std::int64_t before = ig::stats().peak_bytes;
  const int want = run();
  for (const int arrays : {3, 5, 10}) {
    ig::set_memory_limit(before + std::int64_t{arrays} * 420'000);
    CHECK_NOTHROW(CHECK(run() == want));
  }
  ig::set_memory_limit(std::nullopt);
}

DEVICE_TEST("logging a number in each step does not keep each step's arrays") {
  if (!fuses() || is_simulated()) return;
  const std::int64_t before = ig::stats().peak_bytes;
  Array x = ig::arange(100'000, ig::int32);
  std::vector<Array> log;
  for (int k = 0; k < 600; ++k) {
    x = x + 1;
    log.push_back(ig::max(x * 2));
  }
  CHECK_SAME(ig::stack(log), (ig::arange(600, ig::int32) + 100'000) * 2);
  CHECK(ig::stats().peak_bytes - before < 20 * 400'000);
}

DEVICE_TEST("a mask needs memory for its result alone") {
  if (!ig::default_device().name().starts_with("cpu")) return;
  constexpr int size = 1 << 22;
  const Array mask = evaluated(ig::arange(size, ig::int32) % 100'000 == 7);
  ig::reset_stats();
  const std::int64_t before = ig::stats().peak_bytes;
  CHECK_SAME(ig::nonzero(mask)[0], ig::arange(42, ig::int64) * 100'000 + 7);
  CHECK(ig::stats().peak_bytes - before < 10'000);
}
