#include "dsl/ops/update.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/views.h>

#include <algorithm>
#include <vector>

#include "dsl/core/promotion.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/at_once.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/graph/loans.h"

namespace ingot {
namespace dsl {
namespace {

using jit::Op;
using Indices = std::span<const Index>;

}  // namespace

bool may_repeat(Indices indices) {
  return std::ranges::any_of(indices, [](const Index& index) {
    return holds<Array>(index) && !is_mask(index) &&
           std::get<Array>(detail::Access::entry(index)).size() > 1;
  });
}

Array restored(const Array& merged, const Array& x) {
  return merged.size() == 0 ? as_value(x) : reshape(merged, x.shape());
}

namespace {

/// The parts of a complex number are stored apart, so racing writers could mix them. They write
/// their own positions instead, and each element is then fetched from the one that won.
Array put_complex(const Array& x, Indices indices, const Array& value) {
  const DType type = position_type(value.size());
  const Array nobody = full(x.shape(), -1, type, x.device());
  const Array writers = reshape(arange(value.size(), type, x.device()), value.shape());
  const Array winners = choose(nobody, indices, jit::Indexer::set).scatter(Op::positive, writers);
  return select(winners < 0, x, take(value, winners, {.mode = IndexMode::clip}));
}

void check_count(std::int64_t trues, std::int64_t count) {
  if (trues != count) {
    fail<ShapeError>("set: the mask chooses {} element{}, but the value has {}", trues,
                     trues == 1 ? "" : "s", count);
  }
}

bool is_at_hand(const Array& x) {
  return runtime::Trace::current() == nullptr && node_of(x).placement() != nullptr &&
         node_of(x).device().has_values();
}

/// `x[mask] = values`, for a mask of every element and a value for each true one. The host finds
/// positions quickly, and only those are then written.
Array put_each(const Array& x, const Array& positions, const Array& values) {
  check_count(positions.size(), values.size());
  return restored(values.size() == 0 ? values : put_at(reshape(x, x.size()), positions, values), x);
}

/// An index that holds a mask, as the region that the other entries choose and a mask over it.
class Masked {
 public:
  Masked(const Array& x, Indices indices)
      : mask_(std::get<Array>(detail::Access::entry(*std::ranges::find_if(indices, is_mask)))),
        adjacent_(arrays_are_adjacent(indices)),
        region_(choose(x, without_mask(indices))) {
    check_same_device("index", node_of(x), node_of(mask_));
    first_axis_ = count_axes_before(indices);
    check_mask(mask_, jit::Extents(region_.shape()).subspan(first_axis_, mask_.ndim()));
  }

  Array update(const Array& x, const Operand& value, const Combine& combine) {
    const Array* const values = combine ? nullptr : value.array();
    // A list of one value may also be meant for every true element, which needs no positions.
    if (values != nullptr && values->ndim() == 1 && region_.is_whole() &&
        mask_.ndim() == x.ndim() && node_of(x).device().is_host() &&
        (values->size() != 1 || is_at_hand(mask_))) {
      const Array positions = true_positions(reshape(mask_, mask_.size()));
      if (values->size() != 1 || positions.size() == 1)
        return put_each(x, positions, converted("set", value, x));
    }
    const Array old = region_.is_whole() ? x : region_.build();
    Array next;
    if (!combine) {
      next = spread(converted("set", value, x));
    } else {
      next = value.array() != nullptr ? combine(old, spread(*value.array())) : combine(old, value);
    }
    return put(region_, select(with_trailing_axes(mask_, axes_after()), next, old));
  }

 private:
  [[nodiscard]] std::vector<Index> without_mask(Indices indices) const {
    std::vector<Index> plain;
    for (const Index& index : indices) {
      is_mask(index) ? (void)plain.insert(plain.end(), mask_.ndim(), Slice{})
                     : plain.push_back(index);
    }
    return plain;
  }

  /// After an ellipsis, entries count from the end.
  [[nodiscard]] int count_axes_before(Indices indices) const {
    const auto mask = std::ranges::find_if(indices, is_mask);
    const auto axes_in = [](auto first, auto last) {
      return static_cast<int>(std::count_if(first, last, [](const Index& index) {
        return holds<Slice>(index) || holds<NewAxis>(index);
      }));
    };
    if (std::none_of(indices.begin(), mask, holds<Ellipsis>)) return axes_in(indices.begin(), mask);
    return region_.shape().size() - mask_.ndim() - axes_in(mask, indices.end());
  }

  [[nodiscard]] int axes_after() const {
    return region_.shape().size() - first_axis_ - mask_.ndim();
  }

