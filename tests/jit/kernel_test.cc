#include <doctest/doctest.h>
#include <ingot/error.h>

#include <algorithm>

#include "jit/kernel/lanes.h"
#include "jit/kernel/value.h"
#include "jit/plan/plan.h"

using namespace ingot;
using namespace ingot::jit;

namespace {

/// out[i] = in[3 * i] * (scalar + scalar), with a carried value that nothing reads.
Kernel scaled_copy(std::int64_t extent) {
  Builder builder(8, int64);
  const int in = builder.buffer({float32, Access::read});
  const int out = builder.buffer({float32, Access::write});
  const RegionId loop =
      builder.open(Code::lane_loop, Builder::root,
                   {builder.integer(int64, 0), builder.general(int64, extent)}, 1);
  const Value i = builder.counter(loop);
  const Value unused = builder.carry(loop, builder.number(float32, 0));
  builder.yield(unused, unused - 1);
  const Value factor = builder.scalar(float32, 0) + builder.scalar(float32, 0);
  builder.effect(loop, Code::store, out, {i, builder.load(in, i * 3) * factor});
  return builder.finish(16).kernel;
}

ValueId find(const Kernel& kernel, const Region& region, Code code) {
  const auto found =
      std::ranges::find(region.body, code, [&](ValueId id) { return kernel[id].code; });
  return found == region.body.end() ? -1 : *found;
}

}  // namespace

TEST_CASE("values are hoisted and shared, and unused ones dropped") {
  const Kernel kernel = scaled_copy(100);
  CHECK_NOTHROW(verify(kernel));
  CHECK(kernel.parameters == std::vector{int64, float32});
  CHECK(kernel[find(kernel, kernel.regions[0], Code::apply)].op == Op::add);
  CHECK(kernel.regions[1].yields.empty());
  CHECK(
      analyse_lanes(kernel)[kernel[find(kernel, kernel.regions[1], Code::load)].operands[0]].step ==
      3);
}

TEST_CASE("an extent is no part of a kernel's identity") {
  CHECK(identity(scaled_copy(100)) == identity(scaled_copy(101)));
}

TEST_CASE("the verifiers catch broken IR, and show it") {
  Kernel kernel = scaled_copy(100);
  std::ranges::reverse(kernel.regions[1].body);
  CHECK_THROWS_WITH_AS(verify(kernel), doctest::Contains("out of scope\nkernel ingot_"),
                       InternalError);

  Plan plan;
  const NodeId iota = plan.graph.add({.kind = NodeKind::iota, .type = int32, .shape = {3}});
  plan.graph.results = {
      plan.graph.add({.op = Op::negative, .type = int32, .operands = {iota}, .shape = {4}})};
  CHECK_THROWS_WITH_AS(verify(plan.graph), doctest::Contains("%1: int32[4] = negative(%0)"),
                       InternalError);
  plan.slot_bytes = {16};
  CHECK_THROWS_WITH_AS(verify(plan), doctest::Contains("result0 is never written"), InternalError);
}
