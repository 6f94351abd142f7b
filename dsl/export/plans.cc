#include "dsl/export/plans.h"

#include <map>
#include <ranges>

#include "dsl/prepared/coverage.h"
#include "jit/pipeline.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/support/float_mode.h"

namespace ingot::dsl {
namespace {

using jit::Size;
using runtime::ExportedSlot;
using Words = std::vector<std::int64_t>;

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
      numbers_ = piece_.general_numbers(point, formulas_);
      const jit::Plan plan = jit::make_plan(jit::decode(piece_.tape_with(numbers_)), target);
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
  void add(auto number) { entries_.emplace_back(static_cast<std::int64_t>(number), true); }
  void add_size(Size size) { entries_.emplace_back(formulas_.keep(size), false); }

  void add_pointers() {
    std::size_t next = model_.first_extent();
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
      add_size(numbers_[model_.first_offset() + slot++]);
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
      add_size(scalar >= 0 ? numbers_[model_.first_scalar() + scalar] : size);
    }
  }

  const Piece& piece_;
  const Sample& model_;
  jit::Formulas& formulas_;
  std::vector<Size> numbers_;
  /// Each is a size that the formulas keep, or else a plain number.
  std::vector<std::pair<Size, bool>> entries_;
};

}  // namespace

void plan_version(runtime::Shipment::Version& version, const std::vector<Piece>& pieces,
                  std::size_t arguments) {
  const runtime::IeeeMode mode;
  std::map<std::string, int> kernels;
  const auto number_of = [&](const jit::Kernel& kernel) {
    const auto [entry, is_new] = kernels.try_emplace(identity(kernel), kernels.size());
    if (is_new) version.kernels.push_back(kernel);
    return entry->second;
  };
  std::string plans;
  std::int64_t most_rows = 0;
  Coverage coverage(points_for_piece);
  // The last pieces have the usual sizes, and the driver should come to them first.
  for (const Piece& piece : std::views::reverse(pieces)) {
    coverage.cover(piece.box, [&](const Point& point, jit::Formulas& formulas) {
      const Words words = PlanWriter(piece, formulas).run(point, version.target, number_of);
      most_rows = std::max(most_rows, words[0]);
      std::string bytes;
      for (const std::int64_t word : words) append_signed(bytes, word);
      append_signed(plans, std::ssize(bytes));
      plans += bytes;
    });
  }
  append_signed(version.table, std::ssize(pieces[0].model.pointers));
  append_signed(version.table, static_cast<std::int64_t>(arguments));
  append_signed(version.table, most_rows);
  version.table += plans + '\0';
}

}  // namespace ingot::dsl
