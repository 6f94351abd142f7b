// What must hold of every function in the registry.
#include "dsl/registry/registry.h"

#include <ingot/ingot_c.h>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

Array run(const std::string& source) {
  return ig::Program(source).run(
      {{"x", ig::reshape(ig::array({5., 1., 3., 2., 6., 4.}), {2, 3})}})[0];
}

/// The functions that need only an array, and take an axis.
std::vector<std::string> along_an_axis() {
  std::vector<std::string> names;
  for (const auto& [name, function] : ig::registry::functions()) {
    const std::string_view signature = function->signature();
    const bool needs_more =
        signature.find(',', 2) < signature.find('=') && !signature.starts_with("x, *");
    if (signature.starts_with("x, ") && !needs_more &&
        signature.find(" axis=") != std::string::npos)
      names.emplace_back(name);
  }
  return names;
}

}  // namespace

TEST_CASE("every function has help, which C can read") {
  for (const auto& [name, function] : ig::registry::functions()) {
    CAPTURE(name);
    const char* signature = nullptr;
    const char* help = nullptr;
    REQUIRE(ingot_function_help(&signature, &help, std::string(name).c_str()) == INGOT_OK);
    CHECK(signature == function->signature());
    CHECK(help == function->help());
    CHECK(function->help().ends_with('.'));
  }
  CHECK_REFUSED(ig::registry::find("cumulative_sun"), ArgumentError,
                "did you mean 'cumulative_sum'");
  CHECK_REFUSED(ingot::registry::find("svd"), ArgumentError, "did you mean 'linalg.svd'");
}

TEST_CASE("an axis counts from either end, and one that is missing is an AxisError") {
  const std::vector<std::string> names = along_an_axis();
  CHECK(names.size() > 30);
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK_THROWS_AS(std::ignore = run(name + "(x, axis=3)"), ig::AxisError);
    CHECK_THROWS_AS(std::ignore = run(name + "(x, axis=-4)"), ig::AxisError);
    if (name == "squeeze" || name == "expand_dims") continue;
    const auto along = [&](const char* axis) {
      ig::random::seed(1);
      return run(name + "(x, axis=" + axis + ")");
    };
    CHECK_SAME(along("-2"), along("0"));
  }
}

TEST_CASE("with no axis at all, a function flattens its array") {
  CHECK(run("sort(x, None)").to_vector<double>() == std::vector{1., 2., 3., 4., 5., 6.});
  CHECK_SAME(run("take_along_axis(x, argsort(x, axis=None), None)"), run("sort(ravel(x))"));
  CHECK(run("take(x, [])").size() == 0);
}

TEST_CASE("C++ names the axes of squeeze and expand_dims as it does any others") {
  const Array x = ig::zeros({1, 2, 1});
  CHECK(ig::squeeze(x, {.axis = 0}).shape() == ig::Shape{2, 1});
  CHECK(ig::squeeze(x, {0, 2}).shape() == ig::Shape{2});
  CHECK(ig::squeeze(x, {2}).shape() == ig::Shape{1, 2});
  CHECK(ig::expand_dims(x, {.axis = -1}).shape() == ig::Shape{1, 2, 1, 1});
}

TEST_CASE("arguments that do not fit a signature are a TypeError") {
  CHECK_REFUSED(run("sum(x, 0, 1)"), TypeError, "at most 2 positional");
  CHECK_REFUSED(run("sum(x, axes=0)"), TypeError, "did you mean 'axis'");
  CHECK_REFUSED(run("reshape(x)"), TypeError, "'shape' is missing");
}
