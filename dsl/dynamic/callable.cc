#include "dsl/text/function.h"

#include <algorithm>

#include "dsl/text/convert.h"
#include "dsl/text/literal.h"
#include "dsl/text/spelling.h"
#include "jit/fail.h"
#include "jit/types.h"

namespace ingot::text {
namespace {

/// A default as a signature writes it: None, True, False, a number, a string or a dtype.
Value parse_default(std::string_view written) {
  if (written == "None") return None{};
  if (written == "True" || written == "False") return written == "True";
  if (written.starts_with('\'')) return written.substr(1, written.size() - 2);
  if (const auto dtype = find_dtype(written)) return *dtype;
  if (!written.starts_with('-')) return parse_number(written);
  const Value size = parse_number(written.substr(1));
  return size.is<Whole>() ? Value(Whole(-size.get<Whole>()->value())) : -*size.get<double>();
}

}  // namespace

std::optional<DType> find_dtype(std::string_view name) {
  for (const DType dtype : jit::all_types) {
    if (to_string(dtype) == name) return dtype;
  }
  if (name == "int") return int64;
  if (name == "float") return float64;
  if (name == "complex") return complex128;
  return std::nullopt;
}

Function::Function(std::string_view name, std::string_view signature, Body body,
                   std::string_view advice)
    : name_(name), signature_(signature), advice_(advice), body_(std::move(body)) {
  bool keyword_only = false;
  while (!signature.empty()) {
    std::string_view entry = signature.substr(0, signature.find(", "));
    signature.remove_prefix(std::min(entry.size() + 2, signature.size()));
    if (entry.starts_with('*')) {
      keyword_only = true;
      entry.remove_prefix(1);
      variadic_ = !entry.empty();
      if (!variadic_) continue;
    }
    const std::size_t equals = entry.find('=');
    const bool required = equals == std::string_view::npos;
    parameters_.push_back(
        {entry.substr(0, equals), required ? Value() : parse_default(entry.substr(equals + 1))});
    if (!keyword_only) ++positional_;
  }
  ensure(parameters_.size() <= Call::max_parameters, "a signature within the parameter limit");
}

void Function::check_arity(std::size_t count) const {
  ensure(parameters_.size() == count, "a signature with a name for each parameter");
}

void Function::refuse_call(const std::string& problem) const {
  fail<ArgumentError>("{}({}): {}{}{}", name_, signature_, problem, advice_.empty() ? "" : "; ",
                      advice_);
}

Call::Call(const Function& function, std::span<const Argument> arguments)
    : function_(function), arguments_(arguments) {
  std::size_t given = 0;
  while (given < arguments.size() && arguments[given].keyword.empty()) ++given;
  const std::size_t bound = std::min(given, function.positional_);
  for (std::size_t k = 0; k < bound; ++k) values_[k] = arguments[k].value;
  if (function.variadic_) {
    std::vector<Value> rest;
    for (std::size_t k = bound; k < given; ++k) rest.push_back(*arguments[k].value);
    values_[function.positional_] = &made_.emplace_front(tuple(std::move(rest)));
  } else if (given > bound) {
    function.refuse_call(fmt::format("takes at most {} positional argument{}, not {}", bound,
                                     bound == 1 ? "" : "s", given));
  }
  for (const Argument& argument : arguments.subspan(given)) bind_keyword(argument);
  for (std::size_t k = 0; k < function.parameters_.size(); ++k) {
    if (values_[k] != nullptr && !values_[k]->is<None>()) continue;
    given_none_[k] = values_[k] != nullptr;
    const auto& [name, fallback] = function.parameters_[k];
    if (!fallback.is<Unbound>()) values_[k] = &fallback;
    if (values_[k] == nullptr) function.refuse_call(fmt::format("'{}' is missing", name));
  }
}

void Call::bind_keyword(const Argument& argument) {
  const auto& parameters = function_.parameters_;
  const auto found = std::ranges::find(parameters, argument.keyword, &Function::Parameter::name);
  if (found == parameters.end()) {
    Speller speller(argument.keyword);
    for (const auto& parameter : parameters) speller.consider(parameter.name);
    fail<ArgumentError>("{}({}): there is no parameter '{}'{}", function_.name_,
                        function_.signature_, argument.keyword, speller.suggestion());
  }
  const Value*& value = values_[found - parameters.begin()];
  if (value != nullptr) function_.refuse_call(fmt::format("'{}' is given twice", found->name));
  value = argument.value;
}

void Call::refuse(const Value& value, std::string_view expected) const {
  fail<TypeError>("{}({}): '{}' must be {}, not {}", function_.name_, function_.signature_,
                  function_.parameters_[current_].name, expected, describe(value));
}

const Array& Call::read(const Value& value, As<Array> /*type*/) {
  if (const auto* array = value.get<Array>()) return *array;
  if (!value.is_number() && !value.is<Sequence>()) refuse(value, "an array");
  std::optional<Device> device;
  for (const Argument& argument : arguments_) {
    if (const auto* beside = argument.value->get<Array>()) device = beside->device();
  }
  return *made_.emplace_front(to_array(value, {}, device)).get<Array>();
}

Operand Call::read(const Value& value, As<Operand> /*type*/) {
  if (value.is_operand()) return value.operand();
  if (!value.is<Sequence>()) refuse(value, "an array or a number");
  return read(value, As<Array>{});
}

Scalar Call::read(const Value& value, As<Scalar> /*type*/) {
  const std::optional<Value> number = to_number(value);
  if (!number) refuse(value, "a number");
  return number->scalar();
}

Whole Call::read(const Value& value, As<Whole> /*type*/) {
  const std::optional<Wide> whole = to_integer(value);
  if (!whole) refuse(value, "an integer");
  return Whole(*whole);
}

std::int64_t Call::read(const Value& value, As<std::int64_t> /*type*/) {
  return to_int64(read(value, As<Whole>{}).value());
}

bool Call::read(const Value& value, As<bool> /*type*/) {
  if (!value.integer()) refuse(value, "True or False");
  return value.integer() != 0;
}

double Call::read(const Value& value, As<double> /*type*/) {
  const std::optional<Value> number = to_number(value);
  if (!number || number->is<Complex>()) refuse(value, "a real number");
  return static_cast<double>(number->real());
}

std::string_view Call::read(const Value& value, As<std::string_view> /*type*/) {
  if (!value.is<std::string_view>()) refuse(value, "a string");
  return *value.get<std::string_view>();
}

Shape Call::read(const Value& value, As<Shape> /*type*/) {
  Shape shape;
  const auto append = [&](const Value& entry) {
    const std::optional<Wide> whole = to_integer(entry);
    if (!whole) refuse(entry, "an integer or a tuple of integers");
    shape.push_back(to_int64(*whole));
  };
  if (const auto* items = value.get<Sequence>()) {
    for (std::int64_t index = 0; index < items->size(); ++index) append((*items)[index]);
  } else {
    append(value);
  }
  return shape;
}

Axes Call::read(const Value& value, As<Axes> /*type*/) {
  if (value.is<None>()) return {};
  return read(value, As<Shape>{});
}

DType Call::read(const Value& value, As<DType> /*type*/) {
  if (const auto* dtype = value.get<DType>()) return *dtype;
  std::optional<DType> named;
  if (const auto* text = value.get<std::string_view>()) named = find_dtype(*text);
  if (const auto* function = value.get<const Function*>()) named = find_dtype((*function)->name());
  if (!named) refuse(value, "a dtype such as float32");
  return *named;
}

Device Call::read(const Value& value, As<Device> /*type*/) {
  if (const auto* device = value.get<Device>()) return *device;
  if (!value.is<std::string_view>()) refuse(value, "a device such as 'cpu' or x.device");
  const std::string_view name = *value.get<std::string_view>();
  const Confinement* const confinement = Confinement::current();
  return confinement != nullptr ? confinement->device(name) : Device(name);
}

}  // namespace ingot::text
