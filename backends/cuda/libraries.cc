#include "backends/cuda/libraries.h"

#include <climits>
#include <complex>

#include "backends/host/procedures.h"
#include "jit/fail.h"
#include "jit/types.h"
#include "runtime/footprint.h"
#include "runtime/libraries.h"

namespace ingot::cuda {
namespace {

using jit::Procedure;

void check(int status, int out_of_memory, std::string_view library) {
  if (status == out_of_memory) fail<MemoryError>("{} found no memory on the GPU", library);
  if (status != 0) fail<DeviceError>("{} failed with status {}", library, status);
}
void check_blas(int status) { check(status, cublas_out_of_memory, "cuBLAS"); }
void check_fft(int status) { check(status, cufft_out_of_memory, "cuFFT"); }

Address address_of(const runtime::BufferArgument& buffer, const jit::Window& window,
                   std::int64_t offset) {
  return reinterpret_cast<std::uintptr_t>(buffer.memory) + buffer.byte_offset +
         offset * jit::bytes_of(window.type);
}

void* pointer(Address address) { return reinterpret_cast<void*>(address); }

bool has_cufft() { return runtime::is_library_enabled("cufft") && cufft() != nullptr; }

/// cuFFT counts in 32 bits.
bool suits_cufft(const jit::LibraryCall& call) {
  return std::max(jit::element_count(call.operands[0].shape),
                  jit::element_count(call.result.shape)) <= INT_MAX;
}

}  // namespace

/// An operand where it lies, or a copy. The libraries fault on a complex number that is aligned
/// only as its parts are.
class Libraries::Operand {
 public:
  Operand(Libraries& owner, const runtime::BufferArgument& buffer, const jit::Window& window,
          std::size_t alignment, bool is_overwritten = false)
      : window_(window), first_(address_of(buffer, window, window.offset)) {
    if (!is_overwritten && first_ % alignment == 0) return;
    const runtime::Interval reach =
        runtime::Footprint{{}, jit::bytes_of(window.type), window.shape, window.strides}.reach();
    copy_ = owner.device_.pool().allocate(reach.size());
    const auto lowest = reinterpret_cast<std::uintptr_t>(copy_->memory());
    const Context& context = owner.context_;
    context.check(Context::Scope(context)->copy_on_device(lowest, first_ + reach.begin,
                                                          reach.size(), context.stream()),
                  "copy on the device");
    first_ = lowest - reach.begin;
  }

  [[nodiscard]] Address first() const { return first_; }
  [[nodiscard]] void* matrix(std::int64_t problem) const {
    return pointer(first_ +
                   (window_.offset_of(problem, 2) - window_.offset) * jit::bytes_of(window_.type));
  }

 private:
  const jit::Window& window_;
  Address first_;
  runtime::Ref<runtime::Buffer> copy_;
};

class Libraries::Product final : public runtime::CompiledKernel {
 public:
  Product(Libraries& owner, jit::LibraryCall call) : owner_(owner), call_(std::move(call)) {
    const std::scoped_lock lock(owner.mutex_);
    if (owner.blas_ != nullptr) return;
    const Context::Scope scope(owner.context_);
    BlasHandle handle = nullptr;
    check_blas(cublas()->create(&handle));
    check_blas(cublas()->set_stream(handle, owner.context_.stream()));
    owner.blas_ = handle;
  }

  void launch(const runtime::LaunchArguments& arguments) const override {
    const DType type = call_.result.type;
    const auto gemm =
        std::array{cublas()->sgemm, cublas()->dgemm, cublas()->cgemm,
                   cublas()->zgemm}[static_cast<int>(type) - static_cast<int>(float32)];
    // The first part of a complex number serves as a real one.
    alignas(16) static constexpr float single_one[] = {1, 0};
    alignas(16) static constexpr double double_one[] = {1, 0};
    alignas(16) static constexpr double zero[] = {0, 0};
    const void* const one =
        jit::part_type(type) == float32 ? static_cast<const void*>(single_one) : double_one;

    const jit::Window& a = call_.operands[0];
    const jit::Window& b = call_.operands[1];
    const jit::BlasMatrix left = *as_blas_matrix(a);
    const jit::BlasMatrix right = *as_blas_matrix(b);
    const auto rows = static_cast<int>(a.extent(-2));
    const auto columns = static_cast<int>(b.extent(-1));
    const jit::ProductRun run = longest_run(call_);
    const Operand from_a(owner_, arguments.buffers[0], a, itemsize(type));
    const Operand from_b(owner_, arguments.buffers[1], b, itemsize(type));
    const std::scoped_lock lock(owner_.mutex_);
    const Context::Scope scope(owner_.context_);
    for (std::int64_t first = 0; first < a.problems(2); first += run.count) {
      const Address to =
          address_of(arguments.buffers[2], call_.result, call_.result.offset_of(first, 2));
      // It sees each matrix transposed, and (A B)' = B' A'.
      check_blas(gemm(owner_.blas_, right.transposed, left.transposed, columns, rows,
                      static_cast<int>(a.extent(-1)), one, from_b.matrix(first), right.leading,
                      run.right_step, from_a.matrix(first), left.leading, run.left_step, zero,
                      pointer(to), columns, std::int64_t{rows} * columns,
                      static_cast<int>(run.count)));
    }
  }

 private:
  Libraries& owner_;
  jit::LibraryCall call_;
};

class Libraries::Transform final : public runtime::CompiledKernel {
 public:
  Transform(Libraries& owner, jit::LibraryCall call) : owner_(owner), call_(std::move(call)) {
    const bool single = jit::part_type(call_.result.type) == float32;
    FftType type = single ? FftType::complex : FftType::double_complex;
    if (call_.procedure == Procedure::rfft)
      type = single ? FftType::real_to_complex : FftType::double_real_to_complex;
    if (call_.procedure == Procedure::irfft)
      type = single ? FftType::complex_to_real : FftType::double_complex_to_real;
    int length = static_cast<int>(transform_length(call_));
    const Context::Scope scope(owner.context_);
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
    owner_.context_.dispose([&](const Context::Scope& /*api*/) { cufft()->destroy(plan_); });
  }

  void launch(const runtime::LaunchArguments& arguments) const override {
    const jit::Window& rows = call_.operands[0];
    const Context& context = owner_.context_;
    // A transform to real numbers overwrites its input, and one from them reads it as complex.
    const bool to_real = call_.procedure == Procedure::irfft;
    const Operand from(owner_, arguments.buffers[0], rows, 2 * itemsize(jit::part_type(rows.type)),
                       to_real);
    if (to_real) make_hermitian(from.first());
    runtime::Ref<runtime::Buffer> work;
    if (work_bytes_ > 0)
      work = owner_.device_.pool().allocate(static_cast<std::int64_t>(work_bytes_));

    const std::scoped_lock lock(owner_.mutex_);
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
    const Context& context = owner_.context_;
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

std::string library_for(Procedure procedure) {
  if (procedure == Procedure::matmul && runtime::is_library_enabled("cublas") &&
      cublas() != nullptr)
    return "cuBLAS";
  return is_fourier(procedure) && has_cufft() ? "cuFFT" : host::staged_library_for(procedure);
}

std::shared_ptr<runtime::CompiledKernel> Libraries::bind(const jit::LibraryCall& call) {
  if (call.procedure == Procedure::matmul) return std::make_shared<Product>(*this, call);
  if (is_fourier(call.procedure) && has_cufft() && suits_cufft(call))
    return std::make_shared<Transform>(*this, call);
  return host::bind_staged(call, device_);
}

}  // namespace ingot::cuda
