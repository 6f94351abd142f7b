// A script being written at random: the dice, its variables, and inputs of every layout.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <random>

#include "tests/support/script.h"

namespace ingot::testing {

struct Variable {
  std::string name;
  Shape shape;
  DType type;
  std::int64_t size;

  [[nodiscard]] int rank() const { return shape.size(); }
};

class Draft {
 protected:
  Draft(std::uint64_t seed, std::int64_t most_elements)
      : random_(seed), most_elements_(most_elements) {}

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  bool one_in(std::int64_t chances) { return below(chances) == 0; }
  auto pick(const auto& list) { return list[below(std::ssize(list))]; }
  const char* maybe(std::int64_t chances) { return one_in(chances) ? "True" : "False"; }
  std::int64_t any_extent();
  DType any_type();
  Shape any_shape();
  Shape permutation(int rank);

  /// Adds a step, in whose statements `$` is the new variable. Throws what they throw.
  Variable define(const std::string& statements);
  template <class... Arguments>
  Variable let(fmt::format_string<Arguments...> expression, Arguments&&... arguments) {
    return define("$ = " + fmt::format(expression, std::forward<Arguments>(arguments)...));
  }
  Variable given(const Array& value);
  /// Dense, or permuted, reversed or padded in memory.
  Variable input(const Shape& wanted, std::optional<DType> type = {});
  /// An expression that broadcasts to `wanted`.
  Variable partner(const Shape& wanted, std::optional<DType> type = {});

  std::mt19937_64 random_;
  std::int64_t most_elements_;
  Script script_;
  /// Those that later steps build on, the latest last.
  std::vector<Variable> variables_;
};

}  // namespace ingot::testing

template <>
struct fmt::formatter<ingot::testing::Variable> : formatter<std::string_view> {
  auto format(const ingot::testing::Variable& variable, format_context& context) const {
    return formatter<std::string_view>::format(variable.name, context);
  }
};
