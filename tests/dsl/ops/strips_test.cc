// Chains of large kernels on a processor, against the same steps evaluated one at a time.
#include <functional>
#include <random>

#include "dsl/inspect/dump.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

using Step = std::function<Array(const Array&)>;

Array noise(const ig::Shape& shape) {
  const Array counter = ig::reshape(ig::arange(ig::zeros(shape).size(), ig::int32), shape);
  Array values = counter * 1103515245 >> 9;
  ig::eval(values);
  return values;
}

/// Costly enough to be stored, where a step reads it several times.
Array mixed(const Array& x) { return ((x * 3 + 1) ^ (x >> 2)) * 5 - ((x >> 7) | 9) * (x + 11); }

Array neighbours(const Array& x) {
  return mixed(x(Slice{0, -2}) + 2 * x(Slice{1, -1}) - x(Slice{2, {}}));
}

const Step steps[] = {
    neighbours,
    [](const Array& x) {
      return mixed(ig::roll(x, 1, {0}) + ig::roll(x, -2, {0}) + ig::roll(x, 1, {-1}));
    },
    [](const Array& x) { return neighbours(ig::flip(x, {0})); },
    [](const Array& x) { return neighbours(ig::concat({x(Slice{0, 1}), x, x(Slice{3, 4})})); },
    [](const Array& x) { return neighbours(ig::repeat(x(Slice{{}, {}, 2}), 2, {0})); },
    [](const Array& x) { return neighbours(x) + x(5); },
    [](Array x) {
      x.set(Slice{1, -1}, neighbours(x));
      return x;
    },
};

/// The last value, and one from the middle if `keeps`.
std::vector<Array> run(Array x, const std::vector<int>& chosen, bool keeps, bool one_at_a_time) {
  std::vector<Array> results;
  for (const int step : chosen) {
    x = steps[step](x);
    if (one_at_a_time) ig::eval(x);
    if (keeps && results.empty() && &step > chosen.data()) results.push_back(x);
  }
  results.push_back(x);
  ig::eval(results);
  return results;
}

bool runs_in_strips(const ig::Shape& shape, const std::vector<int>& chosen, bool keeps) {
  const ig::dsl::Dump dump("x86");
  run(dump.input(shape, ig::int32, ig::Layout().strides_for(shape)), chosen, keeps, false);
  return dump.render(ig::Stage::plan).find("strips") != std::string::npos;
}

}  // namespace

TEST_CASE("random chains give the same answers in strips") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const ig::Shape shapes[] = {{700'001}, {9001, 131}, {200'003, 3}, {4001, 17, 16}};
  std::mt19937 random(1);
  int in_strips = 0;
  for (int round = 0; round < 24; ++round) {
    const ig::Shape& shape = shapes[round % std::size(shapes)];
    std::vector<int> chosen(2 + random() % 3);
    for (int& step : chosen) step = static_cast<int>(random() % std::size(steps));
    const bool keeps = random() % 3 == 0;
    CAPTURE(round);
    const Array x = noise(shape);
    const std::vector<Array> got = run(x, chosen, keeps, false);
    const std::vector<Array> want = run(x, chosen, keeps, true);
    for (std::size_t k = 0; k < want.size(); ++k) CHECK(ig::all(got[k] == want[k]).item<bool>());
    in_strips += runs_in_strips(shape, chosen, keeps);
  }
  CHECK(in_strips >= 6);
}

TEST_CASE("what passes between the steps of a chain takes little memory") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const Array x = noise({32768, 256});
  ig::reset_stats();
  const std::int64_t before = ig::stats().peak_bytes;
  run(x, {6, 6, 6, 6, 6}, false, false);
  CHECK(ig::stats().launches == 5);
  CHECK(ig::stats().peak_bytes - before < 2 * static_cast<std::int64_t>(x.bytes()));
}

TEST_CASE("a last step that goes back never repeats an update in place") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  std::vector<int> values(1003, 1);
  const Array lent = ig::borrow(values);
  ig::eval_into(lent, lent + 1);
  CHECK(values == std::vector<int>(1003, 2));
}

TEST_CASE("rows that are jammed together leave a remainder with loops of its own") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const auto smooth = [](Array u) {
    for (int round = 0; round < 2; ++round) {
      Array half = (u - ig::roll(u, 1, {0}))(Slice{{}, {}, 2});
      half = half + ig::roll(half, 1, {0}) + ig::roll(half, -1, {0});
      u = u + ig::repeat(half, 2, {0})(Slice{0, u.shape()[0]});
    }
    return u;
  };
  const auto rotate = [](Array u) {
    u = ig::matrix_transpose(u);
    for (int round = 0; round < 3; ++round) {
      const Array flat = ig::reshape(u, {-1});
      u = ig::reshape((flat + ig::roll(flat, 1) + ig::roll(flat, -5)) * 3, u.shape());
    }
    return u;
  };
  CHECK_AGREES(smooth(noise({1001, 1000})));
  CHECK_AGREES(rotate(ig::astype(noise({4099, 86}), ig::int64)));
}

TEST_CASE("interleaved results that are too large for the cache may start anywhere") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const Array x = noise({3001, 3001});
  const Array flat = ig::reshape(x, {-1});
  for (const int copies : {2, 3, 4}) {
    CAPTURE(copies);
    const Array rows = ig::pad(ig::repeat(x, copies, {1}), 1);
    const Array line = ig::pad(ig::repeat(flat, copies), {1, 2});
    ig::eval(rows);
    ig::eval(line);
    CHECK(ig::all(rows(Slice{1, -1}, Slice{copies, -1, copies}) == x).item<bool>());
    CHECK(ig::all(line(Slice{1, -2, copies}) == flat).item<bool>());
  }
}

TEST_CASE("a wide graph of shallow terms is cut as it grows") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const Array x = noise({8});
  Array total = x;
  ig::reset_stats();
  for (int round = 0; round < 150; ++round) total = total + ((x * round + x * 2) ^ (x * 3 - x * 4));
  CHECK(ig::stats().launches > 0);
}
