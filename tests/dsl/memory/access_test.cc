#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

using Read = ig::ReadAccess<int>;
using ReadWrite = ig::ReadWriteAccess<int>;
using Write = ig::WriteAccess<int>;
using Scratch = ig::ScratchAccess<int>;

static_assert(!std::is_copy_constructible_v<Read> && !std::is_constructible_v<ReadWrite, Array>);
static_assert(std::is_same_v<decltype(std::declval<Read>().data()), const int*>);

const void* memory_of(const Array& x) { return Read(x, {.strided = true}).memory(); }

ig::AccessOptions elsewhere() { return {.device = other_device()}; }

}  // namespace

DEVICE_TEST("a read copies once, and keeps the other copies") {
  const Array x = numbers(6);
  CHECK(ALLOCATIONS(CHECK(ints(through(Read(x))) == counting(6))) == 0);
  CHECK(TRANSFERS(CHECK(Read(x, elsewhere()).span()[5] == 5)) == 1);
  CHECK(TRANSFERS(CHECK(Read(x, elsewhere()).data()[4] == 4)) == 0);
  CHECK(TRANSFERS(CHECK(ints(x + 1) == counting(6, 1))) == 0);
}

DEVICE_TEST("a read outlives changes to its array") {
  Array x = numbers(6);
  const Read read(x);
  x.set(0, 9);
  ig::eval(x);
  ig::eval_into(through(ReadWrite(x)), 7);
  x = {};
  CHECK(ints(through(read)) == counting(6));
}

DEVICE_TEST("a read keeps its memory through make_private") {
  Array x = ig::Arena(256).carve("x", 64, ig::int32);
  const Read read(x);
  x.make_private();
  const Array next = numbers(64);
  CHECK(ints(through(read)) == Ints(64, 0));
}

DEVICE_TEST("a read that must be made dense uses the copy that is there") {
  const Array turned = ig::matrix_transpose(numbers({4, 5}));
  CHECK(TRANSFERS(CHECK(Read(turned, elsewhere()).span()[1] == 5)) == 1);
  CHECK(TRANSFERS(CHECK(Read(turned, elsewhere()).span()[2] == 10)) == 0);
}

DEVICE_TEST("a write that would miss a borrow only for its layout is refused") {
  const Memory memory(counting(6));
  Array x = memory.borrowed({2, 3}, ig::column_major);
  CHECK_REFUSED(ReadWrite(x), ArgumentError, "would miss the borrowed memory");
  x.make_private();
  CHECK(ints(through(ReadWrite(x))) == Ints{0, 2, 4, 1, 3, 5});
}

DEVICE_TEST("a read-write brings the values, and drops the other copies") {
  const ig::Device home = ig::default_device();
  Array x = numbers(1024);
  const std::size_t live = ig::memory_report().live_bytes;
  CHECK(TRANSFERS(ReadWrite(x, elsewhere()).span()[1] += 10) == 1);
  CHECK(ig::memory_report().live_bytes == live - 4096);
  CHECK(x.device() == home);
  CHECK(ALLOCATIONS(ReadWrite(x, elsewhere()).span()[1] += 10) == 0);
  CHECK(TRANSFERS(CHECK(ints(x)[1] == 21)) == 0);
  CHECK(TRANSFERS(CHECK(ints(x + 1)[1] == 22)) == 1);
  CHECK(TRANSFERS(CHECK(ints(x * 2)[1] == 42)) == 0);

  // Both devices have a copy now, so a write on either needs none.
  CHECK(TRANSFERS(ig::eval_into(through(ReadWrite(x))(1), 5)) == 0);
  CHECK(TRANSFERS(CHECK(Read(x, elsewhere()).span()[1] == 5)) == 1);
}

DEVICE_TEST("a write transfers and computes nothing") {
  Array x = numbers(4);
  CHECK(TRANSFERS(std::ranges::fill(Write(x, elsewhere()).span(), 3)) == 0);
  CHECK(ints(x + 1) == Ints(4, 4));
  Array pending = x * 5;
  CHECK(LAUNCHES(std::ranges::fill(Write(pending, elsewhere()).span(), 8)) == 0);
  CHECK(ints(pending) == Ints(4, 8));
  const void* before = memory_of(x);
  CHECK(ALLOCATIONS(CHECK(Write(x).memory() == before)) == 0);
}

DEVICE_TEST("writing through a handle that shares its buffer detaches it") {
  const auto check = [](const auto& share) {
    for (const ig::Device device : {ig::default_device(), other_device()}) {
      Array x = numbers(4);
      const Array sharer = share(x);
      ig::eval_into(through(ReadWrite(x, {.device = device}))(0), -1);
      CHECK(ints(x) == Ints{-1, 1, 2, 3});
      CHECK(ints(sharer) == counting(4));

      Array y = numbers(4);
      const Array other = share(y);
      ig::eval_into(through(Write(y, {.device = device})), 7);
      CHECK(ints(y) == Ints(4, 7));
      CHECK(ints(other) == counting(4));
    }
  };
  check([](const Array& x) { return x; });
  check([](const Array& x) { return x(Slice{}); });
  check([](const Array& x) { return x + 0; });
  check([](const Array& x) { return x.to(other_device()); });
  check([](const Array& x) { return x.to(other_device()).to(x.device()); });
}

