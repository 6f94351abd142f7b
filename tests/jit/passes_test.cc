// What each pass does to a graph. Other tests check that the answers stay right.
#include <doctest/doctest.h>
#include <ingot/ingot.h>

#include "dsl/inspect/dump.h"
#include "jit/support/shape.h"

namespace {

using namespace ingot;

/// The program as the pass leaves it. `x` is float32 of this shape, and `i` holds 8 indices.
std::string after(std::string_view pass, std::string_view source, const Shape& shape = 1000) {
  const dsl::Dump dump("x86");
  const DeviceScope scope(dump.device());
  eval(Program(source).run({{"x", dump.input(shape, float32, jit::row_major_strides(shape))},
                            {"i", dump.input(8, int64, 1)}}));
  return dump.render_after(pass);
}

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a small product becomes a sum, and a large one a contraction") {
  CHECK(has(after("products", "x @ x", {4, 4}), "reduce<add, 1>"));
  CHECK(has(after("products", "x @ x", {64, 64}), "contract("));
}

TEST_CASE("equal nodes merge") {
  CHECK(has(after("record", "exp(x) + exp(x)"), "add(%1, %2)"));
  CHECK(has(after("cse", "exp(x) + exp(x)"), "add(%1, %1)"));
}

TEST_CASE("a slice moves below what only it needs") {
  CHECK(has(after("narrow", "exp(x)[:10]"), "float32[10] = exp("));
  CHECK(has(after("narrow", "e = exp(x); e[:10] + sum(e)"), "float32[1000] = exp("));
}

TEST_CASE("a check is stored if its kernel might skip an index") {
  CHECK(has(after("checks", "x[i][:2]"), "checked(%1), stored"));
  CHECK(!has(after("checks", "x[i]"), "stored"));
}

TEST_CASE("a large update becomes a concat, and a small one writes into a copy") {
  CHECK(has(after("updates", "y = exp(x); y[1:-1] = x[2:]; y"), "concat<0>"));
  CHECK(has(after("updates", "y = exp(x); y[3:5] = x[:2]; y"), "positive(%1), stored"));
}

TEST_CASE("a long sum runs in blocks") {
  CHECK(has(after("split", "sum(x)", 65536), "float32[4, 16384]"));
}

TEST_CASE("softmax is one cluster, and a value that would be computed often is stored") {
  CHECK(!has(after("fusion",
                   "e = exp(x - max(x, axis=1, keepdims=True)); e / sum(e, axis=1, keepdims=True)",
                   {512, 1000}),
             "cluster 2"));
  CHECK(has(after("fusion", "e = exp(x); e[:, None] * e"),
            "cluster 1 over [1000]: %1 = exp(input0)"));
}

TEST_CASE("temporaries take over each other's slots") {
  const std::string places = after("memory", "for k in range(5): x = cumulative_sum(x)\nx");
  CHECK(has(places, "temporary1"));
  CHECK(!has(places, "temporary2"));
}
