#include "dsl/text/regions.h"

#include <ingot/control.h>
#include <ingot/creation.h>
#include <ingot/index.h>

#include <algorithm>
#include <set>

#include "dsl/control/kernel_loop.h"
#include "dsl/core/node.h"
#include "dsl/dynamic/convert.h"
#include "dsl/ops/known.h"
#include "jit/graph/sum_order.h"
#include "jit/support/fail.h"

namespace ingot::text {
namespace {

using dsl::Arrays;
using jit::NodeKind;
using jit::Op;

constexpr std::int64_t no_limit = INT64_MAX;
/// A round that takes more instructions would not fit a kernel.
constexpr std::int64_t longest_round = 2000;

/// A kernel's loop adds floats in another order. It also cannot check arithmetic on the counter as
/// the host does, so there may be only such as cannot fail.
bool keeps_meaning(const dsl::Body& body, std::optional<int> counter) {
  std::set<int> numbers;
  std::set<int> on_host;
  if (counter) on_host.insert(*counter);
  for (const dsl::Body::Step& step : body.steps) {
    const DType type = body.values[step.results[0]].type;
    // A library call may become a sum.
    if (step.kind == NodeKind::library ? jit::kind_of(type) >= jit::Kind::floating
                                       : jit::depends_on_order(step.kind, step.op, type))
      return false;
    if (step.kind == NodeKind::scalar) numbers.insert(step.results[0]);
    const auto count_in = [&](const std::set<int>& set) {
      return std::ranges::count_if(step.operands, [&](int value) { return set.contains(value); });
    };
    if (step.kind != NodeKind::map || count_in(on_host) == 0 ||
        count_in(on_host) + count_in(numbers) < std::ssize(step.operands))
      continue;
    const bool is_safe = step.op == Op::astype || step.op == Op::positive || step.op == Op::add ||
                         step.op == Op::subtract ||
                         (step.op == Op::multiply && jit::is_float(type));
    if (!is_safe || (type != int64 && !jit::is_float(type))) return false;
    on_host.insert(step.results[0]);
  }
  return true;
}

}  // namespace

bool is_known(const Value& condition) {
  const auto* const array = condition.get<Array>();
  return array == nullptr || array->ndim() > 0 || dsl::has_values(*array);
}

std::vector<Register> Regions::carried(const Instruction* first, const Instruction* end,
                                       const Instruction* join) const {
  const std::vector<std::uint64_t>& live = code_.live_at.at(join - code_.instructions.data());
  std::set<Register> found;
  for (const Instruction& each : std::span(first, end)) {
    if (each.result != no_register && (live[each.result / 64] >> each.result % 64 & 1) != 0)
      found.insert(each.result);
  }
  return {found.begin(), found.end()};
}

Arrays Regions::arrays_in(const std::vector<Register>& list) const {
  Arrays arrays;
  for (const Register each : list) {
    const Value& value = registers_[each];
    if (!value.is<Array>() && !value.is_number()) {
      fail<TypeError>(
          "this condition has no value until the program runs, so '{}' must be an array or a "
          "number whichever way it goes",
          code_.variables[each].name);
    }
    arrays.push_back(to_array(value));
  }
  return arrays;
}

void Regions::restore(const Registers& saved, const std::vector<Register>& list,
                      std::span<const Array> arrays) {
  std::ranges::copy(saved, registers_.begin());
  for (std::size_t k = 0; k < list.size(); ++k) registers_[list[k]] = arrays[k];
}

// A block ends in a jump past all the others.
const Instruction* Regions::branch(const Instruction& test, const Array& condition) {
  const Instruction* const otherwise = &test + test.distance;
  const Instruction* const join = otherwise - 1 + otherwise[-1].distance;
  const std::vector<Register> list = carried(&test, join, join);
  const Registers before(registers_.begin(), registers_.end());
  dsl::Flags are_numbers(list.size(), true);
  const Arrays results = detail::cond(condition, [&](bool which) {
    restore(before);
    run_(which ? &test + 1 : otherwise, join, no_limit);
    for (std::size_t k = 0; k < list.size(); ++k)
      are_numbers[k] = are_numbers[k] && registers_[list[k]].is_number();
    return arrays_in(list);
  });
  for (std::size_t k = 0; k < list.size() && runtime::Trace::current() != nullptr; ++k) {
    if (are_numbers[k]) runtime::Trace::current()->make_weak(dsl::node_of(results[k]));
  }
  restore(before, list, results);
  return join;
}

const Instruction* Regions::repeat(const Instruction& test, const Registers& before) {
  const Instruction* const end = &test + test.distance;
  const Instruction* const head = end - 1 + end[-1].distance;
  const std::vector<Register> list = carried(head, end, head);
  restore(before);
  detail::Carried init = {arrays_in(list)};
  for (const Register each : list) init.are_numbers.push_back(registers_[each].is_number());
  const auto goes_on = [&](std::span<const Array> state) {
    restore(before, list, state);
    run_(head + 1, &test, no_limit);
    const Use& use = code_.uses_of(test)[0];
    return Arrays{to_array(use.constant ? code_.constants[use.index] : registers_[use.index])};
  };
  const auto step = [&](std::span<const Array> state) {
    restore(before, list, state);
    run_(&test + 1, head, no_limit);
    return arrays_in(list);
  };
  restore(before, list, detail::while_loop(goes_on, step, init));
  return end;
}

const Instruction* Regions::fold(const Instruction& next, const Value& iterable,
                                 std::int64_t first) {
  const Instruction* const end = &next + next.distance;
  const std::vector<Register> list = carried(&next, end, &next);
  const auto is_short = [&](Register each) {
    return registers_[each].is<Array>() && registers_[each].get<Array>()->size() <= 64;
  };
  if (list.empty() || !std::ranges::all_of(list, is_short)) return nullptr;
  Arrays operands = arrays_in(list);
  runtime::Device& device = dsl::device_of({operands});
  const std::int64_t rounds = length("'for'", iterable);
  const bool counts = next.result != no_register && !iterable.is<Array>();
  if (counts) {
    const auto* const range = iterable.get<Sequence>();
    if (range == nullptr || range->type() != Sequence::Type::range) return nullptr;
    const auto [start, stop] = std::pair((*range)[first].get<Whole>()->value(),
                                         (*range)[rounds - 1].get<Whole>()->value());
    if (std::max(start, stop) > INT32_MAX || std::min(start, stop) < INT32_MIN) return nullptr;
    operands.push_back(arange(rounds - first, int64, device.handle()) *
                           static_cast<std::int64_t>((stop - start) / (rounds - 1 - first)) +
                       static_cast<std::int64_t>(start));
  } else if (next.result != no_register) {
    operands.push_back((*iterable.get<Array>())(Slice{first, {}}));
  }
  const dsl::LoopShape shape = {list.size(), operands.size() - list.size(), rounds - first};
  const std::span<const Array> given = operands;
  dsl::Flags are_numbers(list.size());
  are_numbers.push_back(counts);

  const Registers before(registers_.begin(), registers_.end());
  const auto round = [&](std::span<const Array> state) {
    restore(before, list, state);
    if (shape.sequences > 0) registers_[next.result] = state.back();
    run_(&next + 1, &next, longest_round);
    if (!std::ranges::all_of(list, is_short)) fail<TypeError>("a variable is no longer an array");
    return arrays_in(list);
  };
  const std::vector<dsl::Form> forms = dsl::forms_of(given.first(list.size()));
  std::optional<dsl::Closure> closure;
  try {
    closure = dsl::record("for", device, round,
                          dsl::concatenated(forms, dsl::item_forms(given.subspan(list.size()))),
                          {are_numbers});
  } catch (const Error&) {
    // If it is the program's fault, the round will meet it again.
    closure.reset();
  }
  restore(before);
  if (!closure || closure->body.result_forms() != forms) return nullptr;
  const dsl::Loop loop(closure->body, shape);
  if (!keeps_meaning(loop.body,
                     counts ? std::optional(loop.body.parameters[list.size()]) : std::nullopt) ||
      !dsl::KernelLoop::of(loop, {}))
    return nullptr;
  restore(before, list, dsl::run_loop("for", std::move(*closure), shape, operands));
  return end;
}

}  // namespace ingot::text
