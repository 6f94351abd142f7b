#include "tools/lift/cells.h"

#include <algorithm>

namespace ingot::lift {
namespace {

/// Variables that one index chooses among. Each access takes a select for each of them.
constexpr std::size_t most_choices = 256;

[[noreturn]] void refuse_rebinding() {
  throw Unliftable{
      "a table, or a reference in an array, cannot be chosen at run time; write a branch for each"};
}

void check_choices(std::size_t count) {
  if (count <= most_choices) return;
  throw Unliftable{"an array that is indexed at run time holds at most " +
                   std::to_string(most_choices) +
                   " elements, unless it is constexpr; pass a larger one as an ingot::Table"};
}

}  // namespace

Place Place::operator+(int cells) const {
  Place moved = *this;
  for (int& start : moved.starts) start += cells;
  return moved;
}

Place Cells::allocate(std::string_view name, const std::vector<LeafType>& layout) {
  Place place = {{static_cast<int>(cells_.size())}};
  for (const auto& [type, suffix] : layout) {
    cells_.push_back(type ? std::optional<Leaf>(writer_.variable(std::string(name) + suffix, *type))
                          : std::nullopt);
  }
  return place;
}

Place Cells::adopt(const Leaves& leaves) {
  Place place = {{static_cast<int>(cells_.size())}};
  cells_.insert(cells_.end(), leaves.begin(), leaves.end());
  return place;
}

// A few variables among many constants, as in `c ? table[i] : x`, are chosen after the lookup.
Expression Cells::pick(const Expression& number, std::vector<Expression> choices) {
  const std::size_t variables = choices.size() - std::ranges::count_if(choices, is_constant);
  check_choices(variables);
  if (choices.size() <= 8 * variables) return writer_.pick(number, std::move(choices));
  std::vector<Expression> constants = choices;
  std::ranges::replace_if(constants, std::not_fn(is_constant), constant(choices[0].type, 0));
  Expression picked = writer_.pick(number, std::move(constants));
  for (std::size_t k = 0; k < choices.size(); ++k) {
    if (is_constant(choices[k])) continue;
    const Expression chosen = writer_.apply(Op::equal, {number, constant(int32, k)});
    picked = writer_.pinned(writer_.apply(Op::select, {chosen, choices[k], picked}));
  }
  return picked;
}

Leaves Cells::load(const Place& place, std::size_t count) {
  Leaves leaves;
  for (std::size_t k = 0; k < count; ++k) {
    const std::optional<Leaf>& first = cells_[place.starts[0] + k];
    if (!first || !std::holds_alternative<Expression>(*first)) {
      if (!first || place.starts.size() > 1) refuse_rebinding();
      leaves.push_back(*first);
      continue;
    }
    std::vector<Expression> choices;
    choices.reserve(place.starts.size());
    for (const int start : place.starts)
      choices.push_back(std::get<Expression>(*cells_[start + k]));
    leaves.emplace_back(pick(place.choice, std::move(choices)));
  }
  return leaves;
}

void Cells::pin(Leaves& leaves) {
  for (Leaf& leaf : leaves) {
    if (auto* const value = std::get_if<Expression>(&leaf))
      *value = writer_.pinned(std::move(*value));
  }
}

// A reference is bound once in each run, but each branch may bind it to something else.
void Cells::bind(std::optional<Leaf>& cell, const Leaf& target) {
  if (const auto* const object = std::get_if<Place>(&target)) {
    if (!cell) cell = Place{{}, writer_.variable("which", int32)};
    return add_choice(std::get<Place>(*cell), *object);
  }
  if (cell && std::get<TableName>(*cell).number != std::get<TableName>(target).number)
    refuse_rebinding();
  cell = target;
}

void Cells::store(const Place& place, Leaves value) {
  const bool is_known = place.starts.size() == 1;
  check_choices(place.starts.size());
  if (!is_known || value.size() > 1) pin(value);
  for (int number = 0; const int start : place.starts) {
    const Expression chosen =
        is_known ? truth(true)
                 : writer_.apply(Op::equal, {place.choice, constant(int32, number++)});
    for (std::size_t k = 0; k < value.size(); ++k) {
      std::optional<Leaf>& cell = cells_[start + k];
      const auto* const given = std::get_if<Expression>(&value[k]);
      if (given == nullptr) {
        if (!is_known) refuse_rebinding();
        bind(cell, value[k]);
        continue;
      }
      const auto& variable = std::get<Expression>(*cell);
      if (is_constant(variable))
        throw Unliftable{"this writes to a constant; copy it to a local variable first"};
      writer_.assign(variable,
                     is_known ? *given : writer_.apply(Op::select, {chosen, *given, variable}));
    }
  }
}

Place Cells::element(const Place& array, const Expression& index, std::int64_t count, int size) {
  if (is_constant(index)) return array + static_cast<int>(index.number) * size;
  Place place = {{}, index};
  for (const int start : array.starts) {
    for (int k = 0; k < count; ++k) place.starts.push_back(start + k * size);
  }
  if (array.starts.size() > 1) {
    place.choice = writer_.apply(
        Op::add, {writer_.apply(Op::multiply, {array.choice, constant(int32, count)}), index});
  }
  place.choice = writer_.pinned(place.choice);
  return place;
}

void Cells::add_choice(Place& among, const Place& chosen) {
  const Expression first = constant(int32, among.starts.size());
  writer_.assign(among.choice, chosen.starts.size() == 1
                                   ? first
                                   : writer_.apply(Op::add, {first, chosen.choice}));
  among.starts.insert(among.starts.end(), chosen.starts.begin(), chosen.starts.end());
}

}  // namespace ingot::lift
