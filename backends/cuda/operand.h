// The addresses that a library is given.
#pragma once

#include "backends/cuda/libraries.h"

namespace ingot::cuda {

/// Of the element at `offset` in a window's buffer.
Address address_of(const runtime::BufferArgument& buffer, const jit::Window& window,
                   std::int64_t offset);

inline void* pointer(Address address) { return reinterpret_cast<void*>(address); }

/// An operand where it lies, or a copy. The libraries fault on a complex number that is aligned
/// only as its parts are, and refuse int8 that does not start a word.
class Operand {
 public:
  Operand(Libraries& owner, const runtime::BufferArgument& buffer, const jit::Window& window,
          std::size_t alignment, bool is_overwritten = false);

  [[nodiscard]] Address first() const { return first_; }
  [[nodiscard]] void* matrix(std::int64_t problem) const;

 private:
  const jit::Window& window_;
  Address first_;
  runtime::Ref<runtime::Buffer> copy_;
};

}  // namespace ingot::cuda
