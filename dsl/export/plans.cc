#include "dsl/export/plans.h"

#include <deque>
#include <map>
#include <ranges>

#include "jit/pipeline.h"
#include "jit/support/fail.h"
#include "jit/support/formulas.h"
#include "jit/support/interruption.h"
#include "jit/support/types.h"
#include "runtime/support/float_mode.h"

namespace ingot::dsl {
namespace {

using jit::Size;
using runtime::ExportedSlot;
using Words = std::vector<std::int64_t>;

constexpr std::size_t most_plans = 2048;
constexpr std::int64_t points_for_piece = 1 << 18;

void append_signed(std::string& bytes, std::int64_t number) {
  for (; number < -64 || number > 63; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number & 0x7f);
}

/// Plans at one point, and writes that as "backends/cpu/exported/driver.cc" reads it.
class PlanWriter {
 public:
  PlanWriter(const Piece& piece, jit::Formulas& formulas)
      : piece_(piece), model_(piece.model), formulas_(formulas) {}

  Words run(const Point& point, const jit::Target& target,
            const std::function<int(const jit::Kernel&)>& number_of) {
    {
      const jit::Formulas::Recording recording(&formulas_);
      numbers_ = piece_.numbers_at(variables(point));
      const jit::Plan plan = jit::make_plan(jit::decode(general_tape()), target);
      add_pointers();
      add_slots(plan);
      add(std::ssize(plan.launches));
      for (const jit::Launch& launch : plan.launches) add_launch(launch, number_of);
    }
    formulas_.finish();
    Words words;
    formulas_.write(words);
    for (const auto& [size, is_plain] : entries_)
      is_plain ? words.push_back(size.value()) : formulas_.write(size, words);
    return words;
  }

 private:
  /// Comparing them leaves the guards that keep the plan within its piece.
  std::vector<Size> variables(const Point& point) {
    std::vector<Size> sizes;
    for (const Span& span : piece_.box) {
      const Size size = sizes.emplace_back(formulas_.variable(point[sizes.size()]));
      ensure(size >= span.least && size <= span.most && (size - span.least) % span.step == 0,
             "a point in its box");
    }
    return sizes;
  }

  jit::Sizes general_tape() {
    jit::Sizes words(model_.tape.begin(), model_.tape.end());
    for (std::size_t k = 0; const std::int32_t position : model_.outline.sizes)
      words[position] = numbers_[k++];
    return words;
  }

  void add(auto number) { entries_.emplace_back(static_cast<std::int64_t>(number), true); }
  void add_size(Size size) { entries_.emplace_back(formulas_.keep(size), false); }

  void add_pointers() {
    std::size_t next = model_.outline.sizes.size() + model_.sources.size();
    for (const auto& [type, shape] : model_.pointers) {
      add(jit::bytes_of(jit::part_type(type)));
      add(jit::bytes_of(type));
      add(shape.size());
      for (std::size_t axis = 0; axis < shape.size(); ++axis) add_size(numbers_[next++]);
    }
  }

  void add_slots(const jit::Plan& plan) {
    add(model_.sources.size() + plan.slot_bytes.size());
    int slot = 0;
    for (const int source : model_.sources) {
      add(source >= 0 ? ExportedSlot::pointer : ExportedSlot::constant);
      add(source >= 0 ? source : -1 - source);
      add_size(numbers_[model_.outline.sizes.size() + slot++]);
    }
    for (const Size bytes : plan.slot_bytes) {
      add(slot++ == plan.fault_slot ? ExportedSlot::fault : ExportedSlot::temporary);
      add(0);
      add_size(bytes);
    }
  }

  void add_launch(const jit::Launch& launch,
                  const std::function<int(const jit::Kernel&)>& number_of) {
    if (launch.call && launch.call->subplan != nullptr)
      fail<ArgumentError>(
          "export: a loop or a branch on large arrays needs Ingot's runtime; export its body, and "
          "call that");
    if (launch.call)
      fail<ArgumentError>(
          "export: {} is a call of a library, which an object cannot hold; export what comes "
          "before and after it",
          launch.name());
    add(number_of(launch.kernel));
    add(jit::scratch_offsets(launch.kernel).back());
    add_size(launch.groups);
    add_size(launch.work);
    add(launch.slots.size());
    for (const int slot : launch.slots) add(slot);
    add(launch.arguments.size());
    for (const auto& [scalar, size] : launch.arguments) {
      add(scalar >= 0 ? model_.conversions[scalar] : runtime::ExportedNumber::bits);
      add_size(scalar >= 0 ? numbers_[numbers_.size() - model_.scalars.size() + scalar] : size);
    }
  }

