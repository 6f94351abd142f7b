// The functions of <cmath>, <complex> and <bit> that are not operations of Ingot's, in terms of those
// that are. ingot-lift reads this before the user's file, and inlines them under their C names.
#pragma clang system_header

template <class T, bool is_float = (T(0.5) != 0)>
struct IngotLibrary {
  static constexpr int width = 8 * sizeof(T);

  static int popcount(T x) {
    constexpr T ones = ~T(0);
    x -= (x >> 1) & ones / 3;
    x = (x & ones / 5) + ((x >> 2) & ones / 5);
    return T(((x + (x >> 4)) & ones / 17) * (ones / 255)) >> (width - 8);
  }
  static int parity(T x) { return popcount(x) & 1; }
  static int ctz(T x) { return popcount(~x & (x - 1)); }
  static int clz(T x) {
    for (int step = 1; step < width; step *= 2) x |= x >> step;
    return popcount(~x);
  }
  static T bswap32(T x) { return bswap64(x); }
  static T bswap64(T x) {
    T turned = 0;
    for (int bit = 0; bit < width; bit += 8) turned = turned << 8 | (x >> bit & 255);
    return turned;
  }
};

template <class T>
struct IngotLibrary<T, true> {
  using Complex = decltype(__builtin_complex(T(), T()));
  static constexpr bool is_single = sizeof(T) == 4;
  static constexpr T infinity = __builtin_inf();
  static constexpr T least_normal = is_single ? __FLT_MIN__ : __DBL_MIN__;

#define INGOT_IN_T(name) \
  template <class... Rest> \
  static T name##_(T x, Rest... rest) { \
    if constexpr (is_single) return __builtin_##name##f(x, rest...); \
    else return __builtin_##name(x, rest...); \
  }
  INGOT_IN_T(fabs) INGOT_IN_T(trunc) INGOT_IN_T(rint) INGOT_IN_T(copysign) INGOT_IN_T(fmod)
  INGOT_IN_T(sqrt) INGOT_IN_T(hypot) INGOT_IN_T(exp) INGOT_IN_T(log) INGOT_IN_T(log1p)
  INGOT_IN_T(sin) INGOT_IN_T(cos) INGOT_IN_T(sinh) INGOT_IN_T(cosh) INGOT_IN_T(atan2) INGOT_IN_T(asinh)
