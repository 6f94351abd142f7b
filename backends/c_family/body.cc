#include "backends/c_family/body.h"

#include <algorithm>
#include <utility>

#include "backends/c_family/arithmetic.h"
#include "backends/c_family/cooperation.h"
#include "backends/c_family/signature.h"
#include "jit/support/fail.h"

namespace ingot::c_family {

using jit::Code;
using jit::Op;
using jit::ValueId;

Body::Body(const jit::Kernel& kernel, Prelude& prelude)
    : kernel_(kernel),
      dialect_(prelude.dialect()),
      prelude_(prelude),
      index_(prelude_.type(kernel.index_type)),
      buffers_(buffer_names(kernel)),
      forms_(jit::analyse_lanes(kernel)),
      names_(kernel.values.size()),
      uses_(kernel.values.size()),
      is_index_(kernel.values.size()),
      guard_(kernel.lanes > 1 ? "lane == 0" : "") {
  survey();
  print_body(kernel_.regions[0]);
}

void Body::lines(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) line("{}", text);
}

bool Body::holds(const Region& region, bool (*matches)(Code)) const {
  return std::ranges::any_of(region.body, [&](ValueId id) {
    const Instruction& value = kernel_[id];
    return jit::has_region(value.code) ? holds(kernel_.regions[value.target], matches)
                                       : matches(value.code);
  });
}

// The index type holds every address and bound, and each partial sum of one. So these need not
// wrap, which reads better and tells the compiler more.
void Body::mark_index(ValueId id, bool is_bound) {
  const Instruction& value = kernel_[id];
  if (value.code != Code::apply || is_index_[id]) return;
  is_index_[id] = jit::is_ring_op(value.op);
  const bool limits_bound = is_bound && value.op == Op::minimum;
  if (!is_index_[id] && !limits_bound) return;
  for (const ValueId operand : value.operands) mark_index(operand, is_bound);
}

void Body::survey() {
  for (const Instruction& value : kernel_.values) {
    for (const ValueId operand : value.operands) ++uses_[operand];
    if (value.code >= Code::load && value.code <= Code::accumulate) {
      mark_index(value.operands[0], false);
    }
    if (!jit::is_counted(value.code)) continue;
    mark_index(value.operands[0], true);
    mark_index(value.operands[1], true);
  }
  for (const Region& region : kernel_.regions) {
    for (const ValueId id : region.yields) ++uses_[id];
  }
}

void Body::drop_use(ValueId id) {
  if (--uses_[id] > 0 || kernel_[id].code != Code::apply) return;
  for (const ValueId operand : kernel_[id].operands) drop_use(operand);
}

const std::string& Body::operand(const Instruction& value, int position) const {
  return names_[value.operands[position]];
}

void Body::define(ValueId id, const std::string& text) {
  names_[id] = fmt::format("v{}", id);
  line("const {} {} = {};", prelude_.type(kernel_[id].type), names_[id], text);
}

void Body::print_apply(ValueId id) {
  const Instruction& value = kernel_[id];
  if (uses_[id] == 0) return;
  std::vector<std::string> x;
  x.reserve(value.operands.size());
  for (const ValueId operand : value.operands) x.push_back(names_[operand]);
  const DType from = kernel_[value.operands.back()].type;
  define(id, is_index_[id] ? fmt::format("{} {} {}", x[0], symbol_of(value.op), x[1])
                           : expression(prelude_, value.op, from, value.type, x));
}

std::string Body::element(ValueId id) const {
  if (const auto found = in_run_.find(id); found != in_run_.end()) return found->second;
  const Instruction& access = kernel_[id];
  return fmt::format("{}[{}]", buffers_[access.target],
                     displaced(operand(access, 0), access.immediate));
}

void Body::print_effect(const std::string& statement, const std::string& condition) {
  uses_lane_ |= !guard_.empty();
  const std::string test = guard_ + (guard_.empty() || condition.empty() ? "" : " && ") + condition;
  line("{}{}", test.empty() ? "" : "if (" + test + ") ", statement);
}

void Body::print_barrier() {
  if (kernel_.lanes > 1) line("{}", barrier(dialect_, kernel_.lanes));
}

void Body::print_memory(ValueId id) {
  const Instruction& value = kernel_[id];
  const jit::BufferInfo& buffer = kernel_.buffers[value.target];
  const bool by_all_lanes = !in_lanes_ && buffer.access != jit::Access::scratch;
  const bool is_held = std::ranges::count(held_back_, id) > 0;
  if (value.code == Code::load) {
    all_lanes_have_read_ |= by_all_lanes;
    define(id, element(id) + (value.type == bool_ ? " != 0" : ""));
  } else if (value.code == Code::fault && is_held) {
    line("failed{} |= {};", id, operand(value, 0));
    const ValueId index = reported_index(id);
    line("const {} bad{} = {} ? {} : {};", prelude_.type(kernel_[index].type), id,
         operand(value, 0), names_[index], no_index(id));
    line("worst{0} = bad{0} > worst{0} ? bad{0} : worst{0};", id);
  } else if (value.code == Code::fault) {
    print_effect(
        report_fault(prelude_, buffers_[value.target], operand(value, 1), operand(value, 2)),
        operand(value, 0));
  } else if (is_held) {
    line("at{}[k] = {};", id, displaced(operand(value, 0), value.immediate));
    line("put{}[k] = {};", id, operand(value, 1));
  } else {
    // In a kernel that works in place, lane 0 may overwrite what the others have yet to read.
    if (by_all_lanes && std::exchange(all_lanes_have_read_, false)) print_barrier();
    print_write(value, element(id), operand(value, 1));
  }
}

