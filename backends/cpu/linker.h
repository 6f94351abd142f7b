// Loads object code into this process, with ORC.
#pragma once

#include <llvm-c/Orc.h>

#include <string>

#include "backends/cpu/emitter.h"

namespace ingot::cpu {

/// The code stays loaded for as long as this lives.
class LinkedCode {
 public:
  /// No other live object may define `name`.
  LinkedCode(const std::string& object, const std::string& name);

  [[nodiscard]] KernelFunction function() const { return function_; }

 private:
  static void unload(LLVMOrcResourceTrackerRef tracker);

  Owned<LLVMOrcResourceTrackerRef, unload> tracker_;
  KernelFunction function_;
};

}  // namespace ingot::cpu
