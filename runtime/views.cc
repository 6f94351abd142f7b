#include "runtime/views.h"

#include "runtime/trace.h"

namespace ingot::runtime {

std::optional<Placement> view_placement(const Node& source, jit::NodeKind kind, jit::Extents shape,
                                        jit::Extents attributes) {
  const Placement* from = source.placement();
  if (from == nullptr || Trace::stands_for_number(source)) return std::nullopt;
  if (kind == jit::NodeKind::reshape) {
    const std::optional<Strides> strides =
        jit::reshaped_strides(source.shape(), from->strides, shape);
    if (!strides) return std::nullopt;
    return Placement{from->storage, from->offset, *strides, true};
  }
  const jit::ViewAttributes view = {attributes, shape.size()};
  Placement result = {from->storage, from->offset, {}, true};
  for (std::size_t k = 0; k < shape.size(); ++k) {
    result.strides.push_back(view.step(k) == 0 ? 0 : view.step(k) * from->strides[view.axis(k)]);
  }
  for (int axis = 0; axis < source.rank() && jit::element_count(shape) > 0; ++axis) {
    result.offset += view.starts()[axis] * from->strides[axis];
  }
  return result;
}

}  // namespace ingot::runtime
