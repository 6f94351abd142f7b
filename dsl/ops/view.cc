#include "dsl/ops/view.h"

#include <algorithm>

#include "dsl/ops/primitives.h"
#include "jit/passes/updates.h"
#include "jit/target/target.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/support/graph_lock.h"

namespace ingot::dsl {
namespace {

/// Whether an update and the one before it replace most of a large array. A run of
/// those is best left to one plan, which can take it strip by strip. It ends here, well before a
/// cut, so that each run is the same tape.
bool is_time_step(const Node& before, const Array& value) {
  const std::scoped_lock lock(runtime::graph_lock());
  const jit::Target* const target = before.device().plans_for();
  return before.placement() == nullptr && target != nullptr &&
         before.bytes() >= target->least_strip_bytes() && before.depth < runtime::cut_depth / 4 &&
         before.operands().size() == 2 &&
         jit::is_large_update(std::min(value.size(), before.operands()[1]->size()), before.size());
}

}  // namespace

View::View(const Array& source) : source_(node_of(source)) {
  for (int axis = 0; axis < source_.rank(); ++axis) view().starts.push_back(0);
}

void View::add_axis(int source_axis, std::int64_t extent, std::int64_t step) {
  shape_.push_back(extent);
  view().add_axis(source_axis, step);
}

void View::index_with(int source_axis, const Array& index) {
  check_same_device("index", source_, node_of(index));
  view().indexed_axes.push_back(source_axis);
  indices_.push_back(index);
}

Array View::build() {
  if (indices_.empty()) return wrap(make_node(jit::NodeKind::view, source_, shape_, attributes_));
  jit::check_shape("index", shape_);
  return gather(wrap(NodeRef(source_)), indices_, shape_, attributes_);
}

Array View::scatter(jit::Op op, const Array& value) {
  check_same_device("set", source_, node_of(value));
  if (value.size() == 0) return as_value(wrap(NodeRef(source_)));
  // The update before this one runs now, when the statement that made it has let go of the old
  // array. So each link of a chain of updates can be done in place.
  if (source_.kind() == jit::NodeKind::scatter && runtime::Trace::current() == nullptr &&
      !is_time_step(source_, value))
    runtime::evaluate(source_);
  return dsl::scatter(op, wrap(NodeRef(source_)), value, indices_, attributes_);
}

bool View::is_whole() const {
  if (!indices_.empty() || !std::ranges::equal(shape_, source_.shape())) return false;
  const auto& view = attributes();
  for (int axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] > 1 && (view.axes[axis] != axis || view.steps[axis] != 1)) return false;
  }
  return true;
}

}  // namespace ingot::dsl
