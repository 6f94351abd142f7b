#include "runtime/counters.h"

#include <ingot/stats.h>

namespace ingot {

constinit runtime::Counters runtime::counters;

Stats stats() {
  const runtime::Counters& now = runtime::counters;
  return {.launches = now.launches.get(),
          .kernels = now.kernels.get(),
          .compiles = now.compiles.get(),
          .peak_bytes = now.peak_bytes.get(),
          .bytes_written = now.bytes_written.get(),
          .transfers = now.transfers.get(),
          .allocations = now.allocations.get()};
}

void reset_stats() {
  runtime::Counters& now = runtime::counters;
  for (runtime::Counter* counter : {&now.launches, &now.kernels, &now.compiles, &now.bytes_written,
                                    &now.transfers, &now.allocations}) {
    counter->set(0);
  }
  now.peak_bytes.set(now.live_bytes.get());
  now.resets.add(1);
}

}  // namespace ingot
