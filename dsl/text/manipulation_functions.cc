#include <ingot/grids.h>
#include <ingot/manipulation.h>

#include "dsl/text/axis_functions.h"
#include "dsl/text/convert.h"
#include "dsl/text/options.h"
#include "jit/fail.h"
#include "jit/shape.h"

namespace ingot::text {
namespace {

Array repeat_elements(const Array& x, const Value& repeats, std::optional<std::int64_t> axis) {
  if (const std::optional<Wide> count = to_integer(repeats)) {
    return repeat(x, to_int64(*count), {axis});
  }
  const Array counts = to_array_beside(repeats, x);
  // They are read into a vector on the host.
  const auto size = static_cast<double>(counts.size());
  runtime::charge(size, size * sizeof(std::int64_t));
  return repeat(x, counts, {axis});
}

}  // namespace

std::vector<Function> manipulation_functions() {
  using Arrays = std::vector<Array>;
  return {
      {"concat", "arrays, axis=0",
       [](const Arrays& arrays, std::optional<std::int64_t> axis) {
         return concat(arrays, {axis});
       },
       "the arrays are one list, as in concat([a, b])"},
      {"stack", "arrays, axis=0",
       [](const Arrays& arrays, std::int64_t axis) { return stack(arrays, {axis}); },
       "the arrays are one list, as in stack([a, b])"},
      {"unstack", "x, axis=0",
       [](const Array& x, std::int64_t axis) {
         const std::int64_t count = x.shape()[jit::checked_axis("unstack", axis, x.ndim())];
         Sequence::check_size(count);
         charge_arrays(count);
         return unstack(x, {axis});
       }},
      {"roll", "x, shift, axis=None",
       [](const Array& x, const Shape& shift, const Axes& axis) { return roll(x, shift, {axis}); }},
      {"pad", "x, pad_width, mode='constant', *, constant_values=0",
       [](const Array& x, const Value& widths, const Value& mode, const Scalar& constant) {
         return pad(x, to_widths(widths),
                    {named<PadMode>("pad: the mode", mode, {"constant", "edge", "reflect", "wrap"}),
                     constant});
       }},
      {"tile", "x, repetitions", tile},
      {"repeat", "x, repeats, axis=None", repeat_elements},
      {"sliding_window_view", "x, window_shape, axis=None",
       [](const Array& x, const Shape& window, const Axes& axis) {
         return sliding_window_view(x, window, {axis});
       }},
  };
}

std::vector<Function> grid_functions() {
  return {
      {"meshgrid", "*arrays, indexing='xy'",
       [](const std::vector<Array>& arrays, const Value& indexing) {
         return meshgrid(arrays,
                         {named<GridIndexing>("meshgrid: the indexing", indexing, {"xy", "ij"})});
       }},
      {"eye", "n_rows, n_cols=None, k=0, dtype=float64, *, device=None",
       [](std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype,
          std::optional<Device> device) {
         return eye(rows, columns.value_or(rows), {k, dtype, device});
       }},
      {"tril", "x, k=0", [](const Array& x, std::int64_t k) { return tril(x, {k}); }},
      {"triu", "x, k=0", [](const Array& x, std::int64_t k) { return triu(x, {k}); }},
  };
}

}  // namespace ingot::text
