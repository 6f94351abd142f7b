// Filters and splines whose every element needs those before it.
#include <ingot/control.h>
#include <ingot/creation.h>
#include <ingot/filters.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>
#include <ingot/signal.h>
#include <ingot/sorting.h>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/known.h"
#include "dsl/ops/positions.h"

namespace ingot {
namespace {

using Pair = std::pair<Array, Array>;

/// Runs `step` along the last axis, from a state of so many zeros. Real coefficients take the two
/// parts of a complex signal apart.
Array along_rows(const Array& x, const Array& coefficients, std::int64_t size,
                 const std::function<Pair(const Array& state, const Array& item)>& step) {
  if (jit::is_complex(x.dtype()) && !jit::is_complex(coefficients.dtype()))
    return dsl::make_complex(along_rows(real(x), coefficients, size, step),
                             along_rows(imag(x), coefficients, size, step));
  const auto along_row = [&](const Array& row) {
    return scan(step, zeros(size, x.dtype(), x.device()), row).second;
  };
  return x.ndim() == 1 ? along_row(x)
                       : reshape(vmap(along_row)(reshape(x, {-1, x.shape()[-1]})), x.shape());
}

/// `y[n] = x[n] - a[0] y[n - 1] - a[1] y[n - 2] - ...`. The latest comes last, so that little waits
/// for it.
Array fed_back(const Array& x, const Array& a) {
  const Array oldest_first = flip(a);
  return along_rows(x, a, a.size(), [&](const Array& past, const Array& item) {
    const Array terms = oldest_first * past;
    const Array next = item - sum(terms(Slice{0, -1})) - terms(-1);
    return Pair(concat({past(Slice{1, {}}), expand_dims(next)}), next);
  });
}

/// In one loop, where the sections hide each other's latency. Each has the transposed form.
Array through_sections(const Array& x, const Array& sos) {
  return along_rows(x, sos, 2 * sos.shape()[0], [&](const Array& state, Array value) {
    std::vector<Array> next;
    for (std::int64_t k = 0; k < sos.shape()[0]; ++k) {
      const Array out = sos(k, 0) * value + state(2 * k);
      next.push_back(sos(k, 1) * value + state(2 * k + 1) - sos(k, 4) * out);
      next.push_back(sos(k, 2) * value - sos(k, 5) * out);
      value = out;
    }
    return Pair(stack(next), value);
  });
}

/// In the precision of a filter's signal, and real if they are.
Array coefficients_for(DType type, const Array& given) {
  return dsl::widened(astype(given, jit::is_complex(given.dtype()) ? type : jit::part_type(type)));
}

Array checked_lead(std::string_view caller, const Array& lead) {
  if (dsl::has_values(lead) && any(lead == 0).item<bool>())
    fail<ArgumentError>("{}: a[0] must not be 0", caller);
  return lead;
}

/// A filter whose `a[0]` is 1, in the precision of its signal.
class Filter {
 public:
  Filter(std::string_view caller, const Array& b, const Array& a, const Array& x)
      : type(dsl::fraction_type(result_type(result_type(b.dtype(), a.dtype()), x.dtype()))) {
    if (b.ndim() > 1 || a.ndim() > 1 || b.size() == 0 || a.size() == 0)
      fail<ShapeError>("{}: coefficients of shapes {} and {} are not two lists", caller,
                       to_string(b.shape()), to_string(a.shape()));
    const Array lead = checked_lead(caller, coefficients_for(type, ravel(a)(0)));
    b_ = coefficients_for(type, ravel(b)) / lead;
    a_ = coefficients_for(type, ravel(a)) / lead;
  }

  /// Along the last axis.
  [[nodiscard]] Array from_rest(const Array& x) const {
    if (x.size() == 0) return x;
    const Array fed = convolve(x, b_, {.padding = PadWidths(b_.size() - 1, 0)});
    return a_.size() == 1 ? fed : fed_back(fed, a_(Slice{1, {}}));
  }

  /// As if the first element had always been there.
  [[nodiscard]] Array from_steady_state(const Array& x) const {
    const Array first = x(ellipsis, Slice{0, 1});
    return from_rest(x - first) + first * (sum(b_) / sum(a_));
  }

  [[nodiscard]] Array rows_of(const Array& x, int axis) const {
    return moveaxis(dsl::widened(astype(x, type)), axis, -1);
  }

  DType type;

