#include "backends/cpu/quick/stitch.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "backends/cpu/quick/vector_ops.h"
#include "jit/support/types.h"

namespace ingot::cpu::quick {
namespace {

using Kind = Step::Kind;
using Steps = std::span<const Step>;

/// Steps that are held back, so that others can pass in front of them.
class Run {
 public:
  explicit Run(std::vector<Step>& program) : program_(program) {}

  [[nodiscard]] bool can_take(const Step& step) const {
    if (!step.lane_bytes) return false;
    // Alone, a precompiled loop takes many more bools at a time.
    if (step.lane_bytes == 0) return reads_result(step);
    return steps_.empty() || step.lane_bytes == steps_[0].lane_bytes;
  }

  void take(const Step& step) { steps_.push_back(step); }

  [[nodiscard]] bool lets_pass(const Step& step) const {
    return !step.is_control() && !step.writes_memory() && step.kind != Kind::fault &&
           !reads_result(step) && std::ranges::none_of(steps_, [&](const Step& held) {
             return std::ranges::count(held.places(), step.out) > 0;
           });
  }

  void end() {
    if (steps_.size() > 1 || (!steps_.empty() && steps_[0].carries))
      program_.push_back({.kind = Kind::stitched, .length = static_cast<int>(steps_.size())});
    program_.insert(program_.end(), steps_.begin(), steps_.end());
    steps_.clear();
  }

 private:
  [[nodiscard]] bool reads_result(const Step& step) const {
    return std::ranges::any_of(steps_, [&](const Step& held) {
      return held.out == step.a || held.out == step.b || held.out == step.c;
    });
  }

  std::vector<Step>& program_;
  std::vector<Step> steps_;
};

void gather(Steps steps, std::vector<Step>& program) {
  Run run(program);
  for (; !steps.empty(); steps = steps.subspan(1 + steps[0].length)) {
    const Step& step = steps[0];
    const bool starts_another = step.lane_bytes > 0;
    if (!run.can_take(step) && (starts_another || !run.lets_pass(step))) run.end();
    if (run.can_take(step)) {
      run.take(step);
      continue;
    }
    const std::size_t position = program.size();
    program.push_back(step);
    gather(step.body(), program);
    program[position].length = static_cast<int>(program.size() - position - 1);
  }
  run.end();
}

/// A result is stored as soon as it is known. But the last may lie on an operand in memory, and by
/// then every operand has been read.
VectorCode code_of(Steps run, const std::vector<Need>& needs, int lanes) {
  VectorCode code(*run[0].lane_bytes, lanes);
  const auto memory = [&](Place place, DType type) {
    return VectorCode::Memory{place, jit::bytes_of(type), needs[place].kind == Need::Kind::cycle};
  };
  std::map<Place, VectorCode::Value> values;
  const auto value_of = [&](Place place, DType type) {
    const auto [found, is_new] = values.try_emplace(place);
    if (is_new) {
      found->second = needs[place].kind == Need::Kind::number ? code.uniform(memory(place, type))
                                                              : code.load(memory(place, type));
    }
    return found->second;
  };
  for (const Step& step : run) {
    std::array<VectorCode::Value, 3> operands = {};
    for (int k = 0; k < info(*step.op).arity; ++k)
      operands[k] =
          value_of(step.places()[k], k == 0 && step.op == jit::Op::select ? bool_ : step.from);
    values[step.out] = add_op(code, step, operands);
    if (needs[step.out].kind != Need::Kind::nothing)
      code.store(memory(step.out, step.to), values[step.out]);
  }
  return code;
}

/// Null if the system refuses.
std::shared_ptr<std::uint8_t> executable_copy(std::span<const std::uint8_t> code) {
  void* const pages =
      mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  std::shared_ptr<std::uint8_t> copy(static_cast<std::uint8_t*>(pages),
                                     [bytes = code.size()](void* own) { munmap(own, bytes); });
  std::memcpy(pages, code.data(), code.size());
  return mprotect(pages, code.size(), PROT_READ | PROT_EXEC) == 0 ? copy : nullptr;
}

/// Ordinary memory, for code that is copied before it runs.
struct Draft final : Xbyak::Allocator {
  std::uint8_t* alloc(std::size_t bytes) override { return new std::uint8_t[bytes]; }
  void free(std::uint8_t* memory) override { delete[] memory; }
  [[nodiscard]] bool useProtect() const override { return false; }
};

}  // namespace

void gather_runs(Program& program, std::vector<Need>& needs) {
  gather(std::exchange(program.steps, {}), program.steps);
  std::vector<int> uses(needs.size());
  const auto count = [&](Steps steps, int each) {
    for (const Step& step : steps) {
      for (const Place place : step.places()) uses[place] += each;
    }
  };
  count(program.steps, 1);
  for (const Step& step : program.steps) {
    if (step.kind != Kind::stitched) continue;
    const Steps run = step.body();
    count(run, -1);
    for (const Step& inner : run) {
      if (uses[inner.out] == 0) needs[inner.out] = {Need::Kind::nothing};
    }
    count(run, 1);
  }
}

bool assemble_runs(Program& program, const std::vector<Need>& needs) {
  constexpr std::size_t first_size = 16 << 10;
  Draft draft;
  Assembler assembler(first_size, Xbyak::AutoGrow, &draft);
  for (Step& step : program.steps) {
    if (step.kind != Kind::stitched) continue;
    step.number = static_cast<std::int64_t>(assembler.getSize());
    code_of(step.body(), needs, program.lanes).assemble(assembler);
  }
  if (assembler.getSize() == 0) return true;
  assembler.ready();
  program.code = executable_copy({assembler.getCode(), assembler.getSize()});
  return program.code != nullptr;
}

}  // namespace ingot::cpu::quick
