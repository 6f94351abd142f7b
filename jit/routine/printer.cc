// A routine as text.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "jit/routine/routine.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

using Kind = Expression::Kind;

/// The shortest digits that read back exactly, or the bits of an infinity or a NaN.
std::string number_text(DType type, std::uint64_t bits) {
  const auto shortest = [&](auto value) {
    return std::isfinite(value) ? fmt::format("{}", value) : fmt::format("{:#x}", bits);
  };
  if (type == float32) return shortest(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (type == float64) return shortest(std::bit_cast<double>(bits));
  return is_signed(type) ? std::to_string(sign_extended(bits, type)) : std::to_string(bits);
}

std::string list_text(const std::vector<Routine::Named>& list) {
  std::vector<std::string> entries;
  entries.reserve(list.size());
  for (const auto& [name, type, rank] : list) {
    entries.push_back(
        fmt::format("{}: {}{}", name, to_string(type), rank > 0 ? fmt::format("[{}]", rank) : ""));
  }
  return fmt::format("({})", fmt::join(entries, ", "));
}

class Printer {
 public:
  explicit Printer(const Routine& routine)
      : routine_(routine), declared_(routine.inputs + routine.outputs, true) {
    declared_.resize(routine.variables.size());
  }

  std::string run() && {
    text_ = fmt::format("ingot function 1\n{}{} -> {}\n", routine_.name,
                        list_text(routine_.parameters), list_text(routine_.results));
    for (const Routine::Table& table : routine_.tables) {
      if (table.values.empty()) continue;
      text_ += fmt::format("const {}: {} = [", table.named.name, to_string(table.named.type));
      for (std::size_t k = 0; k < table.values.size(); ++k) {
        text_ += fmt::format("{}{}{}", k == 0 ? "" : ",", k % 8 == 0 ? "\n  " : " ",
                             number_text(table.named.type, table.values[k]));
      }
      text_ += "]\n";
    }
    print(routine_.body, "");
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string text_of(const Expression& expression) const {
    std::vector<std::string> each;
    each.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) each.push_back(text_of(operand));
    const std::string operands = fmt::format("{}", fmt::join(each, ", "));
    const std::string_view type = to_string(expression.type);
    const std::int64_t number = expression.number;
    switch (expression.kind) {
      case Kind::constant: return fmt::format("{}({})", type, number_text(expression.type, number));
      case Kind::variable: return routine_.variables[number].name;
      case Kind::pick: return fmt::format("pick({})", operands);
      case Kind::checked:
        return fmt::format("checked({}, {}, {})", operands, routine_.checks[number].number,
                           routine_.checks[number].name);
      case Kind::load: return fmt::format("{}[{}]", routine_.tables[number].named.name, operands);
      case Kind::extent:
        return fmt::format("extent({}, {})", routine_.tables[number].named.name,
                           expression.operands[0].number);
      case Kind::apply: break;
    }
    if (expression.op == Op::bitcast) return fmt::format("bitcast({}, {})", operands, type);
    return fmt::format("{}({})", expression.op == Op::astype ? type : info(expression.op).name,
                       operands);
  }

  void print(const Block& block, const std::string& indent) {
    for (const Statement& statement : block) {
      const std::string value = text_of(statement.value);
      if (statement.kind == Statement::Kind::assign) {
        const Routine::Named& variable = routine_.variables[statement.variable];
        const std::string type =
            declared_[statement.variable] ? "" : fmt::format(": {}", to_string(variable.type));
        declared_[statement.variable] = true;
        text_ += fmt::format("{}{}{} = {}\n", indent, variable.name, type, value);
        continue;
      }
      text_ += fmt::format("{}{} {} {{\n", indent,
                           statement.kind == Statement::Kind::loop ? "while" : "if", value);
      print(statement.body, indent + "  ");
      if (!statement.otherwise.empty()) text_ += indent + "} else {\n";
      print(statement.otherwise, indent + "  ");
      text_ += indent + "}\n";
    }
  }

  const Routine& routine_;
  std::vector<bool> declared_;
  std::string text_;
};

}  // namespace

std::string to_string(const Routine& routine) { return Printer(routine).run(); }

}  // namespace ingot::jit