 private:
  Array b_;
  Array a_;
};

/// Thomas's way, for the three diagonals and the right side.
Array solve_tridiagonal(const std::array<Array, 4>& rows) {
  const auto eliminate = [](const Pair& above, const std::array<Array, 4>& row) {
    const auto& [lower, middle, upper, side] = row;
    const Array pivot = middle - lower * above.first;
    const Pair next(upper / pivot, (side - lower * above.second) / pivot);
    return std::pair(next, next);
  };
  const auto substitute = [](const Array& below, const Pair& row) {
    const Array next = row.second - row.first * below;
    return Pair(next, next);
  };
  const Pair nothing(zeros_like(rows[0](0)), zeros_like(rows[3](0)));
  return scan(substitute, nothing.second, scan(eliminate, nothing, rows).second, {.reverse = true})
      .second;
}

/// The slope at each knot that makes the second derivative continuous, from the lengths and the
/// slopes of the chords.
Array spline_slopes(const Array& lengths, const Array& chords, bool natural) {
  // An end's own coefficient, its neighbour's, and the right side.
  const auto end = [&](int near, int far) -> std::array<Array, 3> {
    const Array one = ones(1, lengths.dtype(), lengths.device());
    if (natural || lengths.size() == 1) return {2 * one, one, 3 * one * chords(near)};
    if (lengths.size() == 2) return {one, one, 2 * one * chords(near)};
    const Array both = one * (lengths(near) + lengths(far));
    return {one * lengths(far), both,
            ((lengths(near) + 2 * both) * lengths(far) * chords(near) +
             square(lengths(near)) * chords(far)) /
                both};
  };
  const std::array<Array, 3> first = end(0, 1);
  const std::array<Array, 3> last = end(-1, -2);
  const Slice earlier = {0, -1};
  const Slice later = {1, {}};
  const Array none = zeros_like(first[0]);
  return solve_tridiagonal(
      {concat({none, lengths(later), last[1]}),
       concat({first[0], 2 * (lengths(earlier) + lengths(later)), last[0]}),
       concat({first[1], lengths(earlier), none}),
       concat({first[2], 3 * (lengths(later) * chords(earlier) + lengths(earlier) * chords(later)),
               last[2]})});
}

}  // namespace

Array lfilter(const Array& b, const Array& a, const Array& x, Integer axis) {
  const int along = jit::checked_axis("lfilter", axis, x.ndim());
  const Filter filter("lfilter", b, a, x);
  return astype(moveaxis(filter.from_rest(filter.rows_of(x, along)), -1, along), filter.type);
}

Array sosfilt(const Array& sos, const Array& x, Integer axis) {
  constexpr std::int64_t most_sections = 1000;
  constexpr std::int64_t most_in_one_loop = 4;
  if (sos.ndim() != 2 || sos.shape()[1] != 6 || sos.size() == 0 || sos.shape()[0] > most_sections)
    fail<ShapeError>("sosfilt: shape {} is not (sections, 6), with from 1 to {} sections",
                     to_string(sos.shape()), most_sections);
  const int along = jit::checked_axis("sosfilt", axis, x.ndim());
  const DType type = dsl::fraction_type(result_type(sos.dtype(), x.dtype()));
  const Array given = coefficients_for(type, sos);
  const Array sections = given / checked_lead("sosfilt", given(Slice{}, Slice{3, 4}));
  Array rows = moveaxis(dsl::widened(astype(x, type)), along, -1);
  for (std::int64_t first = 0; first < sos.shape()[0] && x.size() > 0; first += most_in_one_loop)
    rows = through_sections(rows, sections(Slice{first, first + most_in_one_loop}));
  return astype(moveaxis(rows, -1, along), type);
}

Array filtfilt(const Array& b, const Array& a, const Array& x, Integer axis) {
  const int along = jit::checked_axis("filtfilt", axis, x.ndim());
  const Filter filter("filtfilt", b, a, x);
  const std::int64_t margin = 3 * std::max(a.size(), b.size());
  if (x.shape()[along] <= margin)
    fail<ShapeError>("filtfilt: the signal has {} samples, and this filter needs more than {}",
                     x.shape()[along], margin);
  const Array rows = filter.rows_of(x, along);
  const Array longer =
      concat({2 * rows(ellipsis, Slice{0, 1}) - rows(ellipsis, Slice{margin, 0, -1}), rows,
              2 * rows(ellipsis, Slice{-1, {}}) - rows(ellipsis, Slice{-2, -2 - margin, -1})},
             {-1});
  const Array both =
      flip(filter.from_steady_state(flip(filter.from_steady_state(longer), {-1})), {-1});
  return astype(moveaxis(both(ellipsis, Slice{margin, -margin}), -1, along), filter.type);
}

Array cubic_spline(const Array& x, const Array& xp, const Array& fp, const SplineOptions& options) {
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() < 2)
    fail<ShapeError>(
        "cubic_spline: points of shapes {} and {} are not two lists of one length, at least 2",
        to_string(xp.shape()), to_string(fp.shape()));
  dsl::check_ordered("cubic_spline", x);
  dsl::check_ordered("cubic_spline", xp);
  const DType type =
      dsl::fraction_type(result_type(result_type(x.dtype(), xp.dtype()), fp.dtype()));
  const Array values = dsl::widened(astype(fp, type));
  const Array knots = astype(xp, jit::part_type(values.dtype()));
  const Array lengths = diff(knots);
  if (dsl::has_values(knots) && !all(lengths > 0).item<bool>())
    fail<ArgumentError>("cubic_spline: the positions of the points must ascend");
  const Array chords = diff(values) / lengths;
  const Array slopes = spline_slopes(lengths, chords, options.natural);

  const Array piece =
      clip(searchsorted(knots, x, {.side = Side::right}) - 1, 0, lengths.size() - 1);
  const auto of_piece = [&](const Array& list) { return dsl::look_up(list, piece); };
  const Array bend = (slopes(Slice{0, -1}) + slopes(Slice{1, {}}) - 2 * chords) / lengths;
  const Array second = (chords - slopes(Slice{0, -1})) / lengths - bend;
  const Array t = astype(x, knots.dtype()) - of_piece(knots);
  return astype(((of_piece(bend / lengths) * t + of_piece(second)) * t + of_piece(slopes)) * t +
                    of_piece(values),
                type);
}

}  // namespace ingot
