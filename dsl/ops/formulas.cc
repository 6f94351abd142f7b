#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/fast_math.h>
#include <ingot/formulas.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/apply.h"

namespace ingot {
namespace {

using std::numbers::pi;

/// Two operands as arrays of one type.
struct Pair {
  /// That type is their common one, or what `rule` makes of it.
  Pair(std::string_view caller, const Operand& x1, const Operand& x2,
       DType (*rule)(DType) = nullptr) {
    const Operand both[] = {x1, x2};
    runtime::Device& device = dsl::common_device(caller, both);
    const DType type = rule != nullptr ? rule(dsl::promote(both)) : dsl::promote(both);
    a = dsl::wrap(dsl::convert(caller, x1, type, device));
    b = dsl::wrap(dsl::convert(caller, x2, type, device));
    dsl::Node* const nodes[] = {&dsl::node_of(a), &dsl::node_of(b)};
    dsl::common_shape(caller, nodes);
  }

  Array a;
  Array b;
};

Pair real_pair(std::string_view caller, const Operand& x1, const Operand& x2,
               DType (*rule)(DType) = nullptr) {
  Pair pair(caller, x1, x2, rule);
  dsl::check_ordered(caller, pair.a);
  return pair;
}

Array real_floats(std::string_view caller, const Array& x) {
  dsl::check_ordered(caller, x);
  return astype(x, jit::floating_type(x.dtype()));
}

/// `pi / 180` or its inverse, worked out in the precision of `x` as NumPy does.
Array scaled(const Array& x, double over, double under) {
  if (x.dtype() == float64) return x * (over / under);
  const float ratio = static_cast<float>(over) / static_cast<float>(under);
  return astype(dsl::widened(x) * ratio, x.dtype());
}

}  // namespace

Array fmin(const Operand& x1, const Operand& x2) {
  const auto [a, b] = real_pair("fmin", x1, x2);
  return select(a <= b || b != b, a, b);
}

Array fmax(const Operand& x1, const Operand& x2) {
  const auto [a, b] = real_pair("fmax", x1, x2);
  return select(a >= b || b != b, a, b);
}

Array fmod(const Operand& x1, const Operand& x2) {
  const auto [a, b] =
      real_pair("fmod", x1, x2, [](DType type) { return type == bool_ ? int8 : type; });
  if (jit::is_float(a.dtype())) return copysign(abs(a) % abs(b), a);
  const Array rest = a % b;
  return select(rest != 0 && (a < 0) != (b < 0), rest - b, rest);
}

Array fabs(const Array& x) { return abs(real_floats("fabs", x)); }

Array rint(const Array& x) { return round(astype(x, jit::floating_type(x.dtype()))); }

Array float_power(const Operand& x1, const Operand& x2) {
  const auto [a, b] =
      Pair("float_power", x1, x2, [](DType type) { return result_type(type, float64); });
  return pow(a, b);
}

Array logaddexp2(const Operand& x1, const Operand& x2) {
  const auto [a, b] = real_pair("logaddexp2", x1, x2, jit::floating_type);
  return select(a == b, (a + b) / 2 + 1,
                maximum(a, b) + log1p(exp2(-abs(a - b))) * std::numbers::log2e);
}

Array heaviside(const Operand& x1, const Operand& x2) {
  const auto [a, b] = real_pair("heaviside", x1, x2, jit::floating_type);
  return select(a == 0, b, maximum(sign(a), 0));
}

Array sinc(const Array& x) {
  const Array turned = astype(x, dsl::fraction_type(x.dtype())) * pi;
  return select(turned == 0, 1, sin(turned) / turned);
}

Array deg2rad(const Array& x) { return scaled(real_floats("deg2rad", x), pi, 180); }
Array rad2deg(const Array& x) { return scaled(real_floats("rad2deg", x), 180, pi); }

Array isposinf(const Array& x) { return real_floats("isposinf", x) == INFINITY; }
Array isneginf(const Array& x) { return real_floats("isneginf", x) == -INFINITY; }

Array angle(const Array& z, bool deg) {
  const Array radians = jit::is_complex(z.dtype()) ? atan2(imag(z), real(z)) : atan2(0, z);
  return deg ? radians * (180 / pi) : radians;
}

Array around(const Array& x, Integer decimals) {
  if (jit::is_complex(x.dtype()))
    return dsl::make_complex(around(real(x), decimals), around(imag(x), decimals));
  if (decimals == 0 || (decimals > 0 && !jit::is_float(x.dtype()))) return round(x);
  const FastMath exact(false);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals > 0 ? round(x * scale) / scale : astype(round(x / scale) * scale, x.dtype());
}

Array isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const auto [x, y] = Pair("isclose", a, b, dsl::fraction_type);
  Array close = (abs(x - y) <= options.atol + options.rtol * abs(y) && isfinite(y)) || x == y;
  return options.equal_nan ? close || (isnan(x) && isnan(y)) : close;
}

Array nan_to_num(const Array& x, const NanToNumOptions& options) {
  if (jit::is_complex(x.dtype()))
    return dsl::make_complex(nan_to_num(real(x), options), nan_to_num(imag(x), options));
  if (!jit::is_float(x.dtype())) return dsl::as_value(x);
  const double largest = jit::float_format(x.dtype()).largest;
  return select(isnan(x), options.nan,
                select(x == INFINITY, options.posinf.value_or(largest),
                       select(x == -INFINITY, options.neginf.value_or(-largest), x)));
}

}  // namespace ingot
