// A loop that logs a number in each step, as in `energies.push_back(sum(v * v))`, and reads none of
// them, would keep every step's arrays alive. No one graph shows that. So a thread counts such
// summaries as it makes them, and as they are evaluated or dropped. While many are unread, it
// evaluates each new one at once.
#pragma once

#include "runtime/graph/node.h"

namespace ingot::runtime {

/// Whether a pending node reduces a large array to a few numbers.
inline bool is_summary(const Node& node) {
  return node.kind() == jit::NodeKind::reduce && node.size() <= 16 &&
         node.operands()[0]->bytes() >= 16 << 10;
}

/// Counts a new node, if it is a summary, and says whether to evaluate it now.
bool is_one_of_many_unread(const Node& node);

/// The same, for one that has been counted.
bool are_many_unread(const Node& summary);

/// For a summary that is being evaluated for the first time, or is dropped without ever having
/// been.
void note_summary_read(const Node& node);

}  // namespace ingot::runtime
