// Translates kernel IR into a program. As in the emitter, a value that is uniform or stepped across
// the lanes stays a number, and fills a register only where something needs one.
#pragma once

#include <algorithm>
#include <array>

#include "backends/cpu/quick/frame.h"
#include "backends/cpu/quick/idioms.h"
#include "jit/kernel/lanes.h"
#include "jit/support/types.h"

namespace ingot::cpu::quick {

class Translator {
 public:
  Translator(const jit::Kernel& kernel, Isa isa, bool stitches)
      : kernel_(kernel),
        isa_(isa),
        stitches_(stitches),
        forms_(jit::analyse_lanes(kernel)),
        polynomials_(stitches ? Polynomials(kernel) : find_polynomials(kernel, forms_)),
        running_totals_(find_running_totals(kernel, forms_)),
        values_(kernel.values.size()),
        carried_(kernel.regions.size()) {}

  /// Nothing if it cannot have its stitched code.
  std::optional<Program> run() &&;

 private:
  using Code = jit::Code;
  using Instruction = jit::Instruction;
  using LaneForm = jit::LaneForm;
  using Op = jit::Op;
  using Region = jit::Region;
  using ValueId = jit::ValueId;
  using Kind = Step::Kind;

  struct Held {
    /// A register for a varying value, else the first lane's number.
    Place place = 0;
    Place step = 0;
    /// A register that has been filled from the number, in a region that is still open.
    Place filled = 0;
    Place row_step = 0;
  };

  Place new_place(Need need) {
    needs_.push_back(need);
    return static_cast<Place>(needs_.size() - 1);
  }
  Place new_number(std::uint64_t bits = 0) {
    program_.numbers.push_back(bits);
    return new_place({Need::Kind::number, static_cast<std::int32_t>(program_.numbers.size() - 1)});
  }
  Place new_register(DType type) { return new_place({Need::Kind::lanes, jit::bytes_of(type)}); }
  Place new_place(DType type, bool varies) { return varies ? new_register(type) : new_number(); }

  [[nodiscard]] bool varies(ValueId id) const { return forms_[id].kind == LaneForm::Kind::varying; }
  [[nodiscard]] bool is_uniform(ValueId id) const { return forms_[id].is_uniform(); }
  [[nodiscard]] Place place(ValueId id) const { return values_[id].place; }

  /// Whether an idiom computes it on the way to another value.
  [[nodiscard]] bool is_inner(ValueId id) const {
    return polynomials_.is_inner[id] ||
           std::ranges::any_of(running_totals_, [&](const RunningTotal& each) {
             return std::ranges::count(each.inner, id) > 0;
           });
  }
  [[nodiscard]] const RunningTotal* running_total(ValueId id) const {
    const auto found = std::ranges::find(running_totals_, id, &RunningTotal::totals);
    return found != running_totals_.end() ? &*found : nullptr;
  }

  Place add(Step step, DType type, Op combining = Op::add);

  void enclose(const Step& control, const auto& fill);
  Place compute(Op op, DType from, DType to, Place a, Place b = 0, Place c = 0, Place out = 0);
  Place apply(Op op, DType from, DType to, std::array<Place, 3> x, Uniforms uniforms, Place out);
  Place fill(Place out, ValueId id);
  Place lanes_of(ValueId id);

  /// For a step that can take either.
  Place number_or_lanes(ValueId id) { return is_uniform(id) ? place(id) : lanes_of(id); }

  void translate_polynomial(ValueId id, const Polynomial& polynomial);
  void translate_running_total(const RunningTotal& scan);
  Place step_of(const Instruction& value, Place Held::* step);
  void translate_apply(ValueId id);
  [[nodiscard]] Step access(Kind kind, const Instruction& value) const;
  void translate_load(ValueId id);
  void translate_store(const Instruction& value);
  std::size_t translate_records(std::span<const ValueId> ids);
  void translate_all(std::span<const ValueId> ids);
  void translate_across_lanes(ValueId id);
  void translate_product(const Instruction& product);
  void translate(ValueId id);
  Place assign(Place out, bool is_register, ValueId id);

  // Loops and conditions, in "translate_control.cc".
  void translate_yields(ValueId control);
  void for_each_read(ValueId id, const auto& visit) const;
  [[nodiscard]] bool holds(ValueId id, const auto& is_wanted) const;
  std::vector<ValueId> translate_wide_part(ValueId loop);
  void narrow_to(ValueId id, Place first);
  bool translate_folds(ValueId loop, const std::vector<ValueId>& rest);
  [[nodiscard]] int lane_bytes_from(std::size_t first, const Step& feeding) const;
  bool translate_cycle(ValueId loop, const std::vector<ValueId>& rest);
  void translate_lane_loop(ValueId loop);
  void translate_rows(const Instruction& rows, const Instruction* row, Place length,
                      std::vector<LaneForm> forms);
  void translate_loop(ValueId id);
  void translate_control(ValueId id);

  const jit::Kernel& kernel_;
  Isa isa_;
  bool stitches_;
  std::vector<LaneForm> forms_;
  Polynomials polynomials_;
  std::vector<RunningTotal> running_totals_;
  std::vector<Held> values_;
  /// For each region, the places of what it carries.
  std::vector<std::vector<Place>> carried_;
  std::vector<ValueId> filled_;
  bool in_lane_loop_ = false;
  /// Whether the lanes are a block of rows.
  bool in_rows_ = false;
  Place first_parameter_ = 0;
  std::vector<Need> needs_;
  Program program_;
};

}  // namespace ingot::cpu::quick
