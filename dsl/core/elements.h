// Single elements in the host's memory.
#pragma once

#include <ingot/dtype.h>

#include <complex>
#include <string>

namespace ingot::dsl {

/// It holds the value of every element exactly.
using Exact = std::complex<long double>;

Exact value_at(const void* element, DType type);

/// False, with nothing written, if the type cannot hold the value as it is.
bool write_exactly(Exact value, void* element, DType type);

/// The shortest text that tells it from its neighbours.
std::string text_at(const void* element, DType type);

}  // namespace ingot::dsl
