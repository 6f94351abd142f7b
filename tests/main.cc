// The entry point of every test binary, compiled once because doctest's runner is slow to build.

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

namespace {

// Marks the end of each case in the log, so that `tools/dev test` can tell which case printed
// "SKIPPED:", and how many had passed before a crash or a timeout.
class OutcomeMarker : public doctest::IReporter {
 public:
  explicit OutcomeMarker(const doctest::ContextOptions& /*options*/) {}

  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    mark(stats.testCaseSuccess ? "passed" : "failed");
  }
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override { mark("skipped"); }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}

 private:
  void mark(const char* outcome) const {
    if (enabled_) std::cout << "\n[case " << outcome << "]\n" << std::flush;
  }

  bool enabled_ = std::getenv("TEST_CASE_OUTCOMES") != nullptr;
};

// Tests count compiles, and must not fill the user's cache. Those of the cache choose a folder.
[[maybe_unused]] const int cache_is_off = setenv("INGOT_CACHE_DIR", "off", 1);
// They also count kernels and plans. Those of the quick path choose a mode.
[[maybe_unused]] const int waits_by_default = setenv("INGOT_COMPILE", "wait", 0);

}  // namespace

REGISTER_LISTENER("outcomes", 1, OutcomeMarker);
