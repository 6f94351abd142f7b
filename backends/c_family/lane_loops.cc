// The ways in which work-items go through a lane loop: alone, in step, in runs or in batches.
#include <algorithm>
#include <utility>

#include "backends/c_family/arithmetic.h"
#include "backends/c_family/body.h"
#include "backends/c_family/cooperation.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::c_family {

using jit::Code;
using jit::Op;

namespace {

constexpr std::string_view vectorise = "#pragma clang loop vectorize(assume_safety)";

bool needs_every_lane(Code code) { return code == Code::barrier || code >= Code::lane_reduce; }

}  // namespace

/// Prints `body` with the accesses of the spans sent to their registers.
void Body::with_registers(const Moves& moves, const std::function<void()>& body) {
  const std::vector<int> uses = uses_;
  in_run_ = moves.registers();
  for (const auto& [access, place] : in_run_) drop_use(kernel_[access].operands[0]);
  body();
  uses_ = uses;
  in_run_.clear();
}

/// Idle lanes repeat the last count, and keep what they find to themselves.
void Body::print_in_step(const Instruction& loop, const Moves& moves) {
  const std::string& end = operand(loop, 1);
  lines(moves.test_alignment(operand(loop, 0)));
  line("for ({} first = {}; first < {}; first += {}) {{", index_, operand(loop, 0), end,
       kernel_.lanes);
  line("const bool active = first + lane < {};", end);
  line("const {} i = active ? first + lane : {} - 1;", index_, end);
  guard_ = "active";
  lines(moves.load("i"));
  with_registers(moves, [&] { print_step(loop, "if (active) ", moves.store("i", "active")); });
}

void Body::print_unrolled(const Instruction& loop, int length, const std::string& count) {
  line("#pragma unroll");
  line("for (int k = 0; k < {}; ++k) {{", length);
  if (uses_[kernel_.regions[loop.target].arguments[0]] > 0) line("const {} i = {};", index_, count);
  print_step(loop);
}

/// Whole runs lie from `from` to `rest`. One more loop takes the counts on both sides of them.
/// If the loop prescribes its runs, those counts are the next run, cut short.
void Body::print_runs(const Instruction& loop, const Runs& runs, const Moves& moves) {
  const std::string& begin = operand(loop, 0);
  const std::string& end = operand(loop, 1);
  const std::string head = fmt::format("head{}", loop.target);
  const std::string from = fmt::format("from{}", loop.target);
  const std::string rest = fmt::format("rest{}", loop.target);
  line("const {} {} = {};", index_, head, runs.may_skip ? moves.counts_to_boundary(begin) : "0");
  line("const {0} {1} = {2} < {4} - {3} ? {3} + {2} : {4};", index_, from, head, begin, end);
  line("const {0} {1} = {3} - ({3} - {2}) % {4};", index_, rest, from, end, runs.length);
  lines(moves.test_alignment(from));
  // No load may pass the last run's stores, so unrolling would only take registers.
  if (kernel_.regions[loop.target].yields.empty()) line("#pragma unroll 1");
  line("for ({} first = {} + {} * lane; first < {}; first += {}) {{", index_, from, runs.length,
       rest, runs.length * kernel_.lanes);
  lines(moves.load("first"));
  with_registers(moves, [&] { print_unrolled(loop, runs.length, "first + k"); });
  lines(moves.store("first"));
  line("}}");
  if (runs.length == 1) return;
  line("#pragma unroll 1");
  if (kernel_.regions[loop.target].run > 0) {
    line("for ({0} i = {1}; i < {2} && ({1} - {3}) / {4} % {5} == lane; ++i) {{", index_, rest, end,
         from, runs.length, kernel_.lanes);
    return print_step(loop);
  }
  line("for ({} other = {} + lane; other < {} - ({} - {}); other += {}) {{", index_, begin, end,
       rest, from, kernel_.lanes);
  line("const {0} i = other < {1} ? other : other + ({2} - {1});", index_, from, rest);
  print_step(loop);
}

/// Prints the loop over whole batches, and returns the lane's first count that it leaves.
std::string Body::print_batches(const Instruction& loop, const std::vector<ValueId>& writes) {
  const std::string next = fmt::format("next{}", loop.target);
  line("{} {} = {} + lane;", index_, next, operand(loop, 0));
  line("for (; {0} + {1} < {2}; {0} += {3}) {{", next, (batch_length - 1) * kernel_.lanes,
       operand(loop, 1), batch_length * kernel_.lanes);
  for (const ValueId id : writes) {
    line("{} at{}[{}];", index_, id, batch_length);
    line("{} put{}[{}];", prelude_.type(kernel_.buffers[kernel_[id].target].type), id,
         batch_length);
  }
  held_back_ = writes;
  print_unrolled(loop, batch_length, fmt::format("{} + {} * k", next, kernel_.lanes));
  held_back_ = {};
  line("#pragma unroll");
  line("for (int k = 0; k < {}; ++k) {{", batch_length);
  for (const ValueId id : writes) {
    print_write(kernel_[id], fmt::format("{}[at{}[k]]", buffers_[kernel_[id].target], id),
                fmt::format("put{}[k]", id));
  }
  line("}}");
  line("}}");
  line("#pragma unroll 1");
  return next;
}

void Body::print_counts(const Instruction& loop, const std::string& first) {
  line("for ({} i = {}; i < {}; i += {}) {{", index_, first, operand(loop, 1), kernel_.lanes);
  print_step(loop);
}

