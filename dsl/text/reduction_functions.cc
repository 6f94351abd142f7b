#include <ingot/reductions.h>
#include <ingot/scans.h>

#include "dsl/promotion.h"
#include "dsl/text/axis_functions.h"
#include "dsl/text/convert.h"
#include "dsl/text/options.h"
#include "jit/fail.h"
#include "jit/types.h"

namespace ingot::text {
namespace {

using OptionalAxis = std::optional<std::int64_t>;

template <auto function>
constexpr auto reduction = with_options<function, Axes, bool>;
template <auto function>
constexpr auto total = with_options<function, Axes, std::optional<DType>, bool>;
template <auto function>
constexpr auto search = with_options<function, OptionalAxis, bool>;
template <auto function>
constexpr auto running_total = with_options<function, OptionalAxis, std::optional<DType>, bool>;

/// `ddof` is NumPy's older name for the correction.
template <auto function>
Array spread(const Array& x, const Axes& axis, const std::optional<Scalar>& correction,
             bool keepdims, const std::optional<Scalar>& ddof) {
  if (correction && ddof) fail<ArgumentError>("'correction' and 'ddof' are one thing: give one");
  const Scalar given = correction.value_or(ddof.value_or(0));
  if (jit::is_complex(given.dtype())) fail<TypeError>("the correction must be real");
  return function(x, {axis, dsl::to_double(given), keepdims});
}

}  // namespace

std::vector<Function> reduction_functions() {
  constexpr std::string_view plain = "x, axis=None, *, keepdims=False";
  constexpr std::string_view typed = "x, axis=None, *, dtype=None, keepdims=False";
  constexpr std::string_view corrected =
      "x, axis=None, *, correction=None, keepdims=False, ddof=None";
  // A second argument to these is more often meant as a number to compare with.
  constexpr std::string_view limit = "x, *, axis=None, keepdims=False";
  return {
      {"sum", typed, total<sum>},
      {"prod", typed, total<prod>},
      {"min", limit, reduction<min>, "minimum(a, b) is the smaller of two, element by element"},
      {"max", limit, reduction<max>, "maximum(a, b) is the larger of two, element by element"},
      {"argmin", plain, search<argmin>},
      {"argmax", plain, search<argmax>},
      {"mean", plain, reduction<mean>},
      {"var", corrected, spread<var>},
      {"std", corrected, spread<ingot::std>},
      {"logsumexp", plain, reduction<logsumexp>},
      {"any", plain, reduction<any>},
      {"all", plain, reduction<all>},
      {"count_nonzero", plain, reduction<count_nonzero>},
  };
}

std::vector<Function> scan_functions() {
  constexpr std::string_view typed = "x, axis=None, *, dtype=None, include_initial=False";
  return {
      {"cumulative_sum", typed, running_total<cumulative_sum>},
      {"cumulative_prod", typed, running_total<cumulative_prod>},
      {"cumulative_min", "x, axis=None", with_options<cumulative_min, OptionalAxis>},
      {"cumulative_max", "x, axis=None", with_options<cumulative_max, OptionalAxis>},
      {"diff", "x, n=1, axis=-1, prepend=None, append=None",
       [](const Array& x, std::int64_t n, std::int64_t axis, const Value& prepend,
          const Value& append) {
         charge_arrays(std::max<std::int64_t>(n, 0));
         return diff(x, {axis, n, to_number_or_array(prepend, x), to_number_or_array(append, x)});
       }},
  };
}

}  // namespace ingot::text
