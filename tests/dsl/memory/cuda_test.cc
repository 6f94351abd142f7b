// What only CUDA pointers, and a second GPU, can show.
#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;

DEVICE_TEST("a CUDA pointer is checked against its allocation and its GPU") {
  const ig::Device gpu = ig::default_device();
  const ig::ScratchAccess<int> memory(numbers(64));
  const auto borrowed = [](int* data, int size, ig::Device device) {
    return ig::borrow(data, size, ig::row_major, {.device = device});
  };
  CHECK(ints(borrowed(memory.data() + 61, 3, gpu) + 1) == Ints{62, 63, 64});
  CHECK_REFUSED(borrowed(memory.data() + 61, 4, gpu), ArgumentError, "spans 16 bytes");
  CHECK_REFUSED(borrowed(memory.data(), 4, ig::Device("cuda:1")), DeviceError, "belongs to cuda:0");
  int host = 0;
  CHECK_REFUSED(borrowed(&host, 1, gpu), ArgumentError, "not an address that CUDA allocated");
}

DEVICE_TEST("a value has one copy on each of three devices") {
  const Array first = numbers(10);
  Array second;
  CHECK(TRANSFERS(second = first.to(ig::Device("cuda:1"))) == 1);
  CHECK(TRANSFERS(std::ignore = second.to(other_device())) == 1);
  CHECK(TRANSFERS(
            CHECK(ints(first.to(other_device()).to(second.device()) + 1) == counting(10, 1))) == 0);
}
