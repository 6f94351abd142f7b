#include <fmt/format.h>
#include <ingot/accounting.h>

#include <array>
#include <ostream>

#include "runtime/device/device.h"
#include "runtime/device/mirrors.h"

namespace ingot {

MemoryReport memory_report(Device device) {
  MemoryReport report = runtime::Device::of(device).pool().report();
  report.spare_bytes = runtime::Mirrors::spare_bytes(runtime::Device::of(device));
  return report;
}

std::ostream& operator<<(std::ostream& out, const MemoryReport& report) {
  constexpr std::array origins = {"allocated", "adopted", "borrowed"};
  out << fmt::format("{} bytes live ({} spare), {} cached, {} at the peak, {}\n", report.live_bytes,
                     report.spare_bytes, report.cached_bytes, report.peak_bytes,
                     report.limit ? fmt::format("limit {}", *report.limit) : "no limit");
  if (report.buffers.empty()) return out;
  constexpr std::string_view row = "{:>18} {:>14} {:>14}  {}\n";
  out << fmt::format(row, "memory", "bytes", "held", "origin");
  for (const LiveBuffer& buffer : report.buffers) {
    out << fmt::format(row, buffer.memory, buffer.bytes, buffer.held_bytes,
                       origins[static_cast<int>(buffer.origin)]);
  }
  return out;
}

void reset_peak_memory(Device device) { runtime::Device::of(device).pool().reset_peak(); }

void trim(Device device) { runtime::Device::of(device).pool().trim(); }

void set_memory_limit(std::optional<std::size_t> bytes, Device device) {
  runtime::Device::of(device).pool().set_limit(bytes);
}

}  // namespace ingot
