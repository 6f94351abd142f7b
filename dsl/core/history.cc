#include "dsl/core/history.h"

#include <algorithm>
#include <mutex>

#include "dsl/core/checker.h"
#include "dsl/core/node.h"
#include "dsl/core/recording.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/graph/loans.h"
#include "runtime/graph/trace.h"
#include "runtime/graph/views.h"
#include "runtime/support/fork.h"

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

bool is_inexact(const Array& x) { return jit::kind_of(x.dtype()) >= jit::Kind::floating; }

Array unrecorded(const Array& x) {
  const Array source = as_it_is_now(node_of(x));
  Node* const operands[] = {&node_of(source)};
  Node& node = *operands[0];
  runtime::Trace::note_read(node);
  const jit::Attributes whole = jit::ViewAttributes::whole(node.rank());
  if (auto placement = runtime::view_placement(node, node.shape(), whole))
    return wrap(Node::evaluated(node.device(), node.type(), node.shape(), std::move(*placement)));
  return wrap(Node::pending(node.device(), {jit::NodeKind::view, jit::Op::positive, node.type(),
                                            node.shape(), operands, whole}));
}

Array detached(const Array& x) {
  Array own = unrecorded(x);
  Node* const operands[] = {&node_of(x)};
  Recording::note(node_of(own),
                  {.kind = jit::NodeKind::input, .type = x.dtype(), .operands = operands});
  return own;
}

History::History(Mode mode) : mode_(mode), trace_(runtime::Trace::current()) {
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
  Array own = unrecorded(x);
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
  Checker::note(node, description);
  if (description.kind != jit::NodeKind::input) Recording::note(node, description);
  const auto concerns = [&](const History* history) {
    return std::ranges::any_of(description.operands, [&](const Node* operand) {
      return carries_change(description, *operand) && history->numbers_.contains(operand);
    });
  };
  std::unique_lock lock(registry().mutex);
  if (std::ranges::none_of(registry().open, concerns)) return;
  lock.unlock();
  Step step = {wrap(NodeRef(node)), description.kind, description.op, description.attributes};
  for (Node* operand : description.operands) step.operands.push_back(as_it_is_now(*operand));
  const std::scoped_lock again(registry().mutex);
  for (History* history : registry().open) {
    if (!concerns(history)) continue;
    history->refuse_preparing();
    step.sources.clear();
    for (const Array& operand : step.operands) step.sources.push_back(history->source_of(operand));
    history->add(step);
  }
}

void History::refuse_preparing() const {
  const runtime::Trace* const trace = runtime::Trace::current();
  if (trace_ == nullptr && trace != nullptr &&
      trace->purpose() == runtime::Trace::Purpose::prepared)
    refuse_use("a prepared function");
}

void History::note(const std::shared_ptr<const Operation>& operation, const Arrays& operands,
                   const Arrays& results) {
  if (!is_any_open() || results.empty()) return;
  const Array token = wrap(Node::number(node_of(results[0]).device(), float32, 0));
  const std::scoped_lock lock(registry().mutex);
  for (History* history : registry().open) {
    Step step = {.result = token, .operands = operands, .operation = operation, .results = results};
    for (const Array& x : operands)
      step.sources.push_back(is_inexact(x) ? history->source_of(x) : -1);
    if (std::ranges::all_of(step.sources, [](int source) { return source < 0; })) continue;
    history->refuse_preparing();
    const auto source = static_cast<int>(history->steps_.size());
    history->add(std::move(step));
    for (int k = 0; k < std::ssize(results); ++k) {
      if (is_inexact(results[k]))
        history->add({.result = results[k], .operands = {token}, .sources = {source}, .output = k});
    }
  }
}

bool History::is_differentiating() {
  if (!is_any_open()) return false;
  const std::scoped_lock lock(registry().mutex);
  return !registry().open.empty();
}

bool History::will_pull_back(const Arrays& operands) {
  if (!is_any_open()) return false;
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().open, [&](const History* history) {
    return history->mode_ == Mode::reverse && std::ranges::any_of(operands, [&](const Array& x) {
             return history->source_of(x) >= 0;
           });
  });
}

bool History::may_follow(const Array& x) {
  return is_recorded(x) || (Recording::has(node_of(x)) && is_differentiating());
}

bool History::is_recorded(const Array& x) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().open,
                             [&](const History* history) { return history->source_of(x) >= 0; });
}

void History::add_shortcut(const Array& result, const Array& source, Shortcut shortcut) {
  const std::scoped_lock lock(registry().mutex);
  for (History* history : registry().open) {
    const int step = history->source_of(result);
    shortcut.source = history->source_of(source);
    if (step >= 0 && shortcut.source >= 0) history->steps_[step].shortcut = shortcut;
  }
}

void History::refuse(std::string_view caller, const Array& x) {
  if (is_any_open() && is_recorded(x)) refuse_use(caller);
}

}  // namespace ingot::dsl