void Body::print_plain_runs(const Instruction& loop) {
  const int run = kernel_.regions[loop.target].run;
  line("#pragma unroll 1");
  line("for ({0} i = {1} + {2} * lane; i < {3}; i += (i - {1}) % {2} == {4} ? {5} : 1) {{", index_,
       operand(loop, 0), run, operand(loop, 1), run - 1, run * (kernel_.lanes - 1) + 1);
  print_step(loop);
}

/// Each sum becomes an array, so that a compiler can vectorise the loop and regroup nothing.
void Body::print_totals(const Instruction& loop, bool is_plain) {
  const Region& region = kernel_.regions[loop.target];
  const std::string first = fmt::format("first{}", loop.target);
  const std::string k = fmt::format("k{}", loop.target);
  std::vector<std::pair<ValueId, Op>> sums;
  for (std::size_t number = 0; const ValueId id : carried(loop)) {
    const Instruction& next = kernel_[region.yields[number++]];
    const bool is_extreme =
        next.op == Op::minimum || next.op == Op::maximum || next.op == Op::select;
    if (!jit::is_float(next.type) || is_extreme) continue;
    ensure(next.code == Code::apply && (next.op == Op::add || next.op == Op::multiply),
           "a carried float to be a sum, a product or an extreme");
    sums.emplace_back(id, next.op);
    line("{} totals{}[{}];", prelude_.type(next.type), id, region.totals);
    line("for (int k = 0; k < {}; ++k) totals{}[k] = {};", region.totals, id, names_[id]);
    names_[id] = fmt::format("totals{}[{}]", id, k);
  }
  line("for ({0} {1} = {2}; {1} < {3}; {1} += {4}) {{", index_, first, operand(loop, 0),
       operand(loop, 1), region.totals);
  line("const {0} count{1} = {2} - {3} < {4} ? {2} - {3} : {4};", index_, loop.target,
       operand(loop, 1), first, region.totals);
  if (is_plain) line("{}", vectorise);
  line("for ({0} {1} = 0; {1} < count{2}; ++{1}) {{", index_, k, loop.target);
  line("const {} {} = {} + {};", index_, names_[region.arguments[0]], first, k);
  print_step(loop);
  line("}}");
  for (const auto& [id, op] : sums) {
    const std::string total = fmt::format("totals{}[k]", id);
    const DType type = kernel_[id].type;
    line("#pragma unroll");
    line("for (int distance = {}; distance > 0; distance /= 2) {{", region.totals / 2);
    line("for (int k = 0; k < distance; ++k) {} = {};", total,
         expression(prelude_, op, type, type, {total, fmt::format("totals{}[k + distance]", id)}));
    line("}}");
    names_[id] = fmt::format("totals{}[0]", id);
  }
}

jit::ValueId Body::reported_index(ValueId fault) const {
  const ValueId wide = kernel_[fault].operands[1];
  const Instruction& value = kernel_[wide];
  const bool is_widened = value.code == Code::apply && value.op == Op::convert &&
                          kernel_[value.operands[0]].type == int32;
  return is_widened ? value.operands[0] : wide;
}

std::string Body::no_index(ValueId fault) {
  const DType type = kernel_[reported_index(fault)].type;
  return literal(prelude_, type, std::uint64_t{1} << (jit::bits_of(type) - 1));
}

/// The counts of the loop are independent, which a lone work-item's compiler cannot see. The pragma
/// also lets it regroup a reduction. A report of a bad index would stop it, so that waits.
void Body::print_alone(ValueId id) {
  const Instruction& loop = kernel_[id];
  const Region& region = kernel_.regions[loop.target];
  std::vector<ValueId> faults;
  const bool is_plain = std::ranges::all_of(region.body, [&](ValueId each) {
    const Instruction& value = kernel_[each];
    if (value.code != Code::fault || value.operands[2] > id) return value.code <= Code::store;
    faults.push_back(each);
    return true;
  });
  if (!is_plain && region.totals > 0) return print_totals(loop, false);
  if (!is_plain || (!region.yields.empty() && !region.regroupable && region.totals == 0))
    return print_counts(loop, operand(loop, 0));
  for (const ValueId fault : faults) {
    line("int failed{} = 0;", fault);
    line("{} worst{} = {};", prelude_.type(kernel_[reported_index(fault)].type), fault,
         no_index(fault));
  }
  held_back_ = faults;
  if (region.totals > 0) {
    print_totals(loop, true);
  } else {
    line("{}", vectorise);
    print_counts(loop, operand(loop, 0));
  }
  held_back_ = {};
  for (const ValueId fault : faults) {
    print_effect(report_fault(prelude_, buffers_[kernel_[fault].target],
                              fmt::format("worst{}", fault), operand(kernel_[fault], 2)),
                 fmt::format("failed{}", fault));
  }
}

void Body::print_lane_loop(ValueId id) {
  const Instruction& loop = kernel_[id];
  const Region& region = kernel_.regions[loop.target];
  const std::string outer_guard = std::exchange(guard_, "");
  names_[region.arguments[0]] = "i";
  in_lanes_ = uses_lane_ = true;
  const Runs runs = find_runs(kernel_, forms_, id);
  const Moves moves(prelude_, kernel_, forms_, names_, runs);
  if (kernel_.lanes == 1) {
    print_alone(id);
  } else if (holds(region, needs_every_lane)) {
    print_in_step(loop, moves);
  } else if (!runs.spans.empty() || runs.length > 1) {
    print_runs(loop, runs, moves);
  } else if (region.run > 1) {
    print_plain_runs(loop);
  } else {
    print_counts(loop, runs.batched.empty() ? operand(loop, 0) + " + lane"
                                            : print_batches(loop, runs.batched));
  }
  in_lanes_ = false;
  guard_ = outer_guard;
}

}  // namespace ingot::c_family
