// Caps on one run of a program that the application does not trust. See docs/limits.md.
#pragma once

#include <ingot/error.h>
#include <ingot/shape.h>

#include <cstdint>

namespace ingot {

/// `INT64_MAX` and `INFINITY` lift them, and a negative one is refused.
struct RunLimits {
  /// The most that the run's own buffers, graph, tuples and lists may hold at once.
  Integer max_bytes = 1 << 30;
  /// The most work in all. One operation on one element counts 1.
  double max_work = 1e10;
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
