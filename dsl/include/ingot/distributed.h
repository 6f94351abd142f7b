// Arrays that are split along one axis among the ranks of a network. See docs/mpi.md.
//
// Every rank must make the same calls in the same order. An `Array` that meets a distributed one
// must be the same on them all.
#pragma once

#include <ingot/ingot.h>
#include <ingot/network.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace ingot {

class Distributed;

namespace dsl {
struct Term;
}

namespace detail {

using TermPointer = std::shared_ptr<dsl::Term>;

template <class... T>
concept SomeDistributed = (std::same_as<T, Distributed> || ...);

}  // namespace detail

/// A distributed array, an array or a number.
class AnyOperand {
 public:
  AnyOperand(const Distributed& x);
  AnyOperand(Array x) : value(std::move(x)) {}
  template <std::convertible_to<Scalar> T>
  AnyOperand(const T& number) : value(Scalar(number)) {}

  std::variant<detail::TermPointer, Array, Scalar> value;
};

class [[nodiscard]] Distributed {
 public:
  explicit Distributed(detail::TermPointer term) : term_(std::move(term)) {}
  Distributed(const Distributed& other) = default;
  Distributed(Distributed&& other) = default;
  Distributed& operator=(Distributed other) & noexcept;
  ~Distributed() = default;

  /// Of the whole array.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] int ndim() const { return shape().size(); }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] DType dtype() const;
  /// Nothing if every rank has all of it, as after a sum along the split axis.
  [[nodiscard]] std::optional<int> split_axis() const;
  /// Where this rank's part lies along that axis.
  [[nodiscard]] Slice my_slice() const;

  /// This rank's part, evaluated. Like the rest, every rank must call it.
  Array part() const;
  /// All of it, on every rank.
  Array gather() const;
  template <Element T>
  [[nodiscard]] T item() const {
    return only_element().item<T>();
  }
  /// The same values, split evenly along this axis.
  Distributed split_along(Integer axis) const;

  /// Integers, slices, `newaxis` and `ellipsis`, as for an `Array`.
  template <std::convertible_to<Index>... Indices>
  Distributed operator()(const Indices&... indices) const {
    return at({Index(indices)...});
  }
  void set(std::initializer_list<Index> indices, const AnyOperand& value) &;
  void set(const Index& index, const AnyOperand& value) & { set({index}, value); }

  [[nodiscard]] const detail::TermPointer& term() const;

 private:
  Distributed at(const std::vector<Index>& indices) const;
  Array only_element() const;

  detail::TermPointer term_;
};

inline AnyOperand::AnyOperand(const Distributed& x) : value(x.term()) {}

/// Splits an array evenly. If it is pending, each rank computes only its own part.
Distributed distribute(const Array& whole, Integer axis, std::shared_ptr<Network> network);
/// Joins the ranks' parts, of any extents along the axis, in the order of the ranks.
Distributed from_parts(const Array& part, Integer axis, std::shared_ptr<Network> network);

/// Each rank reads its part of one .npy file.
Distributed load_distributed(const std::string& path, Integer axis,
                             std::shared_ptr<Network> network);
/// Each rank writes its part of one .npy file, which replaces the old one once all have succeeded.
void save(const std::string& path, const Distributed& x);

// Each of these does what its namesake does for an `Array`.
Distributed sum(const Distributed& x, const SumOptions& options = {});
Distributed prod(const Distributed& x, const SumOptions& options = {});
Distributed min(const Distributed& x, const ReduceOptions& options = {});
Distributed max(const Distributed& x, const ReduceOptions& options = {});
Distributed any(const Distributed& x, const ReduceOptions& options = {});
Distributed all(const Distributed& x, const ReduceOptions& options = {});
Distributed count_nonzero(const Distributed& x, const ReduceOptions& options = {});
Distributed logsumexp(const Distributed& x, const ReduceOptions& options = {});
Distributed mean(const Distributed& x, const ReduceOptions& options = {});
Distributed var(const Distributed& x, const VarianceOptions& options = {});
Distributed std(const Distributed& x, const VarianceOptions& options = {});
Distributed argmin(const Distributed& x, const SearchOptions& options = {});
Distributed argmax(const Distributed& x, const SearchOptions& options = {});

