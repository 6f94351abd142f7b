#include "jit/support/formulas.h"

#include <algorithm>

#include "jit/support/fail.h"

namespace ingot::jit {
namespace {

// A shape that will fail a later guard may overflow, or divide by 0, before it gets there.

std::int64_t times(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * b);
}

std::int64_t plus(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + b);
}

std::int64_t compute(Formulas::Kind kind, std::int64_t a, std::int64_t b) {
  if (kind == Formulas::Kind::product) return times(a, b);
  if (kind == Formulas::Kind::maximum) return std::max(a, b);
  return b == 0 || b == -1 ? times(a, b) : a / b;
}

}  // namespace

Formulas& Formulas::current() {
  ensure(current_ != nullptr, "sizes that vary to be used only while they are recorded");
  return *current_;
}

Size Formulas::add(Formula formula) {
  const auto number = static_cast<std::int32_t>(formulas_.size());
  if (formula.kind != Kind::sum) formula.terms = {{number, 1}};
  sums_[formula.terms] = number;
  return {formulas_.emplace_back(std::move(formula)).value, number};
}

Size Formulas::variable(std::int64_t value) {
  return add({.kind = Kind::variable, .a = variables_++, .value = value});
}

Size Formulas::from_terms(Terms terms, std::int64_t value) {
  if (terms.empty()) return value;
  if (const auto found = sums_.find(terms); found != sums_.end()) return {value, found->second};
  return add({.terms = std::move(terms), .value = value});
}

Size Formulas::sum(Size a, Size b, std::int64_t factor_of_b) {
  Terms terms = formulas_[a.formula_].terms;
  for (const auto [formula, factor] : formulas_[b.formula_].terms) {
    auto place = std::ranges::lower_bound(terms, formula, {}, &Terms::value_type::first);
    if (place == terms.end() || place->first != formula) place = terms.insert(place, {formula, 0});
    place->second += factor * factor_of_b;
    if (place->second == 0) terms.erase(place);
  }
  return from_terms(std::move(terms), a.value_ + factor_of_b * b.value_);
}

Size Formulas::apply(Kind kind, Size a, Size b) {
  const auto [entry, is_new] =
      operations_.try_emplace({static_cast<int>(kind), a.formula_, a.value_, b.formula_, b.value_});
  if (is_new) entry->second = add({kind, a, b, {}, compute(kind, a.value_, b.value_)});
  return entry->second;
}

std::optional<Size> Formulas::exact_quotient(Size a, Size divisor) {
  if (a.value_ % divisor.value_ != 0) return std::nullopt;
  Terms terms = formulas_[a.formula_].terms;
  if (divisor.is_constant()) {
    for (auto& [formula, factor] : terms) {
      if (factor % divisor.value_ != 0) return std::nullopt;
      factor /= divisor.value_;
    }
    return from_terms(std::move(terms), a.value_ / divisor.value_);
  }
  // k * (x * y) / y = k * x, and k * y / y = k
  const Size k = a.value_ / divisor.value_;
  if (terms.size() == 1 && formulas_[terms[0].first].kind == Kind::product) {
    const Formula& product = formulas_[terms[0].first];
    const Size other = product.a.key() == divisor.key() ? product.b : product.a;
    const Size quotient = other * terms[0].second;
    if (((other * divisor) * terms[0].second).key() == a.key() && divisor != 0) return quotient;
  }
  if ((k * divisor).key() == a.key() && divisor != 0) return k;
  return std::nullopt;
}

void Formulas::require(Size a, std::optional<std::int64_t> least,
                       std::optional<std::int64_t> most) {
  Formula& formula = formulas_[a.formula_];
  if (least) formula.least_change = std::max(formula.least_change, *least - a.value_);
  if (most) formula.most_change = std::min(formula.most_change, *most - a.value_);
}

void Formulas::require_nonzero(Size a) {
  std::vector<std::int64_t>& refused = formulas_[a.formula_].refused_changes;
  if (std::ranges::count(refused, -a.value_) == 0) refused.push_back(-a.value_);
}

