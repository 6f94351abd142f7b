// The plans that a loop runs in turn, and where their arrays lie.
#pragma once

#include "dsl/control/body.h"
#include "jit/target/subplan.h"
#include "runtime/graph/trace.h"

namespace ingot::dsl {

/// Where an array lies at the first step, and how far it moves at each.
struct Place {
  /// An operand's number, or one of those below.
  int buffer = 0;
  std::int64_t offset = 0;
  std::int64_t stride = 0;

  static constexpr int result = -1;
  static constexpr int flag = -2;
  static constexpr int spare = -3;
  /// These are the result's buffer and the spare one, and change places after each step.
  static constexpr int front = -4;
  static constexpr int back = -5;

  friend bool operator==(const Place&, const Place&) = default;
};

/// A plan, and the places of the memories that it was traced with.
struct Stage {
  /// `places` has one for each of the body's values that is a parameter, and `to` one for each
  /// result. With `overwrites`, its one result is a scatter, which goes into the memory of its
  /// base.
  Stage(const Body& body, const std::vector<Place>& places, const std::vector<Place>& to,
        bool overwrites = false);

  runtime::Traced traced;
  std::vector<Place> memories;
};

struct Stages {
  /// Copies the first values of the carried arrays.
  std::vector<Stage> start;
  std::vector<Stage> step;
  /// After an odd number of steps, copies the last values from the spare buffer.
  std::vector<Stage> finish;
  /// Without one, it steps while the flag is set.
  std::optional<std::int64_t> length;
  std::int64_t spare_bytes;
  /// Of a step.
  double work;
};

/// The same loop gets the same object, so that the plan around it is found again.
std::shared_ptr<const jit::Subplan> repetition_of(runtime::Device& device, Stages stages);

}  // namespace ingot::dsl
