// Looking through a computed node for a NaN or an infinity that it has made itself.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/node.h"

namespace ingot::dsl {

/// A node's elements, row-major on the host. It evaluates, and no history hears of that.
std::vector<std::byte> contents_of(runtime::Node& node);

bool is_all_finite(runtime::Node& node);

/// What to call the operation.
std::string name_of(const runtime::NodeDescription& description);

/// Says which element is the first that is not finite though all that it comes from is, and what
/// it comes from. The operands are the description's.
std::optional<std::string> explain_overflow(runtime::Node& node,
                                            const runtime::NodeDescription& description);

}  // namespace ingot::dsl
