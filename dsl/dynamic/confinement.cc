#include "dsl/dynamic/confinement.h"

#include <algorithm>

#include "dsl/dynamic/value.h"
#include "jit/support/fail.h"
#include "runtime/graph/trace.h"

namespace ingot::dynamic {

Confinement::Confinement(const RunLimits& limits, RunUsage* usage,
                         std::span<const Program::Input> inputs)
    : Budget(limits, usage) {
  if (runtime::Trace::current() != nullptr) {
    fail<ArgumentError>(
        "Program::run: limits cannot cover the calls of a traced function; run the program itself");
  }
  for (const Program::Input& input : inputs) {
    const auto* const array = std::get_if<Array>(&input.value);
    if (array != nullptr && std::ranges::count(devices_, array->device()) == 0)
      devices_.push_back(array->device());
  }
}

Device Confinement::device(std::string_view name) const {
  const auto found = std::ranges::find(devices_, name, &Device::name);
  if (found != devices_.end()) return *found;
  if (default_device().name() == name) return default_device();
  std::string allowed = fmt::format("'{}'", default_device().name());
  for (const Device device : devices_) {
    if (device == default_device()) continue;
    allowed += fmt::format(" or '{}'", device.name());
  }
  fail<DeviceError>("this program may use {}, but not '{}'", allowed, name);
}

void charge_items(std::int64_t count) {
  const auto items = static_cast<double>(count);
  runtime::charge(items * runtime::item_work, items * sizeof(Value));
}

void charge_arrays(std::int64_t count) {
  const auto arrays = static_cast<double>(count);
  runtime::charge(arrays * runtime::step_work, arrays * array_bytes);
}

}  // namespace ingot::dynamic
