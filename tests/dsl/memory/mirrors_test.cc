#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

DEVICE_TEST("going back to a device costs no transfer") {
  const ig::Device home = ig::default_device();
  Array x = numbers({4, 5});
  Array away;
  CHECK(TRANSFERS(away = x.to(other_device())) == 1);
  CHECK(TRANSFERS(std::ignore = x.to(other_device())) == 0);
  x = {};
  CHECK(TRANSFERS(x = away.to(home)) == 0);
  CHECK(ALLOCATIONS(x = x.to(other_device()).to(home)) == 0);
  CHECK(TRANSFERS(CHECK(ints(away(Slice{}, 1).to(home)) == Ints{1, 6, 11, 16})) == 0);
  CHECK(std::pair(x.device(), away.device()) == std::pair(home, other_device()));
  CHECK(ints(x + 1) == counting(20, 1));
}

DEVICE_TEST("a small view moves alone, and a large one keeps its strides") {
  const Array x = numbers({20, 10});
  const Array column = x(Slice{}, 2).to(other_device());
  CHECK(column.allocated() == 80);
  CHECK(ints(column)[3] == 32);
  CHECK(TRANSFERS(std::ignore = column.to(x.device())) == 0);
  const Array turned = ig::matrix_transpose(x).to(other_device());
  CHECK(turned.strides() == ig::Strides{1, 10});
  CHECK(ints(turned)[1] == 10);
}

DEVICE_TEST("an update in place never reaches another device's array") {
  Array x = numbers(100);
  const Array away = x.to(other_device());
  x.set(0, -1);
  if (fuses()) CHECK(ALLOCATIONS(ig::eval(x)) == 0);
  CHECK(ints(x)[0] == -1);
  CHECK(ints(x.to(other_device()))[0] == -1);
  CHECK(ints(away)[0] == 0);
  Array back;
  CHECK(TRANSFERS(back = away.to(x.device())) == (fuses() ? 1 : 0));

  Array twin = away.to(x.device());
  twin.set(0, -2);
  CHECK(ints(twin)[0] == -2);
  CHECK(ints(back) == counting(100));
}

DEVICE_TEST("spare copies go on trim and under pressure, and those in use stay") {
  const ig::Device home = ig::default_device();
  ig::trim();
  const Array away = numbers(1024).to(other_device());
  CHECK(ig::memory_report().spare_bytes == 4096);
  ig::trim();
  CHECK(ig::memory_report().spare_bytes == 0);

  Array back;
  CHECK(TRANSFERS(back = away.to(home)) == 1);
  ig::trim();
  CHECK(TRANSFERS(std::ignore = away.to(home)) == 0);
  const Budget budget(0);
  CHECK_REFUSED(numbers(1024), MemoryError, "limit");
  back = {};
  CHECK(ints(numbers(1024)) == ints(away));
}

DEVICE_TEST("a transfer that finds no memory changes nothing") {
  const Array x = numbers(1024);
  ig::trim(other_device());
  const Budget budget(100, other_device());
  CHECK(TRANSFERS(CHECK_REFUSED(x.to(other_device()), MemoryError, "4096 bytes")) == 0);
  CHECK(ints(x) == counting(1024));
}
