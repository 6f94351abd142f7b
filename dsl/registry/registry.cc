#include "dsl/registry/registry.h"

#include <deque>
#include <utility>

#include "dsl/dynamic/spelling.h"
#include "dsl/ops/apply.h"
#include "jit/support/fail.h"

namespace ingot::registry {
namespace {

using dynamic::Callable;

constexpr std::pair<std::string_view, std::string_view> aliases[] = {
#include "dsl/registry/aliases.inc"
};

/// The ops need no rows of their own, since the op table describes them.
std::vector<Callable> op_rows() {
  constexpr std::string_view signatures[] = {"x", "x1, x2", "x1, x2, x3"};
  std::vector<Callable> rows;
  for (const jit::OpInfo& op : jit::public_ops()) {
    const auto body = [&op](dynamic::Call& call) -> dynamic::Value {
      const auto at = [&](int k) { return k < op.arity ? call.get<Operand>(k) : Operand(0); };
      const Operand operands[] = {at(0), at(1), at(2)};
      return dsl::apply(op.op, std::span(operands, op.arity));
    };
    rows.emplace_back(op.name, signatures[op.arity - 1], body, op.help);
  }
  return rows;
}

struct Registry {
  Registry() {
    for (const auto part : {op_rows, generated_rows, language_rows, recurrence_rows}) {
      for (Callable& row : part()) {
        const Callable& kept = rows.emplace_back(std::move(row));
        add(kept.name(), kept);
      }
    }
    for (const auto& [alias, name] : aliases) add(alias, *by_name.at(name));
  }

  void add(std::string_view name, const Callable& function) {
    ensure(by_name.emplace(name, &function).second, "each function to have a name of its own");
  }

  std::deque<Callable> rows;
  std::map<std::string_view, const Callable*> by_name;
};

}  // namespace

const std::map<std::string_view, const Callable*>& functions() {
  static const auto* const registry = new Registry;
  return registry->by_name;
}

const Callable& find(std::string_view name) {
  if (const auto found = functions().find(name); found != functions().end()) return *found->second;
  for (const auto& [known, function] : functions()) {
    if (known.ends_with(fmt::format(".{}", name)))
      fail<ArgumentError>("there is no function '{}'; did you mean '{}'?", name, known);
  }
  dynamic::Speller speller(name);
  for (const auto& [known, function] : functions()) speller.consider(known);
  fail<ArgumentError>("there is no function '{}'{}", name, speller.suggestion());
}

std::string describe(const Callable& function) {
  return fmt::format("{}({})\n{}\n", function.name(), function.signature(), function.help());
}

}  // namespace ingot::registry
