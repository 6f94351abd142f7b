// How much memory Ingot holds on each device, and how much it may.
#pragma once

#include <ingot/device.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <vector>

namespace ingot {

enum class BufferOrigin : std::uint8_t { allocated, adopted, borrowed };

struct LiveBuffer {
  /// Its address, or on OpenCL its `cl_mem`.
  const void* memory = nullptr;
  /// The size that was asked for.
  std::size_t bytes = 0;
  /// What it adds to `live_bytes`: its size after the pool's rounding, or 0 if it is borrowed.
  std::size_t held_bytes = 0;
  BufferOrigin origin = BufferOrigin::allocated;
};

struct MemoryReport {
  /// In buffers that are in use, allocated or adopted.
  std::size_t live_bytes = 0;
  /// The part of `live_bytes` in copies that only arrays on other devices keep.
  std::size_t spare_bytes = 0;
  /// Freed, and kept for the next allocation.
  std::size_t cached_bytes = 0;
  /// The most that `live_bytes` has been since `reset_peak_memory`.
  std::size_t peak_bytes = 0;
  std::optional<std::size_t> limit;
  /// The oldest first.
  std::vector<LiveBuffer> buffers;
};

[[nodiscard]] MemoryReport memory_report(Device device = default_device());
/// The totals, then a line for each buffer.
std::ostream& operator<<(std::ostream& out, const MemoryReport& report);

/// Starts the device's `peak_bytes` again from its `live_bytes`.
void reset_peak_memory(Device device = default_device());

/// Gives the cached and the spare bytes back to the system. Every array keeps its values.
void trim(Device device = default_device());

/// An allocation that would take `live_bytes` past the limit, even after `trim`, throws a
/// `MemoryError`. The cache stays within the limit too. `std::nullopt` lifts it.
void set_memory_limit(std::optional<std::size_t> bytes, Device device = default_device());

}  // namespace ingot
