// The header that ingot-lift writes. Programs keep these, so all that one uses is a frozen
// interface.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/routine/routine.h"

namespace ingot::lift {

struct LiftedFunction {
  struct Parameter {
    std::string name;
    /// How many members it has, if it is a struct.
    std::optional<int> members;
    /// C++ for its default, or nothing.
    std::string fallback = {};
    bool is_enum = false;
  };

  /// What opens each enclosing namespace, outermost first.
  std::vector<std::string> namespaces;
  std::string name;
  std::vector<Parameter> parameters;
  /// A number gives an `Array`; a struct, one of arrays by these names; anything else a
  /// `std::array`.
  bool returns_number = false;
  std::vector<std::string> result_fields;
  jit::Routine routine;
};

/// `source` is how the header includes the file that it came from.
std::string header_text(const std::vector<LiftedFunction>& functions, const std::string& source);

}  // namespace ingot::lift
