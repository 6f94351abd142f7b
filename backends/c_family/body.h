// The statements of a kernel's function.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "backends/c_family/moves.h"

namespace ingot::c_family {

class Body {
 public:
  /// It adds the types and functions that the statements need to the prelude.
  Body(const jit::Kernel& kernel, Prelude& prelude);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool uses_lane() const { return uses_lane_; }

 private:
  using Instruction = jit::Instruction;
  using Region = jit::Region;
  using ValueId = jit::ValueId;

  /// The index that a fault reports, from before it was widened: a vector holds more of those.
  [[nodiscard]] ValueId reported_index(ValueId fault) const;
  /// A literal that is no more than any such index.
  std::string no_index(ValueId fault);

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    const std::string text = fmt::vformat(format, fmt::make_format_args(arguments...));
    if (text.starts_with('}')) --depth_;
    text_.append(2 * depth_, ' ').append(text).push_back('\n');
    if (text.ends_with('{')) ++depth_;
  }

  void lines(const std::vector<std::string>& texts);
  bool holds(const Region& region, bool (*matches)(jit::Code)) const;
  void mark_index(ValueId id, bool is_bound);
  void survey();
  void drop_use(ValueId id);
  const std::string& operand(const Instruction& value, int position) const;
  void define(ValueId id, const std::string& text);
  void print_apply(ValueId id);
  std::string element(ValueId id) const;
  void print_effect(const std::string& statement, const std::string& condition = "");
  void print_barrier();
  void print_memory(ValueId id);
  void print_write(const Instruction& write, const std::string& place, const std::string& x);
  void print_value(ValueId id);
  void print_body(const Region& region);
  std::span<const ValueId> carried(const Instruction& control) const;
  void print_step(const Instruction& control, std::string_view condition = "",
                  const std::vector<std::string>& ending = {});
  void print_control(ValueId id);

  // In lane_loops.cc.
  void with_registers(const Moves& moves, const std::function<void()>& body);
  void print_in_step(const Instruction& loop, const Moves& moves);
  void print_unrolled(const Instruction& loop, int length, const std::string& count);
  void print_runs(const Instruction& loop, const Runs& runs, const Moves& moves);
  std::string print_batches(const Instruction& loop, const std::vector<ValueId>& writes);
  void print_counts(const Instruction& loop, const std::string& first);
  void print_plain_runs(const Instruction& loop);
  void print_totals(const Instruction& loop, bool is_plain);
  void print_alone(ValueId id);
  void print_lane_loop(ValueId id);

  const jit::Kernel& kernel_;
  const Dialect& dialect_;
  Prelude& prelude_;
  std::string index_;
  std::vector<std::string> buffers_;
  std::vector<jit::LaneForm> forms_;
  std::vector<std::string> names_;
  std::vector<int> uses_;
  std::vector<bool> is_index_;
  /// The registers that stand in for memory, while the loop over runs is printed.
  std::map<ValueId, std::string> in_run_;
  /// The effects that wait for the end of the batch, or of the loop, that is being printed.
  std::span<const ValueId> held_back_;
  /// Which lanes carry out effects here. Empty for all.
  std::string guard_;
  bool in_lanes_ = false;
  bool uses_lane_ = false;
  bool all_lanes_have_read_ = false;
  std::string text_;
  int depth_ = 1;
};

}  // namespace ingot::c_family
