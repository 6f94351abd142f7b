// Times lifted functions beside the same source in an OpenMP loop.
#pragma once

#include <ingot/device.h>

#include <array>
#include <string_view>

#include "tools/bench/peers.h"

namespace ingot::bench {

struct FunctionWorkload {
  std::string_view name;
  Iteration iteration;
};

inline constexpr std::array<FunctionWorkload, 2> function_workloads = {
    {{"escape_1m", Iteration::escape}, {"newton_1m", Iteration::newton}}};

void report(const FunctionWorkload& workload, Device device, int threads);

}  // namespace ingot::bench
