#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using doctest::Contains;
using ig::Array;

TEST_CASE("a dump shows each stage of pending arrays, and leaves them pending") {
  const Array x = sample({300, 40}, ig::float32, 1);
  const Array y = ig::sum(ig::tanh(x), {.axis = 1});
  ig::reset_stats();
  CHECK(ig::dump(y, {.stage = ig::Stage::plan}).c_str() == Contains("tanh(input0)"));
  CHECK(ig::dump(y).c_str() == Contains("define void @ingot_"));
  CHECK(ig::dump({y, x * 2}, {.target = "cuda"}).c_str() == Contains("__global__"));
  CHECK(ig::dump(y, {.after = "cse"}).starts_with("// after cse"));
  CHECK(ig::stats().launches == 0);
  CHECK(ig::dump(x).empty());
  CHECK_REFUSED(ig::dump(y, {.after = "nothing"}), ArgumentError, "fusion");
  CHECK_REFUSED(ig::dump(y, {.target = "arm"}), ArgumentError, "'x86'");

  const ig::Prepared f = ig::compile([](const Array& a, const Array& k) { return ig::exp(a * k); });
  CHECK(ig::dump(f, {{ig::float32, 64}, {}}, {.stage = ig::Stage::graph}).c_str() ==
        Contains("float32[64] = exp("));
  CHECK(f.signatures() == 0);
}

TEST_CASE("a profile lists each launch once, with its count and its bytes") {
  const Array x = sample({1000}, ig::float32, 1);
  ig::eval(x);
  const ig::Profile profile;
  for (int step = 0; step < 3; ++step) ig::eval(ig::cbrt(x) + step);
  ig::eval(ig::sort(x));
  const ig::ProfileReport report = profile.report();
  REQUIRE(report.launches.size() == 2);
  const ig::LaunchProfile& first = report.launches[0];
  CHECK(first.expression.c_str() == Contains("cbrt(input0)"));
  CHECK(first.count == 3);
  CHECK(first.bytes == 8000);
  CHECK(first.seconds > 0);
  CHECK(first.bandwidth_share > 0);
  CHECK(report.launches[1].name == "sort");
  CHECK(report.planning_seconds > 0);
  CHECK(to_string(report).c_str() == Contains(first.name.c_str()));
  CHECK(profile.report().launches.size() == 2);
}

DEVICE_TEST("a late error names its operation") {
  const Array x = ig::arange(4.F);
  const Array bad = ig::array({1, 9});
  CHECK_REFUSED(ig::take(x, bad).to_vector<float>(), IndexError, "of extent 4, in take");
  CHECK_REFUSED(x(bad).to_vector<float>(), IndexError, "in indexing");
  CHECK_REFUSED(ig::scatter_max(x, bad, 1).to_vector<float>(), IndexError, "in scatter_max");
  Array y = x;
  CHECK_REFUSED(y.set(bad, 0), IndexError, "in set");
}

DEVICE_TEST("item converts a value that is kept exactly") {
  CHECK(ig::sum(ig::arange(5)).item<int>() == 10);
  CHECK(ig::array({0.1F}).item<double>() == double{0.1F});
  CHECK(ig::array({3.F}).item<std::uint8_t>() == 3);
  CHECK(ig::array({true}).item<float>() == 1);
  CHECK(ig::array({std::complex<float>(2, 0)}).item<int>() == 2);
  CHECK(ig::array({UINT64_MAX}).item<std::uint64_t>() == UINT64_MAX);
  CHECK(std::isnan(ig::array<float>({NAN}).item<double>()));
  CHECK_REFUSED(ig::array({2.5F}).item<int>(), TypeError, "int32 cannot hold its 2.5");
  CHECK_REFUSED(ig::array({-1}).item<unsigned>(), TypeError, "cannot hold");
  CHECK_REFUSED(ig::array({2}).item<bool>(), TypeError, "cannot hold");
  CHECK_REFUSED(ig::array({INT64_MAX}).item<double>(), TypeError, "cannot hold");
  CHECK_REFUSED(ig::array({0x1p63F}).item<std::int64_t>(), TypeError, "cannot hold");
  CHECK_REFUSED(ig::array<float>({NAN}).item<int>(), TypeError, "cannot hold");
}
