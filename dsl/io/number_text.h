// Numbers as NumPy writes them, whatever the locale.
#pragma once

#include <ingot/dtype.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace ingot::io {

/// The text of one element that stands alone, with every digit that tells it from its neighbours.
std::string scalar_text(std::span<const std::byte> element, DType dtype);

/// The texts of elements shown together: one notation, one width, and points aligned.
std::vector<std::string> aligned_texts(std::span<const std::byte> elements, DType dtype);

}  // namespace ingot::io
