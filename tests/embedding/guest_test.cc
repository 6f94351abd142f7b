// What Ingot does to the process around it.
#include <dlfcn.h>
#include <ingot/ingot_c.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <sys/syscall.h>
#include <xmmintrin.h>

#include <cfenv>
#include <csignal>
#include <thread>

#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;

namespace {

thread_local int allocations = 0;
thread_local int locks = 0;
bool dies_writing = false;

/// From here on, any system call but an exit kills the process.
bool forbid_system_calls() {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const sock_fprog program = {std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

bool sums_in_parallel() {
  constexpr std::int64_t n = 1 << 22;
  return ig::sum(ig::arange(n)).item<std::int64_t>() == n * (n - 1) / 2;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void* malloc(std::size_t bytes) noexcept {
  ++allocations;
  return __libc_malloc(bytes);
}

extern "C" ssize_t pwrite(int file, const void* data, std::size_t bytes, off_t at) {
  const ssize_t written = syscall(SYS_pwrite64, file, data, dies_writing ? 300 : bytes, at);
  if (dies_writing) raise(SIGKILL);
  return written;
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static constinit std::atomic<void*> real = nullptr;
  if (real == nullptr) real = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  ++locks;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(real.load())(mutex);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

TEST_CASE("a warmed call allocates nothing, takes no lock and makes no system call") {
  allocations = locks = 0;
  ig::Prepared f = ig::compile(
      [](const Array& x, const Array& gain) { return ig::cumulative_sum(x) * gain - ig::max(x); },
      {.single_thread = true});
  f.warm({{.dtype = ig::float32, .shape = 40000, .variable_axis = 0}, {ig::float64}});
  REQUIRE((allocations > 0 && locks > 0));
  const std::vector<float> in(40000, 1);
  std::vector<float> out(40000);
  const auto calls = [&] {
    const std::int64_t allocated = ig::stats().allocations;
    allocations = locks = 0;
    bool right = true;
    for (const int length : {40, 1, 17, 31337, 40000, 40}) {
      f.into({std::span(out).first(length)}, {std::span(in).first(length), 2.0});
      right &= out[length - 1] == 2.F * static_cast<float>(length) - 1;
    }
    return right && allocations == 0 && locks == 0 && ig::stats().allocations == allocated;
  };
  CHECK(calls());
  CHECK(holds_in_child([&] { return forbid_system_calls() && calls(); }));
}

TEST_CASE("so does one through the C interface") {
  ingot_program program = nullptr;
  ingot_prepared f = nullptr;
  const char* const name = "x";
  const std::int64_t length = 2;
  const ingot_spec spec = {.dtype = INGOT_INT32, .ndim = 1, .shape = &length};
  REQUIRE(ingot_program_parse(&program, "x * 3") == INGOT_OK);
  REQUIRE(ingot_compile_program(&f, program, &name, 1, nullptr, 0, nullptr, INGOT_SINGLE_THREAD) ==
          INGOT_OK);
  REQUIRE(ingot_prepared_warm(f, &spec, 1, nullptr, 0) == INGOT_OK);
  int values[] = {1, 2, 0, 0};
  const ingot_memory in = {values, 0, INGOT_INT32, 1, &length, nullptr, false, {}};
  const ingot_memory out = {values, 8, INGOT_INT32, 1, &length, nullptr, false, {}};
  const ingot_value both[] = {ingot_value_memory(&out), ingot_value_memory(&in)};
  allocations = locks = 0;
  const ingot_status status = ingot_prepared_into(both, 1, f, both + 1, 1);
  const int events = allocations + locks;
  CHECK(std::tuple(status, events, values[3]) == std::tuple(INGOT_OK, 0, 6));
  ingot_prepared_release(f);
  ingot_program_release(program);
}

TEST_CASE("a forked child computes and compiles, while its parent's threads are at work") {
  ig::set_threads(2);
  REQUIRE(sums_in_parallel());
  const Array pending = ig::array({1, 2}) + 1;
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      sums_in_parallel();
      ig::eval(by_new_kernel(ig::array({1, 2}), unused_number()));
    }
  });
  for (int round = 0; round < 20; ++round) {
    CHECK(holds_in_child([&] {
      return sums_in_parallel() &&
             by_new_kernel(pending, 1 << 20).to_vector<int>() == std::vector{2, 3};
    }));
  }
}

TEST_CASE("a writer that is killed in the middle of a cache entry costs the next one a compile") {
  const TemporaryFolder folder;
  const int number = unused_number();
  const auto compiles = [&] {
    ig::set_cache_dir(folder.path());
    ig::reset_stats();
    const bool right =
        by_new_kernel(ig::array({1, 2}), number).to_vector<int>() == std::vector{1, 2};
    return right ? ig::stats().compiles : -1;
  };
  REQUIRE(!holds_in_child([&] {
    dies_writing = true;
    return compiles() == 1;
  }));
  CHECK(std::filesystem::directory_iterator(folder.path() + "/kernels")->file_size() == 300);
  CHECK(holds_in_child([&] { return compiles() == 1; }));
  CHECK(holds_in_child([&] { return compiles() == 0; }));
}

TEST_CASE("signal handlers and the floating-point state stay as they were") {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int number = 1; number < 32; ++number) {
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  const Array x = ig::array({1.0, 0.0, 0x1p-1070});
  const unsigned usual = _mm_getcsr();
  const unsigned unusual = (usual & ~_MM_EXCEPT_MASK) | _MM_FLUSH_ZERO_ON | _MM_ROUND_UP;
  _mm_setcsr(unusual);
  const std::vector<double> got = (x / x * x / 4).to_vector<double>();
  const unsigned after = _mm_getcsr();
  _mm_setcsr(usual);
  CHECK(after == unusual);
  CHECK(got[2] == 0x1p-1072);
  CHECK(handlers() == before);
}

TEST_CASE("idle threads go to sleep") {
  ig::set_threads(2);
  REQUIRE(sums_in_parallel());
  const auto awake = [] {
    int count = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
      count += contents_of(task.path() / "stat").find(") R ") != std::string::npos;
    return count;
  };
  for (int tries = 0; tries < 1000 && awake() > 1; ++tries) usleep(10000);
  CHECK(awake() == 1);
}
