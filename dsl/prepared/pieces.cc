#include "dsl/prepared/pieces.h"

#include <cmath>
#include <deque>

#include "jit/support/fail.h"
#include "jit/support/interruption.h"

namespace ingot::dsl {
namespace {

constexpr std::size_t most_pieces = 256;
/// The periods with which a function's extents may repeat, as those of `x[::2]` do.
constexpr std::int64_t steps[] = {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32};

/// Wide enough for the factors and the values of a polynomial that will turn out not to fit.
using Wide = __int128;

class Divider {
 public:
  explicit Divider(Sampler& sampler) : sampler_(sampler) {}

  std::vector<Piece> run(const Box& range) {
    std::vector<Piece> pieces;
    for (left_ = {range}; !left_.empty();) {
      Box box = std::move(left_.front());
      left_.pop_front();
      if (std::optional<Piece> piece = carve(box)) pieces.push_back(std::move(*piece));
      if (pieces.size() + left_.size() > most_pieces)
        throw Irregular(Irregular::Cause::pieces, first_point(box));
    }
    return pieces;
  }

 private:
  /// Through the first three values of each span. Nothing if those are not one expression.
  std::optional<Piece> fit(const Box& box) {
    Piece piece = {box, sampler_.at(first_point(box))};
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < box.size(); ++axis) count *= 3;
    std::vector<std::vector<Wide>> values(count, std::vector<Wide>(piece.model.numbers.size()));
    for (std::size_t term = 0; term < count; ++term) {
      Point point;
      for (std::size_t rest = term; const Span& span : box)
        point.push_back(span[static_cast<int>(std::exchange(rest, rest / 3) % 3)]);
      if (!std::ranges::equal(point, box, std::less_equal<>(), {}, &Span::most)) continue;
      const Sample sample = sampler_.at(point);
      if (sample.structure != piece.model.structure) return std::nullopt;
      values[term].assign(sample.numbers.begin(), sample.numbers.end());
    }
    for (std::size_t stride = 1; const Span& span : box) {
      for (std::size_t term = 0; term < count; ++term) {
        for (std::size_t k = 0; term / stride % 3 == 0 && k < values[term].size(); ++k)
          interpolate(span, values[term][k], values[term + stride][k],
                      values[term + 2 * stride][k]);
      }
      stride *= 3;
    }
    for (const std::vector<Wide>& row : values) piece.factors.emplace_back(row.begin(), row.end());
    return piece;
  }

  /// Turns the values at the first three points into the factors of 1, t and t^2.
  static void interpolate(const Span& span, Wide& a, Wide& b, Wide& c) {
    const Wide t = span.least / span.step;
    c = span.count() > 2 ? (c - 2 * b + a) / 2 : 0;
    b = span.count() > 1 ? b - a - c * (2 * t + 1) : 0;
    a -= (b + c * t) * t;
  }

  bool holds(const Piece& piece, const Point& point) {
    jit::allow_interruption();
    const Sample sample = sampler_.at(point);
    if (sample.structure != piece.model.structure) return false;
    const std::vector<Wide> numbers =
        piece.numbers_at(std::vector<Wide>(point.begin(), point.end()));
    return sample.has_numbers({numbers.begin(), numbers.end()});
  }

  /// The last value along one axis, from the box's first point, up to which one polynomial holds.
  std::int64_t reach(const Box& box, std::size_t axis, std::int64_t step) {
    Box line = box;
    for (Span& span : line) span.most = span.least;
    const Span& span = line[axis] = {box[axis].least, box[axis].most, step};
    const std::optional<Piece> piece = fit(line);
    Point point = first_point(box);
    const auto holds_at = [&](std::int64_t position) {
      point[axis] = span[position];
      return holds(*piece, point);
    };
    if (!piece) return span.least;
    std::int64_t good = 0;
    for (const std::int64_t value : span.telling_values()) {
      std::int64_t bad = (value - span.least) / step;
      if (holds_at(bad)) {
        good = bad;
        continue;
      }
      while (bad - good > 1) (holds_at((good + bad) / 2) ? good : bad) = (good + bad) / 2;
      // Any three points lie on a parabola.
      return good < 3 ? span.least : span[good];
    }
    return span.most;
  }

  /// Cuts the box down to what one polynomial may cover, and leaves the rest for later.
  std::optional<Piece> carve(Box& box) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      const Span whole = box[axis];
      Span best = {whole.least, whole.least, whole.step};
      for (const std::int64_t factor : steps) {
        const std::int64_t step = whole.step * factor;
        if (best.most == whole.most || (factor > 1 && (whole.most - whole.least) / step < 4)) break;
        const std::int64_t end = reach(box, axis, step);
        if (end - whole.least > 2 * (best.most - whole.least) + (factor > 1 ? 4 * step : 0))
          best = {whole.least, end, step};
      }
      const auto leave = [&](Span span) {
        box[axis] = span;
        if (span.least <= span.most) left_.push_back(box);
      };
      for (std::int64_t first = whole.least + whole.step; first < whole.least + best.step;
           first += whole.step)
        leave({first, best.most, best.step});
      leave({best.most + whole.step, whole.most, whole.step});
      box[axis] = best;
    }
    std::optional<Piece> piece = fit(box);
    Point odd = first_point(box);
    if (piece && all_samples(box, sampler_.witnesses(),
                             [&](const Point& point) { return holds(*piece, odd = point); }))
      return piece;

    const auto open = std::ranges::count_if(box, [](const Span& span) { return span.count() > 1; });
    if (open == 0) throw Irregular(Irregular::Cause::traces_differ, odd);
    Span& widest = *std::ranges::max_element(box, {}, &Span::count);
    const Span whole = widest;
    // With several sizes, what is odd is mostly where all are small.
    const std::int64_t middle =
        open > 1
            ? static_cast<std::int64_t>(std::sqrt(whole.count() - 1))
            : std::max<std::int64_t>((odd[&widest - box.data()] - whole.least) / whole.step, 1);
    widest.most = whole[middle - 1];
    left_.push_back(box);
    widest = {whole[middle], whole.most, whole.step};
    left_.push_back(box);
    return std::nullopt;
  }

  Sampler& sampler_;
  std::deque<Box> left_;
};

}  // namespace

std::vector<jit::Size> Piece::general_numbers(const Point& point, jit::Formulas& formulas) const {
  std::vector<jit::Size> sizes;
  for (const Span& span : box) {
    const jit::Size size = sizes.emplace_back(formulas.variable(point[sizes.size()]));
    // Comparing it leaves the guards.
    ensure(size >= span.least && size <= span.most && (size - span.least) % span.step == 0,
           "a point in its box");
  }
  return numbers_at(sizes);
}

jit::Sizes Piece::tape_with(const std::vector<jit::Size>& numbers) const {
  jit::Sizes words(model.tape.begin(), model.tape.end());
  for (std::size_t k = 0; const std::int32_t position : model.outline.sizes)
    words[position] = numbers[k++];
  return words;
}

std::vector<Piece> divide_into_pieces(Sampler& sampler, const Box& range) {
  return Divider(sampler).run(range);
}

}  // namespace ingot::dsl
