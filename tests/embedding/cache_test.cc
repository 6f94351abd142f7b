// The disk cache, and what shows Ingot's work. processes_test.sh has more.
#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;
namespace fs = std::filesystem;

namespace {

void run_kernel(int number) {
  CHECK(by_new_kernel(ig::array({1, 2}), number).to_vector<int>() == std::vector{1, 2});
}

}  // namespace

DEVICE_TEST("a kernel is kept on disk, dumped, traced and logged") {
  if (!fuses()) return;
  const TemporaryFolder folder;
  std::string log;
  ig::set_cache_dir(folder.path());
  ig::set_dump_dir(folder.path() + "/dump");
  ig::set_trace_file(folder.path() + "/trace");
  ig::set_log_callback([&](ig::LogLevel, std::string_view message) { log += message; });
  run_kernel(unused_number());
  std::ignore = ig::array({1, 2, 3}).to(ig::Device("reference"));
  CHECK(ig::cache_info().kernels == 1);
  ig::clear_cache();
  CHECK(ig::cache_info().bytes == 0);
  ig::set_log_callback({});
  ig::set_trace_file({});
  ig::set_dump_dir({});
  ig::set_cache_dir({});

  const fs::path dumped = *fs::directory_iterator(folder.path() + "/dump");
  const std::string name = dumped.stem();
  const std::string trace = contents_of(folder.path() + "/trace");
  CHECK(contents_of(dumped).find(name) != std::string::npos);
  CHECK(log.starts_with("compiled " + name));
  for (const std::string& part : {name + R"(", "cat": "compile")", name + R"(", "cat": "launch")",
                                  std::string(R"("bytes_written": 12)")})
    CHECK_MESSAGE(trace.find(part) != std::string::npos, part, trace);
  CHECK((fs::status(folder.path() + "/kernels").permissions() & fs::perms::all) ==
        fs::perms::owner_all);
}

TEST_CASE("the disk cache stays within its limit") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const TemporaryFolder folder;
  ig::set_cache_dir(folder.path());
  run_kernel(unused_number());
  const ig::CacheInfo one = ig::cache_info();
  ig::set_cache_limit(3 * one.bytes);
  for (int k = 0; k < 8; ++k) {
    run_kernel(unused_number());
    CHECK(ig::cache_info().bytes <= 3 * one.bytes);
  }
  CHECK(ig::cache_info().kernels > 0);
  ig::set_cache_limit(one.limit);
  ig::set_cache_dir({});
}
