// When a kernel is compiled, by which thread, and what the process may do meanwhile.
#include <thread>

#include "runtime/device/host_memory.h"
#include "runtime/execute/background.h"
#include "runtime/execute/kernel_device.h"
#include "tests/embedding/helpers.h"

namespace {

using namespace ingot::testing;
using ig::Array;
using ig::CompileMode;
using ig::runtime::CompiledKernel;
using ig::runtime::KernelDevice;

KernelDevice& processor() {
  return dynamic_cast<KernelDevice&>(ig::runtime::Device::of(ig::Device("cpu")));
}

class Slowed final : public CompiledKernel {
 public:
  Slowed(std::unique_ptr<CompiledKernel> real, std::chrono::milliseconds delay_for_group)
      : real_(std::move(real)), delay_(delay_for_group) {}

  void launch(const ig::runtime::LaunchArguments& arguments) const override {
    std::this_thread::sleep_for(delay_ * (arguments.groups - arguments.first_group));
    real_->launch(arguments);
  }

 private:
  std::unique_ptr<CompiledKernel> real_;
  std::chrono::milliseconds delay_;
};

/// The processor, with a compiler that a test can watch, hold up or break.
class Watched final : public ig::runtime::OnHost<KernelDevice> {
 public:
  static Watched& make(std::function<void()> before_compiling) {
    static auto* const all = new std::vector<Watched*>;
    return *all->emplace_back(new Watched(std::move(before_compiling)));
  }

  std::chrono::milliseconds delay_for_group{0};

 private:
  using Kernel = std::shared_ptr<CompiledKernel>;

  explicit Watched(std::function<void()> before)
      : OnHost("watched", processor().target()), before_compiling_(std::move(before)) {}

  [[nodiscard]] bool has_quick_path() const override { return true; }
  std::unique_ptr<CompiledKernel> interpret(const ig::jit::Kernel& kernel) override {
    return std::make_unique<Slowed>(processor().interpret(kernel), delay_for_group);
  }
  Kernel compile(const ig::jit::Kernel& kernel, std::string* /*image*/) override {
    before_compiling_();
    return processor().compile(kernel, nullptr);
  }
  Kernel bind(const ig::jit::LibraryCall& call) override { return processor().bind(call); }
  Kernel load(const ig::jit::Kernel& /*kernel*/, const std::string& /*image*/) override {
    return nullptr;
  }
  [[nodiscard]] std::string fingerprint() const override { return ""; }
  [[nodiscard]] std::string source(const ig::jit::Kernel& /*kernel*/) const override { return ""; }
  [[nodiscard]] std::string_view source_extension() const override { return ""; }

  std::function<void()> before_compiling_;
};

/// Sets the mode and the threads, and starts the counts again.
class Setting {
 public:
  explicit Setting(CompileMode mode, int threads = 2) : mode_(mode) {
    ig::set_threads(threads);
    ig::reset_stats();
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() {
    while (ig::runtime::background_threads() > 0) std::this_thread::yield();
    ig::set_threads(threads_);
  }

 private:
  CompileScope mode_;
  int threads_ = ig::threads();
};

/// One kernel that no other test has, on too many elements to go without a plan.
class Step {
 public:
  explicit Step(ig::Device device = ig::Device("cpu"), int size = 400'000)
      : x_(ig::array(std::vector(size, 7), size, device)) {}

  /// Whether it ran on the quick path.
  bool operator()() const {
    const std::int64_t before = ig::stats().interpreted;
    const Array y = by_new_kernel(x_, number_);
    ig::eval(y);
    const bool was_quick = ig::stats().interpreted > before;
    is_right_ &= std::ranges::count(y.to_vector<int>(), 7) == y.size();
    return was_quick;
  }

  void repeat_until(const std::function<bool()>& is_done) const {
    while (!is_done()) (*this)();
  }
  [[nodiscard]] bool is_right() const { return is_right_; }

 private:
  Array x_;
  int number_ = unused_number();
  mutable bool is_right_ = true;
};

/// The child keeps to one thread, since ThreadSanitizer lets it start none.
void compile_in_child(const Step& step) {
  CHECK(holds_in_child([&] {
    const Setting setting(CompileMode::wait, 1);
    return !step() && ig::cache_info().kernels == 1;
  }));
}

std::string anonymous_code() {
  std::string found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("xp ") != std::string::npos && line.find_first_of("/[") == std::string::npos)
      found += line + '\n';
  }
  return found;
}

}  // namespace

TEST_CASE("a small expression needs no plan, and a larger one no compiler") {
  const Setting setting(CompileMode::automatic);
  CHECK((ig::arange(5) * 2).to_vector<std::int64_t>() == std::vector<std::int64_t>{0, 2, 4, 6, 8});
  CHECK(ig::stats().launches == 1);
  CHECK(ig::stats().unplanned == 1);
  CHECK(ig::stats().plans == 0);
  const Step step;
  CHECK(step());
  CHECK(step.is_right());
  CHECK(ig::stats().plans == 1);
  CHECK(ig::stats().interpreted == 2);
  CHECK(ig::stats().compiles == 0);
}

