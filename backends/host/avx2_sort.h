// Highway's sort, built for AVX2 alone. Asking its library to avoid AVX-512 would change the choice
// for every other user of Highway in the process.
#pragma once

#include <cstddef>

namespace ingot::host {

/// For unsigned integers of 16 to 128 bits. The processor must have AVX2.
template <class Key>
void sort_with_avx2(Key* keys, std::size_t count);

}  // namespace ingot::host