  const Piece& piece_;
  const Sample& model_;
  jit::Formulas& formulas_;
  std::vector<Size> numbers_;
  /// Each is a size that the formulas keep, or else a plain number.
  std::vector<std::pair<Size, bool>> entries_;
};

class Search {
 public:
  Search(runtime::Shipment::Version& version, const Sampler& sampler)
      : version_(version), sampler_(sampler) {}

  void cover(const Piece& piece) {
    piece_ = &piece;
    guards_.clear();
    Point typical = first_point(piece.box);
    for (std::size_t axis = 0; const Span& span : piece.box) {
      constexpr std::int64_t unrelated[] = {1009, 761, 347, 211, 101, 67};
      typical[axis] = span[std::clamp<std::int64_t>((unrelated[axis] - span.least) / span.step, 0,
                                                    span.count() - 1)];
      ++axis;
    }
    plan_at(typical);
    std::size_t count = 0;
    all_samples(piece.box, points_for_piece, [&](const Point& point) {
      const std::size_t own = serve(point);
      if (point.empty()) return true;
      // A plan's last point and the next one's first may have others between them.
      const std::size_t axis = count++ % point.size();
      const Span& span = piece.box[axis];
      Point further = point;
      further[axis] =
          span[std::min((point[axis] - span.least) / span.step * 9 / 8 + 1, span.count() - 1)];
      if (count % 8 < point.size()) bisect(point, own, further, axis);
      return true;
    });
  }

  std::string table(std::size_t pointers, std::size_t arguments) const {
    std::string bytes;
    for (const std::size_t number : {pointers, arguments, most_rows_})
      append_signed(bytes, static_cast<std::int64_t>(number));
    return bytes + plans_ + '\0';
  }

 private:
  [[nodiscard]] bool serves(std::size_t plan, const Point& point) const {
    return guards_[plan].solve([&](int number) { return point[number]; }).has_value();
  }

  std::optional<std::size_t> find(const Point& point) {
    if (serves(latest_, point)) return latest_;
    for (std::size_t plan = 0; plan < guards_.size(); ++plan) {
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
    for (std::size_t axis = 0; const Span& span : piece_->box) {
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
    const std::int64_t step = piece_->box[axis].step;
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
    if (++count_ > most_plans) {
      fail<ArgumentError>(
          "export: the function needs more than {} plans, the next for {}; fix a size or narrow "
          "its range, above all one along which it sorts or transforms",
          most_plans, sampler_.describe(point));
    }
    const Words words = PlanWriter(*piece_, guards_.emplace_back())
                            .run(point, version_.target, [&](const jit::Kernel& kernel) {
                              const auto [entry, is_new] =
                                  kernels_.try_emplace(identity(kernel), kernels_.size());
                              if (is_new) version_.kernels.push_back(kernel);
                              return entry->second;
                            });
    latest_ = guards_.size() - 1;
    most_rows_ = std::max<std::size_t>(most_rows_, words[0]);
    std::string bytes;
    for (const std::int64_t word : words) append_signed(bytes, word);
    append_signed(plans_, std::ssize(bytes));
    plans_ += bytes;
  }

  runtime::Shipment::Version& version_;
  const Sampler& sampler_;
  std::map<std::string, int> kernels_;
  std::string plans_;
  std::size_t count_ = 0;
  std::size_t most_rows_ = 0;

  const Piece* piece_ = nullptr;
  /// Of its plans, and which of those served last.
  std::deque<jit::Formulas> guards_;
  std::size_t latest_ = 0;
};

}  // namespace

void plan_version(runtime::Shipment::Version& version, const std::vector<Piece>& pieces,
                  std::size_t arguments, const Sampler& sampler) {
  const runtime::IeeeMode mode;
  Search search(version, sampler);
  // The last pieces have the usual sizes, and the driver should come to them first.
  for (const Piece& piece : std::views::reverse(pieces)) search.cover(piece);
  version.table = search.table(pieces[0].model.pointers.size(), arguments);
}

}  // namespace ingot::dsl
