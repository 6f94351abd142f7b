// What is fuzzed: each parser that Ingot has of its own, and what it hands its result to.
#pragma once

#include <span>
#include <string_view>

namespace ingot::fuzz {

struct Target {
  /// Also that of its folder of seeds.
  std::string_view name;
  /// Throws an `Error` to refuse the input.
  void (*read)(std::string_view input);

  /// Whether the input is accepted. Any exception that this lets through is a finding.
  [[nodiscard]] bool accepts(std::string_view input) const;
};

std::span<const Target> targets();

}  // namespace ingot::fuzz
