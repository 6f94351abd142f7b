// Makes whatever Oclgrind reports fail the running test, and shows that it does report.
#include <iostream>
#include <sstream>

#include "tests/backends/opencl/trial.h"
#include "tests/support/devices.h"

using namespace ingot::testing;

namespace {

/// Takes over `std::cerr`, where Oclgrind writes, for as long as it lives.
class Redirection {
 public:
  explicit Redirection(std::streambuf& to) : before_(std::cerr.rdbuf(&to)) {}
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection() { std::cerr.rdbuf(before_); }

 private:
  std::streambuf* before_;
};

class Alarm : public std::stringbuf {
  int sync() override {
    const std::string report = str();
    str("");
    if (report.find_first_not_of(" \n") != std::string::npos) FAIL_CHECK("Oclgrind: ", report);
    return 0;
  }
};

Alarm alarm_buffer;
const Redirection watch(alarm_buffer);

/// Lane `i` of 16 stores `i` at `i / share`, in a buffer of 16 that it sees from `origin`.
void store_lanes(int share, int origin) {
  const ig::DeviceScope scope(ig::Device("opencl"));
  Trial trial(16);
  const ig::jit::RegionId all = trial.lane_loop(16);
  const ig::jit::Value i = trial.counter(all);
  trial.store(all, trial.output(ig::array(std::vector<int>(16)), origin),
              apply(ig::jit::Op::quotient, i, share), i);
  trial.run();
}

std::string report_on(int share, int origin) {
  std::stringbuf report;
  const Redirection capture(report);
  store_lanes(share, origin);
  return report.str();
}

}  // namespace

TEST_CASE("Oclgrind reports races and stray writes, and nothing else") {
  CHECK(report_on(1, 0) == "");
  CHECK(report_on(2, 0).find("data race") != std::string::npos);
  CHECK(report_on(1, 1).find("Invalid write") != std::string::npos);
}

TEST_CASE("a report fails its test, as the one provoked here does" *
          doctest::expected_failures(1)) {
  store_lanes(1, 1);
}
