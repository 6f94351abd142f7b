#include "dsl/text/emitter.h"

#include <algorithm>
#include <utility>

#include "dsl/text/builtins.h"

namespace ingot::text {

Place Emitter::constant(Value value, Position position) {
  const auto index = static_cast<std::uint32_t>(code_.constants.size());
  code_.constants.push_back(std::move(value));
  return {{.index = index, .position = position, .constant = true}};
}

Place Emitter::new_register(std::string_view name, Position position) {
  const auto index = static_cast<Register>(code_.variables.size());
  code_.variables.push_back({name});
  code_.initial_values.push_back(find_builtin(name));
  return {{.index = index, .position = position}, name.empty()};
}

Place Emitter::variable(std::string_view name, Position position) {
  const auto [entry, added] = code_.registers_by_name.emplace(name, code_.variables.size());
  return added ? new_register(name, position) : Place{{entry->second, position}};
}

Place Emitter::temporary(Position position) {
  if (free_.empty()) return new_register({}, position);
  const Register index = free_.back();
  free_.pop_back();
  return {{index, position}, true};
}

void Emitter::release(const Place& place) {
  if (place.owned) free_.push_back(place.index);
}

std::string_view Emitter::keep(std::string text) {
  return code_.strings.emplace_front(std::move(text));
}

std::size_t Emitter::emit(Instruction instruction, const Places& operands) {
  instruction.first_use = code_.uses.size();
  instruction.use_count = operands.size();
  for (const Place& operand : operands) {
    code_.uses.push_back(static_cast<const Use&>(operand));
    release(operand);
  }
  if (instruction.result != no_register) code_.variables[instruction.result].assigned = true;
  code_.instructions.push_back(instruction);
  return here() - 1;
}

Place Emitter::compute(Instruction instruction, const Places& operands) {
  const std::size_t index = emit(instruction, operands);
  const Place result = temporary(instruction.position);
  code_.instructions[index].result = result.index;
  return result;
}

void Emitter::move(const Place& target, const Place& value) {
  emit({.opcode = Opcode::move, .position = target.position, .result = target.index}, {value});
}

Place Emitter::hold(const Place& value) {
  return value.owned ? value : compute({Opcode::move, value.position}, {value});
}

void Emitter::aim(std::size_t jump, std::size_t target) {
  code_.instructions[jump].distance = static_cast<std::int32_t>(target - jump);
}

void Emitter::hoist(std::size_t first, std::size_t middle) {
  const std::span<Instruction> moved = std::span(code_.instructions).subspan(first);
  std::ranges::rotate(moved, moved.begin() + static_cast<std::ptrdiff_t>(middle - first));
}

}  // namespace ingot::text
