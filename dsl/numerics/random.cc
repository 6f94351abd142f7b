// Distributions, as arithmetic on one Philox block for each element.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/random.h>
#include <ingot/views.h>

#include <cmath>
#include <mutex>
#include <numbers>
#include <random>
#include <string>

#include "dsl/core/promotion.h"
#include "dsl/numerics/drawing.h"
#include "dsl/numerics/key_stream.h"
#include "jit/scalar/philox.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/device.h"
#include "runtime/graph/trace.h"
#include "runtime/support/fork.h"

namespace ingot::random {
namespace {

using dsl::node_of;
using Wide = __int128;

/// The high half of the counter, which keeps the uses of one key apart.
enum class Stream : std::uint8_t { elements, split_keys, default_keys };

constexpr std::int64_t most_keys = std::int64_t{1} << 24;

Key derive(Key key, Stream stream, std::uint64_t position) {
  return Key(jit::philox({position, static_cast<std::uint64_t>(stream)}, key.bits()).low);
}

struct DefaultKeys {
  runtime::BriefMutex mutex;
  dsl::KeyStream stream;
};

DefaultKeys& default_keys() {
  static auto* const keys = new DefaultKeys;
  return *keys;
}

Key next_default_key() {
  if (runtime::Trace::current() != nullptr) {
    fail<ArgumentError>(
        "a traced function cannot draw from the default generator, as every call would get the "
        "same numbers; give it a key");
  }
  const std::scoped_lock lock(default_keys().mutex);
  return default_keys().stream.next();
}

Array bits_of(const KeyArgument& given, Device device) {
  if (!given.bits)
    return asarray((given.key ? *given.key : next_default_key()).bits(), uint64, device);
  const Array& bits = *given.bits;
  if (bits.ndim() != 0 || !jit::is_integer(bits.dtype())) {
    fail<TypeError>(
        "random: a key is one integer, not {} of shape {}; use vmap for a batch of keys",
        to_string(bits.dtype()), to_string(bits.shape()));
  }
  return astype(bits.device() == device ? bits : bits.to(device), uint64);
}

void check_count(std::int64_t count) {
  if (count < 0 || count > most_keys)
    fail<ArgumentError>("random.split: the count, {}, is not from 0 to {}", count, most_keys);
}

/// 128 random bits for each element. Make it after the checks, so that a refused call draws no key.
class Bits {
 public:
  Bits(const Shape& shape, const KeyArgument& key, Device device, Stream stream = Stream::elements)
      : position_(reshape(arange(jit::element_count(shape), uint64, device), shape)),
        stream_(asarray(static_cast<int>(stream), uint64, device)),
        key_(bits_of(key, device)) {}

  Array low() const { return half(jit::Op::philox_low); }
  Array high() const { return half(jit::Op::philox_high); }

 private:
  Array half(jit::Op op) const {
    dsl::Node* const operands[] = {&node_of(position_), &node_of(stream_), &node_of(key_)};
    return dsl::wrap(dsl::map_node("random", op, uint64, operands));
  }

