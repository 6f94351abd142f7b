// Locking a mutex that is held for far less time than it takes to sleep and to wake.
#pragma once

#include <emmintrin.h>

#include <mutex>

namespace ingot::runtime {

inline void lock_soon(std::mutex& mutex) {
  for (int pauses = 1; pauses <= 64; pauses *= 2) {
    if (mutex.try_lock()) return;
    for (int k = 0; k < pauses; ++k) _mm_pause();
  }
  mutex.lock();
}

}  // namespace ingot::runtime
