#include <sstream>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

std::vector<std::optional<std::size_t>> offsets(const ig::Arena& arena) {
  std::vector<std::optional<std::size_t>> all;
  for (const ig::ArenaEntry& entry : arena.entries()) all.push_back(entry.byte_offset);
  return all;
}

}  // namespace

DEVICE_TEST("named arrays are carved from one allocation, 128 bytes apart") {
  std::optional<ig::Arena> arena;
  CHECK(ALLOCATIONS(arena.emplace(1000)) == 1);
  CHECK(ALLOCATIONS(std::ignore = arena->carve("flags", 3, ig::bool_),
                    std::ignore = arena->carve("grid", {5, 7}, ig::int32, ig::column_major),
                    std::ignore = arena->carve("total", {}, ig::float32)) == 0);
  CHECK(offsets(*arena) == std::vector<std::optional<std::size_t>>{0, 128, 384});
  CHECK(std::pair(arena->used(), arena->capacity()) == std::pair(388UL, 1000UL));
  CHECK((arena->contains("grid") && !arena->contains("gri")));

  const Array grid = arena->at("grid");
  CHECK(std::pair(grid.bytes(), grid.allocated()) == std::pair(140UL, 1000UL));
  CHECK((grid.offset() == 32 && grid.is_contiguous(ig::column_major) && !grid.is_owner()));
  CHECK(ints(grid) == Ints(35, 0));
  const ig::ReadAccess<float> total(arena->at("total"));
  if (!arena->device().name().starts_with("opencl")) {
    CHECK(reinterpret_cast<std::uintptr_t>(total.data()) % 128 == 0);
  }
  std::ostringstream text;
  text << *arena;
  CHECK(text.str().find("128          140  grid: int32 (5, 7)") != std::string::npos);
}

DEVICE_TEST("overflow and a repeated name give the numbers, and change nothing") {
  ig::Arena arena(300);
  ig::eval_into(arena.carve("a", 3, ig::int32), 5);
  CHECK_REFUSED(arena.carve("b", 44, ig::int32), MemoryError,
                "'b' needs 176 bytes at offset 128, but the arena has 300");
  CHECK_REFUSED(arena.carve("a", 1, ig::int8), ArgumentError, "12 bytes at offset 0");
  CHECK_REFUSED(arena.at("b"), ArgumentError, "no 'b'; it has 'a'");
  CHECK(std::pair(arena.used(), arena.entries().size()) == std::pair(12UL, 1UL));
  CHECK(ints(arena.at("a")) == Ints(3, 5));
  CHECK(arena.carve("b", 43, ig::int32).offset() == 32);
  CHECK((arena.carve("empty", 0, ig::int32).size() == 0 && arena.used() == 300));
  CHECK_REFUSED(ig::Arena(SIZE_MAX), MemoryError, "more than any device");
}

DEVICE_TEST("a typed view is checked for bounds and alignment") {
  ig::Arena arena(64);
  ig::eval_into(arena.carve("a", 16, ig::int32), numbers(16));
  CHECK(ints(arena.view(8, {2, 2}, ig::int32, {1, 4})) == Ints{2, 6, 3, 7});
  CHECK(ints(arena.view(60, 3, ig::int32, {-2})) == Ints{15, 13, 11});
  CHECK(arena.view(12, {}, ig::uint8).item<std::uint8_t>() == 3);
  CHECK(arena.view(64, 0, ig::int32).size() == 0);
  CHECK_REFUSED(arena.view(6, 1, ig::int32), ArgumentError, "6 is not a multiple of 4");
  CHECK_REFUSED(arena.view(56, 3, ig::int32), IndexError, "bytes 56 to 68, but the arena has 64");
  CHECK_REFUSED(arena.view(4, 3, ig::int32, {-1}), IndexError, "bytes -4 to 8");
  CHECK_REFUSED(arena.view(SIZE_MAX - 3, 1, ig::int32), IndexError, "past the arena's 64");
}

DEVICE_TEST("an arena moves between host and device in one copy") {
  const ig::Device device = ig::default_device();
  for (const ig::ArenaOptions& options : {ig::ArenaOptions{.device = other_device()},
                                          {.device = other_device(), .pinned_for = device}}) {
    ig::Arena host(4096, options);
    Array a = host.carve("a", 3, ig::int32);
    Array b = host.carve("b", 2, ig::int32);
    std::ranges::copy(Ints{1, 2, 3}, ig::WriteAccess<int>(a).data());
    CHECK(reinterpret_cast<std::uintptr_t>(ig::ReadAccess<int>(b).data()) % 128 == 0);

    std::optional<ig::Arena> there;
    CHECK(TRANSFERS(there = host.to(device)) == 1);
    CHECK((there->device() == device && offsets(*there) == offsets(host)));
    ig::eval_into(there->at("b"), there->at("a")(Slice{1, 3}) * 2);
    const Array pending = b + 1;
    CHECK(TRANSFERS(host.copy_from(*there)) == 1);
    CHECK(ints(b) == Ints{4, 6});
    CHECK(ints(pending) == Ints{1, 1});
    CHECK(ALLOCATIONS(there->copy_from(host)) == 0);

    std::ignore = host.carve("c", 1, ig::int32);
    CHECK_REFUSED(there->copy_from(host), ArgumentError, "carved differently, from 'c' on");
    CHECK_REFUSED(ig::Arena(8).copy_from(host), ArgumentError, "4096 bytes, but this arena 8");
  }
  if (is_host()) return;
  CHECK(is_host(ig::Arena(8, {.pinned_for = device}).device()));
  CHECK_REFUSED(ig::Arena(8, {.device = device, .pinned_for = device}), ArgumentError,
                "the host's");
}

