#include "jit/scalar/philox.h"

#include "jit/kernel/value.h"

namespace ingot::jit {
namespace {

constexpr int rounds = 10;
constexpr std::uint32_t multipliers[] = {0xd2511f53, 0xcd9e8d57};
constexpr std::uint32_t key_steps[] = {0x9e3779b9, 0xbb67ae85};

std::uint32_t narrow(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
std::uint64_t widen(std::uint32_t x) { return x; }
Value narrow(Value x) { return convert(x, uint32); }
Value widen(Value x) { return convert(x, uint64); }

template <class Number>
auto split(Number x) {
  return Halves<decltype(narrow(x))>{narrow(x), narrow(x >> 32)};
}

template <class Word>
auto join(Halves<Word> x) {
  return widen(x.high) << 32 | widen(x.low);
}

template <class Number>
Halves<Number> block(Halves<Number> counter, Number whole_key) {
  auto left = split(counter.low);
  auto right = split(counter.high);
  auto key = split(whole_key);
  for (int round = 0; round < rounds; ++round) {
    const auto from_left = split(widen(left.low) * multipliers[0]);
    const auto from_right = split(widen(right.low) * multipliers[1]);
    left = {from_right.high ^ (left.high ^ key.low), from_right.low};
    right = {from_left.high ^ (right.high ^ key.high), from_left.low};
    key = {key.low + key_steps[0], key.high + key_steps[1]};
  }
  return {join(left), join(right)};
}

}  // namespace

Halves<Value> philox(Halves<Value> counter, Value key) { return block(counter, key); }

Halves<std::uint64_t> philox(Halves<std::uint64_t> counter, std::uint64_t key) {
  return block(counter, key);
}

}  // namespace ingot::jit
