#include <sstream>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("an array, a copy of its handle and its views account for one buffer") {
  for (int code = 0; code <= static_cast<int>(ig::complex128); ++code) {
    const auto type = static_cast<ig::DType>(code);
    CAPTURE(type);
    const std::size_t size = itemsize(type);
    Array first = sample({10, 8}, type, 1);
    Array second = first;
    const Array whole = first(Slice{}, Slice{});
    const Array column = first(Slice{}, 3);
    for (const Array& x : {first, second, whole}) {
      CHECK(x.bytes() == 80 * size);
      CHECK(x.allocated() == 80 * size);
    }
    CHECK((first.is_owner() && second.is_owner()));
    first = sample(3, type, 2);
    second = first;
    CHECK(std::pair(whole.bytes(), whole.allocated()) == std::pair(80 * size, 80 * size));
    CHECK(std::pair(column.bytes(), column.allocated()) == std::pair(10 * size, 80 * size));
    CHECK((!whole.is_owner() && !column.is_owner()));
    CHECK((whole.is_contiguous() && !column.is_contiguous()));
    CHECK(std::pair(whole.offset(), column.offset()) == std::pair(0L, 3L));
    CHECK(column.strides() == ig::Strides{8});
  }
}

DEVICE_TEST("contiguity is of either order, and an offset may be the buffer's end") {
  const Array x = numbers({3, 4});
  CHECK((!x.is_contiguous(ig::column_major) &&
         ig::matrix_transpose(x).is_contiguous(ig::column_major)));
  CHECK((x(1).is_contiguous() && x(1).is_contiguous(ig::column_major)));
  CHECK(ig::flip(x).offset() == 11);
  CHECK(!ig::flip(x).is_contiguous());
  CHECK(ig::copy(x(1)).is_owner());
}

DEVICE_TEST("the report follows live, cached and peak bytes") {
  ig::trim();
  ig::reset_peak_memory();
  const ig::MemoryReport before = ig::memory_report();
  const auto growth = [&] {
    const ig::MemoryReport now = ig::memory_report();
    return std::vector{now.live_bytes - before.live_bytes, now.cached_bytes,
                       now.peak_bytes - before.live_bytes};
  };
  using Sizes = std::vector<std::size_t>;
  Array a = numbers(250);
  const Array b = numbers(16);
  CHECK(growth() == Sizes{1088, 0, 1088});

  const std::vector<ig::LiveBuffer> table = ig::memory_report().buffers;
  REQUIRE(table.size() == before.buffers.size() + 2);
  const ig::LiveBuffer& row = table[table.size() - 2];
  CHECK(Sizes{row.bytes, row.held_bytes} == Sizes{1000, 1024});
  CHECK(row.memory == ig::ReadAccess<int>(a).memory());
  std::ostringstream text;
  text << ig::memory_report();
  CHECK(text.str().find("1000           1024  allocated") != std::string::npos);

  a = {};
  CHECK(growth() == Sizes{64, 1024, 1088});
  ig::trim();
  ig::reset_peak_memory();
  CHECK(growth() == Sizes{64, 0, 64});
  CHECK(ints(b) == counting(16));
}

DEVICE_TEST("adopted memory counts as live, and borrowed memory is only listed") {
  const Memory memory(counting(25));
  int deletions = 0;
  const std::size_t before = ig::memory_report().live_bytes;
  const Array lent = memory.borrowed();
  CHECK(ig::memory_report().live_bytes == before);
  CHECK(ig::memory_report().buffers.back().origin == ig::BufferOrigin::borrowed);
  const Array owned = memory.adopted(deletions);
  CHECK(ig::memory_report().live_bytes == before + 100);
  CHECK(ig::memory_report().buffers.back().origin == ig::BufferOrigin::adopted);
}

DEVICE_TEST("past the limit comes an error, and every array stays valid") {
  const Array x = numbers(1024);
  const Array small = x(Slice{0, 4}) + 1;
  const Array large = x * 2;
  {
    const Budget budget(4000);
    const std::size_t live = ig::memory_report().live_bytes;
    const std::string sizes = "4096 bytes are needed, arrays already hold " + std::to_string(live) +
                              ", and the limit is " + std::to_string(live + 4000);
    CHECK_REFUSED(numbers(1024), MemoryError, sizes.c_str());
    CHECK_REFUSED(ig::eval(small, large), MemoryError, "4096 bytes");
    CHECK_REFUSED(ig::Arena(4096), MemoryError, "4096 bytes");
    CHECK(ig::memory_report().live_bytes == live);
    CHECK(ints(small) == Ints{1, 2, 3, 4});
    CHECK(ints(x) == counting(1024));
  }
  CHECK(!ig::memory_report().limit);
  CHECK(ints(large).back() == 2046);
}

DEVICE_TEST("the cache gives way to the limit") {
  ig::trim();
  std::ignore = numbers(1024);
  const Budget budget(5000);
  CHECK(ig::memory_report().cached_bytes == 4096);
  const Array other_size = numbers(512);
  CHECK(ig::memory_report().cached_bytes == 0);
  ig::set_memory_limit(0);
  CHECK(ints(other_size) == counting(512));
}