  Array position_;
  Array stream_;
  Array key_;
};

DType type_of(const Operand& parameter) {
  return parameter.array() != nullptr ? parameter.array()->dtype() : parameter.scalar().dtype();
}

Array in_type(const Operand& parameter, DType type, Device device) {
  return dsl::wrap(dsl::convert("random", parameter, type, runtime::Device::of(device)));
}

std::optional<double> on_host(const Operand& parameter) {
  if (parameter.array() != nullptr) return std::nullopt;
  return dsl::to_double(parameter.scalar());
}

/// The leading bits of unsigned integers, as exact fractions from 0 up to 1.
Array fraction(const Array& bits, DType type) {
  const int precision = jit::float_format(type).precision;
  const bool wide = type == float64;
  const Array word = wide ? bits : astype(bits, uint32);
  const Array leading =
      astype(word >> (jit::bits_of(word.dtype()) - precision), wide ? int64 : int32);
  return astype(astype(leading, wide ? float64 : float32) * std::ldexp(1.0, -precision), type);
}

/// Box and Muller's transform. The radius comes from the middles of 2^31 or 2^63 equal steps, so it
/// is finite, and reaches 6.6 or 9.4 deviations.
Array standard_normal(const Bits& bits, DType type) {
  const bool wide = type == float64;
  const Array low = bits.low();
  const Array step = wide ? astype(low >> 1, int64) : astype(astype(low, uint32) >> 1, int32);
  const Array tail = (astype(step, type) + 0.5) * (wide ? 0x1p-63 : 0x1p-31);
  const Array turn = fraction(wide ? bits.high() : low >> 32, type);
  return sqrt(log(tail) * -2) * cos(turn * (2 * std::numbers::pi));
}

Array low_word(const Array& x) { return astype(astype(x, uint32), uint64); }

/// `floor(count * f)` for a fraction `f` with at least 32 more bits than `count`, by long
/// multiplication in 32-bit digits from the least significant.
Array below(const Bits& bits, std::uint64_t count) {
  const std::uint32_t count_low = count & UINT32_MAX;
  const std::uint32_t count_high = count >> 32;
  const Array low = bits.low();
  std::vector<Array> digits = {low_word(low), low >> 32};
  if (count_high != 0) digits.push_back(low_word(bits.high()));
  Array carry = asarray(0, uint64, low.device());
  for (const Array& digit : digits) {
    const Array partial = (digit * count_low + low_word(carry)) >> 32;
    carry = count_high == 0 ? partial : partial + digit * count_high + (carry >> 32);
  }
  return carry;
}

Wide whole(const Scalar& bound) {
  if (jit::kind_of(bound.dtype()) > jit::Kind::integer) {
    fail<TypeError>("random.integers: the bounds must be integers, not {}",
                    to_string(bound.dtype()));
  }
  if (bound.dtype() == uint64) return bound.integer();
  return static_cast<std::int64_t>(bound.integer());
}

}  // namespace

Device checked_device(std::string_view caller, const Shape& shape,
                      std::span<const Operand> parameters, std::optional<Device> device) {
  jit::check_shape(caller, shape);
  for (const Operand& parameter : parameters) {
    if (jit::is_complex(type_of(parameter))) {
      fail<TypeError>("{}: the parameters must be real", caller);
    }
    const Array* array = parameter.array();
    if (array == nullptr) continue;
    if (Shape both = shape; !jit::broadcast_into(both, array->shape()) || both != shape) {
      fail<ShapeError>("{}: a parameter of shape {} does not broadcast to shape {}", caller,
                       to_string(array->shape()), to_string(shape));
    }
    if (device && *device != array->device()) {
      fail<DeviceError>("{}: a parameter is on {}, not {}; move it with .to(device)", caller,
                        array->device().name(), device->name());
    }
    device = array->device();
  }
  return device ? *device : default_device();
}

DType floating_result(std::string_view caller, std::span<const Operand> parameters,
                      std::optional<DType> dtype) {
  const DType natural = dsl::promote(parameters);
  const DType type = dtype.value_or(jit::is_float(natural) ? natural : float64);
  if (!jit::is_float(type)) {
    fail<TypeError>("{}: the dtype must be floating, not {}", caller, to_string(type));
  }
  return type;
}

std::vector<Key> split(Key key, Integer count) {
  check_count(count);
  std::vector<Key> keys;
  keys.reserve(count);
  for (std::int64_t k = 0; k < count; ++k) keys.push_back(derive(key, Stream::split_keys, k));
  return keys;
}

Array split(const Array& key, Integer count) {
  check_count(count);
  return astype(Bits(std::int64_t{count}, key, key.device(), Stream::split_keys).low(),
                key.dtype() == int64 ? int64 : uint64);
}

void seed(std::uint64_t value) {
  const std::scoped_lock lock(default_keys().mutex);
  default_keys().stream = dsl::KeyStream(Key(value));
}

Array uniform(const Operand& low, const Operand& high, const Shape& shape, const Options& options) {
  const Operand parameters[] = {low, high};
  const Device device = checked_device("random.uniform", shape, parameters, options.device);
  const DType type = floating_result("random.uniform", parameters, options.dtype);
  if (const auto from = on_host(low), to = on_host(high); from && to) {
    const double largest = jit::float_format(type).largest;
    const bool valid =
        -largest <= *from && *from <= *to && *to <= largest && *to - *from <= largest;
    if (!valid) {
      fail<ArgumentError>("random.uniform: from {} to {} is not a finite, rising range of {}",
                          *from, *to, to_string(type));
    }
  }
  const Array start = in_type(low, type, device);
  const Array stop = in_type(high, type, device);
  const Array unit = fraction(Bits(shape, options.key, device).low(), type);
  const Array value = start + (stop - start) * unit;
  // Rounding can reach the excluded end.
  return select(value == stop, start, value);
}

Array normal(const Operand& mean, const Operand& deviation, const Shape& shape,
             const Options& options) {
  const Operand parameters[] = {mean, deviation};
  const Device device = checked_device("random.normal", shape, parameters, options.device);
  const DType type = floating_result("random.normal", parameters, options.dtype);
  if (const auto spread = on_host(deviation); spread && !(*spread >= 0)) {
    fail<ArgumentError>("random.normal: the standard deviation, {}, must be 0 or more", *spread);
  }
  const DType working = jit::is_half(type) ? float32 : type;
  const Array standard = standard_normal(Bits(shape, options.key, device), working);
  return astype(in_type(mean, working, device) + in_type(deviation, working, device) * standard,
                type);
}

Array exponential(const Operand& scale, const Shape& shape, const Options& options) {
  const Device device = checked_device("random.exponential", shape, {&scale, 1}, options.device);
  const DType type = floating_result("random.exponential", {&scale, 1}, options.dtype);
  if (const auto mean = on_host(scale); mean && !(*mean >= 0))
    fail<ArgumentError>("random.exponential: the scale, {}, must be 0 or more", *mean);
  const DType working = jit::is_half(type) ? float32 : type;
  const Array unit = fraction(Bits(shape, options.key, device).low(), working);
  return astype(in_type(scale, working, device) * (0 - log(1 - unit)), type);
}

Array integers(const Scalar& low, const Scalar& high, const Shape& shape,
               const IntegersOptions& options) {
  const Device device = checked_device("random.integers", shape, {}, options.device);
  const DType type = options.dtype;
  if (!jit::is_integer(type)) {
    fail<TypeError>("random.integers: the dtype must be an integer type, not {}", to_string(type));
  }
  const Wide first = whole(low);
  const Wide last = whole(high) - (options.endpoint ? 0 : 1);
  if (first > last) {
    fail<ArgumentError>("random.integers: there is no integer from {} up to {}", first,
                        whole(high));
  }
  if (first < jit::lowest(type) || last > jit::highest(type)) {
    fail<ArgumentError>("random.integers: the integers from {} to {} do not all fit {}", first,
                        last, to_string(type));
  }
  const Bits bits(shape, options.key, device);
  const Wide count = last - first + 1;
  const Array offset =
      count > UINT64_MAX ? bits.low() : below(bits, static_cast<std::uint64_t>(count));
  return astype(offset, type) + low;
}

Array bernoulli(const Operand& probability, const Shape& shape, const BernoulliOptions& options) {
  const Device device =
      checked_device("random.bernoulli", shape, {&probability, 1}, options.device);
  const std::optional<double> chance = on_host(probability);
  if (chance && (*chance < 0 || *chance > 1 || std::isnan(*chance))) {
    fail<ArgumentError>("random.bernoulli: the probability, {}, is not from 0 to 1", *chance);
  }
  const Array bits = Bits(shape, options.key, device).low();
  if (chance) return bits >> 1 < static_cast<std::uint64_t>(std::ldexp(*chance, 63));
  const DType type = type_of(probability) == float64 ? float64 : float32;
  return fraction(bits, type) < in_type(probability, type, device);
}

}  // namespace ingot::random

ingot::random::Key ingot::dsl::KeyStream::next() {
  if (const int depth = runtime::fork_depth(); !is_seeded_ && drawn_in_ != depth) {
    std::random_device system;
    seed_ = random::Key(std::uniform_int_distribution<std::uint64_t>()(system));
    drawn_in_ = depth;
  }
  return random::derive(seed_, random::Stream::default_keys, drawn_++);
}