#undef INGOT_IN_T

  static T fmin(T a, T b) { return b < a || a != a ? b : a; }
  static T fmax(T a, T b) { return b > a || a != a ? b : a; }
  static T fdim(T a, T b) { return a <= b ? 0 : a - b; }
  static T round(T x) {
    const T whole = trunc_(x);
    return fabs_(x - whole) >= T(0.5) ? whole + copysign_(1, x) : whole;
  }
  static long lround(T x) { return round(x); }
  static long llround(T x) { return round(x); }
  static long lrint(T x) { return rint_(x); }
  static long llrint(T x) { return rint_(x); }
  static T modf(T x, T& whole) {
    whole = trunc_(x);
    return copysign_(x == whole ? 0 : x - whole, x);
  }
  // Modulo twice the divisor, the nearest multiple is 0, 1 or 2 of them, and ties go to an even one.
  static T remainder(T x, T y) {
    y = fabs_(y);
    T rest = fabs_(fmod_(x, y + y));
    if (rest > y - rest) rest = rest - y >= y - (rest - y) ? rest - y - y : rest - y;
    return __builtin_signbit(x) ? -rest : rest;
  }

  static bool isnormal(T x) { return fabs_(x) >= least_normal && fabs_(x) < infinity; }
  static int fpclassify(T x) { return x != x ? 0 : fabs_(x) == infinity ? 1 : x == 0 ? 2 : isnormal(x) ? 4 : 3; }
  static bool isgreater(T a, T b) { return a > b; }
  static bool isgreaterequal(T a, T b) { return a >= b; }
  static bool isless(T a, T b) { return a < b; }
  static bool islessequal(T a, T b) { return a <= b; }
  static bool islessgreater(T a, T b) { return a < b || a > b; }
  static bool isunordered(T a, T b) { return a != a || b != b; }

  static constexpr int digits = is_single ? 23 : 52;
  static constexpr int bias = is_single ? 127 : 1023;
  static int exponent_field(T x) {
    if constexpr (is_single) return __builtin_bit_cast(unsigned, x) >> digits & 255;
    else return __builtin_bit_cast(unsigned long, x) >> digits & 2047;
  }
  /// For a normal result.
  static T two_to(int n) {
    if constexpr (is_single) return __builtin_bit_cast(T, unsigned(n + bias) << digits);
    else return __builtin_bit_cast(T, (unsigned long)(n + bias) << digits);
  }
  static bool has_exponent(T x) { return x != 0 && fabs_(x) < infinity; }
  static int exponent_of(T x) {
    return fabs_(x) < least_normal ? exponent_field(x * two_to(digits)) - bias - digits : exponent_field(x) - bias;
  }
  static int ilogb(T x) { return has_exponent(x) ? exponent_of(x) : fabs_(x) == infinity ? __INT_MAX__ : -__INT_MAX__ - 1; }
  static T logb(T x) { return has_exponent(x) ? exponent_of(x) : x == 0 ? -infinity : fabs_(x); }
  static T frexp(T x, int& exponent) {
    exponent = has_exponent(x) ? exponent_of(x) + 1 : 0;
    const int half = exponent / 2;
    return x * two_to(-half) * two_to(half - exponent);
  }
  // The first product is exact, so the result rounds once.
  static T ldexp(T x, int n) {
    int exponent = 0;
    const T fraction = frexp(x, exponent);
    constexpr int most = bias + digits + 4;
    exponent += n < -4 * bias ? -4 * bias : n > 4 * bias ? 4 * bias : n;
    exponent = exponent < -most ? -most : exponent > most ? most : exponent;
    return fraction * two_to(exponent / 2) * two_to(exponent - exponent / 2);
  }
  static T scalbn(T x, int n) { return ldexp(x, n); }
  static T tgamma(T x) {
    const T whole = trunc_(x);
    if (x == 0) return 1 / x;
    if (x < 0 && x == whole) return __builtin_nan("");
    T product = 1;
    while (x >= 2 && x < 200) product *= --x;
    const T size = product * T(__builtin_exp(__builtin_lgamma(x)));
    return x < 0 && fmod_(whole, 2) == 0 ? -size : size;
  }

  static Complex make(T re, T im) { return {re, im}; }
  static bool is_infinite(Complex z) { return fabs_(__real__ z) == infinity || fabs_(__imag__ z) == infinity; }
  static bool is_lost(Complex z) { return __real__ z != __real__ z && __imag__ z != __imag__ z; }
  /// An infinity as a finite number in the same direction, and any other with its NaNs as zeros.
  static Complex direction(Complex z) {
    const auto part = [&](T x) { return is_infinite(z) ? copysign_(fabs_(x) == infinity, x) : x != x ? copysign_(0, x) : x; };
    return make(part(__real__ z), part(__imag__ z));
  }
  static Complex product(Complex a, Complex b) {
    return make(__real__ a * __real__ b - __imag__ a * __imag__ b, __real__ a * __imag__ b + __imag__ a * __real__ b);
  }
  // As in C, an infinite factor gives an infinite result even where the formula gives NaN twice.
  static Complex multiply(Complex a, Complex b) {
    Complex z = product(a, b);
    if (is_lost(z)) {
      if (is_infinite(a) || is_infinite(b)) z = product(direction(a), direction(b)) * infinity;
    }
    return z;
  }
  // Smith's method, which divides by the larger part first so that nothing overflows early.
  static Complex quotient(T a, T b, T c, T d) {
    const bool turned = fabs_(c) < fabs_(d);
    const T large = turned ? d : c;
    const T small = turned ? c : d;
    const T ratio = small / large;
    const T scale = small * ratio + large;
    return turned ? make((a * ratio + b) / scale, (b * ratio - a) / scale) : make((b * ratio + a) / scale, (b - a * ratio) / scale);
  }
  static Complex divide(Complex a, Complex b) {
    Complex z = quotient(__real__ a, __imag__ a, __real__ b, __imag__ b);
    if (is_lost(z)) {
      const Complex along = product(direction(a), conj(direction(b)));
      if (b == 0) z = a * copysign_(infinity, __real__ b);
      else if (is_infinite(a) != is_infinite(b) && !is_lost(a) && !is_lost(b)) z = along * (is_infinite(a) ? infinity : 0);
    }
    return z;
  }

  static Complex conj(Complex z) { return make(__real__ z, -__imag__ z); }
  static Complex times_i(Complex z) { return make(-__imag__ z, __real__ z); }
  static Complex over_i(Complex z) { return make(__imag__ z, -__real__ z); }
  static T cabs(Complex z) { return hypot_(__real__ z, __imag__ z); }
  static T carg(Complex z) { return atan2_(__imag__ z, __real__ z); }
  static Complex cproj(Complex z) { return is_infinite(z) ? make(infinity, copysign_(0, __imag__ z)) : z; }
  static Complex cexp(Complex z) {
    const T size = exp_(__real__ z);
    if (size == 0 && !(fabs_(__imag__ z) < infinity)) return make(0, 0);
    return make(size * cos_(__imag__ z), __imag__ z == 0 ? __imag__ z : size * sin_(__imag__ z));
  }
  static Complex clog(Complex z) { return make(log_(cabs(z)), carg(z)); }
  static Complex cpow(Complex z, Complex power) { return cexp(multiply(power, clog(z))); }
  static Complex csqrt(Complex z) {
    const T larger = sqrt_(T(0.5) * fabs_(__real__ z) + cabs(z * T(0.5)));
    const T smaller = larger == 0 ? 0 : fabs_(__imag__ z) / (2 * larger);
    return __real__ z >= 0 ? make(larger, copysign_(smaller, __imag__ z)) : make(smaller, copysign_(larger, __imag__ z));
  }
  static Complex csinh(Complex z) { return make(sinh_(__real__ z) * cos_(__imag__ z), cosh_(__real__ z) * sin_(__imag__ z)); }
  static Complex ccosh(Complex z) { return make(cosh_(__real__ z) * cos_(__imag__ z), sinh_(__real__ z) * sin_(__imag__ z)); }
  static Complex ctanh(Complex z) {
    const T x = __real__ z;
    const T sine = sin_(__imag__ z);
    const T cosine = cos_(__imag__ z);
    if (fabs_(x) > 20) return make(copysign_(1, x), 4 * sine * cosine * exp_(-2 * fabs_(x)));
    const T growth = sinh_(x);
    return make(growth * cosh_(x), sine * cosine) / (growth * growth + cosine * cosine);
  }
  static Complex csin(Complex z) { return over_i(csinh(times_i(z))); }
  static Complex ccos(Complex z) { return ccosh(times_i(z)); }
  static Complex ctan(Complex z) { return over_i(ctanh(times_i(z))); }

  // Kahan's formulas, from the roots of 1 - z and 1 + z, which keep the sides of the cuts.
  static Complex one_plus(Complex z) { return make(1 + __real__ z, __imag__ z); }
  static Complex casin(Complex z) {
    const Complex a = csqrt(one_plus(-z));
    const Complex b = csqrt(one_plus(z));
    return make(atan2_(__real__ z, __real__ product(a, b)), asinh_(__imag__ product(conj(a), b)));
  }
  static Complex cacos(Complex z) {
    const Complex a = csqrt(one_plus(-z));
    const Complex b = csqrt(one_plus(z));
    return make(2 * atan2_(__real__ a, __real__ b), asinh_(__imag__ product(conj(b), a)));
  }
  static Complex casinh(Complex z) { return over_i(casin(times_i(z))); }
  static Complex cacosh(Complex z) {
    const Complex angle = cacos(z);
    return make(fabs_(__imag__ angle), copysign_(__real__ angle, __imag__ z));
  }
  static Complex catanh(Complex z) {
    const T x = fabs_(__real__ z);
    const T y = __imag__ z;
    return make(copysign_(log1p_(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, __real__ z), atan2_(2 * y, (1 - x) * (1 + x) - y * y) / 2);
  }
  static Complex catan(Complex z) { return over_i(catanh(times_i(z))); }
};

template struct IngotLibrary<unsigned>;
template struct IngotLibrary<unsigned long>;
template struct IngotLibrary<float>;
template struct IngotLibrary<double>;
