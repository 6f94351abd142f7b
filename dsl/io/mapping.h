// Files as borrowed memory, which the system pages in and out.
#pragma once

#include <ingot/borrow.h>

#include <memory>

#include "dsl/io/file.h"

namespace ingot::io {

/// A whole file. It stays mapped for as long as any of its arrays lives.
struct Mapping {
  std::shared_ptr<void> memory;
  bool is_writable;

  [[nodiscard]] Array array_at(std::size_t start, const Shape& shape, DType dtype,
                               const Layout& layout = row_major) const;
};

Mapping map_to_read(const InputFile& file);

}  // namespace ingot::io
