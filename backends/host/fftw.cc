#include "backends/host/fftw.h"

#include <climits>
#include <cstring>
#include <mutex>

#include "backends/shared_library.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/observe/libraries.h"

namespace ingot::host {
namespace {

using jit::Procedure;

/// Plans from a model, without timing anything, so that every run has the same bits.
constexpr unsigned estimate = 1U << 6;
constexpr std::uintptr_t alignment = 16;

struct SafePlanner {
  explicit SafePlanner(std::string_view suffix) {
    void (*make_safe)() = nullptr;
    backends::SharedLibrary("FFTW", {fmt::format("libfftw3{}_threads.so.3", suffix)}, "")
        .bind(make_safe, fmt::format("fftw{}_make_planner_thread_safe", suffix).c_str());
    make_safe();
  }
};

struct Fftw {
  explicit Fftw(std::string_view suffix) {
    const backends::SharedLibrary library("FFTW", {fmt::format("libfftw3{}.so.3", suffix)}, "");
    const auto bind = [&](auto& function, std::string_view name) {
      library.bind(function, fmt::format("fftw{}_{}", suffix, name).c_str());
    };
    bind(plan_complex, "plan_dft_1d");
    bind(plan_from_real, "plan_dft_r2c_1d");
    bind(plan_to_real, "plan_dft_c2r_1d");
    bind(run_complex, "execute_dft");
    bind(run_from_real, "execute_dft_r2c");
    bind(run_to_real, "execute_dft_c2r");
    bind(destroy, "destroy_plan");
    // The application may be planning too.
    const std::unique_ptr<SafePlanner> safe(backends::load_if_present<SafePlanner>(suffix));
  }

  using Run = void (*)(void* plan, void* from, void* to);
  void* (*plan_complex)(int, void*, void*, int sign, unsigned flags) = nullptr;
  void* (*plan_from_real)(int, void*, void*, unsigned flags) = nullptr;
  void* (*plan_to_real)(int, void*, void*, unsigned flags) = nullptr;
  Run run_complex = nullptr;
  Run run_from_real = nullptr;
  Run run_to_real = nullptr;
  void (*destroy)(void* plan) = nullptr;
  std::mutex planner;
};

template <DType type>
Fftw* library() {
  if (!runtime::is_library_enabled("fftw")) return nullptr;
  static Fftw* const loaded = backends::load_if_present<Fftw>(type == float32 ? "f" : "");
  return loaded;
}

class Plan final : public Transform {
 public:
  Plan(Fftw& fftw, const jit::LibraryCall& call, int length)
      : fftw_(fftw),
        from_bytes_(call.operands[0].extent(-1) * jit::bytes_of(call.operands[0].type)),
        to_bytes_(call.result.extent(-1) * jit::bytes_of(call.result.type)),
        overwrites_(call.procedure == Procedure::irfft) {
    const auto rows = std::make_unique_for_overwrite<std::byte[]>(scratch_bytes());
    void* const from = rows.get();
    void* const to = &rows[second_row()];
    const std::scoped_lock lock(fftw.planner);
    if (call.procedure == Procedure::rfft) {
      std::tie(plan_, run_) =
          std::pair(fftw.plan_from_real(length, from, to, estimate), fftw.run_from_real);
    } else if (call.procedure == Procedure::irfft) {
      std::tie(plan_, run_) =
          std::pair(fftw.plan_to_real(length, from, to, estimate), fftw.run_to_real);
    } else {
      plan_ =
          fftw.plan_complex(length, from, to, call.procedure == Procedure::fft ? -1 : 1, estimate);
      run_ = fftw.run_complex;
    }
    if (plan_ == nullptr) fail<DeviceError>("FFTW has no plan for a length of {}", length);
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() override {
    const std::scoped_lock lock(fftw_.planner);
    fftw_.destroy(plan_);
  }

  // A plan takes only rows that are aligned as those that it was made for.
  void run(const void* from, void* to, void* scratch) const override {
    const auto is_aligned = [](const void* row) {
      return reinterpret_cast<std::uintptr_t>(row) % alignment == 0;
    };
    if (overwrites_ || !is_aligned(from)) from = std::memcpy(scratch, from, from_bytes_);
    void* const target = is_aligned(to) ? to : static_cast<std::byte*>(scratch) + second_row();
    run_(plan_, const_cast<void*>(from), target);
    if (target != to) std::memcpy(to, target, to_bytes_);
  }

  [[nodiscard]] std::int64_t scratch_bytes() const override { return second_row() + to_bytes_; }

 private:
  [[nodiscard]] std::int64_t second_row() const { return jit::ceil_divide(from_bytes_, 64) * 64; }

  Fftw& fftw_;
  std::int64_t from_bytes_;
  std::int64_t to_bytes_;
  bool overwrites_;
  void* plan_ = nullptr;
  Fftw::Run run_ = nullptr;
};

}  // namespace

bool has_fftw() { return library<float64>() != nullptr && library<float32>() != nullptr; }

std::unique_ptr<Transform> fftw_transform(const jit::LibraryCall& call) {
  const std::int64_t length = transform_length(call);
  if (!has_fftw() || length > INT_MAX) return nullptr;
  Fftw* const fftw =
      jit::part_type(call.result.type) == float32 ? library<float32>() : library<float64>();
  return std::make_unique<Plan>(*fftw, call, static_cast<int>(length));
}

}  // namespace ingot::host
