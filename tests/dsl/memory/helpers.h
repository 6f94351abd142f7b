// What the tests of memory share.
#pragma once

#include <numeric>
#include <vector>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace ingot::testing {

using Ints = std::vector<int>;

inline Ints counting(std::size_t size, int first = 0) {
  Ints values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// 0, 1, 2 and so on, copied to the default device.
inline Array numbers(const Shape& shape) {
  const Ints values = counting(std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>()));
  return array(values, shape);
}

inline Ints ints(const Array& x) { return x.to_vector<int>(); }

/// A device that computes on the host, and is not the default one.
inline Device other_device() {
  return Device(default_device() == Device("cpu") ? "reference" : "cpu");
}

inline bool is_host(Device device = default_device()) {
  return native_handles(device).context == nullptr;
}

/// How far one of the statistics moves while `body` runs.
template <class Body>
std::int64_t counted(std::int64_t Stats::* counter, Body body) {
  const Stats before = stats();
  body();
  return stats().*counter - before.*counter;
}

#define TRANSFERS(...) ingot::testing::counted(&ingot::Stats::transfers, [&] { __VA_ARGS__; })
#define ALLOCATIONS(...) ingot::testing::counted(&ingot::Stats::allocations, [&] { __VA_ARGS__; })
#define LAUNCHES(...) ingot::testing::counted(&ingot::Stats::launches, [&] { __VA_ARGS__; })

/// Memory on the default device that plays the application's.
class Memory {
 public:
  explicit Memory(const Ints& values) : access_(array(values)) {}

  [[nodiscard]] RawMemory raw(std::size_t first = 0) const {
    return {.handle = access_.memory(),
            .dtype = int32,
            .byte_offset = access_.byte_offset() + 4 * first};
  }
  Array borrowed(const Shape& shape, const Layout& layout = row_major,
                 std::size_t first = 0) const {
    return borrow(raw(first), shape, layout, {.device = access_.device()});
  }
  Array borrowed() const { return borrowed(access_.size()); }
  Array current(const Shape& shape, const Layout& layout = row_major) const {
    return borrow(raw(), shape, layout, {.device = access_.device(), .keep_current = true});
  }
  /// Its deleter counts its calls.
  Array adopted(int& deletions) const {
    return adopt(raw(), access_.size(), [&deletions] { ++deletions; }, row_major,
                 {.device = access_.device()});
  }
  [[nodiscard]] Ints contents() const { return ints(borrowed()); }

 private:
  ScratchAccess<int> access_;
};

/// An access's elements, reached only through the handle that it gives out.
template <class Access>
Array through(const Access& access) {
  return borrow({.handle = access.memory(), .dtype = int32, .byte_offset = access.byte_offset()},
                access.shape(), access.strides(), {.device = access.device()});
}

/// Sets a limit so many bytes above what is live now, and lifts it again.
class Budget {
 public:
  explicit Budget(std::size_t room, Device device = default_device()) : device_(device) {
    set_memory_limit(memory_report(device).live_bytes + room, device);
  }
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget() { set_memory_limit(std::nullopt, device_); }

 private:
  Device device_;
};

}  // namespace ingot::testing
