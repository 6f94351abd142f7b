// Functions that move a distributed array's elements, or look them up.
#include "dsl/distributed/deriving.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"

namespace ingot {

using dsl::TermPointer;

Distributed astype(const Distributed& x, DType dtype) {
  return detail::map_later([dtype](const Array& part) { return astype(part, dtype); }, x);
}

Distributed permute_dims(const Distributed& x, const Shape& axes) {
  const auto permute = [axes](const Array& part) { return permute_dims(part, axes); };
  std::ignore = permute(x.term()->model);
  std::optional<int> axis;
  for (int k = 0; k < axes.size(); ++k)
    axis = jit::checked_axis("permute_dims", axes[k], x.ndim()) == x.split_axis() ? k : axis;
  return Distributed(dsl::mapped(permute, x.term(), axis));
}

Distributed matrix_transpose(const Distributed& x) {
  std::ignore = matrix_transpose(x.term()->model);
  Shape axes;
  for (int axis = 0; axis < x.ndim(); ++axis) axes.push_back(axis);
  std::swap(axes[-1], axes[-2]);
  return permute_dims(x, axes);
}

Distributed flip(const Distributed& x, const AxisOptions& options) {
  std::ignore = flip(x.term()->model, options);
  const std::optional<int> split = x.split_axis();
  std::vector<Index> index(x.ndim(), Slice{});
  bool reverses_rows = false;
  for (const std::int64_t axis : jit::checked_axes("flip", options.axis, x.ndim())) {
    if (axis == split) {
      reverses_rows = true;
    } else {
      index[axis] = Slice{{}, {}, -1};
    }
  }
  return Distributed(dsl::mapped([index](const Array& part) { return part(std::span(index)); },
                                 reverses_rows ? sliced(x.term(), {{}, {}, -1}) : x.term(), split));
}

Distributed roll(const Distributed& x, const Shape& shift, const AxisOptions& options) {
  std::ignore = roll(x.term()->model, shift, options);
  if (options.axis.all() && x.ndim() != 1)
    fail<ArgumentError>("roll: a distributed array of {} axes needs an axis", x.ndim());
  const Shape axes = options.axis.all() ? Shape(0) : options.axis.list();
  TermPointer result = x.term();
  for (int k = 0; x.size() > 0 && k < std::max(axes.size(), shift.size()); ++k) {
    const int axis = jit::checked_axis("roll", axes[k % axes.size()], x.ndim());
    const std::int64_t extent = x.shape()[axis];
    const std::int64_t cut = (extent - shift[k % shift.size()] % extent) % extent;
    result =
        axis != result->axis
            ? dsl::mapped([=](const Array& part) { return roll(part, -cut, {.axis = axis}); },
                          result, result->axis)
            : dsl::chained({sliced(result, {cut, {}}), sliced(result, {0, cut})}, result->bounds);
  }
  return Distributed(result);
}

Distributed concat(const std::vector<Distributed>& arrays, const ConcatOptions& options) {
  if (!options.axis) fail<ArgumentError>("concat: distributed arrays need an axis");
  const auto join = [options](const std::vector<Array>& parts) { return concat(parts, options); };
  std::vector<TermPointer> terms(arrays.size());
  std::ranges::transform(arrays, terms.begin(), &Distributed::term);
  const Shape shape = dsl::tried_on(join, terms).shape();
  const auto leader =
      std::ranges::find_if(terms, [](const TermPointer& each) { return each->axis.has_value(); });
  const std::optional<int> split = leader != terms.end() ? (*leader)->axis : std::nullopt;
  if (split != jit::checked_axis("concat", *options.axis, shape.size())) {
    std::vector<dsl::Aligned> operands(terms.size());
    std::ranges::transform(terms, operands.begin(),
                           [&](const TermPointer& each) { return dsl::Aligned{each, split}; });
    return Distributed(dsl::mapped(join, operands, split));
  }
  const int ranks = terms[0]->network->size();
  for (TermPointer& each : terms)
    each = split_along(each, *split, dsl::even_bounds(each->model.shape()[*split], ranks));
  return Distributed(chained(terms, dsl::even_bounds(shape[*split], ranks)));
}

Distributed take(const Array& x, const Distributed& indices, const TakeOptions& options) {
  std::optional<int> axis = indices.split_axis();
  if (axis && options.axis) *axis += jit::checked_axis("take", *options.axis, x.ndim());
  return Distributed(
      dsl::mapped([=](const Array& part) { return take(x, part, options); }, indices.term(), axis));
}

}  // namespace ingot
