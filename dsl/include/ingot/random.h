// Random numbers are computed inside the kernels that use them. An element depends only on the key
// and on its position in row-major order, and a new key never compiles anything.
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
/// The same for a key whose bits are an integer array of rank 0. It gives a vector of int64
/// for an int64, and otherwise of uint64.
[[nodiscard]] Array split(const Array& key, Integer count = 2);

/// What a draw takes for its key: none, a `Key`, or an integer array of rank 0 with a key's bits.
/// The last can be the argument of a traced function, be carried by a loop, or differ within a
/// batch.
struct KeyArgument {
  KeyArgument() = default;
  KeyArgument(std::nullopt_t /*none*/) {}
  KeyArgument(Key key) : key(key) {}
  KeyArgument(std::optional<Key> key) : key(key) {}
  KeyArgument(const Array& bits) : bits(bits) {}

  std::optional<Key> key;
  std::optional<Array> bits;
};

/// Restarts the keys that calls without one draw from. All threads share them. Until it is called,
/// they differ in each process.
void seed(std::uint64_t value);

struct Options {
  /// By default the parameters' common type, or float64 if that is not floating.
  std::optional<DType> dtype = {};
  KeyArgument key = {};
  std::optional<Device> device = {};
};

/// Evenly spread from `low` up to, but never at, `high`. Parameters broadcast to the shape.
Array uniform(const Operand& low, const Operand& high, const Shape& shape,
              const Options& options = {});

/// Gaussian, with this mean and standard deviation.
Array normal(const Operand& mean, const Operand& deviation, const Shape& shape,
             const Options& options = {});

/// Waiting times, with this mean.
Array exponential(const Operand& scale, const Shape& shape, const Options& options = {});

// The next ones work in float64, and evaluate their parameters to check them. Counts are int64.

/// Two exponential tails about `loc`.
Array laplace(const Operand& loc, const Operand& scale, const Shape& shape,
              const Options& options = {});
/// The distribution whose running total is the sigmoid.
Array logistic(const Operand& loc, const Operand& scale, const Shape& shape,
               const Options& options = {});
/// The distribution of the greatest of many draws.
Array gumbel(const Operand& loc, const Operand& scale, const Shape& shape,
             const Options& options = {});
/// An exponential variate to the power `1 / a`.
Array weibull(const Operand& a, const Shape& shape, const Options& options = {});
/// The gamma distribution, whose mean is the product of its two parameters.
Array gamma(const Operand& k, const Operand& scale, const Shape& shape,
            const Options& options = {});
/// Fractions whose mean is `a / (a + b)`.
Array beta(const Operand& a, const Operand& b, const Shape& shape, const Options& options = {});
/// The sum of so many squared Gaussians.
Array chisquare(const Operand& df, const Shape& shape, const Options& options = {});
/// Student's distribution, with so many degrees of freedom.
Array standard_t(const Operand& df, const Shape& shape, const Options& options = {});
/// The trials up to the first success, and that one.
Array geometric(const Operand& p, const Shape& shape, const Options& options = {});
/// Counts of events, with this mean.
Array poisson(const Operand& lam, const Shape& shape, const Options& options = {});
/// The successes in `n` trials, each with the probability `p`.
Array binomial(const Operand& n, const Operand& p, const Shape& shape, const Options& options = {});
/// Lists of fractions that add up to 1, along one more axis.
Array dirichlet(const Array& alpha, const Shape& shape, const Options& options = {});
/// Gaussian vectors with this mean and covariance, along one more axis.
Array multivariate_normal(const Array& mean, const Array& cov, const Shape& shape,
                          const Options& options = {});

struct IntegersOptions {
  DType dtype = int64;
  /// Whether `high` itself may be drawn.
  bool endpoint = false;
  KeyArgument key = {};
  std::optional<Device> device = {};
};

/// Integers from `low` up to `high`, each as likely as any other to within one part in 2^32.
/// Outside C++, one bound alone means from 0 up to it.
Array integers(const Scalar& low, const Scalar& high, const Shape& shape,
               const IntegersOptions& options = {});

struct BernoulliOptions {
  KeyArgument key = {};
  std::optional<Device> device = {};
};

/// Bools that are true with this probability.
Array bernoulli(const Operand& probability, const Shape& shape,
                const BernoulliOptions& options = {});

struct PermutationOptions {
  Integer axis = 0;
  KeyArgument key = {};
};

/// `x` in a random order along an axis. Outside C++, an integer stands for `arange` of it.
Array permutation(const Array& x, const PermutationOptions& options = {});

struct ChoiceOptions {
  /// Whether an entry may be drawn more than once.
  bool replace = true;
  /// The probability of each entry. Unless it is traced, it is evaluated, to check that they add up
  /// to 1.
  std::optional<Array> p = {};
  Integer axis = 0;
  KeyArgument key = {};
};

/// Entries drawn from along an axis of `x`, which the shape replaces. Outside C++, an integer
/// stands for `arange` of it.
Array choice(const Array& x, const Shape& shape, const ChoiceOptions& options = {});

}  // namespace ingot::random
