#include "jit/addressing.h"

#include <algorithm>
#include <bit>

#include "jit/fail.h"
#include "jit/value.h"

namespace ingot::jit {
namespace {

/// Numbers up to this size describe structure, such as channels or a stencil, and stay constants.
constexpr std::int64_t tiny = 8;

}  // namespace

Value Addressing::number(std::int64_t value) {
  return std::abs(value) <= tiny ? builder_.integer(builder_.index_type(), value) : extent(value);
}

Value Addressing::extent(std::int64_t value) {
  largest_ = std::max(largest_, std::abs(value));
  return builder_.general(builder_.index_type(), value);
}

Index Addressing::variable_for(Value position, std::int64_t extent) {
  const auto [entry, is_new] = loaded_.try_emplace({position.id, extent});
  if (!is_new) return entry->second;
  largest_ = std::max(largest_, extent);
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

Value Addressing::quotient(Index dividend, std::int64_t divisor) {
  const Value x = value(dividend);
  const auto divisor_bits =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(divisor - 1)));
  if (divisor <= tiny && divisor == 1 << divisor_bits) return x >> divisor_bits;
  if (algebra_.range(dividend).high >> 31 != 0) return apply(Op::quotient, x, number(divisor));
  // With s = 31 + ceil(log2 d) and m = floor(2^s / d) + 1, x / d = x * m >> s for all x below 2^31.
  const int shift = 31 + divisor_bits;
  const std::int64_t multiplier = (std::int64_t{1} << shift) / divisor + 1;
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
  std::int64_t magnitude = std::abs(sum.constant);
  if (sum.constant != 0 || sum.terms.empty()) terms.push_back(number(sum.constant));
  for (const auto [term, factor] : sum.terms) {
    terms.push_back(factor == 1 ? value(term) : value(term) * number(factor));
    const Range range = algebra_.range(term);
    magnitude += std::abs(factor) * std::max(range.high, -range.low);
  }
  largest_ = std::max(largest_, magnitude);
  // From the outermost loop inward, so that each partial sum leaves the loops that it can.
  std::ranges::stable_sort(terms, {},
                           [&](Value term) { return builder_.depth(builder_.region_of(term)); });
  Value total = terms[0];
  for (std::size_t k = 1; k < terms.size(); ++k) total = total + terms[k];
  return values_[index] = total;
}

Address Addressing::address(int buffer, Index index) {
  const std::int64_t constant = algebra_.sum(index).constant;
  std::vector<std::int64_t>& anchors = anchors_.try_emplace(buffer, 1, 0).first->second;
  auto anchor = std::ranges::find_if(
      anchors, [&](std::int64_t known) { return std::abs(constant - known) <= tiny; });
  if (anchor == anchors.end()) anchor = anchors.insert(anchor, constant);
  return {value(algebra_.shift(index, *anchor - constant)), constant - *anchor};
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
