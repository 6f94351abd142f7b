#include "backends/cpu/records.h"

#include <algorithm>
#include <tuple>

#include "jit/support/types.h"

namespace ingot::cpu {

using jit::ValueId;

void Records::find(std::vector<ValueId> loads) {
  std::erase_if(loads, [&](ValueId id) {
    return kernel_.buffers[kernel_[id].target].access != jit::Access::read ||
           values_.form(kernel_[id].operands[0]).kind != jit::LaneForm::Kind::stepped ||
           jit::bytes_of(kernel_[id].type) < 4;
  });
  const auto place = [&](ValueId id, std::int64_t ahead = 0) {
    return std::tuple(kernel_[id].target, kernel_[id].operands[0], kernel_[id].immediate + ahead);
  };
  std::ranges::sort(loads, {}, [&](ValueId id) { return place(id); });
  for (auto first = loads.begin(); first != loads.end(); ++first) {
    const int side = 16 / jit::bytes_of(kernel_[*first].type);
    int count = 1;
    while (count < side && first + count != loads.end() &&
           place(first[count]) == place(*first, count))
      ++count;
    if (count < side || kernel_.lanes < side) continue;
    for (int k = 0; k < side; ++k) run_numbers_[first[k]] = runs_.size();
    runs_.push_back({{first, first + side}});
    first += side - 1;
  }
}

// Interleaving the first half of the rows with the second, log2(side) times, transposes a square.
// It never crosses 16 bytes, so each interleaving is one instruction for each register.
std::vector<Llvm> Records::load_fields(const Run& run, Llvm buffer) {
  const jit::Instruction& first = kernel_[run.members[0]];
  const ValueId address = first.operands[0];
  const int side = static_cast<int>(run.members.size());
  const int lanes = kernel_.lanes;
  Llvm start =
      ir_.offset(first.type, buffer, ir_.add(values_[address], ir_.index(first.immediate)));
  std::vector<Llvm> rows(side);
  for (int lane = 0; lane < lanes; ++lane) {
    Llvm from = ir_.offset(first.type, start, ir_.multiply(ir_.index(lane), values_.step(address)));
    Llvm record = ir_.load(ir_.type(first.type, side), from, jit::bytes_of(first.type));
    Llvm& row = rows[lane % side];
    row = lane < side ? record
                      : ir_.shuffle(row, record, (lane / side + 1) * side, [](int k) { return k; });
  }
  for (int done = 1; done < side; done *= 2) {
    std::vector<Llvm> mixed(side);
    for (int k = 0; k < side; ++k) {
      mixed[k] = ir_.shuffle(rows[k / 2], rows[(k + side) / 2], lanes, [&](int lane) {
        return lane % 2 * lanes + lane / side * side + (k % 2 * side + lane % side) / 2;
      });
    }
    rows = std::move(mixed);
  }
  return rows;
}

Llvm Records::load(ValueId id, Llvm buffer) {
  const auto found = run_numbers_.find(id);
  if (found == run_numbers_.end() || values_.active != nullptr) return nullptr;
  Run& run = runs_[found->second];
  if (run.emitted++ % run.members.size() == 0) run.fields = load_fields(run, buffer);
  return run.fields[std::ranges::find(run.members, id) - run.members.begin()];
}

}  // namespace ingot::cpu
