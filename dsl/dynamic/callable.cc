#include "dsl/dynamic/callable.h"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/core/node.h"
#include "dsl/dynamic/convert.h"
#include "dsl/dynamic/literal.h"
#include "dsl/dynamic/spelling.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dynamic {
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

std::optional<DType> parse_dtype(std::string_view text) {
  if (const std::optional<DType> named = find_dtype(text)) return named;
  // In the order of `DType`.
  constexpr std::string_view codes[] = {" ? b1 bool_ ",
                                        " b i1 byte ",
                                        " h i2 short ",
                                        " i i4 intc ",
                                        " l q n p i8 long longlong int_ intp ",
                                        " B u1 ubyte ",
                                        " H u2 ushort ",
                                        " I u4 uintc ",
                                        " L Q N P u8 uint ulong ulonglong uintp ",
                                        " e f2 half ",
                                        "",
                                        " f f4 single ",
                                        " d f8 double ",
                                        " F c8 csingle ",
                                        " D c16 cdouble "};
  if (text.find_first_of("<=|") == 0) text.remove_prefix(1);
  if (text.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string word = fmt::format(" {} ", text);
  for (const DType type : jit::all_types) {
    if (codes[static_cast<int>(type)].find(word) != std::string_view::npos) return type;
  }
  return std::nullopt;
}

Callable::Callable(std::string_view name, std::string_view signature, Body body,
                   std::string_view help, std::string_view advice)
    : name_(name), signature_(signature), help_(help), advice_(advice), body_(std::move(body)) {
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

void Callable::refuse_call(const std::string& problem) const {
  fail<TypeError>("{}({}): {}{}{}", name_, signature_, problem, advice_.empty() ? "" : "; ",
                  advice_);
}

bool Callable::fits(std::span<const CallArgument> arguments) const {
  const std::size_t given = std::ranges::count(arguments, "", &CallArgument::keyword);
  if (given > positional_ && !variadic_) return false;
  const auto named = arguments.subspan(given);
  std::size_t found = 0;
  for (std::size_t k = std::min(given, positional_); k < parameters_.size(); ++k) {
    const bool is_named =
        std::ranges::count(named, parameters_[k].name, &CallArgument::keyword) > 0;
    if (!is_named && parameters_[k].fallback.is<Unbound>() && (!variadic_ || k != positional_))
      return false;
    found += is_named;
  }
  return found == named.size();
}

Call::Call(const Callable& function, std::span<const CallArgument> arguments)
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
  for (const CallArgument& argument : arguments.subspan(given)) bind_keyword(argument);
  for (std::size_t k = 0; k < function.parameters_.size(); ++k) {
    if (values_[k] != nullptr && !values_[k]->is<None>()) continue;
    given_none_[k] = values_[k] != nullptr;
    const auto& [name, fallback] = function.parameters_[k];
    if (!fallback.is<Unbound>()) values_[k] = &fallback;
    if (values_[k] == nullptr) function.refuse_call(fmt::format("'{}' is missing", name));
  }
}

void Call::bind_keyword(const CallArgument& argument) {
  const auto& parameters = function_.parameters_;
  const auto found = std::ranges::find(parameters, argument.keyword, &Callable::Parameter::name);
  if (found == parameters.end()) {
    Speller speller(argument.keyword);
    for (const auto& parameter : parameters) speller.consider(parameter.name);
    fail<TypeError>("{}({}): there is no parameter '{}'{}", function_.name_, function_.signature_,
                    argument.keyword, speller.suggestion());
  }
  const Value*& value = values_[found - parameters.begin()];
  if (value != nullptr) function_.refuse_call(fmt::format("'{}' is given twice", found->name));
  value = argument.value;
}

bool Call::has(std::string_view parameter) const {
  const auto& parameters = function_.parameters_;
  const auto found = std::ranges::find(parameters, parameter, &Callable::Parameter::name);
  return found != parameters.end() && !values_[found - parameters.begin()]->is<None>();
}

int Call::position_among(const Value& value, std::span<const std::string_view> names) const {
  const auto* written = value.get<std::string_view>();
  const auto found = written != nullptr ? std::ranges::find(names, *written) : names.end();
  if (found != names.end()) return static_cast<int>(found - names.begin());
  fail<ArgumentError>("{}: the {} must be one of '{}', not {}", function_.name_,
                      function_.parameters_[current_].name, fmt::join(names, "', '"),
                      written != nullptr ? fmt::format("'{}'", *written) : describe(value));
}

void Call::refuse(const Value& value, std::string_view expected) const {
  fail<TypeError>("{}({}): '{}' must be {}, not {}", function_.name_, function_.signature_,
                  function_.parameters_[current_].name, expected, describe(value));
}

const Array& Call::read(const Value& value, As<Array> /*type*/) {
  if (const auto* array = value.get<Array>()) return *array;
  if (!value.is_number() && !value.is<Sequence>()) refuse(value, "an array");
  std::optional<Device> device;
  for (const CallArgument& argument : arguments_) {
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
  const std::optional<Value> number = to_number(value);
  if (!number || !number->integer()) refuse(value, "True or False");
  return number->integer() != 0;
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
  if (const auto* array = value.get<Array>(); array != nullptr && array->ndim() == 1)
    return read(rows_of(*array), As<Shape>{});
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
  if (const auto* text = value.get<std::string_view>()) named = parse_dtype(*text);
  if (const auto* function = value.get<const Callable*>()) named = find_dtype((*function)->name());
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

Value Call::rows_of(const Array& x) {
  Sequence::check_size(x.shape()[0]);
  charge_arrays(x.shape()[0]);
  return unstack(x);
}

/// `w`, `(w,)` or `(before, after)`.
PadWidths::Pair Call::read_widths(const Value& value) {
  constexpr std::string_view expected =
      "an integer, a pair (before, after), or a pair for each axis";
  const auto width = [&](const Value& entry) {
    const std::optional<Wide> whole = to_integer(entry);
    if (!whole) refuse(entry, expected);
    return to_int64(*whole);
  };
  const auto* items = value.get<Sequence>();
  if (items == nullptr) return {width(value), width(value)};
  if (items->size() != 1 && items->size() != 2) refuse(value, expected);
  return {width((*items)[0]), width((*items)[items->size() - 1])};
}

PadWidths Call::read(const Value& value, As<PadWidths> /*type*/) {
  const auto* items = value.get<Sequence>();
  if (items == nullptr || items->size() == 0 || !(*items)[0].is<Sequence>())
    return std::vector{read_widths(value)};
  std::vector<PadWidths::Pair> pairs;
  for (const Value& item : items->items()) pairs.push_back(read_widths(item));
  return pairs;
}

std::pair<double, double> Call::read(const Value& value, As<std::pair<double, double>> /*type*/) {
  const auto* items = value.get<Sequence>();
  if (items == nullptr || items->size() != 2) refuse(value, "a pair of numbers");
  return {read((*items)[0], As<double>{}), read((*items)[1], As<double>{})};
}

ndimage::Numbers Call::read(const Value& value, As<ndimage::Numbers> /*type*/) {
  if (to_number(value)) return read(value, As<double>{});
  return read(value, As<std::vector<double>>{});
}

sparse::Csr Call::read(const Value& value, As<sparse::Csr> /*type*/) {
  if (!value.is<Sequence>()) refuse(value, "a sparse matrix, such as sparse.from_dense gives");
  return sparse::Csr(read(value, As<std::vector<Array>>{}));
}

Call::NumberOrArray Call::read(const Value& value, As<NumberOrArray> /*type*/) {
  if (value.is_number()) return value.scalar();
  return read(value, As<Array>{});
}

Call::NameOrNumber Call::read(const Value& value, As<NameOrNumber> /*type*/) {
  if (const auto* name = value.get<std::string_view>()) return *name;
  if (!value.is_number() || value.is<Complex>()) refuse(value, "a name or a real number");
  return static_cast<double>(value.real());
}

void judge(const Value& result) {
  if (const auto* array = result.get<Array>()) dsl::CheckedCall::judge(dsl::node_of(*array));
  const auto* items = result.get<Sequence>();
  for (std::int64_t k = 0;
       items != nullptr && items->type() == Sequence::Type::tuple && k < items->size(); ++k)
    judge((*items)[k]);
}

}  // namespace ingot::dynamic
