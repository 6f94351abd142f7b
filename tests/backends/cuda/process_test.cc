// What depends on the state of the whole process, and the stand-in's own rules. Each scenario runs
// in a child, and the parent never touches CUDA.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>

#include "backends/cuda/context.h"
#include "backends/cuda/nvrtc.h"
#include "tests/backends/cuda/failing.h"
#include "tests/support/devices.h"

using namespace ingot::cuda;
using doctest::Contains;
using ingot::testing::Failing;

namespace {

void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const ig::Error& error) {
    std::printf("%s;", error.what());
  }
}

/// What the scenario prints and throws, and then how its process ends.
doctest::String in_child(const std::function<void()>& scenario) {
  int ends[2];
  if (pipe(ends) != 0) return "no pipe";
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    std::signal(SIGSEGV, SIG_DFL);
    std::signal(SIGABRT, SIG_DFL);
    attempt(scenario);
    std::exit(0);
  }
  close(ends[1]);
  std::string text;
  for (char next = 0; read(ends[0], &next, 1) == 1;) text += next;
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return (text + (status == 0 ? "exited" : "crashed")).c_str();
}

ig::Array on_gpu(int value) { return ig::array(std::vector{value}, {1}).to(ig::Device("cuda")); }

/// Runs `body` with `out`, 256 words of device memory, and gives them back.
std::vector<unsigned> launch(const std::string& body, unsigned blocks = 1, unsigned threads = 64) {
  const Context context(properties_of(0));
  const Context::Scope api(context);
  const std::string image =
      Nvrtc(Nvrtc::files())
          .compile("extern \"C\" __global__ void __launch_bounds__(64) test(unsigned* out) {\n" +
                       body + "\n}",
                   {Output::Format::cubin, 90});
  const auto check = [&](Result result) { context.check(result, "run"); };
  constexpr std::size_t bytes = 1024;
  Module code = nullptr;
  Function function = nullptr;
  Address out = 0;
  void* pinned = nullptr;
  void* argument = &out;
  check(api->load_module(&code, image.c_str()));
  check(api->find_function(&function, code, "test"));
  check(api->allocate(&out, bytes));
  check(api->allocate_pinned(&pinned, bytes, 0));
  check(
      api->launch(function, blocks, 1, 1, threads, 1, 1, 0, context.stream(), &argument, nullptr));
  check(api->copy_to_host(pinned, out, bytes, context.stream()));
  context.synchronize();
  return {static_cast<unsigned*>(pinned), static_cast<unsigned*>(pinned) + 256};
}

doctest::String outcome_of(const std::string& body, unsigned blocks = 1, unsigned threads = 64) {
  return in_child([&] { std::printf("%u;", launch(body, blocks, threads)[0]); });
}

}  // namespace

TEST_CASE("a driver that does not start says why, and is tried again") {
  const auto with = [](const char* setting) {
    return in_child([=] {
      attempt([=] {
        const Failing failing(setting);
        (void)on_gpu(1);
      });
      std::printf("%d;", on_gpu(2).item<int>());
    });
  };
  CHECK(with("cuInit=34") == Contains("the CUDA toolkit's stub, not a driver"));
  CHECK(with("cuInit=100") == Contains("finds no GPU"));
  CHECK(with("cuInit=803") == "the NVIDIA driver did not start: CUDA error 803;2;exited");
  CHECK(with("cuDevicePrimaryCtxRetain=2") == Contains("could not open the device: out of memory"));
  CHECK(with("cuStreamCreate=1") == Contains(");2;exited"));
  CHECK(with("cuMemHostAlloc=2") ==
        "cuda:0: could not pin host memory: out of memory (CUDA_ERROR_OUT_OF_MEMORY);2;exited");
}

TEST_CASE("a fault in a kernel is reported from then on, and the CPU still works") {
  const std::string report =
      "cuda:0: earlier work on the GPU failed: an address is out of range "
      "(CUDA_ERROR_ILLEGAL_ADDRESS). The arrays on it are lost, and CUDA cannot recover until the "
      "process restarts;";
  CHECK(in_child([] {
          ig::eval(on_gpu(1) + 1);
          attempt([] {
            const Failing failing("kernel=700");
            ig::synchronize(ig::Device("cuda"));
          });
          attempt([] { (void)on_gpu(1); });
          std::printf("%d;", (ig::full({1}, 2, ig::int32) * 3).item<int>());
        }) == (report + report + "6;exited").c_str());
}