  /// A value for the chosen elements, which have one axis in place of the mask's, as a value for
  /// the whole region.
  [[nodiscard]] Array spread(const Array& value) const {
    if (value.ndim() == 0) return value;
    const int rank = first_axis_ + 1 + axes_after();
    const int axis = adjacent_ ? first_axis_ : 0;
    const int own_axis = axis - rank + value.ndim();
    const std::int64_t count = own_axis < 0 ? 1 : value.shape()[own_axis];
    Shape chosen;
    for (int k = 0; k < region_.shape().size(); ++k) {
      if (k < first_axis_ || k >= first_axis_ + mask_.ndim()) chosen.push_back(region_.shape()[k]);
    }
    chosen.push_back(count);
    std::rotate(chosen.begin() + axis, chosen.end() - 1, chosen.end());
    const Array entries = moveaxis(fitted("set", value, chosen), axis, first_axis_);
    if (count != 1) return deal(entries, count);
    Shape shape = region_.shape();
    std::fill_n(shape.begin() + first_axis_, mask_.ndim(), 1);
    return reshape(entries, shape);
  }

  /// Gives each true element of the mask the next of `count` entries. This evaluates the mask, so
  /// that a wrong count is refused by the call that causes it.
  [[nodiscard]] Array deal(const Array& entries, std::int64_t count) const {
    const DType type = position_type(mask_.size());
    const Array seen = scan(Op::add, astype(reshape(mask_, mask_.size()), type), 0);
    eval(seen);
    const std::int64_t trues = seen.size() == 0 ? 0 : astype(seen(-1), int64).item<std::int64_t>();
    check_count(trues, count);
    if (count == 0) return zeros({}, entries.dtype(), entries.device());
    return take(entries, reshape(seen, mask_.shape()) - 1,
                {.axis = first_axis_, .mode = IndexMode::clip});
  }

  const Array& mask_;
  bool adjacent_;
  View region_;
  /// Where the mask's axes start among the region's.
  int first_axis_ = 0;
};

}  // namespace

Array converted(std::string_view caller, const Operand& value, const Array& x) {
  const Operand both[] = {x, value};
  runtime::Device& device = common_device(caller, both);
  const DType given = value.array() != nullptr ? value.array()->dtype() : value.scalar().dtype();
  if (jit::kind_of(given) > jit::kind_of(x.dtype())) {
    fail<TypeError>("{}: the value is {}, but the array is {}; convert one with astype", caller,
                    to_string(given), to_string(x.dtype()));
  }
  return wrap(convert(caller, value, x.dtype(), device));
}

Array fitted(std::string_view caller, const Array& value, const Shape& shape) {
  const jit::Extents own = node_of(value).shape();
  jit::Extents kept = own;
  while (std::ssize(kept) > shape.size() && kept.front() == 1) kept = kept.subspan(1);
  if (Shape both = shape; !jit::broadcast_into(both, kept) || both != shape) {
    fail<ShapeError>("{}: a value of shape {} does not broadcast to the target shape {}", caller,
                     to_string(own), to_string(shape));
  }
  return broadcast_to(kept.size() == own.size() ? value : reshape(value, kept), shape);
}

void settle_checks(const Array& next) {
  Node& node = node_of(next);
  if (node.may_fail() && runtime::Trace::current() == nullptr && node.device().has_values())
    runtime::run_checks(node);
}

void replace(std::string_view caller, Array& handle, Array next) {
  // The new value reads a snapshot, so every other reference is a handle.
  const Node& old = node_of(handle);
  if (old.is_guarded() && stands_for_memory(handle) && runtime::is_writable_loan(old)) {
    fail<ArgumentError>(
        "{}: the update would leave the array's borrowed or arena memory behind; write to that "
        "with eval_into, or update a copy of the handle",
        caller);
  }
  if (runtime::Trace::current() != nullptr && detail::Access::is_captured(handle)) {
    fail<ArgumentError>(
        "{}: a prepared function cannot update an array that it captures; update a copy of the "
        "handle, and return that",
        caller);
  }
  settle_checks(next);
  handle = std::move(next);
}

Array put(View view, const Array& value) {
  if (!view.is_whole()) return view.scatter(Op::positive, value);
  // Anything but a computed value might be a view of other memory.
  return node_of(value).kind() == jit::NodeKind::map ? value : copy(value);
}

Array fitted_to(std::string_view caller, const Array& x, const Operand& value) {
  return fitted(caller, converted(caller, value, x), x.shape());
}

Array updated(const Array& x, Indices indices, const Operand& value, const Combine& combine) {
  if (std::ranges::any_of(indices, is_mask)) {
    if (std::ranges::count_if(indices, holds<Array>) == 1)
      return Masked(x, indices).update(x, value, combine);
    const auto [source, plain] = without_masks(x, indices);
    return restored(updated(source, plain, value, combine), x);
  }
  View view = choose(x, indices, jit::Indexer::set);
  const Array next = combine ? combine(view.build(), value)
                             : fitted("set", converted("set", value, x), view.shape());
  if (jit::is_complex(x.dtype()) && may_repeat(indices) && next.size() > 0) {
    return put_complex(x, indices, next);
  }
  return put(view, next);
}

}  // namespace dsl

void Array::set(std::span<const Index> indices, const Operand& value) & {
  if (dsl::set_at_once(*this, indices, value)) return;
  dsl::replace("set", *this, dsl::updated(*this, indices, value));
}

void Array::set(std::initializer_list<Index> indices, const Operand& value) & {
  set(std::span(indices), value);
}

void Array::set(const Index& index, const Operand& value) & { set(std::span(&index, 1), value); }

}  // namespace ingot
