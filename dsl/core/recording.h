// Runs a function once on placeholders, and keeps what it did as a body that can be done again: in
// a loop, for a batch, or under a derivative.
//
// What does not depend on the placeholders is left in the graph outside, and the body captures it.
// So the work that is the same in every step of a loop is done once.
#pragma once

#include <ingot/callable.h>

#include <string_view>
#include <unordered_map>

#include "dsl/core/operation.h"
#include "jit/routine/routine.h"
#include "runtime/graph/node.h"

namespace ingot::dsl {

/// It holds no array. Its values are numbered.
struct Body {
  /// A node, or an operation. Here an `input` is the `stop_gradient` of its operand.
  struct Step {
    std::vector<int> operands;
    std::vector<int> results;
    jit::NodeKind kind = jit::NodeKind::input;
    jit::Op op = jit::Op::positive;
    jit::Attributes attributes = {};
    std::shared_ptr<const Operation> operation = {};
    runtime::Ref<const jit::Routine> routine = {};
    /// In the checking mode, the user's line that recorded it.
    std::string place = {};
  };

  runtime::Device* device = nullptr;
  std::vector<Form> values = {};
  /// The function's arguments, and then what it captured.
  std::vector<int> parameters = {};
  std::vector<Step> steps = {};
  std::vector<int> results = {};

  [[nodiscard]] std::vector<Form> result_forms() const;
  /// The values that the results depend on.
  [[nodiscard]] Flags used_values() const;
};

struct Closure {
  Body body;
  Arrays captures;
};

struct RecordingOptions {
  /// The arguments that promote as numbers do.
  Flags are_numbers = {};
  /// Whether to leave nothing outside, as a branch that may not be taken must.
  bool takes_all = false;
  /// Whether to leave outside nothing that may fail, as a loop that may take no step must.
  bool takes_checks = false;
};

/// `caller` is the name of the public function that was given `f`.
Closure record(std::string_view caller, runtime::Device& device, const detail::ArrayFunction& f,
               const std::vector<Form>& arguments, const RecordingOptions& options = {});

/// Those of one thread nest. A step goes to the innermost that it depends on.
class Recording {
 public:
  static bool is_open() { return innermost_ != nullptr; }
  /// Whether what is made from the node will be recorded.
  static bool has(runtime::Node& node);
  static void note(runtime::Node& node, const runtime::NodeDescription& description);
  /// Placeholders for the results, if a recording took it.
  static std::optional<Arrays> note(const std::shared_ptr<const Operation>& operation,
                                    const Arrays& operands);

  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

 private:
  friend Closure record(std::string_view, runtime::Device&, const detail::ArrayFunction&,
                        const std::vector<Form>&, const RecordingOptions&);

  Recording(std::string_view caller, runtime::Device& device, const RecordingOptions& options);
  static Recording* taker_of(std::span<runtime::Node* const> operands, bool may_fail = false);
  int define(runtime::Node& node, bool depends);
  int value_of(runtime::Node& node);
  int add(runtime::Node& node, const runtime::NodeDescription& description, bool depends);
  Array placeholder(const Form& form);
  Closure finish(const Arrays& results, std::size_t arguments);

  static inline constinit thread_local Recording* innermost_ = nullptr;
  Recording* outer_;
  std::string_view caller_;
  bool takes_all_;
  bool takes_checks_;
  Body body_;
  /// The node of each value, which must not pass its address on to another.
  std::vector<runtime::NodeRef> nodes_;
  /// Whether each was made inside, and is not merely used there.
  Flags depends_;
  std::unordered_map<const runtime::Node*, int> values_;
};

}  // namespace ingot::dsl
