// Lets whoever runs the compiler stop it, by throwing from a hook.
#pragma once

#include <atomic>

namespace ingot::jit {

inline constinit std::atomic<void (*)()> interruption_hook = nullptr;

/// Passes call this every so often.
inline void allow_interruption() {
  if (const auto hook = interruption_hook.load(std::memory_order_relaxed)) hook();
}

}  // namespace ingot::jit