Distributed astype(const Distributed& x, DType dtype);
Distributed permute_dims(const Distributed& x, const Shape& axes);
Distributed matrix_transpose(const Distributed& x);
Distributed flip(const Distributed& x, const AxisOptions& options = {});
/// It needs an axis, unless the array has only one.
Distributed roll(const Distributed& x, const Shape& shift, const AxisOptions& options = {});
Distributed concat(const std::vector<Distributed>& arrays, const ConcatOptions& options = {});

Distributed matmul(const Distributed& x1, const Distributed& x2);
Distributed matmul(const Distributed& x1, const Array& x2);
Distributed matmul(const Array& x1, const Distributed& x2);

/// Looks up a table that every rank has.
Distributed take(const Array& x, const Distributed& indices, const TakeOptions& options = {});
/// Adds every rank's values into bins that every rank has.
Array scatter_add(const Array& x, const Distributed& index, const AnyOperand& value);

namespace detail {

using PartFunction = std::function<Array(std::span<const Operand>)>;
Distributed map_terms(const PartFunction& f, const std::vector<AnyOperand>& operands);

template <class Given>
decltype(auto) as_given(const Operand& operand) {
  if constexpr (std::convertible_to<Given, Scalar>) {
    return operand.scalar();
  } else {
    return *operand.array();
  }
}

/// It may call `f` later, and more than once.
template <class Function, class... Operands>
Distributed map_later(Function f, const Operands&... operands) {
  const auto call = [f]<std::size_t... k>(std::span<const Operand> parts,
                                          std::index_sequence<k...>) {
    return f(as_given<Operands>(parts[k])...);
  };
  return map_terms(
      [call](std::span<const Operand> parts) {
        return call(parts, std::index_sequence_for<Operands...>());
      },
      {AnyOperand(operands)...});
}

Distributed settled(Distributed x);

}  // namespace detail

/// Applies a function of arrays to this rank's parts of the operands, which line up as they would
/// broadcast. It must keep their rank, and treat each position along the split axis by itself. It
/// is first given pending zeros of the whole shapes, so it should only record, and read no values.
template <class Function, class... Operands>
  requires detail::SomeDistributed<Operands...>
Distributed map_parts(Function f, const Operands&... operands) {
  return detail::settled(detail::map_later(f, operands...));
}

#define INGOT_ON_PARTS(name)                                                             \
  template <std::convertible_to<AnyOperand>... Operands>                                 \
    requires detail::SomeDistributed<Operands...>                                        \
  Distributed name(const Operands&... operands) {                                        \
    return detail::map_later([](const auto&... parts) { return ingot::name(parts...); }, \
                             operands...);                                               \
  }
#define INGOT_PREFIX(symbol)                                                    \
  inline Distributed operator symbol(const Distributed& x) {                    \
    return detail::map_later([](const Array& part) { return symbol part; }, x); \
  }
#define INGOT_INFIX(symbol)                                                                  \
  template <std::convertible_to<AnyOperand> A, std::convertible_to<AnyOperand> B>            \
    requires detail::SomeDistributed<A, B>                                                   \
  Distributed operator symbol(const A& a, const B& b) {                                      \
    return detail::map_later([](const auto& x, const auto& y) { return x symbol y; }, a, b); \
  }