TEST_CASE("a small expression that keeps coming earns a plan and a kernel") {
  const Setting setting(CompileMode::automatic);
  const Step step(ig::Device("cpu"), 1000);
  step.repeat_until([&] { return !step(); });
  CHECK(step.is_right());
  CHECK(ig::stats().plans == 1);
  CHECK(ig::stats().compiles == 1);
}

TEST_CASE("a kernel goes on running while it is compiled in the background") {
  const Setting setting(CompileMode::automatic);
  std::atomic<std::thread::id> compiler;
  std::atomic<bool> may_finish = false;
  Watched& device = Watched::make([&] {
    compiler = std::this_thread::get_id();
    while (!may_finish) std::this_thread::yield();
  });
  const Step step(device.handle(), 20'000);
  step.repeat_until([&] { return compiler.load() != std::thread::id(); });
  CHECK(compiler.load() != std::this_thread::get_id());
  CHECK(step());
  may_finish = true;
  step.repeat_until([&] { return !step(); });
  CHECK(step.is_right());
  CHECK(ig::stats().compiles == 1);
}

TEST_CASE("with one thread, or the application's, the caller compiles") {
  for (const bool has_scheduler : {false, true}) {
    const Setting setting(CompileMode::automatic, has_scheduler ? 4 : 1);
    if (has_scheduler) {
      ig::set_parallel_for([](int count, const std::function<void(int)>& task) {
        for (int k = 0; k < count; ++k) task(k);
      });
    }
    std::thread::id compiler;
    const Step step(Watched::make([&] { compiler = std::this_thread::get_id(); }).handle(), 20'000);
    CHECK(step());
    step.repeat_until([&] { return !step(); });
    CHECK(compiler == std::this_thread::get_id());
    CHECK(step.is_right());
    ig::set_parallel_for({});
  }
}

TEST_CASE("a run that is longer than compiling is compiled at once") {
  const Setting setting(CompileMode::automatic);
  const Array count = ig::arange(std::int64_t{1} << 28, ig::int32);
  CHECK(ig::max(by_new_kernel(count, unused_number())).item<int>() == (1 << 28) - 1);
  CHECK(ig::stats().compiles == 1);
  CHECK(ig::stats().interpreted < ig::stats().launches);
}

TEST_CASE("a launch that turns out to be long changes over part-way") {
  const Setting setting(CompileMode::automatic);
  Watched& device = Watched::make([] {});
  device.delay_for_group = std::chrono::milliseconds(1);
  constexpr int size = 6'000'000;
  Array x = ig::array(std::vector(size, 7), size, device.handle());
  // It is in place, so a group that ran twice would show.
  x.set(ig::Slice{1, {}}, by_new_kernel(x(ig::Slice{1, {}}), unused_number()) + 1);
  CHECK(std::ranges::count(x.to_vector<int>(), 8) == size - 1);
  CHECK(ig::stats().launches == 1);
  CHECK(ig::stats().interpreted == 1);
  CHECK(ig::stats().compiles == 1);
}

TEST_CASE("a kernel that fails to compile stays on the quick path") {
  for (const int threads : {1, 2}) {
    const Setting setting(CompileMode::automatic, threads);
    std::atomic<int> tries = 0;
    std::atomic<bool> was_warned = false;
    ig::set_log_callback([&](ig::LogLevel level, std::string_view message) {
      if (level == ig::LogLevel::warning && message.ends_with("no compiler today"))
        was_warned = true;
    });
    Watched& device = Watched::make([&] {
      ++tries;
      throw ig::DeviceError("no compiler today");
    });
    const Step step(device.handle(), 20'000);
    step.repeat_until([&] { return was_warned.load(); });
    for (int k = 0; k < 50; ++k) CHECK(step());
    CHECK(step.is_right());
    CHECK(tries == 1);
    ig::set_log_callback({});
    const CompileScope waits(CompileMode::wait);
    CHECK_REFUSED(step(), DeviceError, "no compiler today");
  }
}

TEST_CASE("a kernel in the disk cache is used at once") {
  const TemporaryFolder folder;
  ig::set_cache_dir(folder.path());
  const Step step;
  compile_in_child(step);
  const Setting setting(CompileMode::automatic);
  CHECK(!step());
  CHECK(ig::stats().compiles == 0);
  ig::set_cache_dir(std::nullopt);
}

TEST_CASE("never maps no executable memory, whatever the work and the disk cache") {
  const TemporaryFolder folder;
  ig::set_cache_dir(folder.path());
  const Step step;
  compile_in_child(step);
  const Setting setting(CompileMode::never);
  const std::string before = anonymous_code();
  for (int k = 0; k < 100; ++k) CHECK(step());
  ig::Prepared f =
      ig::compile([](const Array& x) { return ig::tanh(x) * 0; }, {.single_thread = true});
  f.warm({{.dtype = ig::float32, .shape = 64}});
  CHECK_SAME(f({ig::ones(64, ig::float32)})[0], ig::zeros(64, ig::float32));
  CHECK(ig::stats().compiles == 0);
  CHECK(anonymous_code() == before);
  ig::set_cache_dir(std::nullopt);
}

TEST_CASE("a warmed function is compiled, and so is all that is dumped") {
  const Setting setting(CompileMode::automatic);
  const int number = unused_number();
  ig::Prepared f = ig::compile([=](const Array& x) { return by_new_kernel(x, number); });
  CHECK(f({ig::array({1, 2})})[0].to_vector<int>() == std::vector{1, 2});
  CHECK(ig::stats().interpreted == 1);
  f.warm({{.dtype = ig::int32, .shape = 2}});
  CHECK(ig::stats().compiles == 1);
  CHECK(f({ig::array({1, 2})})[0].to_vector<int>() == std::vector{1, 2});

  const TemporaryFolder folder;
  ig::set_dump_dir(folder.path());
  ig::eval(by_new_kernel(ig::array({1, 2}), unused_number()));
  ig::set_dump_dir(std::nullopt);
  CHECK(!std::filesystem::is_empty(folder.path()));
  CHECK(ig::stats().interpreted == 1);
}

TEST_CASE("a fork waits for the compiler, and the child has one of its own") {
  const Setting setting(CompileMode::automatic);
  std::atomic<bool> has_begun = false;
  Watched& device = Watched::make([&] {
    if (!has_begun.exchange(true)) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  });
  const Step first(device.handle(), 20'000);
  const Step second(device.handle(), 20'000);
  first.repeat_until([&] {
    second();
    return has_begun.load();
  });
  CHECK(holds_in_child([&] {
    const bool has_waited = ig::stats().compiles > 0;
    ig::set_threads(1);
    first.repeat_until([&] { return !first() && !second(); });
    return has_waited && first.is_right() && second.is_right();
  }));
}

TEST_CASE("the compiler still works while the process exits") {
  CHECK(holds_in_child([] {
    static const Setting setting(CompileMode::wait, 1);
    std::atexit([] {
      const Step late;
      _exit(!late() && late.is_right() ? 0 : 1);
    });
    // The globals that this makes are newer than the handler.
    Step()();
    std::exit(2);
    return false;
  }));
}

TEST_CASE("only the reduction of a small part is evaluated as it is made") {
  const Setting setting(CompileMode::automatic);
  const Array x = ig::array(std::vector(1000 * 500, 1.0), {1000, 500});
  const Array of_all = ig::max(ig::sum(x * 2, {.axis = 0}));
  CHECK(ig::stats().launches == 0);
  const Array of_row = ig::sum(x(3) * 2);
  CHECK(ig::stats().launches == 1);
  CHECK(of_all.item<double>() == 2000);
  CHECK(of_row.item<double>() == 1000);
}

TEST_CASE("threads share kernels that change over beneath them") {
  const Setting setting(CompileMode::automatic, 3);
  const std::vector<Step> steps = {Step(ig::Device("cpu"), 3000), Step(),
                                   Step(ig::Device("cpu"), 50'000)};
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&right, own = steps] {
        while (ig::stats().compiles < 3) std::ranges::for_each(own, &Step::operator());
        right += std::ranges::all_of(own, &Step::is_right);
      });
    }
  }
  CHECK(right == 3);
}

TEST_CASE("small writes are done on the spot, unless anything else could see them") {
  const Setting setting(CompileMode::automatic);
  Array x = ig::array({1, 2, 3, 4});
  x.set(1, 20);
  x.set(ig::Slice{2, {}}, ig::array({30, 40}));
  CHECK(ig::stats().launches == 0);
  const Array twin = x;
  const Array later = x + 1;
  const Array tail = x(ig::Slice{2, {}});
  x.set(-1, 0);
  CHECK(x.to_vector<int>() == std::vector{1, 20, 30, 0});
  x.set(ig::Slice{1, {}}, x(ig::Slice{{}, -1}));
  CHECK(x.to_vector<int>() == std::vector{1, 1, 20, 30});
  CHECK(twin.to_vector<int>() == std::vector{1, 20, 30, 40});
  CHECK(later.to_vector<int>() == std::vector{2, 21, 31, 41});
  CHECK(tail.to_vector<int>() == std::vector{30, 40});
  CHECK_REFUSED(x.set(4, 0), IndexError, "of extent 4");
  CHECK_REFUSED(x.set(0, 0.5), TypeError, "astype");

  Array repeated = ig::broadcast_to(ig::array({5}), 3);
  repeated.set(0, 6);
  CHECK(repeated.to_vector<int>() == std::vector{6, 5, 5});
}
