// A caller that needs a row-major result asks for a copy of it, since it cannot know the layout
// that the result would have. If that is row-major anyway, the copy would only hide the value from
// the kernel or the library that could write it directly, so this drops it.
//
//   %1 = exp(%0)         %1 = exp(%0)
//   %2 = copy(%1)   ->   return %1
//   return %2
//
// A scan has a kernel of its own, so assigning it to fresh memory would be such a copy too.
#pragma once

#include "jit/graph/graph.h"

namespace ingot::jit {

Graph drop_needless_copies(Graph graph);

}  // namespace ingot::jit