TEST_CASE("arrays outlive main, and the driver is not called after it") {
  CHECK(in_child([] {
          static ig::Array survivor;
          std::atexit([] { attempt([] { (void)survivor.item<int>(); }); });
          survivor = on_gpu(1) + 1;
          ig::eval(survivor);
        }) == "CUDA cannot be used while the process exits;exited");
}

TEST_CASE("a forked child is refused, and its parent carries on") {
  CHECK(in_child([] {
          const ig::Array x = on_gpu(4);
          std::printf("%s;", in_child([&] { (void)(x + 1).item<int>(); }).c_str());
          std::printf("%d;", x.item<int>());
        }) == Contains("forked after its parent had used it;exited;4;exited"));
}

TEST_CASE("the stand-in runs barriers, shuffles and atomics, and shows a missing barrier") {
  const auto sum = [](const std::string& barrier) {
    return outcome_of(R"(
      __shared__ unsigned sums[2];
      unsigned x = threadIdx.x;
      for (int step = 1; step < 32; step *= 2) x += __shfl_sync(~0u, x, threadIdx.x % 32 ^ step);
      if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = x;
      )" + barrier + R"(
      if (threadIdx.x == 0) atomicCAS(out, 0xa5a5a5a5, 0), atomicAdd(out, sums[0] + sums[1]);)",
                      3);
  };
  CHECK(sum("__syncthreads();") == "6048;exited");
  CHECK(sum("") != "6048;exited");
}

TEST_CASE("the stand-in refuses what a GPU would") {
  CHECK(outcome_of("*out = 1;") == "1;exited");
  CHECK(outcome_of("*out = 1;", 0) == Contains("INVALID_VALUE"));
  CHECK(outcome_of("*out = 1;", 1u << 31) == Contains("INVALID_VALUE"));
  CHECK(outcome_of("*out = 1;", 1, 65) == Contains("INVALID_VALUE"));
  CHECK(outcome_of("if (threadIdx.x < 9) __syncthreads();") == Contains("ILLEGAL_INSTRUCTION"));
  CHECK(outcome_of("if (threadIdx.x < 9) *out = __shfl_sync(~0u, 1u, 0);") ==
        Contains("ILLEGAL_INSTRUCTION"));
  const std::string vector = "struct alignas(8) V { unsigned x[2]; } v = {};";
  CHECK(outcome_of(vector + "*(V*)out = v;") == "0;exited");
  CHECK(outcome_of(vector + "*(V*)(out + 1) = v;") == Contains("MISALIGNED"));
  CHECK(outcome_of(vector + "v = *(V*)(out + 1);") == Contains("MISALIGNED"));
  CHECK(outcome_of("__shared__ int s[8]; s[threadIdx.x] = 1;") == Contains("ILLEGAL_ADDRESS"));
  CHECK(outcome_of("out[256] = 1;") == "crashed");
  CHECK(outcome_of("__shared__ int s[12289]; *out = s[*out % 12289];") ==
        Contains("too much shared"));
  CHECK(in_child([] {
          unsetenv("INGOT_TEST_NVRTC");
          launch("__shared__ int s[12289]; *out = s[*out % 12289];");
        }) == Contains("exceeds a limit"));
}

TEST_CASE("the stand-in keeps device memory apart, and defers its work") {
  CHECK(in_child([] {
          const Context context(properties_of(0));
          const auto show = [](Result result) { std::printf("%d;", static_cast<int>(result)); };
          Address memory = 0;
          show(driver().allocate(&memory, 4));
          const Context::Scope api(context);
          show(api->allocate(&memory, 0));
          show(api->allocate(&memory, 4));
          void* pinned = nullptr;
          show(api->allocate_pinned(&pinned, 8, 0));
          unsigned char& first = *static_cast<unsigned char*>(pinned) = 9;
          show(api->copy_to_host(pinned, memory, 5, context.stream()));
          show(api->copy_to_host(pinned, memory, 4, context.stream()));
          std::printf("%d;", first);
          context.synchronize();
          std::printf("%d;", first);
          std::fflush(stdout);
          std::printf("%d;", *reinterpret_cast<int*>(memory));
        }) == "201;1;0;0;1;0;9;165;crashed");
}
