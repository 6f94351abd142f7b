// Counters of the work done by the whole process.
#pragma once

#include <cstdint>

namespace ingot {

struct Stats {
  std::int64_t launches = 0;       ///< Kernels and library calls run.
  std::int64_t kernels = 0;        ///< Distinct kernels used.
  std::int64_t compiles = 0;       ///< Those of them that were compiled.
  std::int64_t peak_bytes = 0;     ///< The most bytes held at once in buffers, inputs included.
  std::int64_t bytes_written = 0;  ///< Bytes that launches and copies stored into buffers.
  std::int64_t transfers = 0;      ///< Copies between devices.
  std::int64_t allocations = 0;    ///< Buffers made, whether or not a pool supplied the memory.
  std::int64_t plans = 0;          ///< Plans made.
  double planning_seconds = 0;     ///< The time spent making them.
  double compiling_seconds = 0;    ///< The time spent waiting for kernels to be compiled or loaded.
  std::int64_t interpreted = 0;    ///< The launches that began on the quick path.
  std::int64_t unplanned = 0;      ///< Those of them that evaluated a small graph with no plan.
};

/// The counts since the process started, or since `reset_stats`.
[[nodiscard]] Stats stats();

/// Starts the counts again. `peak_bytes` starts from the bytes held now.
void reset_stats();

}  // namespace ingot
