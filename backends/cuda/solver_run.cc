#include "backends/cuda/solver_run.h"

#include "jit/support/types.h"

namespace ingot::cuda {

SolverRun::SolverRun(Libraries& owner, const jit::LibraryCall& call,
                     std::span<const runtime::BufferArgument> buffers)
    : owner_(owner),
      handle_(owner.solver().handle),
      buffers_(buffers),
      type_(call.result.type),
      count_(call.operands[0].problems(2)) {
  statuses = allocate_zeros({int32, {2 * count_ + 1}, {1}});
  not_finite = {statuses[count_], statuses.step};
}

Area SolverRun::allocate(const jit::Window& window) {
  const std::int64_t step = window.strides[0] * jit::bytes_of(window.type);
  areas_.push_back(owner_.device.pool().allocate(window.shape[0] * step));
  return {areas_.back()->memory(), static_cast<std::uint64_t>(step)};
}

Area SolverRun::allocate_zeros(const jit::Window& window) {
  const Area area = allocate(window);
  const auto bytes = static_cast<std::size_t>(areas_.back()->bytes());
  const Context& context = owner_.context;
  context.check(Context::Scope(context)->fill_words(reinterpret_cast<std::uintptr_t>(area.memory),
                                                    bytes, 0, bytes / 4, 1, context.stream()),
                "prepare a factorisation");
  return area;
}

Work SolverRun::work(int size) {
  work_ = {};
  work_ = owner_.device.pool().allocate(std::int64_t{std::max(size, 1)} * jit::bytes_of(type_));
  return {work_->memory(), size};
}

std::optional<SolverRun::Failure> SolverRun::first_failure() const {
  std::vector<std::int32_t> words(2 * count_);
  owner_.device.download(words.data(), {areas_[0]}, std::ssize(words) * jit::bytes_of(int32),
                         runtime::HostMemory::ordinary);
  for (std::int64_t problem = 0; problem < count_; ++problem) {
    if (words[count_ + problem] != 0) return Failure{problem, 0};
    if (words[problem] != 0) return Failure{problem, words[problem]};
  }
  return std::nullopt;
}

}  // namespace ingot::cuda
