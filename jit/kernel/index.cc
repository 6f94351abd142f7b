#include "jit/kernel/index.h"

#include <algorithm>
#include <numeric>

namespace ingot::jit {
namespace {

Size floor_divide(Size a, Size b) { return a < 0 ? -ceil_divide(-a, b) : a / b; }

/// The greatest common divisor. Of sizes that vary, it finds only a divisor that is one of them.
Size shared_factor(Size a, Size divisor) {
  if (a.is_constant() && divisor.is_constant()) return std::gcd(a.value(), divisor.value());
  return a.value() > 1 && divides(a, divisor) && a > 1 ? a : 1;
}

}  // namespace

Index IndexAlgebra::intern(Sum sum) {
  List<std::int64_t>& key = key_;
  key.clear();
  append_keys(key, {&sum.constant, 1});
  for (const Term& term : sum.terms) {
    key.push_back(static_cast<int>(term.atom));
    append_keys(key, {&term.factor, 1});
  }
  const auto [found, is_new] = sums_.try_emplace(key, static_cast<Index>(entries_.size()));
  if (!is_new) return found->second;

  Range bounds = {sum.constant, sum.constant};
  List<Index> used;
  int deepest = 0;
  for (const auto [atom, factor] : sum.terms) {
    const Range own = range(atom);
    deepest = std::max(deepest, nesting(atom));
    bounds.low += factor * (factor > 0 ? own.low : own.high);
    bounds.high += factor * (factor > 0 ? own.high : own.low);
    used.insert(used.end(), variables(atom).begin(), variables(atom).end());
  }
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  entries_.push_back({std::move(sum), bounds, {}, std::move(used), deepest});
  return found->second;
}

Index IndexAlgebra::intern(const Atom& atom) {
  if (same(atom.range.low, atom.range.high)) return constant(atom.range.low);
  const auto self = static_cast<Index>(entries_.size());
  List<Index> used = {self};
  if (atom.kind != Atom::Kind::variable) {
    const auto [found, is_new] =
        atoms_.try_emplace({static_cast<int>(atom.kind), static_cast<int>(atom.operand),
                            atom.number.key().first, atom.number.value()},
                           self);
    if (!is_new) return found->second;
    used = variables(atom.operand);
  }
  sums_[{0, 0, static_cast<int>(self), 0, 1}] = self;
  const int depth = atom.kind == Atom::Kind::variable ? 0 : nesting(atom.operand) + 1;
  entries_.push_back({{{{self, 1}}, 0}, atom.range, atom, std::move(used), depth});
  return self;
}

const Atom* IndexAlgebra::lone_atom(Index a, Atom::Kind kind) const {
  const List<Term>& terms = sum(a).terms;
  return terms.size() == 1 && terms[0].atom == a && atom(a).kind == kind ? &atom(a) : nullptr;
}

Index IndexAlgebra::constant(Size value) { return intern(Sum{{}, value}); }

Index IndexAlgebra::variable(Size extent) { return intern(Atom{.range = {0, extent - 1}}); }

Index IndexAlgebra::shift(Index a, Size amount) {
  return amount.is(0) ? a : intern(Sum{sum(a).terms, sum(a).constant + amount});
}

Index IndexAlgebra::add(Index a, Index b, Size factor_of_b) {
  Sum result = sum(a);
  result.constant += factor_of_b * sum(b).constant;
  for (const auto [atom, factor] : sum(b).terms) {
    auto place = std::ranges::lower_bound(result.terms, atom, {}, &Term::atom);
    if (place == result.terms.end() || place->atom != atom) {
      place = result.terms.insert(place, {atom, 0});
    }
    place->factor += factor_of_b * factor;
    // A stride of 0 or 1 is worth a guard.
    if (std::abs(place->factor.value()) <= 1) place->factor = place->factor.fixed();
    if (place->factor.is(0)) result.terms.erase(place);
  }
  return recombine(intern(std::move(result)));
}

// Undoes the split of a flat index into axes:
//   k * (x % n) + k * n * (x / n)        = k * x
//   k * (x % n) + k * n * (x / n % m)    = k * (x % (n * m))
Index IndexAlgebra::recombine(Index a) {
  const List<Term>& terms = sum(a).terms;
  for (const Term& low : terms) {
    const Atom& digit = atom(low.atom);
    if (digit.kind != Atom::Kind::remainder) continue;
    for (const Term& high : terms) {
      if (high.factor.value() % digit.number.value() != 0 ||
          high.factor.value() / digit.number.value() != low.factor.value() ||
          high.factor != low.factor * digit.number)
        continue;
      const Atom& upper = atom(high.atom);
      const Index above = divide(digit.operand, digit.number);
      Index whole = digit.operand;
      if (high.atom != above) {
        if (upper.kind != Atom::Kind::remainder || upper.operand != above) continue;
        whole = modulo(whole, digit.number * upper.number);
      }
      Sum others = sum(a);
      std::erase_if(others.terms, [&](const Term& term) {
        return term.atom == low.atom || term.atom == high.atom;
      });
      return add(intern(std::move(others)), whole, low.factor);
    }
  }
  return a;
}

IndexAlgebra::Split IndexAlgebra::split(Index a, Size divisor) {
  Sum whole;
  Sum rest = {{}, sum(a).constant};
  for (const auto [atom, factor] : sum(a).terms) {
    if (divides(divisor, factor)) {
      const Size quotient = factor / divisor;
      whole.terms.push_back({atom, same(quotient, 1) ? 1 : quotient});
    } else {
      rest.terms.push_back({atom, factor});
    }
  }
  const Index unshifted = intern(std::move(rest));
  const Size low = range(unshifted).low;
  whole.constant = low >= 0 && low < divisor ? 0 : floor_divide(low, divisor);
  const Index shifted = shift(unshifted, -whole.constant * divisor);
  return {intern(std::move(whole)), shifted};
}

/// The largest proper factor `f` of the divisor that a term shares, such that `a` is a multiple of
/// `f` plus less than `f`. 1 if there is none.
Size IndexAlgebra::common_factor(Index a, Size divisor) {
  Size best = 1;
  for (const Term& term : sum(a).terms) {
    const Size shared = shared_factor(term.factor, divisor);
    if (shared.value() > best.value() && range(split(a, shared).rest).high < shared) best = shared;
  }
  return best;
}

Index IndexAlgebra::divide(Index a, Size divisor) {
  // (n * w + r) / n = w + r / n
  const auto [whole, rest] = split(a, divisor);
  const Range bounds = range(rest);
  if (bounds.high < divisor) return whole;
  // (f * x + r) / (f * n) = x / n, when 0 <= r < f
  if (const Size shared = common_factor(rest, divisor); !shared.is(1)) {
    return add(whole, divide(split(rest, shared).whole, divisor / shared));
  }
  // x / m / n = x / (m * n)
  if (const Atom* inner = lone_atom(rest, Atom::Kind::quotient)) {
    return add(whole, divide(inner->operand, inner->number * divisor));
  }
  // x % (n * m) / n = x / n % m
  if (const Atom* inner = lone_atom(rest, Atom::Kind::remainder);
      inner != nullptr && divides(divisor, inner->number)) {
    return add(whole, modulo(divide(inner->operand, divisor), inner->number / divisor));
  }
  return add(whole, intern(Atom{Atom::Kind::quotient, rest, divisor, {0, bounds.high / divisor}}));
}

Index IndexAlgebra::modulo(Index a, Size divisor) {
  // (n * w + r) % n = r % n
  const Index rest = split(a, divisor).rest;
  if (range(rest).high < divisor) return rest;
  // (f * x + r) % (f * n) = f * (x % n) + r, when 0 <= r < f
  if (const Size shared = common_factor(rest, divisor); !shared.is(1)) {
    const Split parts = split(rest, shared);
    return add(parts.rest, modulo(parts.whole, divisor / shared), shared);
  }
  // x % (n * m) % n = x % n
  if (const Atom* inner = lone_atom(rest, Atom::Kind::remainder);
      inner != nullptr && divides(divisor, inner->number)) {
    return modulo(inner->operand, divisor);
  }
  return intern(Atom{Atom::Kind::remainder, rest, divisor, {0, divisor - 1}});
}

Index IndexAlgebra::clamp(Index a, Size low, Size high) {
  const Range bounds = range(a);
  if (bounds.high <= low) return constant(low);
  if (bounds.low >= high) return constant(high);
  if (bounds.low < low) a = intern(Atom{Atom::Kind::at_least, a, low, {low, bounds.high}});
  if (bounds.high > high) a = intern(Atom{Atom::Kind::at_most, a, high, {range(a).low, high}});
  return a;
}

Index IndexAlgebra::substitute(Index a, Substitution& substitution) {
  if (const auto found = substitution.find(a); found != substitution.end()) return found->second;
  const Sum& old = sum(a);
  Index result = a;
  if (old.terms.size() != 1 || old.terms[0].atom != a) {
    result = constant(old.constant);
    for (const auto [atom, factor] : old.terms) {
      result = add(result, substitute(atom, substitution), factor);
    }
  } else if (const Atom& own = atom(a); own.kind != Atom::Kind::variable) {
    const Index operand = substitute(own.operand, substitution);
    const Range bounds = range(operand);
    switch (own.kind) {
      case Atom::Kind::quotient: result = divide(operand, own.number); break;
      case Atom::Kind::remainder: result = modulo(operand, own.number); break;
      case Atom::Kind::at_least:
        result = clamp(operand, own.number, std::max(own.number, bounds.high));
        break;
      default: result = clamp(operand, std::min(own.number, bounds.low), own.number);
    }
  }
  return substitution[a] = result;
}

Range IndexAlgebra::range(Index a, Index variable, Range part) const {
  if (a == variable) return part;
  if (!depends_on(a, variable)) return range(a);
  const Sum& whole = sum(a);
  if (whole.terms.size() != 1 || whole.terms[0].atom != a) {
    Range bounds = {whole.constant, whole.constant};
    for (const auto [term, factor] : whole.terms) {
      const Range own = range(term, variable, part);
      bounds.low += factor * (factor > 0 ? own.low : own.high);
      bounds.high += factor * (factor > 0 ? own.high : own.low);
    }
    return bounds;
  }
  const auto [low, high] = range(atom(a).operand, variable, part);
  const Size n = atom(a).number;
  switch (atom(a).kind) {
    case Atom::Kind::quotient: return {low / n, high / n};
    case Atom::Kind::remainder: return low / n == high / n ? Range{low % n, high % n} : range(a);
    case Atom::Kind::at_least: return {std::max(low, n), std::max(high, n)};
    default: return {std::min(low, n), std::min(high, n)};
  }
}

bool IndexAlgebra::depends_on(Index a, Index variable) const {
  return std::ranges::binary_search(variables(a), variable);
}

bool IndexAlgebra::is_linear_in(Index a, Index variable) const {
  return std::ranges::none_of(sum(a).terms, [&](const Term& term) {
    return term.atom != variable && depends_on(term.atom, variable);
  });
}

Size IndexAlgebra::factor(Index a, Index variable) const {
  const auto found = std::ranges::find(sum(a).terms, variable, &Term::atom);
  return found == sum(a).terms.end() ? 0 : found->factor;
}

}  // namespace ingot::jit
