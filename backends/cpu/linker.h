// Loads object code into this process, with ORC.
#pragma once

#include <string>

#include "runtime/execute/kernel_device.h"

namespace ingot::cpu {

/// The code stays loaded for as long as this lives.
class LinkedCode {
 public:
  /// Objects that define the same `name` must be the same code, and are loaded once.
  LinkedCode(const std::string& object, std::string name);
  LinkedCode(const LinkedCode&) = delete;
  LinkedCode& operator=(const LinkedCode&) = delete;
  ~LinkedCode();

  [[nodiscard]] runtime::KernelFunction function() const { return function_; }

 private:
  std::string name_;
  runtime::KernelFunction function_;
};

/// The bytes of the one function in an object.
std::size_t code_size(const std::string& object, const std::string& name);

}  // namespace ingot::cpu
