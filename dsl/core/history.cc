#include "dsl/gradient/history.h"

#include <algorithm>
#include <mutex>

#include "dsl/node.h"
#include "jit/fail.h"
#include "jit/types.h"
#include "runtime/fork.h"
#include "runtime/loans.h"
#include "runtime/trace.h"
#include "runtime/views.h"

namespace ingot::dsl {
namespace {

struct Registry {
  runtime::BriefMutex mutex;
  std::vector<History*> open;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

/// Borrowed memory may change before the derivative reads it.
Array as_it_is_now(Node& node) {
  return wrap(node.is_guarded() ? runtime::reader_of(node) : NodeRef(node));
}

/// Integers are followed only from a `bitcast`, so that it is an error if a float comes back from
/// them.
bool carries_change(const runtime::NodeDescription& description, const Node& operand) {
  if (jit::kind_of(description.type) >= jit::Kind::floating) return true;
  return description.type != bool_ &&
         (description.op == jit::Op::bitcast || jit::is_integer(operand.type()));
}

[[noreturn]] void refuse_use(std::string_view caller) {
  fail<ArgumentError>(
      "{} has no derivative rule, but its array depends on what is being differentiated; "
      "use ordinary operations, or stop_gradient",
      caller);
}

}  // namespace

Array detached(const Array& x) {
  const Array source = as_it_is_now(node_of(x));
  Node* const operands[] = {&node_of(source)};
  Node& node = *operands[0];
  runtime::Trace::note_read(node);
  std::vector<std::int64_t> whole;
  for (int axis = 0; axis < node.rank(); ++axis) whole.insert(whole.end(), {axis, 1});
  whole.resize(whole.size() + node.rank());
  if (auto placement = runtime::view_placement(node, jit::NodeKind::view, node.shape(), whole))
    return wrap(Node::evaluated(node.device(), node.type(), node.shape(), std::move(*placement)));
  return wrap(Node::pending(node.device(), {jit::NodeKind::view, jit::Op::positive, node.type(),
                                            node.shape(), operands, whole}));
}

History::History() : trace_(runtime::Trace::current()) {
  const std::scoped_lock lock(registry().mutex);
  registry().open.push_back(this);
  ++open_;
}

void History::close() {
  const std::scoped_lock lock(registry().mutex);
  open_ -= static_cast<int>(std::erase(registry().open, this));
}

void History::add(Step step) {
  const Node* const node = &node_of(step.result);
  steps_.push_back(std::move(step));
  numbers_[node] = static_cast<int>(steps_.size()) - 1;
}

Array History::follow(const Array& x) {
  Array own = detached(x);
  Node* const operands[] = {&node_of(x)};
  record(node_of(own), {.kind = jit::NodeKind::copy, .type = x.dtype(), .operands = operands});
  const std::scoped_lock lock(registry().mutex);
  add({own});
  return own;
}

int History::source_of(const Array& x) const {
  const auto found = numbers_.find(&node_of(x));
  return found == numbers_.end() ? -1 : found->second;
}

void History::record(Node& node, const runtime::NodeDescription& description) {
  const auto concerns = [&](const History* history) {
    return std::ranges::any_of(description.operands, [&](const Node* operand) {
      return carries_change(description, *operand) && history->numbers_.contains(operand);
    });
  };
  std::unique_lock lock(registry().mutex);
  if (std::ranges::none_of(registry().open, concerns)) return;
  lock.unlock();
  Step step = {wrap(NodeRef(node)),
               description.kind,
               description.op,
               {description.attributes.begin(), description.attributes.end()}};
  for (Node* operand : description.operands) step.operands.push_back(as_it_is_now(*operand));
  const std::scoped_lock again(registry().mutex);
  for (History* history : registry().open) {
    if (!concerns(history)) continue;
    if (history->trace_ == nullptr && runtime::Trace::current() != nullptr)
      refuse_use("a prepared function");
    step.sources.clear();
    for (const Array& operand : step.operands) step.sources.push_back(history->source_of(operand));
    history->add(step);
  }
}

bool History::is_recorded(const Array& x) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().open,
                             [&](const History* history) { return history->source_of(x) >= 0; });
}

void History::refuse(std::string_view caller, const Array& x) {
  if (follows(x)) refuse_use(caller);
}

}  // namespace ingot::dsl
