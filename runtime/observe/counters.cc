#include "runtime/observe/counters.h"

#include <ingot/stats.h>

namespace ingot {

constinit runtime::Counters runtime::counters;

Stats stats() {
  const runtime::Counters& now = runtime::counters;
  const std::int64_t unplanned = now.unplanned.get();
  return {.launches = now.launches.get() + unplanned,
          .kernels = now.kernels.get(),
          .compiles = now.compiles.get(),
          .peak_bytes = now.peak_bytes.get(),
          .bytes_written = now.bytes_written.get(),
          .transfers = now.transfers.get(),
          .allocations = now.allocations.get(),
          .plans = now.plans.get(),
          .planning_seconds = static_cast<double>(now.planning_nanoseconds.get()) / 1e9,
          .compiling_seconds = static_cast<double>(now.compiling_nanoseconds.get()) / 1e9,
          .interpreted = now.interpreted.get() + unplanned,
          .unplanned = unplanned};
}

void reset_stats() {
  runtime::Counters& now = runtime::counters;
  for (runtime::Counter* counter :
       {&now.launches, &now.kernels, &now.compiles, &now.bytes_written, &now.transfers,
        &now.allocations, &now.plans, &now.planning_nanoseconds, &now.compiling_nanoseconds,
        &now.interpreted, &now.unplanned}) {
    counter->set(0);
  }
  now.peak_bytes.set(now.live_bytes.get());
  now.resets.add(1);
}

}  // namespace ingot
