// The translation of loops and conditions, and of what they carry.
#include "backends/cpu/quick/translator.h"

namespace ingot::cpu::quick {

/// Adds a control step, and as its body whatever `fill` adds.
void Translator::enclose(const Step& control, const auto& fill) {
  const std::size_t position = program_.steps.size();
  const std::size_t filled = filled_.size();
  program_.steps.push_back(control);
  fill();
  program_.steps[position].length = static_cast<int>(program_.steps.size() - position - 1);
  for (; filled_.size() > filled; filled_.pop_back()) values_[filled_.back()].filled = 0;
}

/// Calls `visit` with each value that an instruction reads, in its region too.
void Translator::for_each_read(ValueId id, const auto& visit) const {
  const Instruction& value = kernel_[id];
  if (is_inner(id)) return;
  if (const RunningTotal* const scan = running_total(id)) return visit(scan->terms);
  if (const std::optional<Polynomial>& polynomial = polynomials_.ending[id])
    return visit(polynomial->start), visit(polynomial->x);
  for (const ValueId operand : value.operands) visit(operand);
  if (!has_region(value.code)) return;
  for (const ValueId inner : kernel_.regions[value.target].body) for_each_read(inner, visit);
  for (const ValueId next : kernel_.regions[value.target].yields) visit(next);
}

bool Translator::holds(ValueId id, const auto& is_wanted) const {
  const Instruction& value = kernel_[id];
  if (!has_region(value.code)) return is_wanted(value.code);
  return std::ranges::any_of(kernel_.regions[value.target].body,
                             [&](ValueId inner) { return holds(inner, is_wanted); });
}

/// Gives the carried values their next ones. Under a condition, lanes where it is false keep
/// theirs, so the condition itself changes last.
void Translator::translate_yields(ValueId control) {
  const Region& region = kernel_.regions[kernel_[control].target];
  const std::vector<Place>& places = carried_[kernel_[control].target];
  const auto arguments = std::span(region.arguments).last(places.size());
  const bool is_masked = varies(control) && !is_counted(kernel_[control].code);
  // One that another takes over must be read before it changes.
  for (std::size_t k = 0; k < places.size(); ++k) {
    const ValueId next = region.yields[k];
    if (next != arguments[k] && std::ranges::count(arguments, next) > 0)
      values_[next].place =
          assign(new_place(kernel_[next].type, varies(control)), varies(control), next);
  }
  for (std::size_t k = places.size(); k-- > 0;) {
    const ValueId next = region.yields[k];
    const DType type = kernel_[next].type;
    if (next == arguments[k] || is_inner(next)) continue;
    if (is_masked) {
      const Place x = number_or_lanes(next);
      apply(Op::select, type, type, {places[0], x, places[k]}, is_uniform(next) ? 2 : 0, places[k]);
    } else if (Step& last = program_.steps.back();
               std::ranges::count(region.body, next) > 0 && last.kind == Kind::vector &&
               last.out == place(next) && places.size() == 1 && kernel_[next].code == Code::apply) {
      last.out = places[k];
    } else {
      assign(places[k], varies(control), next);
    }
  }
}

/// Translates the part of a lane loop's body that can take a whole block, and returns the rest.
/// That depends on registers that have only the kernel's lanes, or is an effect that has to keep
/// its place behind such code.
std::vector<jit::ValueId> Translator::translate_wide_part(ValueId loop) {
  const Region& region = kernel_.regions[kernel_[loop].target];
  std::vector<bool> is_narrow(kernel_.values.size());
  for (ValueId id = 0; id < loop; ++id) is_narrow[id] = varies(id) && !has_region(kernel_[id].code);
  for (const ValueId carried : std::span(region.arguments).subspan(1)) is_narrow[carried] = true;
  std::vector<ValueId> wide;
  std::vector<ValueId> rest;
  for (const ValueId id : region.body) {
    bool narrow = !is_inner(id) && holds(id, [&](Code code) {
      return code >= Code::lane_reduce ||
             (!rest.empty() && code >= Code::store && code <= Code::accumulate);
    });
    for_each_read(id, [&](ValueId read) { narrow |= is_narrow[read]; });
    is_narrow[id] = narrow;
    (narrow ? rest : wide).push_back(id);
  }
  translate_all(wide);
  return rest;
}

/// Makes a value of the block stand for its lanes from `first` on.
void Translator::narrow_to(ValueId id, Place first) {
  const DType type = kernel_[id].type;
  Held& held = values_[id];
  held.filled = 0;
  if (varies(id)) {
    held.place = add({.kind = Kind::window,
                      .out = new_place({Need::Kind::address}),
                      .a = held.place,
                      .b = first},
                     type);
  } else {
    // The low bytes of `first` serve as a narrower integer.
    const Place skipped =
        forms_[id].step == 1 ? first : compute(Op::multiply, type, type, first, held.step);
    held.place = compute(Op::add, type, type, held.place, skipped);
  }
}

/// If all that is left of a lane loop is to combine each total with a term of the block, as in a
/// sum, each takes one call.
bool Translator::translate_folds(ValueId loop, const std::vector<ValueId>& rest) {
  const Region& region = kernel_.regions[kernel_[loop].target];
  if (!std::ranges::is_permutation(rest, region.yields)) return false;
  std::vector<Loop> folds;
  for (const ValueId id : region.yields) {
    const Instruction& value = kernel_[id];
    const bool combines = value.code == Code::apply && value.operands.size() == 2 &&
                          value.operands[0] == region.arguments[1 + folds.size()] &&
                          std::ranges::count(region.body, value.operands[1]) >
                              std::ranges::count(rest, value.operands[1]);
    if (folds.emplace_back(combines ? find_fold(isa_, value.op, value.type) : nullptr) == nullptr)
      return false;
  }
  for (std::size_t k = 0; k < folds.size(); ++k) {
    const Instruction& value = kernel_[region.yields[k]];
    add({.kind = Kind::vector,
         .out = carried_[kernel_[loop].target][k],
         .a = lanes_of(value.operands[1]),
         .b = new_number(program_.lanes),
         .loop = folds[k]},
        value.type);
  }
  return true;
}

/// The lanes of one run for all the steps from `first` on, or 0 if they cannot have one. An op on
/// 4 bytes can take half of a lane, unless it gives a bool. `feeding` comes before them.
int Translator::lane_bytes_from(std::size_t first, const Step& feeding) const {
  const auto steps = std::span(program_.steps).subspan(first);
  if (steps.empty() ||
      !std::ranges::all_of(steps, [](const Step& step) { return step.lane_bytes.has_value(); }))
    return 0;
  const int widest = *std::ranges::max(steps, {}, &Step::lane_bytes).lane_bytes;
  const auto lacks_mask = [&](const Step& step) {
    return step.to == bool_ && step.lane_bytes > 0 && step.lane_bytes < widest;
  };
  if (std::ranges::any_of(steps, lacks_mask)) return 0;
  return widest > 0 ? widest : feeding.lane_bytes.value_or(0);
}

/// If all that is left of a lane loop can be stitched, that code takes the whole block. It tries,
/// and takes its steps back if not.
bool Translator::translate_cycle(ValueId loop, const std::vector<ValueId>& rest) {
  const auto is_op = [&](ValueId id) { return kernel_[id].code == Code::apply; };
  if (!stitches_ || !std::ranges::all_of(rest, is_op)) return false;
  const Region& region = kernel_.regions[kernel_[loop].target];
  const Step feeding = program_.steps.back();
  const std::size_t start = program_.steps.size();
  std::vector<Place>& carried = carried_[kernel_[loop].target];
  const auto before = std::pair(values_, carried);

  const auto prepare = [&](ValueId id) {
    if (forms_[id].kind == LaneForm::Kind::stepped) return void(lanes_of(id));
    const bool is_narrow = id < loop || std::ranges::count(region.arguments, id) > 0;
    if (!varies(id) || !is_narrow || needs_[place(id)].kind == Need::Kind::cycle) return;
    values_[id].place =
        add({.kind = Kind::window, .out = new_place({Need::Kind::cycle}), .a = place(id)},
            kernel_[id].type);
  };
  for (std::size_t k = 0; k < carried.size(); ++k) {
    prepare(region.arguments[1 + k]);
    prepare(region.yields[k]);
    carried[k] = place(region.arguments[1 + k]);
  }
  for (const ValueId id : rest) for_each_read(id, prepare);
  const std::size_t first = program_.steps.size();
  translate_all(rest);
  translate_yields(loop);
  std::tie(values_, carried) = before;

  const int lane_bytes = lane_bytes_from(first, feeding);
  const bool is_stitched = lane_bytes * program_.lanes >= 2 * vector_bytes(Isa::avx2);
  if (!is_stitched) program_.steps.resize(start);
  for (std::size_t k = first; k < program_.steps.size(); ++k) {
    program_.steps[k].lane_bytes = lane_bytes;
    program_.steps[k].carries = true;
  }
  return is_stitched;
}

void Translator::translate_lane_loop(ValueId loop) {
  const Region& region = kernel_.regions[kernel_[loop].target];
  const std::vector<ValueId> rest = translate_wide_part(loop);
  if (rest.empty() && std::ranges::all_of(region.yields, [&](ValueId id) { return is_inner(id); }))
    return;
  if (translate_cycle(loop, rest) || translate_folds(loop, rest)) return;

  std::vector<ValueId> passed;
  const auto pass = [&](ValueId id) {
    const bool is_of_block = id == region.arguments[0] || std::ranges::count(region.body, id) > 0;
    if (is_of_block && !is_uniform(id) && !is_inner(id) && !has_region(kernel_[id].code) &&
        std::ranges::count(rest, id) + std::ranges::count(passed, id) == 0)
      passed.push_back(id);
  };
  for (const ValueId id : rest) for_each_read(id, pass);
  std::ranges::for_each(region.yields, pass);
  const Place first = new_number();
  enclose({.kind = Kind::vectors, .out = first}, [&] {
    for (const ValueId id : passed) narrow_to(id, first);
    translate_all(rest);
    translate_yields(loop);
  });
}

/// Takes several steps of a plain loop as one block. `row` is the lane loop that ends its body,
/// or null if each step is one element.
void Translator::translate_rows(const Instruction& rows, const Instruction* row, Place length,
                                std::vector<LaneForm> forms) {
  const Region& region = kernel_.regions[rows.target];
  std::swap(forms_, forms);
  for (const ValueId each : filled_) values_[each].filled = 0;
  in_lane_loop_ = in_rows_ = true;
  const Place first_row = new_number();
  values_[region.arguments[0]] = {.place = first_row, .row_step = new_number(1)};
  enclose({.kind = Kind::row_blocks,
           .out = first_row,
           .a = place(rows.operands[0]),
           .b = place(rows.operands[1]),
           .c = length},
          [&] {
            translate_all(std::span(region.body).first(region.body.size() - (row != nullptr)));
            if (row == nullptr) return;
            const Region& inner = kernel_.regions[row->target];
            values_[inner.arguments[0]] = {place(row->operands[0]), new_number(1)};
            translate_all(inner.body);
          });
  in_lane_loop_ = in_rows_ = false;
  std::swap(forms_, forms);
}

/// How long the rows of a loop are is seldom known, so it may be translated in both ways.
void Translator::translate_loop(ValueId id) {
  std::optional<std::vector<LaneForm>> forms =
      in_lane_loop_ ? std::nullopt : forms_in_rows(kernel_, forms_, id);
  if (!forms) return translate_control(id);
  const Instruction& rows = kernel_[id];
  const Instruction& row = kernel_[kernel_.regions[rows.target].body.back()];
  if (row.code != Code::lane_loop)
    return translate_rows(rows, nullptr, new_number(1), *std::move(forms));
  const Place length =
      compute(Op::subtract, int64, int64, place(row.operands[1]), place(row.operands[0]));
  const auto when = [&](Op comparison, const auto& fill) {
    enclose(
        {.kind = Kind::when, .a = compute(comparison, int64, bool_, length, new_number(short_row))},
        fill);
  };
  when(Op::greater, [&] { translate_control(id); });
  when(Op::less_equal, [&] { translate_rows(rows, &row, length, *std::move(forms)); });
}

void Translator::translate_control(ValueId id) {
  const Instruction& control = kernel_[id];
  const Region& region = kernel_.regions[control.target];
  std::vector<Place>& places = carried_[control.target] = {};
  const auto arguments = std::span(region.arguments).last(region.yields.size());
  for (const ValueId initial : std::span(control.operands).last(region.yields.size())) {
    const Place own = assign(new_place(kernel_[initial].type, varies(id)), varies(id), initial);
    values_[arguments[places.size()]].place = own;
    places.push_back(own);
  }
  const auto body = [&] {
    translate_all(region.body);
    translate_yields(id);
  };
  if (!is_counted(control.code)) {
    return enclose({.kind = control.code == Code::when ? Kind::when : Kind::repeat,
                    .a = places[0],
                    .number = varies(id)},
                   body);
  }
  const bool on_lanes = control.code == Code::lane_loop;
  values_[region.arguments[0]] = {new_number(), on_lanes ? new_number(1) : 0};
  const Step loop = {.kind = on_lanes ? Kind::blocks : Kind::loop,
                     .out = place(region.arguments[0]),
                     .a = place(control.operands[0]),
                     .b = place(control.operands[1])};
  if (!on_lanes) return enclose(loop, body);
  // Registers that were filled out here have too few lanes for a block.
  for (const ValueId each : filled_) values_[each].filled = 0;
  in_lane_loop_ = true;
  enclose(loop, [&] { translate_lane_loop(id); });
  in_lane_loop_ = false;
}

}  // namespace ingot::cpu::quick
