#include "backends/cpu/quick/chain.h"

#include <algorithm>

#include "jit/kernel/value.h"

namespace ingot::cpu::quick {

std::optional<Chain> Chain::of(Isa isa, jit::Value result, const jit::Values& operands) {
  Chain chain;
  std::vector<jit::ValueId> ids(first_link, -1);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    ids[k] = operands[k].id;
    chain.bools_ |= unsigned{operands[k].type() == bool_} << k;
  }
  if (chain.add(isa, result, ids) < first_link || chain.links_.back().loop == nullptr)
    return std::nullopt;
  return chain;
}

int Chain::add(Isa isa, jit::Value value, std::vector<jit::ValueId>& ids) {
  if (const auto known = std::ranges::find(ids, value.id); known != ids.end())
    return static_cast<int>(known - ids.begin());
  const jit::Instruction& instruction = (*value.builder)[value];
  Link link = {nullptr, {}, static_cast<std::uint64_t>(instruction.immediate)};
  if (instruction.code == jit::Code::apply) {
    jit::Value operand = value;
    for (std::size_t k = 0; k < instruction.operands.size(); ++k) {
      operand.id = instruction.operands[k];
      const int number = add(isa, operand, ids);
      if (number < 0) return number;
      link.operands[k] = number;
    }
    link.loop = find_loop(isa, instruction.op, operand.type(), instruction.type,
                          (1U << instruction.operands.size()) - 1);
  } else if (instruction.code != jit::Code::constant) {
    return -1;
  }
  if (ids.size() == most_values) return -1;
  links_.push_back(link);
  ids.push_back(value.id);
  return static_cast<int>(ids.size()) - 1;
}

void Chain::operator()(void* out, const std::array<const void*, 3>& x) const {
  std::array<std::uint64_t, most_values> values;
  std::array<const void*, most_values> at;
  for (int k = 0; k < first_link; ++k) {
    at[k] = x[k];
    if ((bools_ >> k & 1) != 0) at[k] = &(values[k] = *static_cast<const std::uint8_t*>(x[k]) != 0);
  }
  for (int k = first_link; const auto& [loop, operands, constant] : links_) {
    void* const result = k + 1 == first_link + std::ssize(links_) ? out : &values[k];
    if (loop != nullptr) loop(result, at[operands[0]], at[operands[1]], at[operands[2]], 1);
    at[k++] = loop != nullptr ? result : &constant;
  }
}

}  // namespace ingot::cpu::quick