void Body::print_write(const Instruction& write, const std::string& place, const std::string& x) {
  print_effect(write.code == Code::store
                   ? fmt::format("{} = {};", place, x)
                   : accumulate(prelude_, write.op, kernel_.buffers[write.target], "&" + place, x));
}

void Body::print_value(ValueId id) {
  const Instruction& value = kernel_[id];
  switch (value.code) {
    case Code::constant: names_[id] = literal(prelude_, value.type, value.immediate); break;
    case Code::parameter:
      names_[id] = parameter_name(value.immediate);
      if (value.type == bool_) define(id, names_[id] + " != 0");
      break;
    case Code::group: names_[id] = "group"; break;
    case Code::apply: print_apply(id); break;
    case Code::load:
    case Code::store:
    case Code::accumulate:
    case Code::fault: print_memory(id); break;
    case Code::address:
    case Code::product: ensure(false, "block products only on a target that has them"); break;
    case Code::barrier: print_barrier(); break;
    case Code::loop:
    case Code::lane_loop:
    case Code::repeat:
    case Code::when: print_control(id); break;
    case Code::argument: break;
    case Code::result:
      names_[id] = names_[carried(kernel_[value.operands[0]])[value.immediate]];
      break;
    case Code::lane_reduce:
    case Code::lane_scan:
    case Code::lane_last:
      uses_lane_ |= kernel_.lanes > 1;
      define(id, across_lanes(prelude_, value, kernel_.lanes, operand(value, 0)));
      break;
    case Code::lane_before:
      uses_lane_ = true;
      define(id, across_lanes(prelude_, value, kernel_.lanes, operand(value, 0)));
      names_[id] = fmt::format("(lane == 0 ? {} : {})", operand(value, 1), names_[id]);
      break;
  }
}

void Body::print_body(const Region& region) {
  for (const ValueId id : region.body) print_value(id);
}

std::span<const ValueId> Body::carried(const Instruction& control) const {
  const Region& region = kernel_.regions[control.target];
  return std::span(region.arguments).last(region.yields.size());
}

/// A region's body, its carried values' updates where `condition` holds, and its closing brace.
void Body::print_step(const Instruction& control, std::string_view condition,
                      const std::vector<std::string>& ending) {
  const Region& region = kernel_.regions[control.target];
  const std::span<const ValueId> variables = carried(control);
  print_body(region);
  std::vector<std::string> updates;
  for (std::size_t k = 0; k < variables.size(); ++k) {
    if (region.yields[k] == variables[k]) continue;
    std::string next = names_[region.yields[k]];
    if (std::ranges::count(variables, region.yields[k]) > 0) {
      const std::string copy = "next_" + names_[variables[k]];
      line("const {} {} = {};", prelude_.type(kernel_[variables[k]].type), copy, next);
      next = copy;
    }
    updates.push_back(fmt::format("{}{} = {};", condition, names_[variables[k]], next));
  }
  lines(updates);
  lines(ending);
  // The next round must not overwrite scratch that some lane is still reading.
  if (control.code != Code::when && holds(region, [](Code code) { return code == Code::barrier; }))
    print_barrier();
  line("}}");
}

void Body::print_control(ValueId id) {
  const Instruction& control = kernel_[id];
  const std::span<const ValueId> variables = carried(control);
  const auto initial = std::span(control.operands).last(variables.size());
  for (std::size_t k = 0; k < variables.size(); ++k) {
    names_[variables[k]] = fmt::format("carried{}", variables[k]);
    line("{} {} = {};", prelude_.type(kernel_[variables[k]].type), names_[variables[k]],
         names_[initial[k]]);
  }
  if (control.code == Code::lane_loop) {
    print_lane_loop(id);
  } else if (control.code == Code::loop) {
    const std::string& counter = names_[kernel_.regions[control.target].arguments[0]] =
        fmt::format("round{}", control.target);
    if (kernel_.regions[control.target].totals > 0) return print_alone(id);
    line("for ({0} {1} = {2}; {1} < {3}; ++{1}) {{", index_, counter, operand(control, 0),
         operand(control, 1));
    print_step(control);
  } else {
    const bool had_read = all_lanes_have_read_;
    line("{} ({}) {{", control.code == Code::when ? "if" : "while", names_[variables[0]]);
    print_step(control);
    all_lanes_have_read_ |= had_read;
  }
}

}  // namespace ingot::c_family
