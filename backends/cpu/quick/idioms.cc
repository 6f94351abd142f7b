#include "backends/cpu/quick/idioms.h"

#include <algorithm>
#include <ranges>

namespace ingot::cpu::quick {
namespace {

using jit::Code;
using jit::Instruction;
using jit::Kernel;
using jit::LaneForm;
using jit::Op;
using jit::Region;
using jit::ValueId;

/// Whether the order of its steps does not matter, as long as each is kept whole.
bool is_plain(const Kernel& kernel, const std::vector<LaneForm>& forms, ValueId id, ValueId loop,
              bool may_write) {
  const Instruction& value = kernel[id];
  const auto is_outer_vector = [&](ValueId read) {
    return read < loop && !forms[read].is_uniform();
  };
  if (std::ranges::any_of(value.operands, is_outer_vector)) return false;
  switch (value.code) {
    case Code::constant:
    case Code::parameter:
    case Code::argument:
    case Code::result:
    case Code::apply:
    case Code::fault:
    case Code::load: return true;
    case Code::store:
    case Code::accumulate: return may_write;
    case Code::when:
      return std::ranges::all_of(kernel.regions[value.target].body, [&](ValueId inner) {
        return is_plain(kernel, forms, inner, loop, false);
      });
    default: return false;
  }
}

/// Whether the steps of a loop with no lanes in it are independent: each buffer that it writes is
/// reached by that one instruction.
bool has_lone_steps(const Kernel& kernel, const std::vector<LaneForm>& forms, ValueId loop) {
  const std::vector<ValueId>& body = kernel.regions[kernel[loop].target].body;
  return std::ranges::all_of(body, [&](ValueId id) {
    const auto shares_buffer = [&](const Instruction& other) {
      return is_access(other.code) && other.target == kernel[id].target;
    };
    const bool writes = is_access(kernel[id].code) && kernel[id].code != Code::load;
    const auto inside = std::span(kernel.values).first(body.back() + 1).subspan(loop);
    return is_plain(kernel, forms, id, loop, true) &&
           (!writes || std::ranges::count_if(inside, shares_buffer) == 1);
  });
}

std::vector<int> count_uses(const Kernel& kernel) {
  std::vector<int> uses(kernel.values.size());
  for (const Region& region : kernel.regions) {
    for (const ValueId id : region.body) {
      for (const ValueId operand : kernel[id].operands) ++uses[operand];
    }
    for (const ValueId next : region.yields) ++uses[next];
  }
  return uses;
}

bool is_apply(const Instruction& value, Op op) {
  return value.code == Code::apply && value.op == op;
}

/// The polynomial of one step, if a value is such a step.
std::optional<Polynomial> step_of(const Kernel& kernel, const std::vector<int>& uses, ValueId id) {
  const auto is_constant = [&](ValueId each) { return kernel[each].code == Code::constant; };
  if (!is_apply(kernel[id], Op::fma)) return std::nullopt;
  const auto& operands = kernel[id].operands;
  if (is_constant(operands[2])) return Polynomial{operands[0], operands[1], false, {operands[2]}};
  const Instruction& square = kernel[operands[1]];
  const Instruction& pair = kernel[operands[2]];
  if (!is_apply(square, Op::multiply) || !is_apply(pair, Op::fma) || uses[operands[2]] > 1)
    return std::nullopt;
  const ValueId x = pair.operands[0];
  if (square.operands[0] != x || square.operands[1] != x || !is_constant(pair.operands[1]) ||
      !is_constant(pair.operands[2]))
    return std::nullopt;
  return Polynomial{operands[0], x, true, {pair.operands[1], pair.operands[2]}};
}

}  // namespace

std::optional<std::vector<LaneForm>> forms_in_rows(const Kernel& kernel,
                                                   const std::vector<LaneForm>& forms,
                                                   ValueId loop) {
  const Region& rows = kernel.regions[kernel[loop].target];
  if (kernel[loop].code != Code::loop || !rows.yields.empty() || rows.body.empty())
    return std::nullopt;
  if (kernel[rows.body.back()].code != Code::lane_loop) {
    if (!has_lone_steps(kernel, forms, loop)) return std::nullopt;
    return jit::analyse_lanes(kernel, loop);
  }
  const Instruction& inner = kernel[rows.body.back()];
  const Region& row = kernel.regions[inner.target];
  const auto are_plain = [&](std::span<const ValueId> ids, bool may_write) {
    return std::ranges::all_of(
        ids, [&](ValueId id) { return is_plain(kernel, forms, id, loop, may_write); });
  };
  // A later row may read what an earlier one left in scratch.
  const auto writes_what_is_read = [&](ValueId id) {
    const auto reads_it = [&](ValueId other) {
      return kernel[other].code == Code::load && kernel[other].target == kernel[id].target;
    };
    return kernel[id].code == Code::store &&
           kernel.buffers[kernel[id].target].access == jit::Access::scratch &&
           (std::ranges::any_of(row.body, reads_it) || std::ranges::any_of(rows.body, reads_it));
  };
  if (!row.yields.empty() || std::ranges::max(inner.operands) >= loop ||
      !are_plain(std::span(rows.body).first(rows.body.size() - 1), false) ||
      !are_plain(row.body, true) || std::ranges::any_of(row.body, writes_what_is_read))
    return std::nullopt;
  return jit::analyse_lanes(kernel, loop);
}

std::vector<RunningTotal> find_running_totals(const Kernel& kernel,
                                              const std::vector<LaneForm>& forms) {
  if (std::ranges::count(kernel.values, Code::lane_scan, &Instruction::code) == 0) return {};
  const std::vector<int> uses = count_uses(kernel);
  std::vector<RunningTotal> found;
  for (const Instruction& loop : kernel.values) {
    if (loop.code != Code::lane_loop) continue;
    const Region& region = kernel.regions[loop.target];
    for (std::size_t k = 0; k < region.yields.size(); ++k) {
      const ValueId carried = region.arguments[1 + k];
      const Instruction& next = kernel[region.yields[k]];
      if (next.code != Code::apply || next.operands.size() != 2 || next.operands[0] != carried ||
          kernel[next.operands[1]].code != Code::lane_last ||
          !forms[loop.operands[2 + k]].is_uniform())
        continue;
      const ValueId last = next.operands[1];
      const ValueId scan = kernel[last].operands[0];
      const auto totals = std::ranges::find_if(region.body, [&](ValueId id) {
        return is_apply(kernel[id], next.op) &&
               std::ranges::equal(kernel[id].operands, std::array{carried, scan});
      });
      if (kernel[scan].code == Code::lane_scan && kernel[scan].op == next.op &&
          totals != region.body.end() && uses[scan] == 2 && uses[carried] == 2 && uses[last] == 1 &&
          uses[region.yields[k]] == 1)
        found.push_back(
            {kernel[scan].operands[0], carried, *totals, {scan, last, region.yields[k]}});
    }
  }
  return found;
}

Polynomials find_polynomials(const Kernel& kernel, const std::vector<LaneForm>& forms) {
  std::vector<int> uses = count_uses(kernel);
  Polynomials found(kernel);
  for (const Region& region : kernel.regions) {
    for (const ValueId id : region.body) {
      std::optional<Polynomial> step = step_of(kernel, uses, id);
      if (!step || forms[step->x].kind != LaneForm::Kind::varying) continue;
      if (const auto& operands = kernel[id].operands; step->is_in_pairs) {
        found.is_inner[operands[1]] = --uses[operands[1]] == 0;
        found.is_inner[operands[2]] = true;
      }
      if (std::optional<Polynomial>& before = found.ending[step->start];
          before && uses[step->start] == 1 && before->x == step->x &&
          before->is_in_pairs == step->is_in_pairs &&
          std::ranges::count(region.body, step->start) > 0) {
        found.is_inner[step->start] = true;
        std::ranges::copy(step->coefficients, std::back_inserter(before->coefficients));
        step = std::exchange(before, std::nullopt);
      }
      found.ending[id] = std::move(step);
    }
  }
  for (std::optional<Polynomial>& polynomial : found.ending) {
    if (polynomial && polynomial->coefficients.size() == 1) polynomial.reset();
  }
  return found;
}

}  // namespace ingot::cpu::quick
