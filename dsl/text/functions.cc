#include "dsl/text/functions.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <cmath>

#include <ingot/gradients.h>
#include "dsl/apply.h"
#include "dsl/text/access.h"
#include "dsl/text/axis_functions.h"
#include "dsl/text/confinement.h"
#include "dsl/text/convert.h"
#include "dsl/text/library_functions.h"
#include "dsl/text/lifted_functions.h"
#include "jit/fail.h"

namespace ingot::text {
namespace {

using Table = std::vector<Function>;
using OptionalDType = std::optional<DType>;
using OptionalDevice = std::optional<Device>;

Function elementwise(const jit::OpInfo& info) {
  constexpr std::string_view signatures[] = {"x", "x1, x2", "x1, x2, x3"};
  const Function::Body body = [&info](Call& call) -> Value {
    const auto at = [&](int k) { return k < info.arity ? call.get<Operand>(k) : Operand(0); };
    const Operand operands[] = {at(0), at(1), at(2)};
    return dsl::apply(info.op, std::span(operands, info.arity));
  };
  return {info.name, signatures[info.arity - 1], body};
}

Table elementwise_functions() {
  Table table = {
      {"select", "condition, x1, x2", select},
      {"astype", "x, dtype", astype},
      {"bitcast", "x, dtype", bitcast},
      {"clip", "x, min=None, max=None", clip},
  };
  for (const jit::OpInfo& info : jit::public_ops()) table.push_back(elementwise(info));
  return table;
}

Array fill(const Shape& shape, const Value& value, OptionalDType dtype, OptionalDevice device) {
  if (value.is_number()) return full(shape, value.scalar(), dtype, device);
  return broadcast_to(to_array(value, dtype, device), shape);
}

Table creation_functions() {
  return {
      {"asarray", "obj, dtype=None, *, device=None", to_array},
      {"zeros", "shape, dtype=float64, *, device=None", zeros},
      {"ones", "shape, dtype=float64, *, device=None", ones},
      {"empty", "shape, dtype=float64, *, device=None", empty},
      {"full", "shape, fill_value, dtype=None, *, device=None", fill},
      {"zeros_like", "x, dtype=None", zeros_like},
      {"ones_like", "x, dtype=None", ones_like},
      {"empty_like", "x, dtype=None", empty_like},
      {"full_like", "x, fill_value, dtype=None",
       [](const Array& x, const Value& value, OptionalDType dtype) {
         return fill(x.shape(), value, dtype.value_or(x.dtype()), x.device());
       }},
      {"arange", "start, stop=None, step=1, dtype=None, *, device=None",
       [](const Scalar& start, const std::optional<Scalar>& stop, const Scalar& step,
          OptionalDType dtype, OptionalDevice device) {
         return arange(stop ? start : Scalar(0), stop.value_or(start), step, dtype, device);
       }},
      {"linspace", "start, stop, num=50, endpoint=True, *, dtype=None, device=None",
       [](const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint,
          OptionalDType dtype, OptionalDevice device) {
         return linspace(start, stop, count, {dtype, device, endpoint});
       }},
  };
}

Table view_functions() {
  return {
      {"reshape", "x, shape", reshape, "a shape is one tuple, as in reshape(x, (2, 3))"},
      {"permute_dims", "x, axes=None",
       [](const Array& x, const std::optional<Shape>& axes) {
         return axes ? permute_dims(x, *axes) : reverse_axes(x);
       }},
      {"matrix_transpose", "x", matrix_transpose},
      {"moveaxis", "x, source, destination", moveaxis},
      {"flip", "x, axis=None", [](const Array& x, const Axes& axis) { return flip(x, {axis}); }},
      {"squeeze", "x, axis=None", squeeze},
      {"expand_dims", "x, axis=0", expand_dims},
      {"ravel", "x", [](const Array& x) { return reshape(x, -1); }},
      {"broadcast_to", "x, shape", broadcast_to},
      {"broadcast_arrays", "*arrays", broadcast_arrays},
      {"broadcast_shapes", "*shapes", broadcast_shapes},
      {"copy", "x", copy},
      {"stop_gradient", "x", stop_gradient},
  };
}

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

Whole truncate(const Scalar& number) {
  const long double real = real_number("int", number).real();
  if (!std::isfinite(real)) fail<ArgumentError>("int: {} does not convert", real);
  if (std::abs(real) >= 0x1p64L) refuse_overflow();
  return Whole(static_cast<Wide>(real));
}

Table host_functions() {
  return {
      {"eval", "*arrays", evaluate},
      {"len", "x", [](const Value& x) { return Whole(length("len", x)); }},
      {"range", "start, stop=None, step=1",
       [](Whole start, std::optional<Whole> stop, Whole step) {
         return Sequence::range(stop ? start.value() : 0, stop.value_or(start).value(),
                                step.value());
       }},
      {"int", "x", truncate},
      {"float", "x",
       [](const Scalar& x) { return static_cast<double>(real_number("float", x).real()); }},
      {"complex", "real, imag=0",
       [](const Scalar& real, const Scalar& imag) {
         const Complex a = Value(real).complex();
         const Complex b = Value(imag).complex();
         // Adding the 0 of a real first argument would lose the sign of a -0.
         return Complex(a.real() - b.imag(),
                        Value(real).is<Complex>() ? a.imag() + b.real() : b.real());
       }},
      {"result_type", "dtype1, dtype2", result_type},
  };
}

}  // namespace

const std::vector<Function>& functions() {
  static const Table all = [] {
    Table joined;
    for (const auto family :
         {elementwise_functions, creation_functions, view_functions, reduction_functions,
          scan_functions, manipulation_functions, grid_functions, indexing_functions,
          random_functions, recurrence_functions, product_functions, linalg_functions,
          fft_functions, sorting_functions, counting_functions, signal_functions, host_functions}) {
      for (Function& function : family()) joined.push_back(std::move(function));
    }
    return joined;
  }();
  return all;
}

}  // namespace ingot::text
