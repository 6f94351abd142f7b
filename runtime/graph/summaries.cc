#include "runtime/graph/summaries.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "runtime/device/device.h"

namespace ingot::runtime {
namespace {

// So many may be unread, and more while their operands take little memory.
constexpr std::int64_t always_unread = 12;
constexpr std::int64_t unread_bytes = 4 << 20;

struct Unread {
  /// Of the operands, rounded down to a power of two. Another size starts the count again.
  std::uint64_t bytes = 0;
  std::int64_t count = 0;
  /// Several summaries of one array keep no more alive than one does, and may share a kernel.
  const Node* last_operand = nullptr;
};

Unread& unread_like(const Node& summary) {
  constinit thread_local std::array<Unread, 4> all;
  const std::uint64_t bytes = std::bit_floor<std::uint64_t>(summary.operands()[0]->bytes());
  Unread& unread = all[std::countr_zero(bytes) % all.size()];
  return unread.bytes == bytes ? unread : unread = {bytes};
}

}  // namespace

bool is_one_of_many_unread(const Node& node) {
  if (!is_summary(node) || !node.device().has_values()) return false;
  Unread& unread = unread_like(node);
  const Node* const operand = node.operands()[0];
  if (std::exchange(unread.last_operand, operand) == operand && operand->references() > 2)
    return false;
  ++unread.count;
  return are_many_unread(node);
}

bool are_many_unread(const Node& summary) {
  return unread_like(summary).count >
         std::max(always_unread, unread_bytes / summary.operands()[0]->bytes());
}

void note_summary_read(const Node& node) {
  Unread& unread = unread_like(node);
  unread.count = std::max<std::int64_t>(unread.count - 1, 0);
  unread.last_operand = nullptr;
}

}  // namespace ingot::runtime