Size Formulas::keep(Size size) {
  if (size.is_constant()) return size;
  std::int32_t& place = formulas_[size.formula_].kept;
  if (place == 0) place = ++kept_;
  return {size.value_, place};
}

void Formulas::finish() {
  std::vector<bool> is_read(formulas_.size());
  for (auto number = static_cast<std::int32_t>(formulas_.size()); --number > 0;) {
    const Formula& formula = formulas_[number];
    const bool is_guarded = formula.least_change != INT64_MIN || formula.most_change != INT64_MAX ||
                            !formula.refused_changes.empty();
    if (!is_read[number] && !is_guarded && formula.kept == 0) continue;
    needed_.push_back(number);
    is_read[formula.a.formula_] = is_read[formula.b.formula_] = true;
    for (const auto [term, factor] : formula.terms) is_read[term] = true;
  }
  std::ranges::reverse(needed_);
  sums_.clear();
  operations_.clear();
}

std::int64_t Formulas::row_of(std::int32_t number) const {
  return std::ranges::upper_bound(needed_, number) - needed_.begin();
}

void Formulas::write(Size kept, std::vector<std::int64_t>& table) const {
  const auto found = std::ranges::find(formulas_, kept.formula_, &Formula::kept);
  table.insert(table.end(), {row_of(static_cast<std::int32_t>(found - formulas_.begin())),
                             kept.value_ - found->value});
}

void Formulas::write(std::vector<std::int64_t>& table) const {
  table.push_back(std::ssize(needed_));
  for (const std::int32_t number : needed_) {
    const Formula& formula = formulas_[number];
    const bool has_least = formula.least_change != INT64_MIN;
    const bool has_most = formula.most_change != INT64_MAX;
    table.push_back(static_cast<int>(formula.kind) +
                    8 * (has_least + 2 * has_most + 4 * std::ssize(formula.refused_changes)));
    if (formula.kind == Kind::variable) {
      table.push_back(formula.a.value_);
    } else if (formula.kind == Kind::sum) {
      std::int64_t rest = formula.value;
      table.push_back(std::ssize(formula.terms));
      for (const auto [term, factor] : formula.terms) {
        table.insert(table.end(), {row_of(term), factor});
        rest = plus(rest, times(-factor, formulas_[term].value));
      }
      table.push_back(rest);
    } else {
      for (const Size operand : {formula.a, formula.b})
        table.insert(table.end(), {row_of(operand.formula_),
                                   operand.value_ - formulas_[operand.formula_].value});
    }
    if (has_least) table.push_back(formula.value + formula.least_change);
    if (has_most) table.push_back(formula.value + formula.most_change);
    for (const std::int64_t change : formula.refused_changes)
      table.push_back(formula.value + change);
  }
}

bool Formulas::solve(const std::function<std::int64_t(int number)>& variable,
                     std::vector<std::int64_t>& changes) const {
  // Those that are kept come first, and the rest is room to work in.
  changes.assign(kept_ + 1 + formulas_.size(), 0);
  const std::span all = std::span(changes).last(formulas_.size());
  const auto now = [&](Size size) { return plus(size.value_, all[size.formula_]); };
  for (const std::int32_t number : needed_) {
    const Formula& formula = formulas_[number];
    std::int64_t change = 0;
    if (formula.kind == Kind::sum) {
      for (const auto [term, factor] : formula.terms)
        change = plus(change, times(factor, all[term]));
    } else {
      change = plus(formula.kind == Kind::variable
                        ? variable(static_cast<int>(formula.a.value_))
                        : compute(formula.kind, now(formula.a), now(formula.b)),
                    -formula.value);
    }
    if (change < formula.least_change || change > formula.most_change ||
        std::ranges::count(formula.refused_changes, change) > 0)
      return false;
    all[number] = change;
    if (formula.kept > 0) changes[formula.kept] = change;
  }
  changes.resize(kept_ + 1);
  return true;
}

}  // namespace ingot::jit