DEVICE_TEST("a workspace is reused while it is large enough, and then grows") {
  ig::Arena arena(128);
  Array first;
  CHECK(ALLOCATIONS(first = arena.workspace("w", 100, ig::int32)) == 1);
  ig::eval_into(first, 1);
  Array smaller;
  CHECK(ALLOCATIONS(smaller = arena.workspace("w", {2, 5}, ig::int32)) == 0);
  ig::eval_into(smaller, 2);
  CHECK(ALLOCATIONS(std::ignore = arena.workspace("w", 400, ig::uint8)) == 0);
  CHECK(ALLOCATIONS(std::ignore = arena.workspace("w", 101, ig::int32)) == 1);
  ig::eval_into(arena.at("w"), 3);
  CHECK(ints(first(Slice{9, 11})) == Ints{2, 1});
  {
    const Budget budget(0);
    CHECK_REFUSED(arena.workspace("w", 1000, ig::int32), MemoryError, "4000 bytes");
  }
  CHECK(ints(arena.at("w")) == Ints(101, 3));
  CHECK((arena.used() == 0 && !arena.entries()[0].byte_offset && arena.entries()[0].bytes == 404));

  std::ignore = arena.carve("c", 4, ig::int32);
  CHECK_REFUSED(arena.workspace("c", 2, ig::int32), ArgumentError, "is carved");
  CHECK_REFUSED(arena.workspace("c", 5, ig::int32), ArgumentError,
                "cannot be resized from 16 bytes to 20");
  CHECK_REFUSED(arena.carve("w", 1, ig::int32), ArgumentError, "in a workspace");
}

DEVICE_TEST("an arena lives as long as any of its arrays") {
  for (const ig::ArenaOptions& options :
       {ig::ArenaOptions{}, {.pinned_for = ig::default_device()}}) {
    auto arena = std::make_unique<ig::Arena>(4096, options);
    const ig::Device device = arena->device();
    Array a = arena->carve("a", 2, ig::int32);
    ig::eval_into(a, 7);
    const Array pending = a + 1;
    const std::size_t live = ig::memory_report(device).live_bytes;
    arena.reset();
    a = {};
    CHECK(ig::memory_report(device).live_bytes == live);
    CHECK(ints(pending) == Ints{8, 8});
    CHECK(ig::memory_report(device).live_bytes == live - 4096 + 64);
  }
}

DEVICE_TEST("a steady loop over an arena allocates no buffer") {
  ig::Arena arena(4096);
  const Array u = arena.carve("u", 40, ig::int32);
  const Array v = arena.carve("v", 40, ig::int32);
  const Array total = arena.carve("total", {}, ig::int64);
  ig::eval_into(u, numbers(40));
  const auto steps = [&] {
    for (int step = 0; step < 10; ++step) {
      const Array next = arena.workspace("next", 40, ig::int32);
      ig::eval_into(next, ig::roll(u, 1) + 1);
      ig::eval_into({{u, next}, {v, v + u - next}});
      ig::eval_into(total, ig::sum(u));
    }
  };
  steps();
  const std::int64_t allocations = ALLOCATIONS(steps());
  if (fuses()) CHECK(allocations == 0);
  CHECK(total.item<std::int64_t>() == 780 + 20 * 40);
  CHECK(ig::sum(v).item<std::int64_t>() == -20 * 40);
}

DEVICE_TEST("an array leaves its arena through make_private, or as a copy that is updated") {
  ig::Arena arena(256);
  std::ignore = arena.carve("first", 1, ig::int32);
  Array a = arena.carve("a", 2, ig::int32);
  if (!is_host()) {
    CHECK_REFUSED(ig::WriteAccess<int>(a, {.device = other_device()}), ArgumentError,
                  "stay current");
  }
  ig::eval_into(through(ig::WriteAccess<int>(a)), 3);
  const Array carved = a;
  a = carved;
  a.set(0, 4);
  Array own = arena.at("a");
  own.make_private();
  ig::eval_into(arena.at("a"), 5);
  CHECK(std::pair(ints(a), ints(own)) == std::pair(Ints{4, 3}, Ints{3, 3}));
  CHECK((own.allocated() == 8 && own.offset() == 0 && own.is_owner()));
}
