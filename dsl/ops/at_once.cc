#include "dsl/ops/at_once.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "dsl/core/promotion.h"
#include "dsl/ops/host_copy.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/update.h"
#include "jit/support/types.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/observe/counters.h"

namespace ingot::dsl {
namespace {

void copy_element(void* to, const void* from, std::int64_t bytes) {
  bytes == sizeof(std::uint64_t) ? std::memcpy(to, from, sizeof(std::uint64_t))
                                 : std::memcpy(to, from, bytes);
}

}  // namespace

bool settle(const Array& x) {
  Node& node = node_of(x);
  if (node.placement() != nullptr) return !node.is_guarded();
  // A small array that is about to be used element by element is worth its evaluation too.
  if (node.kind() != jit::NodeKind::scatter &&
      (node.size() > most_written_at_once || node.may_fail()))
    return false;
  runtime::evaluate(node);
  return true;
}

std::optional<Array> settle(const Array& x, const Operand& value, const Shape& shape) {
  const std::int64_t size = jit::element_count(shape);
  if (size == 0 || size > most_written_at_once) return std::nullopt;
  Array next = converted("set", value, x);
  if (node_of(next).is_number()) return next;
  Array source =
      std::ranges::equal(node_of(next).shape(), shape) ? next : fitted("set", next, shape);
  // It then no longer holds the views of `x` that it reads.
  runtime::evaluate(node_of(next));
  runtime::evaluate(node_of(source));
  return source;
}

bool write_at_once(Array& x, const Part& part, const Array& value) {
  static constexpr std::array<std::int64_t, max_rank> no_steps = {};
  const Node& node = node_of(x);
  const Node& source = node_of(value);
  std::byte* const memory = private_memory(node);
  if (memory == nullptr || detail::Access::is_marked(x)) return false;
  const std::int64_t bytes = node.element_bytes();
  std::byte* const first = memory + part.offset * bytes;
  if (source.is_number()) {
    const auto* const bits = reinterpret_cast<const std::byte*>(source.attribute_words().data());
    part.shape.empty() ? copy_element(first, bits, bytes)
                       : copy_on_host(part.shape, bytes, first, part.strides, bits, no_steps);
  } else {
    const std::scoped_lock lock(runtime::graph_lock());
    const std::byte* const values = &source != &node ? plain_memory(source) : nullptr;
    if (values == nullptr) return false;
    copy_on_host(part.shape, bytes, first, part.strides, values, source.placement()->strides);
  }
  runtime::counters.bytes_written.add(jit::element_count(part.shape) * bytes);
  return true;
}

bool set_at_once(Array& x, std::span<const Index> indices, const Operand& value) {
  if (!acts_at_once(x) || std::ranges::any_of(indices, holds<Array>)) return false;
  const View view = choose(x, indices);
  if (jit::element_count(view.shape()) > most_written_at_once || !settle(x)) return false;
  const std::optional<Array> settled = settle(x, value, view.shape());
  const Strides& strides = node_of(x).placement()->strides;
  return settled && write_at_once(x,
                                  {view.shape(), view.attributes().strides_on(strides),
                                   view.attributes().offset_on(strides)},
                                  *settled);
}

}  // namespace ingot::dsl
