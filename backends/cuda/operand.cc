#include "backends/cuda/operand.h"

#include "jit/support/types.h"
#include "runtime/support/footprint.h"

namespace ingot::cuda {

Address address_of(const runtime::BufferArgument& buffer, const jit::Window& window,
                   std::int64_t offset) {
  return reinterpret_cast<std::uintptr_t>(buffer.memory) + buffer.byte_offset +
         offset * jit::bytes_of(window.type);
}

Operand::Operand(Libraries& owner, const runtime::BufferArgument& buffer, const jit::Window& window,
                 std::size_t alignment, bool is_overwritten)
    : window_(window), first_(address_of(buffer, window, window.offset)) {
  if (!is_overwritten && first_ % alignment == 0) return;
  const runtime::Interval reach =
      runtime::Footprint{{}, jit::bytes_of(window.type), window.shape, window.strides}.reach();
  copy_ = owner.device.pool().allocate(reach.size());
  const auto lowest = reinterpret_cast<std::uintptr_t>(copy_->memory());
  const Context& context = owner.context;
  context.check(Context::Scope(context)->copy_on_device(lowest, first_ + reach.begin, reach.size(),
                                                        context.stream()),
                "copy on the device");
  first_ = lowest - reach.begin;
}

void* Operand::matrix(std::int64_t problem) const {
  return pointer(first_ +
                 (window_.offset_of(problem, 2) - window_.offset) * jit::bytes_of(window_.type));
}

}  // namespace ingot::cuda
