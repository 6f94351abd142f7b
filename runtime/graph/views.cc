#include "runtime/graph/views.h"

#include "runtime/graph/trace.h"

namespace ingot::runtime {

std::optional<Placement> view_placement(const Node& source, jit::Extents shape,
                                        const jit::Attributes& attributes) {
  const Placement* from = source.placement();
  if (from == nullptr || Trace::stands_for_number(source)) return std::nullopt;
  const auto* const view = std::get_if<jit::ViewAttributes>(&attributes);
  if (view == nullptr) {
    const std::optional<Strides> strides =
        jit::reshaped_strides(source.shape(), from->strides, shape);
    if (!strides) return std::nullopt;
    return Placement{from->storage, from->offset, *strides, true};
  }
  const std::int64_t skipped = jit::element_count(shape) > 0 ? view->offset_on(from->strides) : 0;
  return Placement{from->storage, from->offset + skipped, view->strides_on(from->strides), true};
}

}  // namespace ingot::runtime
