#include "dsl/core/node.h"
#include "runtime/device/device.h"
#include "runtime/support/cache.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

TEST_CASE("buffers are aligned, and freed ones are used again") {
  ig::runtime::BufferPool& pool = ig::runtime::Device::of(ig::Device("cpu")).pool();
  for (const std::int64_t bytes : {0, 1, 100, 4097, 3 << 20}) {
    const void* first = pool.allocate(bytes)->memory();
    CHECK(reinterpret_cast<std::uintptr_t>(first) % 64 == 0);
    const auto again = pool.allocate(bytes);
    CHECK(again->memory() == first);
    CHECK(pool.allocate(bytes)->memory() != first);
  }
}

TEST_CASE("running out of memory loses nothing") {
  const Array x = ig::array({1.0, 2.0}) * 2;
  const Array huge = ig::broadcast_to(x, {1LL << 50, 2}) + 1;
  CHECK_REFUSED(ig::eval(x, huge), MemoryError, "18014398509481984 bytes");
  CHECK_SAME(huge(12345), ig::array({3.0, 5.0}));
  CHECK_SAME(x, ig::array({2.0, 4.0}));
}

TEST_CASE("a cut that cannot be stored does not fail the program") {
  Array y = ig::broadcast_to(ig::array({0}), {1LL << 50, 2});
  for (int step = 0; step < 1000; ++step) y = y + 1;
  CHECK_SAME(y(7), ig::array({1000, 1000}));
}

TEST_CASE("evaluation lets go of the operands") {
  ig::reset_stats();
  const std::int64_t before = ig::stats().peak_bytes;
  const Array y = sample(1000, ig::float64, 1) > 0;
  ig::eval(y);
  ig::reset_stats();
  CHECK(ig::stats().peak_bytes == before + 1000);
}

TEST_CASE("a graph of any depth is destroyed without recursion") {
  const Array x = ig::array({1});
  ig::runtime::Node& leaf = ig::dsl::node_of(x);
  ig::runtime::NodeRef chain(leaf);
  for (int k = 0; k < 2000000; ++k) {
    ig::runtime::Node* const operands[] = {chain.get()};
    chain = ig::runtime::Node::pending(leaf.device(), {.kind = ig::jit::NodeKind::copy,
                                                       .type = ig::int32,
                                                       .shape = leaf.shape(),
                                                       .operands = operands});
  }
  CHECK(leaf.references() == 2);
  chain = {};
  CHECK(leaf.references() == 1);
}

TEST_CASE("a cache forgets the least recently used, and not a failure") {
  ig::runtime::Cache<std::string, int> cache(2);
  int made = 0;
  const auto get = [&](const std::string& key) {
    return *cache.get(key, [&] { return std::make_shared<int>(++made); });
  };
  CHECK(std::vector{get("a"), get("b"), get("a"), get("c"), get("a"), get("b")} ==
        std::vector{1, 2, 1, 3, 1, 4});
  CHECK_THROWS(cache.get("d", []() -> std::shared_ptr<int> { throw ig::DeviceError("no"); }));
  CHECK(get("d") == 5);
}

TEST_CASE("an unknown device is refused with the known ones") {
  CHECK_REFUSED(ig::Device("gpu"), DeviceError, "'cpu'");
  CHECK_REFUSED(ig::Device("cpu:neon"), DeviceError, ":avx2");
}
