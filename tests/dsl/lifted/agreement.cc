#include "tests/dsl/lifted/agreement.h"

#include <sstream>

namespace ingot::testing {
namespace {

bool is_same(long double a, long double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

}  // namespace

void check_rows(const Function& lifted, const std::vector<Array>& arguments,
                const std::vector<Numbers>& expected, double tolerance) {
  const std::vector<Array> results = lifted(arguments);
  eval(results);
  REQUIRE(results.size() == expected[0].size());
  std::ostringstream wrong;
  wrong.precision(20);
  for (std::size_t result = 0; result < results.size(); ++result) {
    const Numbers got = elements(results[result]);
    for (std::size_t k = 0; k < got.size(); ++k) {
      const std::complex<long double> want = expected[k][result];
      if (is_same(got[k].real(), want.real()) && is_same(got[k].imag(), want.imag())) continue;
      if (tolerance > 0 && std::abs(got[k] - want) <= tolerance * (1 + std::abs(want))) continue;
      wrong << "result " << result << " of " << lifted.name() << " is " << got[k] << ", not "
            << want << ", for";
      for (const Array& argument : arguments) wrong << ' ' << elements(argument)[k];
      wrong << '\n';
      break;
    }
  }
  CHECK(wrong.str() == "");
}

}  // namespace ingot::testing
