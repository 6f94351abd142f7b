// The functions of <ingot/gather.h> in the language.
#include <ingot/gather.h>

#include "dsl/text/access.h"
#include "dsl/text/convert.h"
#include "dsl/text/functions.h"
#include "jit/fail.h"

namespace ingot::text {
namespace {

IndexMode index_mode(std::string_view caller, std::string_view name) {
  if (name == "raise") return IndexMode::raise;
  if (name == "clip") return IndexMode::clip;
  if (name == "wrap") return IndexMode::wrap;
  fail<ArgumentError>("{}: the mode is 'raise', 'clip' or 'wrap', not '{}'", caller, name);
}

}  // namespace

std::vector<Function> indexing_functions() {
  return {
      {"take", "x, indices, axis=None, *, mode='raise'",
       [](const Array& x, const Value& indices, std::optional<std::int64_t> axis,
          std::string_view mode) {
         return take(x, to_index_array(indices, x.device()), {axis, index_mode("take", mode)});
       }},
      {"take_along_axis", "x, indices, axis=-1, *, mode='raise'",
       [](const Array& x, const Value& indices, std::int64_t axis, std::string_view mode) {
         return take_along_axis(x, to_index_array(indices, x.device()),
                                {axis, index_mode("take_along_axis", mode)});
       }},
      {"scatter_add", "x, index, value", add_at},
  };
}

}  // namespace ingot::text
