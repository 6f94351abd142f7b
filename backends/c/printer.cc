#include "backends/c/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "backends/c/arithmetic.h"
#include "backends/c/cooperation.h"
#include "backends/c/runs.h"
#include "backends/c/signature.h"

namespace ingot::c {
namespace {

using jit::Code;
using jit::Instruction;
using jit::Op;
using jit::Region;
using jit::ValueId;

bool is_barrier(Code code) { return code == Code::barrier; }
bool crosses_lanes(Code code) { return code >= Code::lane_reduce; }
bool needs_every_lane(Code code) { return is_barrier(code) || crosses_lanes(code); }

std::string displaced(const std::string& address, std::int64_t displacement) {
  if (displacement == 0) return address;
  return fmt::format("{} {} {}", address, displacement < 0 ? '-' : '+', std::abs(displacement));
}

class Printer {
 public:
  Printer(const jit::Kernel& kernel, const Dialect& dialect)
      : kernel_(kernel),
        dialect_(dialect),
        prelude_(dialect),
        index_(prelude_.type(kernel.index_type)),
        buffers_(buffer_names(kernel)),
        forms_(jit::analyse_lanes(kernel)),
        names_(kernel.values.size()),
        uses_(kernel.values.size()),
        is_index_(kernel.values.size()),
        guard_(kernel.lanes > 1 ? "lane == 0" : "") {}

