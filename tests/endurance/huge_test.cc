// Arrays whose indices and byte offsets do not fit 31 or 32 bits.
#include <iostream>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

constexpr int period = 251;

int expected(std::int64_t k) { return static_cast<int>(k % period); }

int element(const Array& x, std::int64_t k) { return x(k).item<std::uint8_t>(); }

bool has_room_for(std::int64_t bytes) {
  for (const ig::DeviceInfo& device : ig::devices()) {
    const bool is_ours = ig::default_device().name() == device.name;
    if (is_ours && device.memory_bytes >= 2 * static_cast<std::uint64_t>(bytes)) return true;
  }
  std::cout << "SKIPPED: too little memory for arrays of " << bytes << " bytes\n";
  return false;
}

void check_past(std::int64_t boundary) {
  const std::int64_t rows = boundary / period + 1000;
  const std::int64_t size = rows * period;
  if (!has_room_for(size)) return;
  const std::vector<std::int64_t> places = {0,        boundary / 2, boundary - 1,
                                            boundary, boundary + 7, size - 1};

  // Elementwise, from a broadcast and then from memory.
  Array x = ig::reshape(ig::broadcast_to(ig::arange(period, ig::uint8), {rows, period}), {-1});
  ig::eval(x);
  for (const std::int64_t k : places) CHECK(element(x, k) == expected(k));
  const std::vector<std::uint8_t> sparse =
      (x(Slice{{}, {}, -(1 << 20)}) + 1).to_vector<std::uint8_t>();
  for (std::int64_t k = 0; k < std::ssize(sparse); k += 97)
    CHECK(sparse[k] == expected(size - 1 - (k << 20)) + 1);

  const std::vector<std::uint8_t> gathered = x(ig::array(places)).to_vector<std::uint8_t>();
  for (std::size_t k = 0; k < places.size(); ++k) CHECK(gathered[k] == expected(places[k]));
  CHECK_REFUSED(x(ig::array({size})).item<std::uint8_t>(), IndexError,
                std::to_string(size).c_str());
  CHECK(ig::sum(x).item<std::uint64_t>() ==
        static_cast<std::uint64_t>(rows) * period * (period - 1) / 2);

  x.set(ig::array({boundary + 7}), 255);
  x.set(Slice{size - 3, {}}, 253);
  // Elsewhere, adding would widen every byte.
  const Array twice = ig::array({boundary, boundary});
  if (x.device() == ig::Device("cpu")) {
    x = ig::scatter_add(x, twice, 1);
  } else {
    x.set(twice, expected(boundary) + 2);
  }
  CHECK(element(x, size - 2) == 253);
  CHECK(element(x, boundary) == expected(boundary) + 2);
  CHECK(element(x, 7) == 7);
  CHECK(ig::argmax(x).item<std::int64_t>() == boundary + 7);
  const Array tops = ig::max(ig::reshape(x, {rows, period}), {1});
  CHECK(element(tops, (boundary + 7) / period) == 255);
  CHECK(element(tops, 1) == period - 1);
}

}  // namespace

// Where lanes are work-items, indices have 32 bits unless they need more.
TEST_CASE("arrays past 2^31 elements on OpenCL") {
  const ig::DeviceScope scope(ig::Device("opencl"));
  check_past(std::int64_t{1} << 31);
  ig::trim();
}

TEST_CASE("arrays past 2^31 and 2^32 elements on x86") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  check_past(std::int64_t{1} << 32);
}
