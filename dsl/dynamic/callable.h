// A C++ function that takes dynamic values. A signature in Python's form gives the names and the
// defaults of its parameters, and their C++ types say how each argument converts:
//
//   {"zeros", "shape, dtype=float64, device=None", body_of(zeros), "Every element is 0."}
//
// `*` makes the rest keyword-only, and `*name` takes the remaining arguments as a tuple. Passing
// None is the same as leaving an argument out, unless its type is optional. A new parameter type is
// one overload of `Call::read`.
#pragma once

#include <ingot/lifted.h>
#include <ingot/manipulation.h>
#include <ingot/ndimage.h>
#include <ingot/sparse.h>

#include <array>
#include <forward_list>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "dsl/core/checker.h"
#include "dsl/dynamic/confinement.h"
#include "dsl/dynamic/value.h"

namespace ingot::dynamic {

struct CallArgument {
  const Value* value;
  /// Empty when it is positional.
  std::string_view keyword;
};

/// The strings that stand for the values of an enumeration, in their order.
template <class Enumeration>
std::span<const std::string_view> enumerators();

/// The arguments of one call, matched to the function's parameters.
class Call {
 public:
  static constexpr int max_parameters = 8;

  Call(const Callable& function, std::span<const CallArgument> arguments);

  template <class T>
  decltype(auto) get(int parameter) {
    current_ = parameter;
    return read(*values_[parameter], As<T>{});
  }

  /// Whether there is such a parameter, and its argument is not None.
  [[nodiscard]] bool has(std::string_view parameter) const;

 private:
  template <class T>
  using As = std::type_identity<T>;

  static Value read(const Value& value, As<Value> /*type*/) { return value; }
  const Array& read(const Value& value, As<Array> /*type*/);
  Operand read(const Value& value, As<Operand> /*type*/);
  Scalar read(const Value& value, As<Scalar> /*type*/);
  Whole read(const Value& value, As<Whole> /*type*/);
  std::int64_t read(const Value& value, As<std::int64_t> /*type*/);
  Integer read(const Value& value, As<Integer> /*type*/) { return read(value, As<std::int64_t>{}); }
  bool read(const Value& value, As<bool> /*type*/);
  double read(const Value& value, As<double> /*type*/);
  std::string_view read(const Value& value, As<std::string_view> /*type*/);
  Shape read(const Value& value, As<Shape> /*type*/);
  Axes read(const Value& value, As<Axes> /*type*/);
  DType read(const Value& value, As<DType> /*type*/);
  Device read(const Value& value, As<Device> /*type*/);
  PadWidths read(const Value& value, As<PadWidths> /*type*/);
  std::pair<double, double> read(const Value& value, As<std::pair<double, double>> /*type*/);
  ndimage::Numbers read(const Value& value, As<ndimage::Numbers> /*type*/);
  sparse::Csr read(const Value& value, As<sparse::Csr> /*type*/);

  using NumberOrArray = std::variant<Scalar, Array>;
  NumberOrArray read(const Value& value, As<NumberOrArray> /*type*/);
  using NameOrNumber = std::variant<std::string_view, double, int>;
  NameOrNumber read(const Value& value, As<NameOrNumber> /*type*/);

  template <class T>
    requires std::is_enum_v<T>
  T read(const Value& value, As<T> /*type*/) {
    return static_cast<T>(position_among(value, enumerators<T>()));
  }

  template <class T>
  std::optional<T> read(const Value& value, As<std::optional<T>> /*type*/) {
    if (value.is<None>() || given_none_[current_]) return std::nullopt;
    return read(value, As<T>{});
  }

  template <class T>
  std::vector<T> read(const Value& value, As<std::vector<T>> /*type*/) {
    if (const auto* array = value.get<Array>(); array != nullptr && array->ndim() > 0)
      return read(rows_of(*array), As<std::vector<T>>{});
    if (!value.is<Sequence>()) refuse(value, "a tuple or a list");
    charge_arrays(value.get<Sequence>()->size());
    std::vector<T> items;
    for (const Value& item : value.get<Sequence>()->items()) items.push_back(read(item, As<T>{}));
    return items;
  }

  static Value rows_of(const Array& x);
  PadWidths::Pair read_widths(const Value& value);
  [[nodiscard]] int position_among(const Value& value,
                                   std::span<const std::string_view> names) const;
  void bind_keyword(const CallArgument& argument);
  [[noreturn]] void refuse(const Value& value, std::string_view expected) const;

  const Callable& function_;
  std::span<const CallArgument> arguments_;
  std::array<const Value*, max_parameters> values_{};
  std::array<bool, max_parameters> given_none_{};
  /// Values made for the call, such as the array for a list.
  std::forward_list<Value> made_;
  int current_ = 0;
};

/// Reports what the checking mode has found in the arrays of a value.
void judge(const Value& result);

/// What `run` gives, as one call of the user's.
template <class Run>
Value checked(std::string_view name, Run run) {
  const dsl::CheckedCall call(name);
  Value result = run();
  if (call.is_judge()) judge(result);
  return result;
}

class Callable {
 public:
  using Body = std::function<Value(Call&)>;

  /// `advice` is added to the error for a wrong number of arguments.
  Callable(std::string_view name, std::string_view signature, Body body, std::string_view help = {},
           std::string_view advice = {});

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::string_view signature() const { return signature_; }
  [[nodiscard]] std::string_view help() const { return help_; }

  /// The same function under another signature, which must have the same parameters.
  [[nodiscard]] Callable with_signature(std::string_view signature, std::string_view advice) const {
    return {name_, signature, body_, help_, advice};
  }

  /// The C++ function that it calls, if it is a lifted one.
  std::optional<ingot::Function> lifted;

  /// Whether the arguments match its parameters, in their number and their keywords.
  [[nodiscard]] bool fits(std::span<const CallArgument> arguments) const;

  Value operator()(std::span<const CallArgument> arguments) const {
    return checked(name_, [&] {
      Call call(*this, arguments);
      return body_(call);
    });
  }

 private:
  friend class Call;

  struct Parameter {
    std::string_view name;
    /// Unbound when the argument is required.
    Value fallback;
  };

  [[noreturn]] void refuse_call(const std::string& problem) const;

  std::string_view name_;
  std::string_view signature_;
  std::string_view help_;
  std::string_view advice_;
  Body body_;
  std::vector<Parameter> parameters_;
  /// The parameters that may be given by position, not counting a `*name`.
  std::size_t positional_ = 0;
  bool variadic_ = false;
};

/// The dtype that a name such as "float32" stands for.
std::optional<DType> find_dtype(std::string_view name);
/// The same for a string, which may also be one of NumPy's codes, such as "f4" or "<i8".
std::optional<DType> parse_dtype(std::string_view text);

}  // namespace ingot::dynamic
