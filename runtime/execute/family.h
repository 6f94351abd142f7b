// The tapes of one graph at all its sizes, and the plans that serve many of them.
//
// A family notes each tape that it has no plan for. Sizes that have always changed by the same
// amount, as `n` and `n - 2` do, become one variable, and those that have never changed stay
// constants. A plan is then made in terms of the variables: see "jit/support/size.h". It serves
// each later tape that passes its guards, at the cost of working out its launches' arguments.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "jit/graph/tape.h"
#include "jit/support/formulas.h"
#include "runtime/execute/plan_code.h"

namespace ingot::runtime {

/// Any number of threads may use it.
class Family {
 public:
  struct Member {
    jit::Formulas formulas;
    /// Where on the tape each variable is read.
    std::vector<std::int32_t> variables;
    /// Each of the tape's sizes, in terms of them.
    jit::Sizes sizes;
    std::shared_ptr<const PlanCode> code;
    jit::Winners winners;
  };

  /// What makes a `CompiledPlan`.
  struct Match {
    std::shared_ptr<const PlanCode> code;
    std::vector<std::int64_t> changes;
  };

  Family(const jit::Tape& first, std::vector<std::int32_t> positions);

  [[nodiscard]] std::optional<Match> find(const jit::Tape& tape);

  /// Returns how many other tapes it has noted, or 0 if they all had these sizes.
  int note(const jit::Tape& tape);

  /// Guesses, from the graph of its first tape, that the extents of first axes will vary.
  void expect_rows_to_vary(const jit::Graph& first);

  /// The tape with its variables, which it adds to a new member whose formulas are being recorded.
  jit::Sizes generalise(const jit::Tape& tape, Member& member);

  /// Those of the member that was used last, if there is one.
  [[nodiscard]] jit::Winners latest_winners();

  /// Ends the making of a member that has its code.
  void add(Member member);

 private:
  /// Where on a tape the sizes are, and what they were on the first.
  const std::vector<std::int32_t> positions_;
  std::vector<std::int64_t> first_;

  BriefMutex mutex_;
  /// For each size, a number that it shares with those that have changed alike. 0 is for no change.
  std::vector<int> classes_;
  int others_ = 0;
  /// Room to work in.
  std::vector<std::int64_t> changes_;
  /// The one that was used last comes first.
  std::vector<std::unique_ptr<const Member>> members_;
};

/// A plan's choices suit the sizes of the graph at hand. This leaves guards that keep each node's
/// size within a few times that.
void bound_sizes(const jit::Graph& graph);

}  // namespace ingot::runtime
