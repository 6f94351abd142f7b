// Fourier transforms by cuFFT.
#include <ingot/error.h>

#include "backends/cuda/families.h"
#include "backends/cuda/operand.h"
#include "jit/support/types.h"

namespace ingot::cuda {
namespace {

using jit::Procedure;

class Transform final : public runtime::CompiledKernel {
 public:
  Transform(Libraries& owner, jit::LibraryCall call) : owner_(owner), call_(std::move(call)) {
    const bool single = jit::part_type(call_.result.type) == float32;
    FftType type = single ? FftType::complex : FftType::double_complex;
    if (call_.procedure == Procedure::rfft)
      type = single ? FftType::real_to_complex : FftType::double_real_to_complex;
    if (call_.procedure == Procedure::irfft)
      type = single ? FftType::complex_to_real : FftType::double_complex_to_real;
    int length = static_cast<int>(transform_length(call_));
    const Context::Scope scope(owner.context);
    check_fft(cufft()->create(&plan_));
    try {
      // Otherwise every cached plan would keep a work area as large as its data.
      check_fft(cufft()->set_allocating(plan_, 0));
      check_fft(cufft()->plan(plan_, 1, &length, nullptr, 1, 0, nullptr, 1, 0,
                              static_cast<int>(type), static_cast<int>(call_.result.problems(1)),
                              &work_bytes_));
    } catch (const Error&) {
      cufft()->destroy(plan_);
      throw;
    }
  }
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;
  ~Transform() override {
    owner_.context.dispose([&](const Context::Scope& /*api*/) { cufft()->destroy(plan_); });
  }

  void launch(const runtime::LaunchArguments& arguments) const override {
    const jit::Window& rows = call_.operands[0];
    const Context& context = owner_.context;
    // A transform to real numbers overwrites its input, and one from them reads it as complex.
    const bool to_real = call_.procedure == Procedure::irfft;
    const Operand from(owner_, arguments.buffers[0], rows, 2 * itemsize(jit::part_type(rows.type)),
                       to_real);
    if (to_real) make_hermitian(from.first());
    runtime::Ref<runtime::Buffer> work;
    if (work_bytes_ > 0)
      work = owner_.device.pool().allocate(static_cast<std::int64_t>(work_bytes_));

    const std::scoped_lock lock(owner_.mutex);
    const Context::Scope scope(context);
    if (work_bytes_ > 0) check_fft(cufft()->set_work_area(plan_, work->memory()));
    const bool forward = call_.procedure == Procedure::fft || call_.procedure == Procedure::rfft;
    check_fft(cufft()->set_stream(plan_, context.stream()));
    check_fft(cufft()->execute(plan_, pointer(from.first()),
                               pointer(address_of(arguments.buffers[1], call_.result, 0)),
                               forward ? -1 : 1));
  }

 private:
  /// The first frequency is real, and so is the last of an even length. Other libraries ignore
  /// their imaginary parts, but cuFFT's result is undefined unless they are zero.
  void make_hermitian(Address first) const {
    const jit::Window& rows = call_.operands[0];
    const std::size_t part = itemsize(call_.result.type);
    const std::size_t row = 2 * part * rows.extent(-1);
    const Context& context = owner_.context;
    const Context::Scope api(context);
    const auto clear = [&](std::size_t place) {
      context.check(
          api->fill_words(first + place, row, 0, part / 4, rows.problems(1), context.stream()),
          "prepare a transform");
    };
    clear(part);
    if (transform_length(call_) % 2 == 0) clear(row - part);
  }

  Libraries& owner_;
  jit::LibraryCall call_;
  int plan_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace

Bound fourier_transform(Libraries& owner, const jit::LibraryCall& call) {
  return std::make_shared<Transform>(owner, call);
}

}  // namespace ingot::cuda
