#include "dsl/ops/fast_math.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/fast_math.h>

#include <cmath>
#include <mutex>
#include <utility>

#include "dsl/core/promotion.h"
#include "jit/support/shape.h"
#include "runtime/support/graph_lock.h"

namespace ingot {
namespace dsl {
namespace {

using jit::Op;

constexpr int largest_multiplied_power = 16;

/// The factors of a product that has not been computed.
std::optional<std::pair<Array, Array>> factors_of(const Array& x) {
  const Node& node = node_of(x);
  const Op op = node.header().op;
  if (node.kind() != jit::NodeKind::map || (op != Op::multiply && op != Op::square))
    return std::nullopt;
  NodeRef left;
  NodeRef right;
  if (const std::scoped_lock lock(runtime::graph_lock()); node.placement() == nullptr) {
    left = NodeRef(*node.operands().front());
    right = NodeRef(*node.operands().back());
  }
  if (left.get() == nullptr) return std::nullopt;
  return std::pair(wrap(std::move(left)), wrap(std::move(right)));
}

/// A product that is broadcast is cheaper to compute once.
std::optional<Array> contracted(const Array& a, const Array& b, bool subtracts) {
  if (const auto factors = a.size() >= b.size() ? factors_of(a) : std::nullopt)
    return fma(factors->first, factors->second, subtracts ? -b : b);
  if (const auto factors = b.size() >= a.size() ? factors_of(b) : std::nullopt)
    return fma(subtracts ? -factors->first : factors->first, factors->second, a);
  return std::nullopt;
}

/// One that neither overflows nor loses bits, in either type.
bool has_reciprocal(double number) {
  return std::abs(number) > 0x1p-120 && std::abs(number) < 0x1p120;
}

Array whole_power(const Array& x, int exponent) {
  if (exponent == 1) return x;
  const Array even = square(whole_power(x, exponent / 2));
  return exponent % 2 == 0 ? even : even * x;
}

std::optional<Array> power(const Array& x, std::span<const Operand> operands) {
  if (operands[1].array() != nullptr) {
    const double base = operands[0].array() == nullptr ? to_double(operands[0].scalar()) : 0;
    if (!std::isnormal(base) || base < 0 || base == 1) return std::nullopt;
    return exp(astype(*operands[1].array(), x.dtype()) * std::log(base));
  }
  const double k = to_double(operands[1].scalar());
  if (k == 0 || k == 0.5 || !std::isfinite(k)) return std::nullopt;
  if (k == -0.5) return rsqrt(x);
  // The derivative of the logarithm would be NaN at 0.
  if (k != std::trunc(k))
    return History::follows(x) ? std::nullopt : std::optional(exp(log(x) * k));
  if (std::abs(k) > largest_multiplied_power) return std::nullopt;
  return whole_power(k < 0 ? reciprocal(x) : x, static_cast<int>(std::abs(k)));
}

}  // namespace

std::optional<Array> loosely(Op op, std::span<const Operand> operands) {
  const DType type = promote(operands);
  if ((type != float32 && type != float64) || std::ranges::all_of(operands, is_weak))
    return std::nullopt;
  const std::string_view name = info(op).name;
  runtime::Device& device = common_device(name, operands);
  const auto given = [&](int k) { return wrap(convert(name, operands[k], type, device)); };
  // The exact op names itself in the error.
  Shape shape;
  for (const Operand& operand : operands) {
    if (operand.array() != nullptr && !jit::broadcast_into(shape, operand.array()->shape()))
      return std::nullopt;
  }
  switch (op) {
    case Op::add:
    case Op::subtract: return contracted(given(0), given(1), op == Op::subtract);
    case Op::divide:
      if (given(1).size() == jit::element_count(shape)) return std::nullopt;
      if (operands[1].array() == nullptr && !has_reciprocal(to_double(operands[1].scalar())))
        return std::nullopt;
      return given(0) * reciprocal(given(1));
    case Op::pow: return power(given(0), operands);
    case Op::hypot: return sqrt(square(given(0)) + square(given(1)));
    case Op::tan: return sin(given(0)) / cos(given(0));
    case Op::cosh: return 0.5 * (exp(given(0)) + exp(-given(0)));
    case Op::sinh: return 0.5 * (expm1(given(0)) - expm1(-given(0)));
    case Op::atanh: return 0.5 * (log1p(given(0)) - log1p(-given(0)));
    default: return std::nullopt;
  }
}

}  // namespace dsl

FastMath::FastMath(bool enabled) : before_(std::exchange(dsl::is_fast_math, enabled)) {}
FastMath::~FastMath() { dsl::is_fast_math = before_; }

}  // namespace ingot
