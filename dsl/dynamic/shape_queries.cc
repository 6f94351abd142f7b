// The questions about a shape as programs ask them, which a trace notices. The layers before this
// one call the twins in "dsl/core/array.cc": see <ingot/array.h>.
#include <ingot/array.h>

#include "dsl/core/node.h"
#include "runtime/graph/trace.h"

namespace ingot {
namespace {

const dsl::Node& noticed(const Array& array) {
  runtime::Trace::note_shape_read();
  return dsl::node_of(array);
}

}  // namespace

Shape Array::shape() const { return noticed(*this).shape(); }
std::int64_t Array::size() const { return noticed(*this).size(); }
std::size_t Array::bytes() const { return noticed(*this).bytes(); }

}  // namespace ingot
