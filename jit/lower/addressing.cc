#include "jit/lower/addressing.h"

#include <algorithm>
#include <bit>

#include "jit/kernel/value.h"
#include "jit/support/fail.h"

namespace ingot::jit {
namespace {

/// Numbers up to this size describe structure, such as channels or a stencil, and stay constants.
constexpr std::int64_t tiny = 8;

bool is_tiny(Size value) { return value.is_constant() && std::abs(value.value()) <= tiny; }

Size magnitude(Size value) { return larger(value, -value); }

}  // namespace

void Addressing::note(Size value) {
  constexpr std::int64_t limit = 1 << 30;
  fits_ = builder_.index_type() == int64 || (fits_ && value < limit && value > -limit);
}

Value Addressing::number(Size value) {
  return is_tiny(value) ? builder_.integer(builder_.index_type(), value.value()) : extent(value);
}

Value Addressing::extent(Size value) {
  note(value);
  return builder_.general(builder_.index_type(), value);
}

Index Addressing::variable_for(Value position, Size extent) {
  const auto [entry, is_new] = loaded_.try_emplace({position.id, extent.key()});
  if (!is_new) return entry->second;
  note(extent);
  entry->second = algebra_.variable(extent);
  if (extent > 1) bind(entry->second, convert(position, builder_.index_type()));
  return entry->second;
}

bool Addressing::is_loaded(const Tuple& index) const {
  return std::ranges::any_of(loaded_, [&](const auto& entry) {
    return std::ranges::any_of(index,
                               [&](Index axis) { return algebra_.depends_on(axis, entry.second); });
  });
}

Value Addressing::quotient(Index dividend, Size divisor) {
  const Value x = value(dividend);
  const int divisor_bits =
      std::countr_zero(static_cast<std::uint64_t>(power_of_two_above(divisor)));
  if (is_tiny(divisor) && divisor == 1 << divisor_bits) return x >> divisor_bits;
  if (algebra_.range(dividend).high > INT32_MAX) return apply(Op::quotient, x, number(divisor));
  // With s = 31 + ceil(log2 d) and m = floor(2^s / d) + 1, x / d = x * m >> s for all x below 2^31.
  const int shift = 31 + divisor_bits;
  const Size multiplier = (std::int64_t{1} << shift) / divisor + 1;
  const Value product =
      convert(convert(x, uint32), uint64) * convert(builder_.general(uint32, multiplier), uint64);
  return convert(product >> builder_.general(uint64, shift), x.type());
}

Value Addressing::atom(const Atom& atom) {
  const Value operand = value(atom.operand);
  switch (atom.kind) {
    case Atom::Kind::quotient: return quotient(atom.operand, atom.number);
    case Atom::Kind::remainder:
      return operand - quotient(atom.operand, atom.number) * number(atom.number);
    case Atom::Kind::at_least: return apply(Op::maximum, operand, number(atom.number));
    default: return apply(Op::minimum, operand, number(atom.number));
  }
}

Value Addressing::value(Index index) {
  if (const auto found = values_.find(index); found != values_.end()) return found->second;
  const Sum& sum = algebra_.sum(index);
  if (sum.terms.size() == 1 && sum.terms[0].atom == index) {
    ensure(algebra_.atom(index).kind != Atom::Kind::variable, "every variable to be bound");
    return values_[index] = atom(algebra_.atom(index));
  }

  Values terms;
  Size most = magnitude(sum.constant);
  if (!sum.constant.is(0) || sum.terms.empty()) terms.push_back(number(sum.constant));
  for (const auto [term, factor] : sum.terms) {
    terms.push_back(factor.is(1) ? value(term) : value(term) * number(factor));
    const Range range = algebra_.range(term);
    if (builder_.index_type() != int64) most += magnitude(factor) * larger(range.high, -range.low);
  }
  note(most);
  // From the outermost loop inward, so that each partial sum leaves the loops that it can.
  std::ranges::stable_sort(terms, {},
                           [&](Value term) { return builder_.depth(builder_.region_of(term)); });
  Value total = terms[0];
  for (std::size_t k = 1; k < terms.size(); ++k) total = total + terms[k];
  return values_[index] = total;
}

Address Addressing::address(int buffer, Index index) {
  const Size constant = algebra_.sum(index).constant;
  Sizes& anchors = anchors_.try_emplace(buffer, 1, 0).first->second;
  auto anchor =
      std::ranges::find_if(anchors, [&](Size known) { return is_tiny(constant - known); });
  if (anchor == anchors.end()) anchor = anchors.insert(anchor, constant);
  return {value(algebra_.shift(index, *anchor - constant)), (constant - *anchor).fixed()};
}

RegionId Addressing::region_of(const Tuple& index) const {
  RegionId region = Builder::root;
  for (const Index axis : index) {
    for (const Index variable : algebra_.variables(axis)) {
      region = builder_.deeper(region, builder_.region_of(values_.at(variable)));
    }
  }
  return region;
}

}  // namespace ingot::jit
