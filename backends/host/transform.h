// The Fourier transform of one row, by whichever library there is.
#pragma once

#include <cstdint>

namespace ingot::host {

/// Any number of threads may use it at once.
class Transform {
 public:
  virtual ~Transform() = default;
  /// The rows are contiguous and apart. `scratch` is the caller's, and aligned to 16 bytes.
  virtual void run(const void* from, void* to, void* scratch) const = 0;
  [[nodiscard]] virtual std::int64_t scratch_bytes() const = 0;
};

}  // namespace ingot::host
