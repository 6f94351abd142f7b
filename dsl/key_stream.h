// The keys that draws use when they are given none.
#pragma once

#include <ingot/random.h>

#include <cstdint>

namespace ingot::random {

class KeyStream {
 public:
  explicit KeyStream(Key seed = Key(0)) : seed_(seed) {}
  Key next();

 private:
  Key seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace ingot::random
