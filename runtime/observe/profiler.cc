#include "runtime/observe/profiler.h"
#include "runtime/observe/counters.h"

#include <utility>

namespace ingot::runtime {

Profiler::Profiler() : outer_(std::exchange(current_, this)) { ++count_; }

Profiler::~Profiler() {
  --count_;
  current_ = outer_;
}

double Profiler::unaccounted_time() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() -
         launch_seconds_ - report.planning_seconds - report.compiling_seconds;
}

Profiler::Timer::Timer(Profiler& profiler, LaunchProfile launch) : profiler_(profiler) {
  std::vector<LaunchProfile>& launches = profiler.report.launches;
  entry_ = profiler.entries_
               .try_emplace({launch.name, launch.expression, launch.device, launch.bytes},
                            launches.size())
               .first->second;
  if (entry_ == launches.size()) launches.push_back(std::move(launch));
  start_ = profiler.unaccounted_time();
}

Profiler::Timer::~Timer() {
  const double seconds = profiler_.unaccounted_time() - start_;
  LaunchProfile& launch = profiler_.report.launches[entry_];
  ++launch.count;
  launch.seconds += seconds;
  profiler_.launch_seconds_ += seconds;
}

Stopwatch::~Stopwatch() {
  if (!counts_) return;
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start_;
  const bool plans = work_ == Work::planning;
  (plans ? counters.planning_nanoseconds : counters.compiling_nanoseconds).add(time.count());
  if (Profiler* const profiler = Profiler::current()) {
    (plans ? profiler->report.planning_seconds : profiler->report.compiling_seconds) +=
        std::chrono::duration<double>(time).count();
  }
}

}  // namespace ingot::runtime
