// Caps on one run of a program that the application does not trust. See docs/limits.md.
#pragma once

#include <ingot/error.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace ingot {

/// What is left out is not capped.
struct RunLimits {
  /// The most that the run's own buffers, tuples and lists may hold at once.
  std::optional<std::size_t> max_bytes = {};
  /// The most work in all. One operation on one element counts 1.
  std::optional<std::uint64_t> max_work = {};
};

/// A run that would have passed its `RunLimits`.
class LimitError : public Error {
 public:
  using Error::Error;
};

}  // namespace ingot
