#include "dsl/core/placing.h"

#include <ingot/views.h>

#include "runtime/evaluate/evaluate.h"

namespace ingot::dsl {

bool fills_storage(const Node& leaf) {
  return 2 * leaf.bytes() >= leaf.placement()->storage->bytes;
}

Array portable(const Array& x, const runtime::Device& device) {
  runtime::Storage& storage = *runtime::evaluate(node_of(x)).storage;
  const bool as_it_is =
      fills_storage(node_of(x)) || &runtime::nearest_site(storage, device).device() == &device;
  return as_it_is ? x : dense_copy(x);
}

Array with_storage(const Array& x, runtime::Device& device,
                   std::shared_ptr<runtime::Storage> storage) {
  const Node& node = node_of(x);
  runtime::Placement placement = *node.placement();
  placement.storage = std::move(storage);
  return wrap(Node::evaluated(device, node.type(), node.shape(), std::move(placement)));
}

Array dense_copy(const Array& x) {
  Array dense = copy(x);
  runtime::evaluate(node_of(dense));
  return dense;
}

}  // namespace ingot::dsl
