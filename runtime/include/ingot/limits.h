// Caps on one run of a program that the application does not trust. See docs/limits.md.
#pragma once

#include <ingot/error.h>

#include <cstdint>
#include <optional>

namespace ingot {

/// `std::nullopt` lifts a limit, and a negative one is refused.
struct RunLimits {
  /// The most that the run's own buffers, graph, tuples and lists may hold at once.
  std::optional<std::int64_t> max_bytes = 1 << 30;
  /// The most work in all. One operation on one element counts 1.
  std::optional<double> max_work = 1e10;
};

/// What a run took, as its limits count it.
struct RunUsage {
  std::int64_t peak_bytes = 0;
  double work = 0;
};

/// A run that would have passed one of its `RunLimits`.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// It was `max_bytes`.
class MemoryLimitError : public LimitError {
 public:
  using LimitError::LimitError;
};

/// It was `max_work`.
class WorkLimitError : public LimitError {
 public:
  using LimitError::LimitError;
};

}  // namespace ingot
