// The functions of <ingot/random.h> in the language, with NumPy's parameters. A key is a host
// integer.
#include <ingot/random.h>
#include <ingot/views.h>

#include "dsl/text/confinement.h"
#include "dsl/text/functions.h"

namespace ingot::text {
namespace {

using Size = const std::optional<Shape>&;
using OptionalKey = std::optional<Whole>;
using OptionalDevice = std::optional<Device>;

random::Key to_key(Whole key) { return random::Key(static_cast<std::uint64_t>(key.value())); }

std::optional<random::Key> to_key(OptionalKey key) {
  if (key) return to_key(*key);
  Confinement* const confinement = Confinement::current();
  return confinement != nullptr ? std::optional(confinement->keys().next()) : std::nullopt;
}

Shape shape_of(const Operand& x) { return x.array() != nullptr ? x.array()->shape() : Shape(); }

template <auto distribution>
Array draw(const Operand& a, const Operand& b, Size size, std::optional<DType> dtype,
           OptionalKey key, OptionalDevice device) {
  return distribution(a, b, size ? *size : broadcast_shapes({shape_of(a), shape_of(b)}),
                      {dtype, to_key(key), device});
}

Array integers(const Scalar& low, const std::optional<Scalar>& high, Size size, DType dtype,
               bool endpoint, OptionalKey key, OptionalDevice device) {
  return random::integers(high ? low : Scalar(0), high.value_or(low), size.value_or(Shape()),
                          {dtype, endpoint, to_key(key), device});
}

Array bernoulli(const Operand& probability, Size size, OptionalKey key, OptionalDevice device) {
  return random::bernoulli(probability, size.value_or(shape_of(probability)),
                           {to_key(key), device});
}

Value split(Whole key, std::int64_t count) {
  Sequence::check_size(std::max<std::int64_t>(count, 0));
  std::vector<Value> keys;
  for (const random::Key each : random::split(to_key(key), count)) {
    keys.emplace_back(Whole(each.bits()));
  }
  return tuple(std::move(keys));
}

None seed(Whole value) {
  if (Confinement* const confinement = Confinement::current()) {
    confinement->keys() = dsl::KeyStream(to_key(value));
  } else {
    random::seed(to_key(value).bits());
  }
  return {};
}

}  // namespace

std::vector<Function> random_functions() {
  return {
      {"random.uniform", "low=0, high=1, size=None, dtype=None, *, key=None, device=None",
       draw<random::uniform>},
      {"random.normal", "loc=0, scale=1, size=None, dtype=None, *, key=None, device=None",
       draw<random::normal>},
      {"random.integers",
       "low, high=None, size=None, dtype=int64, endpoint=False, *, key=None, device=None",
       integers},
      {"random.bernoulli", "p=0.5, size=None, *, key=None, device=None", bernoulli},
      {"random.split", "key, count=2", split},
      {"random.seed", "seed", seed},
  };
}

}  // namespace ingot::text
