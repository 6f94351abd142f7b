// The keys that draws use when they are given none.
#pragma once

#include <ingot/random.h>

#include <cstdint>

namespace ingot::dsl {

class KeyStream {
 public:
  /// It seeds itself from the system at its first use, and again in a forked child.
  KeyStream() = default;
  explicit KeyStream(random::Key seed) : seed_(seed), is_seeded_(true) {}
  random::Key next();

 private:
  random::Key seed_{0};
  bool is_seeded_ = false;
  /// The process that drew the seed, by its `fork_depth`.
  int drawn_in_ = -1;
  std::uint64_t drawn_ = 0;
};

}  // namespace ingot::dsl
