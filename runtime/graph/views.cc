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
  const std::int64_t skipped = jit::element_count(shape) > 0 ? view.offset_on(from->strides) : 0;
  return Placement{from->storage, from->offset + skipped, view.strides_on(from->strides), true};
}

}  // namespace ingot::runtime
