// Makes a C++ function callable from a program. A Python signature gives the names and defaults of
// its parameters, and their C++ types say how each argument converts:
//
//   {"zeros", "shape, dtype=float64, *, device=None", zeros}
//
// `*` makes the rest keyword-only, and `*name` takes the remaining arguments as a tuple. Passing
// None is the same as leaving an argument out, unless its type is optional. A new parameter type is
// one overload of `Call::read`.
#pragma once

#include <ingot/lifted.h>

#include <array>
#include <forward_list>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "dsl/text/confinement.h"
#include "dsl/text/value.h"

namespace ingot::text {

struct Argument {
  const Value* value;
  /// Empty when it is positional.
  std::string_view keyword;
};

/// The arguments of one call, matched to the function's parameters.
class Call {
 public:
  static constexpr int max_parameters = 8;

  Call(const Function& function, std::span<const Argument> arguments);

  template <class T>
  decltype(auto) get(int parameter) {
    current_ = parameter;
    return read(*values_[parameter], As<T>{});
  }

 private:
  template <class T>
  using As = std::type_identity<T>;

  static Value read(const Value& value, As<Value> /*type*/) { return value; }
  const Array& read(const Value& value, As<Array> /*type*/);
  Operand read(const Value& value, As<Operand> /*type*/);
  Scalar read(const Value& value, As<Scalar> /*type*/);
  Whole read(const Value& value, As<Whole> /*type*/);
  std::int64_t read(const Value& value, As<std::int64_t> /*type*/);
  bool read(const Value& value, As<bool> /*type*/);
  double read(const Value& value, As<double> /*type*/);
  std::string_view read(const Value& value, As<std::string_view> /*type*/);
  Shape read(const Value& value, As<Shape> /*type*/);
  Axes read(const Value& value, As<Axes> /*type*/);
  DType read(const Value& value, As<DType> /*type*/);
  Device read(const Value& value, As<Device> /*type*/);

  template <class T>
  std::optional<T> read(const Value& value, As<std::optional<T>> /*type*/) {
    if (value.is<None>() || given_none_[current_]) return std::nullopt;
    return read(value, As<T>{});
  }

  template <class T>
  std::vector<T> read(const Value& value, As<std::vector<T>> /*type*/) {
    if (!value.is<Sequence>()) refuse(value, "a tuple or a list");
    charge_arrays(value.get<Sequence>()->size());
    std::vector<T> items;
    for (const Value& item : value.get<Sequence>()->items()) items.push_back(read(item, As<T>{}));
    return items;
  }

  void bind_keyword(const Argument& argument);
  [[noreturn]] void refuse(const Value& value, std::string_view expected) const;

  const Function& function_;
  std::span<const Argument> arguments_;
  std::array<const Value*, max_parameters> values_{};
  std::array<bool, max_parameters> given_none_{};
  /// Values made for the call, such as the array for a list.
  std::forward_list<Value> made_;
  int current_ = 0;
};

class Function {
 public:
  using Body = std::function<Value(Call&)>;

  /// `advice` is added to the error for a wrong number of arguments.
  Function(std::string_view name, std::string_view signature, Body body,
           std::string_view advice = {});

  template <class Result, class... Parameters>
  Function(std::string_view name, std::string_view signature, Result (*target)(Parameters...),
           std::string_view advice = {})
      : Function(name, signature, adapt(target, std::index_sequence_for<Parameters...>{}), advice) {
    check_arity(sizeof...(Parameters));
  }

  template <class Lambda>
    requires requires(Lambda lambda) { +lambda; } && (!std::is_pointer_v<Lambda>)
  Function(std::string_view name, std::string_view signature, Lambda lambda,
           std::string_view advice = {})
      : Function(name, signature, +lambda, advice) {}

  [[nodiscard]] std::string_view name() const { return name_; }

  /// The C++ function that it calls, if it is a lifted one.
  std::optional<ingot::Function> lifted;

  Value operator()(std::span<const Argument> arguments) const {
    Call call(*this, arguments);
    return body_(call);
  }

 private:
  friend class Call;

  struct Parameter {
    std::string_view name;
    /// Unbound when the argument is required.
    Value fallback;
  };

  /// The braces convert the arguments in order, so the first bad one is the one reported.
  template <class Result, class... Parameters, std::size_t... index>
  static Body adapt(Result (*target)(Parameters...), std::index_sequence<index...> /*indices*/) {
    return [target](Call& call) -> Value {
      using Converted = std::tuple<decltype(call.get<std::remove_cvref_t<Parameters>>(0))...>;
      return std::apply(target, Converted{call.get<std::remove_cvref_t<Parameters>>(index)...});
    };
  }

  void check_arity(std::size_t count) const;
  [[noreturn]] void refuse_call(const std::string& problem) const;

  std::string_view name_;
  std::string_view signature_;
  std::string_view advice_;
  Body body_;
  std::vector<Parameter> parameters_;
  /// The parameters that may be given by position, not counting a `*name`.
  std::size_t positional_ = 0;
  bool variadic_ = false;
};

/// The dtype that a name such as "float32" stands for.
std::optional<DType> find_dtype(std::string_view name);

}  // namespace ingot::text
