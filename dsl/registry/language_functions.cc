// The functions that stand for Python's own, in the text language.
#include <cmath>

#include "dsl/dynamic/confinement.h"
#include "dsl/dynamic/subscripts.h"
#include "dsl/registry/bind.h"
#include "dsl/registry/registry.h"
#include "jit/support/fail.h"

namespace ingot::registry {
namespace {

using namespace dynamic;

void collect_arrays(const Value& value, std::vector<Array>& arrays) {
  if (const auto* array = value.get<Array>()) arrays.push_back(*array);
  const auto* items = value.get<Sequence>();
  if (items == nullptr || items->type() == Sequence::Type::range) return;
  for (std::int64_t k = 0; k < items->size(); ++k) collect_arrays((*items)[k], arrays);
}

Value evaluate(const Value& values) {
  const Sequence& given = *values.get<Sequence>();
  charge_items(given.weight());
  std::vector<Array> arrays;
  collect_arrays(values, arrays);
  eval(arrays);
  return given.size() == 1 ? given[0] : values;
}

Value real_number(std::string_view caller, const Scalar& number) {
  Value value = number;
  if (value.is<Complex>()) fail<TypeError>("{}: a complex number does not convert", caller);
  return value;
}

Whole make_integer(const Scalar& number) {
  const long double real = real_number("int", number).real();
  if (!std::isfinite(real)) fail<ArgumentError>("int: {} does not convert", real);
  if (std::abs(real) >= 0x1p64L) refuse_overflow();
  return Whole(static_cast<Wide>(real));
}

Whole count_items(const Value& x) { return Whole(length("len", x)); }

Sequence make_range(Whole start, std::optional<Whole> stop, Whole step) {
  return Sequence::range(stop ? start.value() : 0, stop.value_or(start).value(), step.value());
}

double make_float(const Scalar& x) { return static_cast<double>(real_number("float", x).real()); }

Complex make_complex(const Scalar& real, const Scalar& imag) {
  const Complex a = Value(real).complex();
  const Complex b = Value(imag).complex();
  // Adding the 0 of a real first argument would lose the sign of a -0.
  return {a.real() - b.imag(), Value(real).is<Complex>() ? a.imag() + b.real() : b.real()};
}

}  // namespace

std::vector<Callable> language_rows() {
  return {
      {"eval", "*arrays", body_of(evaluate),
       "Computes the arrays now, in one plan, and gives them."},
      {"len", "x", body_of(count_items), "The number of items, or the extent of the first axis."},
      {"range", "start, stop=None, step=1", body_of(make_range),
       "Integers from `start` up to `stop`."},
      {"int", "x", body_of(make_integer), "A host integer, by truncating."},
      {"float", "x", body_of(make_float), "A host float."},
      {"complex", "real, imag=0", body_of(make_complex), "A host complex number."},
  };
}

}  // namespace ingot::registry
