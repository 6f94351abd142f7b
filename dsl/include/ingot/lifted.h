// C++ functions that `ingot-lift` has turned into operations on arrays. See docs/functions.md.
#pragma once

#include <ingot/array.h>
#include <ingot/reductions.h>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// A generated header overloads each function's name for this, to give its `Function`.
struct Lifted {
  explicit Lifted() = default;
};

/// One operand, or several in braces.
class Operands {
 public:
  template <std::convertible_to<Operand> T>
  Operands(const T& operand) : list_{Operand(operand)} {}
  Operands(std::initializer_list<Operand> list) : list_(list) {}
  Operands(std::vector<Operand> list) : list_(std::move(list)) {}
  Operands(const std::vector<Array>& arrays) : list_(arrays.begin(), arrays.end()) {}

  operator std::span<const Operand>() const { return list_; }

 private:
  std::vector<Operand> list_;
};

namespace detail {
class LiftedCode;
}

/// A lifted function as a value. A struct among its parameters or its result counts member by
/// member.
class Function {
 public:
  /// From the name of a lifted function, once its generated header is included.
  Function(Function (*name)(Lifted)) : Function(name(Lifted())) {}
  /// From the text that `ingot-lift --text` writes for one function. Every later release reads it.
  explicit Function(std::string_view text);
  Function(const Function& other) noexcept;
  Function& operator=(Function other) noexcept {
    std::swap(code_, other.code_);
    return *this;
  }
  ~Function();

  [[nodiscard]] std::string name() const;

  /// The arguments broadcast, but for tables, and convert to the parameters' types.
  [[nodiscard]] std::vector<Array> operator()(const Operands& arguments) const;

 private:
  friend class detail::LiftedCode;

  const detail::LiftedCode* code_;
};

struct ScanOptions {
  /// Runs from the end of the axis to its start.
  bool reverse = false;
};

/// Runs `state = f(state, inputs...)` in order along an axis of the inputs, which broadcast, and
/// gives the state after each step. `initial` broadcasts to their shape without that axis.
Array scan(const Function& f, const Operand& initial, const Operands& inputs, Integer axis,
           const ScanOptions& options = {});
/// The same for a state of several members, with an array for each.
[[nodiscard]] std::vector<Array> scan(const Function& f, std::initializer_list<Operand> initial,
                                      const Operands& inputs, Integer axis,
                                      const ScanOptions& options = {});
[[nodiscard]] std::vector<Array> scan(const Function& f, const std::vector<Array>& initial,
                                      const Operands& inputs, Integer axis,
                                      const ScanOptions& options = {});

/// Combines `initial` and the elements, in row-major order, with an associative `f(a, b)`. It need
/// not be commutative, nor `initial` its identity. The grouping is the same on every device.
Array reduce(const Function& f, const Operand& initial, const Operands& inputs,
             const ReduceOptions& options = {});
/// The same for values of several members, with an input for each.
[[nodiscard]] std::vector<Array> reduce(const Function& f, std::initializer_list<Operand> initial,
                                        const Operands& inputs, const ReduceOptions& options = {});
[[nodiscard]] std::vector<Array> reduce(const Function& f, const std::vector<Array>& initial,
                                        const Operands& inputs, const ReduceOptions& options = {});

namespace detail {
/// A generated header's parameter for an enumeration.
struct EnumOperand : Operand {
  using Operand::Operand;
  EnumOperand(const Operand& operand) : Operand(operand) {}
  template <class T>
    requires std::is_enum_v<T>
  EnumOperand(T value) : Operand(static_cast<std::underlying_type_t<T>>(value)) {}
};

/// What generated headers call. It lets go of temporaries, as the elementwise functions do.
std::vector<Array> call_lifted(const Function& f, std::initializer_list<const Operand*> arguments);
}  // namespace detail

}  // namespace ingot
