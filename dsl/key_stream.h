// The keys that draws use when they are given none.
#pragma once

#include <ingot/random.h>

#include <cstdint>

namespace ingot::dsl {

class KeyStream {
 public:
  explicit KeyStream(random::Key seed = random::Key(0)) : seed_(seed) {}
  random::Key next();

 private:
  random::Key seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace ingot::dsl
