// What an application needs to host its users' formulas.
#include <cstring>
#include <thread>

#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using namespace std::chrono_literals;
using ig::Array;
using ig::StoppedError;

namespace {

using Names = std::vector<std::string>;

std::array<int, 3> span_of(const char* source) {
  try {
    std::ignore = ig::Program(source).run({{"x", ig::ones(3)}});
  } catch (const ig::Error& error) {
    return {error.span().line, error.span().column, error.span().length};
  }
  return {};
}

/// It never ends for an odd element.
Array count_down(const Array& x) {
  return ig::vmap([](const Array& start) {
    return ig::while_loop([](const Array& k) { return k != 0; },
                          [](const Array& k) { return k - 2; }, start);
  })(x);
}

template <class T>
void check_field(std::int64_t offset, std::int64_t record) {
  constexpr std::int64_t count = 37;
  alignas(16) std::array<unsigned char, 2048> memory = {};
  memory.fill(0xab);
  const Array values = sample({count}, ig::dtype_of<T>, 1);
  const std::vector<T> expected = values.to_vector<T>();
  auto after = memory;
  for (std::int64_t k = 0; k < count; ++k)
    std::memcpy(&after[offset + k * record], &expected[k], sizeof(T));
  const ig::Field field({.handle = memory.data() + offset, .dtype = ig::dtype_of<T>}, {count},
                        {record});
  field.assign(values);
  CHECK(memory == after);
  CHECK_SAME(field.values(), values);
  field.assign(ig::flip(field.values()));
  CHECK_SAME(field.values(), ig::flip(values));
}

}  // namespace

TEST_CASE("a program lists the inputs that it may read") {
  CHECK(ig::Program("y = b * pi + sin(a)\ny + b").inputs() == Names{"b", "a"});
  CHECK(ig::Program("x = x + 1\nfor k in range(n):\n  x += k\nx").inputs() == Names{"x", "n"});
  CHECK(ig::Program("if c:\n  y = 1\ny").inputs() == Names{"c", "y"});
  CHECK(ig::Program("sum(arange(3), axis=0)").inputs().empty());
}

TEST_CASE("an error has its line, column and length") {
  CHECK(span_of("y = x\ny + missing") == std::array{2, 5, 7});
  CHECK(span_of("x ** ones(2)") == std::array{1, 3, 2});
  CHECK(span_of("x 1.5e-3") == std::array{1, 3, 6});
  CHECK(span_of("'\u00e9' + x + (") == std::array{1, 11, 1});
  CHECK(ig::Error("elsewhere").span().line == 0);
}

TEST_CASE("into converts and broadcasts") {
  int traces = 0;
  ig::Prepared f = ig::compile([&](const Array& x) { return ++traces, ig::sum(x); });
  const std::vector<float> x = {1, 2.5};
  std::vector<double> wide(3);
  float one = 0;
  std::vector<int> whole(1);
  for (int round = 0; round < 2; ++round) {
    f.into({wide}, {x});
    f.into({ig::StridedView(&one, {})}, {x});
    CHECK(f({x})[0].item<float>() == 3.5);
  }
  CHECK(wide == std::vector<double>(3, 3.5));
  CHECK(one == 3.5);
  CHECK(traces == 2);
  CHECK_REFUSED(f.into({whole}, {x}), TypeError, "convert one with astype");
}

TEST_CASE("a field of packed records is read and written where it lies") {
  for (const std::int64_t offset : {0, 1, 2, 4, 16}) {
    for (const std::int64_t record : {17, 18, 20, 32}) {
      check_field<std::int16_t>(offset, record);
      check_field<float>(offset, record);
      check_field<double>(offset, record);
      check_field<std::complex<float>>(offset, record);
      check_field<std::complex<double>>(offset, record);
    }
  }
  struct [[gnu::packed]] Record {
    char tag;
    double value;
  };
  const std::vector<Record> records = {{'a', 1.5}, {'b', -2}};
  const ig::Field field(records, &Record::value);
  CHECK(ig::sum(field.values()).item<double>() == -0.5);
  CHECK_REFUSED(field.assign(0), ArgumentError, "read-only");
}

TEST_CASE("a stop leaves arrays as they were") {
  const Array x = sample({1 << 16}, ig::float32, 1);
  ig::eval(x);
  const Array pending = x * 2;
  std::vector<float> memory(1 << 16, 7);
  const std::stop_source source;
  {
    const ig::StopScope outer(source.get_token());
    const ig::StopScope inner(1h);
    ig::eval(x + 1);
    source.request_stop();
    CHECK_REFUSED(ig::eval(pending), StoppedError, "cancelled");
    CHECK_REFUSED(ig::eval_into(memory, x), StoppedError, "cancelled");
  }
  CHECK(memory == std::vector<float>(1 << 16, 7));
  CHECK_SAME(pending, x + x);
  CHECK_REFUSED(ig::StopScope(-1s), ArgumentError, "time limit");
}

TEST_CASE("an endless loop stops, on every path and thread") {
  for (const ig::CompileMode mode : {ig::CompileMode::wait, ig::CompileMode::never}) {
    const CompileScope in_mode(mode);
    for (const std::int64_t count : {1, 100'000}) {
      std::vector<std::int64_t> memory(count, 8);
      memory.back() = 7;
      const std::vector<std::int64_t> before = memory;
      ig::Prepared f = ig::compile(count_down);
      {
        const ig::StopScope deadline(200ms);
        CHECK_REFUSED(ig::eval_into(memory, count_down(ig::borrow(memory))), StoppedError,
                      "deadline");
      }
      const std::stop_source source;
      const std::jthread canceller(
          [&] { std::this_thread::sleep_for(100ms), source.request_stop(); });
      const ig::StopScope scope(source.get_token());
      CHECK_REFUSED(f({memory}), StoppedError, "cancelled");
      CHECK(memory == before);
    }
  }
  for (const char* device : {"cpu", "reference"}) {
    const ig::DeviceScope on(ig::Device{device});
    for (const char* source :
         {"k = 0\nwhile True:\n  k = 1 - k\nk", "x = ones(())\nwhile x > 0:\n  x = x + 1\nx",
          "x = ones(99999)\nwhile sum(x) > 0:\n  x = x + 1\nx"}) {
      const ig::StopScope deadline(100ms);
      CHECK_REFUSED(ig::eval(ig::Program(source).run()), StoppedError, "deadline");
    }
  }
}
