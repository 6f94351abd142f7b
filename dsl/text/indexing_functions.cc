// The functions of <ingot/gather.h> in the language.
#include <ingot/gather.h>

#include "dsl/text/access.h"
#include "dsl/text/convert.h"
#include "dsl/text/functions.h"
#include "dsl/text/options.h"

namespace ingot::text {
namespace {

IndexMode index_mode(std::string_view parameter, const Value& mode) {
  return named<IndexMode>(parameter, mode, {"raise", "clip", "wrap"});
}

}  // namespace

std::vector<Function> indexing_functions() {
  return {
      {"take", "x, indices, axis=None, *, mode='raise'",
       [](const Array& x, const Value& indices, std::optional<std::int64_t> axis,
          const Value& mode) {
         return take(x, to_index_array(indices, x.device()),
                     {axis, index_mode("take: the mode", mode)});
       }},
      {"take_along_axis", "x, indices, axis=-1, *, mode='raise'",
       [](const Array& x, const Value& indices, std::int64_t axis, const Value& mode) {
         return take_along_axis(x, to_index_array(indices, x.device()),
                                {axis, index_mode("take_along_axis: the mode", mode)});
       }},
      {"scatter_add", "x, index, value", add_at},
  };
}

}  // namespace ingot::text
