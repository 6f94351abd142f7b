// How the arguments of reductions, scans and stencils reach the library.
#include "tests/dsl/text/helpers.h"

using namespace ingot::testing;

namespace {

ingot::Array matrix() {
  return ingot::array(std::vector{1, 2, 3, 4, 5, 6}, {2, 3}, ingot::Device("reference"));
}

}  // namespace

TEST_CASE("reductions and scans take NumPy's arguments") {
  check_true({"all(sum(m, 0) == [5, 7, 9])",
              "prod(m, axis=(0, 1), dtype=float32, keepdims=True)[0, 0] == 720",
              "max(m, axis=None) - min(m, axis=1)[1] == 2",
              "argmax(m) + argmin(m, axis=1)[0] + count_nonzero(m > 2) == 9",
              "var(m[0], correction=1) + std(m[0], ddof=1) + mean(m) == 5.5",
              "any(logsumexp(m[:1], axis=0) == 3)",
              "all(cumulative_sum(m[0], include_initial=True) == [0, 1, 3, 6])",
              "all(cumulative_prod(m, axis=0)[1] == [4, 10, 18])",
              "all(cumulative_min(m[0]) + cumulative_max(m, axis=1)[1] == [5, 6, 7])",
              "all(diff(m[1], prepend=0, append=[9, 9]) == [4, 1, 1, 3, 0])"},
             {{"m", matrix()}});
}

TEST_CASE("joins, stencils and grids take NumPy's arguments") {
  check_true({"concat([m, m]).shape == (4, 3) and concat((m, m), axis=None).shape == (12,)",
              "all(stack(unstack(m, axis=1), axis=1) == m)",
              "all(roll(m, (1, 1), axis=(0, 1))[0] == [6, 4, 5])",
              "pad(m, 1).shape == pad(m, (1,)).shape == pad(m, ((2, 0),)).shape == (4, 5)",
              "pad(m, (1, 2)).shape == (5, 6) and pad(m, ((1,), (2,))).shape == (4, 7)",
              "all(pad(m[0], (2, 0), 'reflect') == [3, 2, 1, 2, 3])",
              "pad(m, [[1, 0], [0, 2]], constant_values=7)[0, 4] == 7",
              "tile(m, (2, 1)).shape == repeat(m, 2, axis=0).shape == (4, 3)",
              "all(repeat(m[0], [0, 1, 2]) == [2, 3, 3])",
              "sliding_window_view(m, 2, axis=1).shape == (2, 2, 2)",
              "meshgrid(m[0], m[:, 0], indexing='ij')[0].shape == (3, 2)",
              "all(tril(triu(m, 1), k=1) == m * eye(2, 3, 1, device=m.device))"},
             {{"m", matrix()}});
}

TEST_CASE("slips in their arguments name the fix") {
  check_refused({{"sum(m, True)", "'axis' must be an integer"},
                 {"var(m, correction=1, ddof=1)", "give one"},
                 {"concat(m, m, m)", "concat([a, b])"},
                 {"pad(m, 1, mode='mean')", "'wrap', 'symmetric', not 'mean'"},
                 {"pad(m, (1, 2, 3))", "a pair for each axis"},
                 {"pad(m, 1.5)", "the float 1.5"}},
                {{"m", matrix()}});
}