#define INGOT_COMPOUND(symbol)                                                                 \
  INGOT_INFIX(symbol)                                                                          \
  template <std::convertible_to<AnyOperand> B>                                                 \
  Distributed& operator symbol## = (Distributed & a, const B& b) {                             \
    return a = detail::map_later([](Array x, const auto& y) { return x symbol## = y; }, a, b); \
  }

// clang-format off
INGOT_PREFIX(+) INGOT_PREFIX(-) INGOT_PREFIX(~) INGOT_PREFIX(!)
INGOT_COMPOUND(+) INGOT_COMPOUND(-) INGOT_COMPOUND(*) INGOT_COMPOUND(/) INGOT_COMPOUND(%)
INGOT_COMPOUND(&) INGOT_COMPOUND(|) INGOT_COMPOUND(^) INGOT_COMPOUND(<<) INGOT_COMPOUND(>>)
INGOT_INFIX(==) INGOT_INFIX(!=) INGOT_INFIX(<) INGOT_INFIX(<=) INGOT_INFIX(>) INGOT_INFIX(>=)
INGOT_INFIX(&&) INGOT_INFIX(||)
INGOT_ON_PARTS(select) INGOT_ON_PARTS(where) INGOT_ON_PARTS(clip)
// `tools/dev format` writes the next lines from the op table.
INGOT_ON_PARTS(add)
INGOT_ON_PARTS(subtract)
INGOT_ON_PARTS(multiply)
INGOT_ON_PARTS(divide)
INGOT_ON_PARTS(floor_divide)
INGOT_ON_PARTS(remainder)
INGOT_ON_PARTS(pow)
INGOT_ON_PARTS(fma)
INGOT_ON_PARTS(negative)
INGOT_ON_PARTS(positive)
INGOT_ON_PARTS(abs)
INGOT_ON_PARTS(sign)
INGOT_ON_PARTS(square)
INGOT_ON_PARTS(reciprocal)
INGOT_ON_PARTS(sqrt)
INGOT_ON_PARTS(rsqrt)
INGOT_ON_PARTS(cbrt)
INGOT_ON_PARTS(hypot)
INGOT_ON_PARTS(minimum)
INGOT_ON_PARTS(maximum)
INGOT_ON_PARTS(ceil)
INGOT_ON_PARTS(floor)
INGOT_ON_PARTS(round)
INGOT_ON_PARTS(trunc)
INGOT_ON_PARTS(exp)
INGOT_ON_PARTS(exp2)
INGOT_ON_PARTS(expm1)
INGOT_ON_PARTS(log)
INGOT_ON_PARTS(log1p)
INGOT_ON_PARTS(log2)
INGOT_ON_PARTS(log10)
INGOT_ON_PARTS(logaddexp)
INGOT_ON_PARTS(sigmoid)
INGOT_ON_PARTS(sin)
INGOT_ON_PARTS(cos)
INGOT_ON_PARTS(tan)
INGOT_ON_PARTS(asin)
INGOT_ON_PARTS(acos)
INGOT_ON_PARTS(atan)
INGOT_ON_PARTS(atan2)
INGOT_ON_PARTS(sinh)
INGOT_ON_PARTS(cosh)
INGOT_ON_PARTS(tanh)
INGOT_ON_PARTS(asinh)
INGOT_ON_PARTS(acosh)
INGOT_ON_PARTS(atanh)
INGOT_ON_PARTS(erf)
INGOT_ON_PARTS(erfc)
INGOT_ON_PARTS(lgamma)
INGOT_ON_PARTS(isfinite)
INGOT_ON_PARTS(isinf)
INGOT_ON_PARTS(isnan)
INGOT_ON_PARTS(signbit)
INGOT_ON_PARTS(copysign)
INGOT_ON_PARTS(nextafter)
INGOT_ON_PARTS(real)
INGOT_ON_PARTS(imag)
INGOT_ON_PARTS(conj)
INGOT_ON_PARTS(equal)
INGOT_ON_PARTS(not_equal)
INGOT_ON_PARTS(less)
INGOT_ON_PARTS(less_equal)
INGOT_ON_PARTS(greater)
INGOT_ON_PARTS(greater_equal)
INGOT_ON_PARTS(logical_and)
INGOT_ON_PARTS(logical_or)
INGOT_ON_PARTS(logical_xor)
INGOT_ON_PARTS(logical_not)
INGOT_ON_PARTS(bitwise_and)
INGOT_ON_PARTS(bitwise_or)
INGOT_ON_PARTS(bitwise_xor)
INGOT_ON_PARTS(bitwise_left_shift)
INGOT_ON_PARTS(bitwise_right_shift)
INGOT_ON_PARTS(bitwise_invert)
// End of what is written.
// clang-format on

#undef INGOT_COMPOUND
#undef INGOT_INFIX
#undef INGOT_PREFIX
#undef INGOT_ON_PARTS

}  // namespace ingot
