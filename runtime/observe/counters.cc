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
  for (runtime::Tally* tally :
       {&now.launches, &now.bytes_written, &now.allocations, &now.interpreted, &now.unplanned})
    tally->set(0);
  for (runtime::Counter* counter : {&now.kernels, &now.compiles, &now.transfers, &now.plans,
                                    &now.planning_nanoseconds, &now.compiling_nanoseconds})
    counter->set(0);
  now.peak_bytes.set(now.live_bytes.get());
  now.resets.add(1);
}

}  // namespace ingot