  std::string run() {
    survey();
    print_body(kernel_.regions[0]);
    const bool exchanges = kernel_.lanes > 1 && holds(kernel_.regions[0], crosses_lanes);
    const std::string opening = open_function(prelude_, kernel_, exchanges, uses_lane_);
    return fmt::format("{}{}\n{}{}}}\n", comment(kernel_.summary), prelude_.text(), opening, text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    const std::string text = fmt::vformat(format, fmt::make_format_args(arguments...));
    if (text.starts_with('}')) --depth_;
    text_.append(2 * depth_, ' ').append(text).push_back('\n');
    if (text.ends_with('{')) ++depth_;
  }

  bool holds(const Region& region, bool (*matches)(Code)) const {
    return std::ranges::any_of(region.body, [&](ValueId id) {
      const Instruction& value = kernel_[id];
      return jit::has_region(value.code) ? holds(kernel_.regions[value.target], matches)
                                         : matches(value.code);
    });
  }

  // The index type holds every address and bound, and each partial sum of one. So these need not
  // wrap, which reads better and tells the compiler more.
  void mark_index(ValueId id, bool is_bound) {
    const Instruction& value = kernel_[id];
    if (value.code != Code::apply || is_index_[id]) return;
    is_index_[id] = value.op <= Op::multiply;
    const bool limits_bound = is_bound && value.op == Op::minimum;
    if (!is_index_[id] && !limits_bound) return;
    for (const ValueId operand : value.operands) mark_index(operand, is_bound);
  }

  void survey() {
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

  void drop_use(ValueId id) {
    if (--uses_[id] > 0 || kernel_[id].code != Code::apply) return;
    for (const ValueId operand : kernel_[id].operands) drop_use(operand);
  }

  const std::string& operand(const Instruction& value, int position) const {
    return names_[value.operands[position]];
  }

  void define(ValueId id, const std::string& text) {
    names_[id] = fmt::format("v{}", id);
    line("const {} {} = {};", prelude_.type(kernel_[id].type), names_[id], text);
  }

  void print_apply(ValueId id) {
    const Instruction& value = kernel_[id];
    if (uses_[id] == 0) return;
    std::vector<std::string> x;
    x.reserve(value.operands.size());
    for (const ValueId operand : value.operands) x.push_back(names_[operand]);
    const DType from = kernel_[value.operands.back()].type;
    define(id, is_index_[id] ? fmt::format("{} {} {}", x[0], symbol_of(value.op), x[1])
                             : expression(prelude_, value.op, from, value.type, x));
  }

  std::string element(ValueId id) const {
    if (const auto found = in_run_.find(id); found != in_run_.end()) return found->second;
    const Instruction& access = kernel_[id];
    return fmt::format("{}[{}]", buffers_[access.target],
                       displaced(operand(access, 0), access.immediate));
  }

  void print_effect(const std::string& statement, const std::string& condition = "") {
    uses_lane_ |= !guard_.empty();
    const std::string test =
        guard_ + (guard_.empty() || condition.empty() ? "" : " && ") + condition;
    line("{}{}", test.empty() ? "" : "if (" + test + ") ", statement);
  }

  void print_barrier() {
    if (kernel_.lanes > 1) line("{}", dialect_.barrier);
  }

  void print_memory(ValueId id) {
    const Instruction& value = kernel_[id];
    const jit::BufferInfo& buffer = kernel_.buffers[value.target];
    const bool by_all_lanes = !in_lanes_ && buffer.access != jit::Access::scratch;
    if (value.code == Code::load) {
      all_lanes_have_read_ |= by_all_lanes;
      define(id, element(id) + (value.type == bool_ ? " != 0" : ""));
    } else if (value.code == Code::fault) {
      print_effect(
          report_fault(prelude_, buffers_[value.target], operand(value, 1), operand(value, 2)),
          operand(value, 0));
    } else {
      // In a kernel that works in place, lane 0 may overwrite what the others have yet to read.
      if (by_all_lanes && std::exchange(all_lanes_have_read_, false)) print_barrier();
      print_effect(value.code == Code::store
                       ? fmt::format("{} = {};", element(id), operand(value, 1))
                       : accumulate(prelude_, buffer, "&" + element(id), operand(value, 1)));
    }
  }

  void print_value(ValueId id) {
    const Instruction& value = kernel_[id];
    switch (value.code) {
      case Code::constant: names_[id] = literal(prelude_, value.type, value.immediate); break;
      case Code::parameter:
        names_[id] = parameter_name(value.immediate);
        if (value.type == bool_) define(id, names_[id] + " != 0");
        break;
      case Code::group:
        names_[id] = "group";
        line("const {} group = {};", index_, dialect_.group);
        break;
      case Code::apply: print_apply(id); break;
      case Code::load:
      case Code::store:
      case Code::accumulate:
      case Code::fault: print_memory(id); break;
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
    }
  }

  void print_body(const Region& region) {
    for (const ValueId id : region.body) print_value(id);
  }

  std::span<const ValueId> carried(const Instruction& control) const {
    const Region& region = kernel_.regions[control.target];
    return std::span(region.arguments).last(region.yields.size());
  }

  /// A region's body, its carried values' updates where `condition` holds, and its closing brace.
  void print_step(const Instruction& control, std::string_view condition = "") {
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
    for (const std::string& update : updates) line("{}", update);
    // The next round must not overwrite scratch that some lane is still reading.
    if (control.code != Code::when && holds(region, is_barrier)) print_barrier();
    line("}}");
  }

  void print_control(ValueId id) {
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

  /// An address that follows the counter, at the count `count`.
  std::string address_at(ValueId id, const std::string& count, bool is_operand = false) const {
    const Instruction& value = kernel_[id];
    if (forms_[id].is_uniform()) return names_[id];
    if (value.code == Code::argument) return count;
    const std::string text =
        fmt::format("{} {} {}", address_at(value.operands[0], count, true), symbol_of(value.op),
                    address_at(value.operands[1], count, true));
    return is_operand ? "(" + text + ")" : text;
  }

  std::string span_pointer(const Span& span, const std::string& count) const {
    const Instruction& first = kernel_[span.accesses[0]];
    return fmt::format("&{}[{}]", buffers_[first.target],
                       displaced(address_at(first.operands[0], count), first.immediate));
  }

  DType element_type(const Span& span) const {
    return jit::stored_type(kernel_.buffers[kernel_[span.accesses[0]].target].type);
  }

  std::string run_name(const Span& span) const {
    return fmt::format("{}_run{}", buffers_[kernel_[span.accesses[0]].target], span.accesses[0]);
  }

  /// Prints the vector loads, or the vector stores, of one run.
  void print_moves(const Runs& runs, Code code) {
    for (const Span& span : runs.spans) {
      if (kernel_[span.accesses[0]].code != code) continue;
      const std::string vectors =
          fmt::format("(({}{}{}*){})", dialect_.global_pointer, code == Code::load ? "const " : "",
                      prelude_.vector(element_type(span), span.width), span_pointer(span, "first"));
      for (int k = 0; k < span.vectors; ++k) {
        if (code == Code::load) line("{0}.vectors[{2}] = {1}[{2}];", run_name(span), vectors, k);
        if (code == Code::store) line("{1}[{2}] = {0}.vectors[{2}];", run_name(span), vectors, k);
      }
    }
  }

  /// Declares a run's registers, and sends its accesses there.
  void declare_run(const Span& span) {
    const DType type = element_type(span);
    line("union {{ {} vectors[{}]; {} elements[{}]; }} {};", prelude_.vector(type, span.width),
         span.vectors, prelude_.type(type), span.vectors * span.width, run_name(span));
    const std::size_t parts = span.accesses.size();
    for (int part = 0; const ValueId access : span.accesses) {
      const std::string position = parts == 1 ? "k" : fmt::format("{} * k + {}", parts, part++);
      in_run_[access] = fmt::format("{}.elements[{}]", run_name(span), position);
      drop_use(kernel_[access].operands[0]);
    }
  }

  /// Prints the loop over whole runs, and returns the first count that it leaves.
  std::string print_runs(const Instruction& loop, const Runs& runs) {
    const Region& region = kernel_.regions[loop.target];
    const std::string& begin = operand(loop, 0);
    const std::string rest = fmt::format("rest{}", loop.target);
    line("{} {} = {};", index_, rest, begin);
    std::string misalignment;
    for (const Span& span : runs.spans) {
      misalignment +=
          fmt::format("{}({}){} % {}", misalignment.empty() ? "" : " | ", prelude_.type(uint64),
                      span_pointer(span, begin), span.width * itemsize(element_type(span)));
    }
    line("if (({}) == 0) {{", misalignment);
    line("{0} = {2} - ({2} - {1}) % {3};", rest, begin, operand(loop, 1), runs.length);
    line("for ({} first = {} + {} * lane; first < {}; first += {}) {{", index_, begin, runs.length,
         rest, runs.length * kernel_.lanes);
    const std::vector<int> uses = uses_;
    for (const Span& span : runs.spans) declare_run(span);
    print_moves(runs, Code::load);
    line("#pragma unroll");
    line("for (int k = 0; k < {}; ++k) {{", runs.length);
    if (uses_[region.arguments[0]] > 0) line("const {} i = first + k;", index_);
    print_step(loop);
    print_moves(runs, Code::store);
    line("}}");
    line("}}");
    uses_ = uses;
    in_run_.clear();
    return rest;
  }

  void print_lane_loop(ValueId id) {
    const Instruction& loop = kernel_[id];
    const Region& region = kernel_.regions[loop.target];
    const std::string outer_guard = std::exchange(guard_, "");
    const std::string& end = operand(loop, 1);
    names_[region.arguments[0]] = "i";
    in_lanes_ = uses_lane_ = true;
    if (holds(region, needs_every_lane)) {
      // Idle lanes repeat the last count, and keep what they find to themselves.
      line("for ({} first = {}; first < {}; first += {}) {{", index_, operand(loop, 0), end,
           kernel_.lanes);
      line("const bool active = first + lane < {};", end);
      line("const {} i = active ? first + lane : {} - 1;", index_, end);
      guard_ = "active";
      print_step(loop, "if (active) ");
    } else {
      const std::optional<Runs> runs =
          kernel_.lanes > 1 ? find_runs(kernel_, forms_, id) : std::nullopt;
      const std::string begin = runs ? print_runs(loop, *runs) : operand(loop, 0);
      // The counts of a lane loop are independent, which a lone work-item's compiler cannot see.
      if (kernel_.lanes == 1 && region.yields.empty() &&
          std::ranges::all_of(region.body,
                              [&](ValueId each) { return kernel_[each].code <= Code::store; }))
        line("#pragma clang loop vectorize(assume_safety)");
      line("for ({} i = {}{}; i < {}; i += {}) {{", index_, begin,
           kernel_.lanes > 1 ? " + lane" : "", end, kernel_.lanes);
      print_step(loop);
    }
    in_lanes_ = false;
    guard_ = outer_guard;
  }

  const jit::Kernel& kernel_;
  const Dialect& dialect_;
  Prelude prelude_;
  std::string index_;
  std::vector<std::string> buffers_;
  std::vector<jit::LaneForm> forms_;
  std::vector<std::string> names_;
  std::vector<int> uses_;
  std::vector<bool> is_index_;
  /// The registers that stand in for memory, while the loop over runs is printed.
  std::map<ValueId, std::string> in_run_;
  /// Which lanes carry out effects here. Empty for all.
  std::string guard_;
  bool in_lanes_ = false;
  bool uses_lane_ = false;
  bool all_lanes_have_read_ = false;
  std::string text_;
  int depth_ = 1;
};

}  // namespace

std::string print(const jit::Kernel& kernel, const Dialect& dialect) {
  return Printer(kernel, dialect).run();
}

}  // namespace ingot::c
