// A run under `RunLimits`: it pays for what it does, and leaves the rest of the process alone.
#pragma once

#include <ingot/program.h>
#include <ingot/random.h>

#include <span>
#include <string_view>
#include <vector>

#include "runtime/budget.h"

namespace ingot::text {

/// The thread's run is confined for as long as this lives.
class Confinement final : private runtime::Budget {
 public:
  Confinement(const RunLimits& limits, std::span<const Program::Input> inputs);

  /// Nothing else makes a budget.
  static Confinement* current() { return static_cast<Confinement*>(Budget::current()); }

  /// The default device or an input's. Opening any other would load its driver.
  [[nodiscard]] Device device(std::string_view name) const;

  /// The run's own generator, which gives the keys that the process's would.
  void seed(random::Key key);
  random::Key next_key();

 private:
  std::vector<Device> devices_;
  random::Key seed_ = random::Key(0);
  std::uint64_t drawn_ = 0;
};

/// Charges for items of a tuple or list that are about to be made, or for arrays.
void charge_items(std::int64_t count);
void charge_arrays(std::int64_t count);

/// What an array takes on the host: its node, and a placement or a few pending operands.
inline constexpr double array_bytes = 512;

}  // namespace ingot::text