DEVICE_TEST("scratch is a copy, unless the array was given up") {
  Array x = numbers(4);
  CHECK(ALLOCATIONS(CHECK(Scratch(x).memory() != memory_of(x))) == 1);
  ig::eval_into(through(Scratch(x)), 0);
  CHECK(TRANSFERS(Scratch(x, elsewhere()).span()[0] = 9) == 1);
  CHECK(Read(x, elsewhere()).span()[0] == 0);
  CHECK(TRANSFERS(Scratch(x, elsewhere()).span()[1] = 9) == 0);
  CHECK(Read(x, elsewhere()).span()[1] == 1);
  CHECK(ints(x) == counting(4));

  Array shared = x;
  CHECK(ALLOCATIONS(const Scratch scratch(std::move(shared))) == 1);
  const void* before = memory_of(x);
  CHECK(ALLOCATIONS(CHECK(Scratch(std::move(x)).memory() == before)) == 0);

  const Memory memory(counting(4));
  ig::eval_into(through(Scratch(memory.current(4))), 0);
  CHECK(memory.contents() == counting(4));
}

DEVICE_TEST("an access is dense and row-major unless it asks for strides") {
  Array turned = ig::matrix_transpose(numbers({2, 3}));
  CHECK(Read(turned).strides() == ig::Strides{2, 1});
  CHECK(Read(turned, elsewhere()).span()[1] == 3);
  CHECK(ALLOCATIONS(CHECK(ReadWrite(turned, {.strided = true}).strides() == ig::Strides{1, 3})) ==
        0);
  ReadWrite(turned, {.device = other_device(), .strided = true}).view()(0, 1) = 9;
  CHECK(ints(turned) == Ints{0, 9, 1, 4, 2, 5});

  Array repeated = ig::broadcast_to(numbers(2), {2, 2});
  ReadWrite(repeated, {.device = other_device(), .strided = true}).view()(0, 0) = 9;
  CHECK(ints(repeated) == Ints{9, 1, 0, 1});

  Array empty = numbers({0, 3});
  CHECK(ReadWrite(empty, elsewhere()).span().empty());
  CHECK(ints(empty + 1).empty());
}

DEVICE_TEST("an array's values cannot be used while it is being written") {
  Array x = numbers(4) + 0;
  {
    const ReadWrite access(x);
    CHECK(x.size() == 4);
    CHECK_REFUSED(x + 1, ArgumentError, "being written");
    CHECK_REFUSED(ints(x(Slice{0, 2})), ArgumentError, "being written");
    CHECK_REFUSED(x.to(other_device()), ArgumentError, "being written");
    CHECK_REFUSED(Read(x), ArgumentError, "being written");
    CHECK_REFUSED(Write(x), ArgumentError, "being written");
  }
  CHECK(ints(x + 1) == counting(4, 1));
}

DEVICE_TEST("an access that fails changes nothing") {
  Array x = numbers(1024);
  const void* before = memory_of(x);
  CHECK_REFUSED(ig::WriteAccess<float>(x), TypeError,
                "WriteAccess: the array is int32, not float32");
  ig::trim(other_device());
  const Budget budget(0, other_device());
  CHECK_REFUSED(ReadWrite(x, elsewhere()), MemoryError, "limit");
  CHECK_REFUSED(Write(x, elsewhere()), MemoryError, "limit");
  CHECK(memory_of(x) == before);
  CHECK(ints(x) == counting(1024));
  if (!is_host()) CHECK_REFUSED(Read(x).span(), DeviceError, "the host cannot read");
}

DEVICE_TEST("a write reaches borrowed memory only where nothing else can see it") {
  const Memory memory(counting(4));
  Array x = memory.borrowed();
  const Array pending = x + 0;
  ig::eval_into(through(ReadWrite(x))(0), 9);
  CHECK(memory.contents() == Ints{9, 1, 2, 3});
  CHECK(ints(pending) == counting(4));

  Array second = x;
  ig::eval_into(through(ReadWrite(second))(1), 8);
  CHECK(ints(second) == Ints{9, 8, 2, 3});
  CHECK(second.is_owner());
  if (!is_host()) CHECK_REFUSED(ReadWrite(x, elsewhere()), ArgumentError, "another device");
  CHECK(!x.is_owner());
  CHECK(memory.contents() == Ints{9, 1, 2, 3});
}

DEVICE_TEST("a borrow that must stay current refuses an access that would drop it") {
  const Memory memory(counting(6));
  Array x = memory.current({2, 3}, ig::column_major);
  const auto refused = [&](const ig::AccessOptions& options, const char* reason) {
    CHECK(ALLOCATIONS(CHECK_REFUSED(ReadWrite(x, options), ArgumentError, reason)) == 0);
    CHECK_REFUSED(Write(x, options), ArgumentError, "must stay current");
  };
  refused({}, ".strided = true");
  if (!is_host()) refused({.device = other_device(), .strided = true}, "another device");
  {
    const Array view = x(0);
    refused({.strided = true}, "other handles or views");
  }
  CHECK(Read(x, elsewhere()).span()[1] == 2);
  ig::eval_into(through(ReadWrite(x, {.strided = true}))(1, 0), 9);
  CHECK(memory.contents() == Ints{0, 9, 2, 3, 4, 5});
}
