// Timing work that may take anything from a microsecond to minutes.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ingot::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Times of runs, in bounded memory: when it is full, every second one goes, now and from then on.
class Samples {
 public:
  Samples() { kept_.reserve(capacity); }

  void add(Seconds time) {
    if ((runs_++ & (stride_ - 1)) != 0) return;
    if (kept_.size() == capacity) thin();
    kept_.push_back(time);
  }

  [[nodiscard]] std::int64_t runs() const { return runs_; }
  [[nodiscard]] Seconds median() const;

 private:
  static constexpr std::size_t capacity = 1 << 14;
  void thin();

  std::vector<Seconds> kept_;
  std::int64_t runs_ = 0;
  std::int64_t stride_ = 1;
};

/// Warms up for a tenth of `budget`, then adds the times of at least three runs that fill it. The
/// clock is read once for each run.
template <class Work>
void measure(Samples& samples, Seconds budget, Work&& work) {
  Clock::time_point last = Clock::now();
  for (const auto warm = last + budget / 10; last < warm; last = Clock::now()) work();
  const auto end = last + budget;
  for (int run = 0; run < 3 || last < end; ++run) {
    work();
    const Clock::time_point now = Clock::now();
    samples.add(now - last);
    last = now;
  }
}

/// Three digits and a unit, such as "4.71 ms".
std::string to_string(Seconds time);

/// After one run to warm up.
template <class Work>
Seconds median_time(Work work) {
  work();
  Samples samples;
  measure(samples, Seconds(0.25), work);
  return samples.median();
}

}  // namespace ingot::bench
