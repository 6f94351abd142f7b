// A run under `RunLimits`: it pays for what it does, and leaves the rest of the process alone.
#pragma once

#include <ingot/program.h>

#include <span>
#include <string_view>
#include <vector>

#include "dsl/numerics/key_stream.h"
#include "runtime/device/budget.h"

namespace ingot::dynamic {

/// The thread's run is confined for as long as this lives.
class Confinement final : public runtime::Budget {
 public:
  Confinement(const RunLimits& limits, RunUsage* usage, std::span<const Program::Input> inputs);

  /// Nothing else makes a budget.
  static Confinement* current() { return static_cast<Confinement*>(Budget::current()); }

  /// The default device or an input's. Opening any other would load its driver.
  [[nodiscard]] Device device(std::string_view name) const;

  /// The run's own generator. For a seed it gives the keys that the process's would.
  dsl::KeyStream& keys() { return keys_; }

 private:
  std::vector<Device> devices_;
  dsl::KeyStream keys_;
};

/// Charges for items of a tuple or list that are about to be made, or for arrays.
void charge_items(std::int64_t count);
void charge_arrays(std::int64_t count);

/// What an array takes on the host: its node, and a placement or a few pending operands.
inline constexpr double array_bytes = 512;

}  // namespace ingot::dynamic
