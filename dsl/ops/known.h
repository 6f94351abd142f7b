// Whether a function may look at values, to check them or to choose a way.
#pragma once

#include <ingot/array.h>

#include <array>

#include "dsl/core/node.h"
#include "runtime/device/device.h"
#include "runtime/graph/trace.h"

namespace ingot::dsl {

/// False in a dump, and for what depends on the arguments of a traced function.
inline bool has_values(const Array& x) {
  Node& node = node_of(x);
  return node.device().has_values() &&
         (runtime::Trace::current() == nullptr ||
          runtime::Trace::placeholder_beneath(std::array{&node}) == nullptr);
}

}  // namespace ingot::dsl
