#include "dsl/prepared/coverage.h"

#include "jit/support/fail.h"
#include "jit/support/interruption.h"

namespace ingot::dsl {

class Coverage::Search {
 public:
  Search(Coverage& coverage, const Box& box, const Planner& plan)
      : coverage_(coverage), box_(box), plan_(plan), first_(coverage.formulas.size()) {}

  void run() {
    Point typical = first_point(box_);
    for (std::size_t axis = 0; const Span& span : box_) {
      constexpr std::int64_t unrelated[most_sizes] = {1009, 761, 347, 211};
      typical[axis] = span[std::clamp<std::int64_t>((unrelated[axis] - span.least) / span.step, 0,
                                                    span.count() - 1)];
      ++axis;
    }
    plan_at(typical);
    serve(last_point(box_));
    std::size_t count = 0;
    all_samples(box_, coverage_.points_, [&](const Point& point) {
      const std::size_t own = serve(point);
      if (point.empty()) return true;
      // A plan's last point and the next one's first may have others between them.
      const std::size_t axis = count++ % point.size();
      const Span& span = box_[axis];
      Point further = point;
      further[axis] =
          span[std::min((point[axis] - span.least) / span.step * 9 / 8 + 1, span.count() - 1)];
      if (count % 8 < point.size()) bisect(point, own, further, axis);
      return true;
    });
  }

 private:
  bool serves(std::size_t plan, const Point& point) {
    if (!coverage_.formulas[plan].solve([&](int number) { return point[number]; }, changes_))
      return false;
    if (coverage_.visit_) coverage_.visit_(plan, changes_);
    return true;
  }

  std::optional<std::size_t> find(const Point& point) {
    if (serves(latest_, point)) return latest_;
    for (std::size_t plan = first_; plan < coverage_.formulas.size(); ++plan) {
      if (serves(plan, point)) return latest_ = plan;
    }
    return std::nullopt;
  }

  /// The passes make use of coincidences, such as two equal extents. So it first tries a point
  /// nearby that has fewer.
  std::size_t serve(const Point& point) {
    if (const std::optional<std::size_t> plan = find(point)) return *plan;
    jit::allow_interruption();
    Point general = point;
    for (std::size_t axis = 0; const Span& span : box_) {
      for (const std::int64_t distance : {1009, 211, 37, 11, 5, 2, 1}) {
        Point moved = general;
        moved[axis] +=
            (distance + (distance > 5 ? 6 * static_cast<std::int64_t>(axis) : 0)) * span.step;
        if (span.step == 1) moved[axis] |= 1;
        if (moved[axis] <= span.most && !find(moved)) general = moved;
      }
      ++axis;
    }
    plan_at(general);
    if (!find(point)) plan_at(point);
    return latest_;
  }

  void bisect(Point low, std::size_t plan, const Point& high, std::size_t axis) {
    const std::int64_t step = box_[axis].step;
    while (serve(high), !serves(plan, high)) {
      std::int64_t end = high[axis];
      for (Point middle = low; end - low[axis] > step;) {
        middle[axis] = low[axis] + (end - low[axis]) / step / 2 * step;
        (serves(plan, middle) ? low[axis] : end) = middle[axis];
      }
      low[axis] = end;
      plan = serve(low);
    }
  }

  void plan_at(const Point& point) {
    latest_ = coverage_.formulas.size();
    if (latest_ == most_plans) throw Irregular(Irregular::Cause::plans, point);
    plan_(point, coverage_.formulas.emplace_back());
    ensure(serves(latest_, point), "a plan to serve its own point");
  }

  Coverage& coverage_;
  const Box& box_;
  const Planner& plan_;
  /// Of the box's plans, and the one that served last.
  std::size_t first_;
  std::size_t latest_ = 0;
  std::vector<std::int64_t> changes_;
};

void Coverage::cover(const Box& box, const Planner& plan) { Search(*this, box, plan).run(); }

}  // namespace ingot::dsl
