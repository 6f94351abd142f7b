#include <fmt/format.h>
#include <ingot/checking.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/profile.h>
#include <ingot/views.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "dsl/core/node.h"
#include "runtime/observe/profiler.h"

namespace ingot {
namespace {

/// The bytes that a copy too large for any cache reads and writes in a second, at its best.
double measure_bandwidth(Device device) {
  constexpr std::int64_t words = 32 << 20;
  constexpr int runs = 5;
  const Checking unchecked(false);
  const Array source = copy(zeros({words}, uint32, device));
  eval(source);
  double best = 0;
  for (int run = 0; run < runs; ++run) {
    const runtime::Profiler apart;
    eval(~source);
    for (const LaunchProfile& launch : apart.report.launches)
      best = std::max(best, static_cast<double>(launch.bytes) / launch.seconds);
  }
  return best;
}

/// Infinite while the device has no room to measure it.
double bandwidth_of(const std::string& device) {
  static auto* const known = new std::map<std::string, double>;
  static runtime::BriefMutex mutex;
  std::unique_lock lock(mutex);
  if (const auto found = known->find(device); found != known->end()) return found->second;
  lock.unlock();
  try {
    const runtime::Profiler apart;
    const double measured = measure_bandwidth(Device(device));
    lock.lock();
    return (*known)[device] = measured;
  } catch (const MemoryError&) {
    return INFINITY;
  }
}

std::string time_text(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.1f} us", seconds * 1e6)
                        : fmt::format("{:.2f} ms", seconds * 1e3);
}

}  // namespace

Profile::Profile() : profiler_(std::make_unique<runtime::Profiler>()) {}
Profile::~Profile() = default;

ProfileReport Profile::report() const {
  ProfileReport report = profiler_->report;
  for (LaunchProfile& launch : report.launches) {
    const double bytes = static_cast<double>(launch.bytes) * static_cast<double>(launch.count);
    if (launch.seconds > 0)
      launch.bandwidth_share = bytes / launch.seconds / bandwidth_of(launch.device);
  }
  return report;
}

std::string to_string(const ProfileReport& report) {
  constexpr auto row = "{:>11} {:>7} {:>12} {:>9}  {}\n";
  std::string text = fmt::format(row, "time", "count", "bytes each", "bandwidth", "launch");
  double total = 0;
  for (const LaunchProfile& launch : report.launches) {
    total += launch.seconds;
    text += fmt::format(row, time_text(launch.seconds), launch.count, launch.bytes,
                        fmt::format("{:.0f}%", 100 * launch.bandwidth_share),
                        fmt::format("{} on {}: {}", launch.name, launch.device, launch.expression));
  }
  return text + fmt::format("{} in launches, {} planning, {} waiting for the compiler\n",
                            time_text(total), time_text(report.planning_seconds),
                            time_text(report.compiling_seconds));
}

}  // namespace ingot
