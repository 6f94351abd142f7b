// Random numbers, computed inside the kernels that use them. An element depends only on the key and
// on its position in row-major order, and a new key never compiles anything.
//
// Under `using namespace ingot`, the POSIX function is `::random()`.
#pragma once

#include <ingot/array.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ingot::random {

/// Names one sequence of random bits. Use each key for one call, and `split` it to get more.
class Key {
 public:
  explicit constexpr Key(std::uint64_t seed) : bits_(seed) {}

  /// The seed that makes this key again.
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  friend bool operator==(Key, Key) = default;

 private:
  std::uint64_t bits_;
};

/// Keys whose sequences are independent of each other and of that of `key`.
[[nodiscard]] std::vector<Key> split(Key key, Integer count = 2);

/// Restarts the keys that calls without one draw from. All threads share them, and the seed is 0 at
/// first.
void seed(std::uint64_t value);

struct Options {
  /// By default the parameters' common type, or float64 if that is not floating.
  std::optional<DType> dtype = {};
  std::optional<Key> key = {};
  std::optional<Device> device = {};
};

/// Evenly spread from `low` up to, but never at, `high`. Parameters broadcast to the shape.
Array uniform(const Operand& low, const Operand& high, const Shape& shape,
              const Options& options = {});

/// Gaussian, with this mean and standard deviation.
Array normal(const Operand& mean, const Operand& deviation, const Shape& shape,
             const Options& options = {});

struct IntegersOptions {
  DType dtype = int64;
  /// Whether `high` itself may be drawn.
  bool endpoint = false;
  std::optional<Key> key = {};
  std::optional<Device> device = {};
};

/// Integers from `low` up to `high`, each as likely as any other to within one part in 2^32.
Array integers(const Scalar& low, const Scalar& high, const Shape& shape,
               const IntegersOptions& options = {});

struct BernoulliOptions {
  std::optional<Key> key = {};
  std::optional<Device> device = {};
};

/// Bools that are true with this probability.
Array bernoulli(const Operand& probability, const Shape& shape,
                const BernoulliOptions& options = {});

}  // namespace ingot::random
