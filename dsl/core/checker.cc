#include "dsl/core/checker.h"

#include <algorithm>
#include <exception>
#include <unordered_map>

#include "dsl/core/node.h"
#include "dsl/core/origin.h"
#include "dsl/core/overflow.h"
#include "dsl/core/recording.h"
#include "jit/support/fail.h"
#include "jit/support/hash.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/graph/loans.h"
#include "runtime/support/environment.h"

namespace ingot::dsl {
namespace {

using jit::NodeKind;

/// A node that comes from more reads of borrowed memory has them verified at once, as at a cut.
constexpr std::size_t most_reads = 256;

struct Finding {
  Origin origin;
  std::string message;
};

/// Borrowed memory that an operation has read. The reader gets a copy before Ingot itself writes.
struct Read {
  NodeRef reader;
  std::uint64_t hash;
  std::string place;
};

std::uint64_t hash_of(Node& node) {
  const std::vector<std::byte> bytes = contents_of(node);
  return jit::hash_bytes(bytes.data(), bytes.size());
}

/// What is known of a node that would still be pending without the mode.
struct Facts {
  NodeRef node = {};
  std::shared_ptr<const Finding> finding = {};
  std::vector<std::shared_ptr<const Read>> reads = {};
};

struct State {
  std::unordered_map<const Node*, Facts> facts;
  std::size_t since_pruning = 0;
  /// The outermost `CheckedCall`.
  std::string_view call;
  /// Whether the checker's own work is making nodes.
  bool is_busy = false;
};

thread_local State state;
/// Nothing until a scope has said.
constinit thread_local std::optional<bool> setting;
/// Of INGOT_CHECK. It is nothing if that makes no sense.
constinit std::optional<bool> default_setting = false;

class Busy {
 public:
  Busy() { state.is_busy = true; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { state.is_busy = false; }
};

Facts* facts_of(const Node* node) {
  const auto found = state.facts.find(node);
  return found != state.facts.end() ? &found->second : nullptr;
}

void prune() {
  state.since_pruning = 0;
  std::erase_if(state.facts, [](const auto& each) { return each.second.node->references() == 1; });
}

/// A finding is reported once.
[[noreturn]] void report(
    std::shared_ptr<const Finding> finding) {  // NOLINT(*-value-param): it outlives its facts.
  for (auto& [node, facts] : state.facts) {
    if (facts.finding == finding) facts.finding.reset();
  }
  fail<CheckError>("{}: {}", finding->origin.place, finding->message);
}

void verify_reads(Facts& facts) {
  for (const std::shared_ptr<const Read>& read : std::exchange(facts.reads, {})) {
    if (hash_of(*read->reader) == read->hash) continue;
    fail<CheckError>(
        "{}: the borrowed memory that this reads has changed while the expression was pending; "
        "call eval before the memory changes",
        read->place);
  }
}

/// Whether the call that made a finding is known to have returned.
bool has_returned(const Finding& finding) {
  return state.call.empty() && finding.origin.call != current_origin().call;
}

void hear_reading(std::span<Node* const> roots) {
  if (!Checker::is_on() || state.is_busy) return;
  const Busy busy;
  for (const Node* root : roots) {
    Facts* const facts = facts_of(root);
    if (facts == nullptr) continue;
    verify_reads(*facts);
    if (facts->finding &&
        ((state.call.empty() && facts->finding->origin.call == 0) || has_returned(*facts->finding)))
      report(facts->finding);
  }
}

Facts inherited_by(const runtime::NodeDescription& description) {
  Facts facts;
  for (Node* operand : description.operands) {
    if (operand->is_guarded() &&
        operand->placement()->storage->site.buffer->origin() == BufferOrigin::borrowed) {
      NodeRef reader = runtime::reader_of(*operand);
      const std::uint64_t hash = hash_of(*reader);
      facts.reads.push_back(
          std::make_shared<Read>(Read{std::move(reader), hash, current_origin().place}));
    }
    const Facts* const known = facts_of(operand);
    if (known == nullptr) continue;
    if (known->finding && has_returned(*known->finding)) report(known->finding);
    if (!facts.finding) facts.finding = known->finding;
    for (const auto& read : known->reads) {
      if (std::ranges::count(facts.reads, read) == 0) facts.reads.push_back(read);
    }
  }
  if (facts.reads.size() > most_reads) verify_reads(facts);
  return facts;
}

/// Whether it makes new values, or may fail.
bool computes(const runtime::NodeDescription& description) {
  const NodeKind kind = description.kind;
  if (kind == NodeKind::scatter) return description.op != jit::Op::positive;
  return kind == NodeKind::map || (kind >= NodeKind::reduce && kind != NodeKind::gather);
}

template <class Failure>
[[noreturn]] void rethrow_placed(const Failure& error) {
  fail<Failure>("{}: {}", current_origin().place, error.what());
}

std::shared_ptr<const Finding> examine(Node& node, const runtime::NodeDescription& description) {
  std::optional<std::string> message;
  try {
    runtime::evaluate(node);
    if (node.checks()) runtime::nearest_site(*node.placement()->storage, node.device());
    message = explain_overflow(node, description);
  } catch (const IndexError& error) {
    rethrow_placed(error);
  } catch (const LinAlgError& error) {
    rethrow_placed(error);
  }
  if (!message) return nullptr;
  const Origin origin = current_origin();
  const std::string_view function = state.call.empty() ? origin.function : state.call;
  const bool is_whole_call =
      function == name_of(description) || function.find("operator") != std::string_view::npos;
  if (!is_whole_call && !function.empty()) *message += fmt::format(", inside {}", function);
  auto finding = std::make_shared<const Finding>(Finding{origin, std::move(*message)});
  if (is_whole_call && state.call.empty()) report(finding);
  return finding;
}

}  // namespace

std::atomic<int> Checker::users_ = read_environment();

int Checker::read_environment() {
  const std::string value = runtime::environment("INGOT_CHECK").value_or("0");
  if (value == "0") return 0;
  default_setting = value == "1" ? std::optional(true) : std::nullopt;
  History::count_checker(1);
  runtime::reading_listener = hear_reading;
  return 1;
}

bool Checker::is_on_here() {
  if (!setting && !default_setting)
    fail<ArgumentError>("INGOT_CHECK is 0 or 1, not '{}'",
                        runtime::environment("INGOT_CHECK").value_or(""));
  return setting ? *setting : *default_setting;
}

bool Checker::can_check(const runtime::Device& device) {
  const runtime::Trace* const trace = runtime::Trace::current();
  return is_on() && device.has_values() && !Recording::is_open() &&
         (trace == nullptr || trace->purpose() == runtime::Trace::Purpose::rehearsal);
}

bool Checker::exchange(bool enabled) {
  const bool before = is_on();
  setting = enabled;
  if (default_setting == false && enabled != before) {
    users_ += enabled ? 1 : -1;
    History::count_checker(enabled ? 1 : -1);
    runtime::reading_listener = hear_reading;
  }
  return before;
}

void Checker::leave(bool before, bool reports) {
  std::shared_ptr<const Finding> left;
  if (exchange(before) && reports) {
    prune();
    for (const auto& [node, facts] : state.facts) left = facts.finding ? facts.finding : left;
  }
  if (!before) state.facts.clear();
  if (left) report(left);
}

void Checker::note(Node& node, const runtime::NodeDescription& description) {
  if (!can_check(node.device()) || state.is_busy || node.is_guarded()) return;
  const Busy busy;
  if (16 * ++state.since_pruning > state.facts.size()) prune();
  Facts facts = inherited_by(description);
  const auto own = computes(description) ? examine(node, description) : nullptr;
  if (!facts.finding || is_all_finite(node)) facts.finding = own;
  facts.node = NodeRef(node);
  if (facts.finding || !facts.reads.empty()) state.facts[&node] = std::move(facts);
}

bool CheckedCall::enter(std::string_view name) {
  const bool is_outermost = state.call.empty();
  if (is_outermost) state.call = name;
  return is_outermost;
}

void CheckedCall::leave() { state.call = {}; }

void CheckedCall::judge(Node& result) {
  const Facts* const facts = facts_of(&result);
  if (facts != nullptr && facts->finding) report(facts->finding);
}

}  // namespace ingot::dsl

namespace ingot {

Checking::Checking(bool enabled)
    : before_(dsl::Checker::exchange(enabled)), exceptions_(std::uncaught_exceptions()) {}

Checking::~Checking() noexcept(false) {
  dsl::Checker::leave(before_, std::uncaught_exceptions() == exceptions_);
}

}  // namespace ingot
