// What a `Function` refers to, and the nodes that run it.
#pragma once

#include <ingot/lifted.h>

#include "dsl/core/node.h"
#include "jit/routine/routine.h"

namespace ingot {

/// There is one for each distinct text. It lasts at least as long as its routine has holders.
class detail::LiftedCode {
 public:
  static const LiftedCode& of(const Function& function) { return *function.code_; }
  /// The caller becomes a holder.
  static const LiftedCode& hold(std::string_view text);
  /// The same for a routine that the library has made.
  static const LiftedCode& hold(jit::Routine made);

  /// Real arrays, in the types and the order of the routine's inputs and tables.
  struct Arguments {
    std::vector<Array> inputs;
    std::vector<Array> tables;
    runtime::Device& device;
  };

  /// Checks and converts an argument for each parameter.
  [[nodiscard]] Arguments convert(std::span<const Operand> given) const;
  /// Its outputs, as calls on inputs that broadcast.
  [[nodiscard]] std::vector<Array> call(const Arguments& arguments) const;
  /// Its outputs along an axis of `shape`: all of them, or the last with extent 1. The first inputs
  /// have extent 1 along the axis, which is not empty.
  [[nodiscard]] std::vector<Array> sweep(const Arguments& arguments, Shape shape, int axis,
                                         bool last_only) const;
  /// Joins the parts of complex results.
  [[nodiscard]] std::vector<Array> results(const std::vector<Array>& outputs) const;

  /// What the arrays broadcast to.
  [[nodiscard]] Shape shape_of(std::span<const Array> arrays) const;

  const jit::Routine routine;

 private:
  explicit LiftedCode(jit::Routine routine) : routine(std::move(routine)) {}
  static const LiftedCode& hold(std::string_view text, const std::function<jit::Routine()>& make);
  [[nodiscard]] std::vector<Array> outputs(jit::NodeKind kind, const Arguments& arguments,
                                           const Shape& shape, int axis = 0,
                                           std::int64_t steps = 0) const;
  [[nodiscard]] std::vector<Array> constant_tables(runtime::Device& device) const;
};

namespace dsl {

/// The public `scan` and `reduce`, for a state of any number of members.
std::vector<Array> scan_with(const Function& f, std::span<const Operand> initial,
                             std::span<const Operand> inputs, std::int64_t axis, bool reverse);
std::vector<Array> reduce_with(const Function& f, std::span<const Operand> initial,
                               std::span<const Operand> inputs, const ReduceOptions& options);

}  // namespace dsl
}  // namespace ingot
