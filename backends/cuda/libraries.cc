#include "backends/cuda/libraries.h"

#include <climits>
#include <complex>

#include "backends/host/procedures.h"
#include "jit/fail.h"
#include "jit/types.h"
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
        std::array{cublas()->real32, cublas()->real64, cublas()->complex32,
                   cublas()->complex64}[static_cast<int>(type) - static_cast<int>(float32)];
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
    const std::scoped_lock lock(owner_.mutex_);
    const Context::Scope scope(owner_.context_);
    for (std::int64_t first = 0; first < a.problems(2); first += run.count) {
      const auto start = [&](int k, const jit::Window& window) {
        return pointer(address_of(arguments.buffers[k], window, window.offset_of(first, 2)));
      };
      // It sees each matrix transposed, and (A B)' = B' A'.
      check_blas(gemm(owner_.blas_, right.transposed, left.transposed, columns, rows,
                      static_cast<int>(a.extent(-1)), one, start(1, b), right.leading,
                      run.right_step, start(0, a), left.leading, run.left_step, zero,
                      start(2, call_.result), columns, std::int64_t{rows} * columns,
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
    check_fft(cufft()->plan(&plan_, 1, &length, nullptr, 1, 0, nullptr, 1, 0,
                            static_cast<int>(type), static_cast<int>(call_.result.problems(1))));
  }
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;
  ~Transform() override {
    owner_.context_.dispose([&](const Context::Scope& /*api*/) { cufft()->destroy(plan_); });
  }

  void launch(const runtime::LaunchArguments& arguments) const override {
    const jit::Window& rows = call_.operands[0];
    Address from = address_of(arguments.buffers[0], rows, rows.offset);
    const Context& context = owner_.context_;
    // A transform to real numbers overwrites its input, and one from them reads it as complex.
    runtime::Ref<runtime::Buffer> copy;
    if (call_.procedure == Procedure::irfft ||
        from % (2 * itemsize(jit::part_type(rows.type))) != 0)
      copy =
          owner_.device_.pool().allocate(jit::element_count(rows.shape) * jit::bytes_of(rows.type));

    const std::scoped_lock lock(owner_.mutex_);
    const Context::Scope api(context);
    if (copy.get() != nullptr) {
      const Address original =
          std::exchange(from, reinterpret_cast<std::uintptr_t>(copy->memory()));
      context.check(api->copy_on_device(from, original, copy->bytes(), context.stream()),
                    "copy on the device");
    }
    const bool forward = call_.procedure == Procedure::fft || call_.procedure == Procedure::rfft;
    check_fft(cufft()->set_stream(plan_, context.stream()));
    check_fft(cufft()->execute(plan_, pointer(from),
                               pointer(address_of(arguments.buffers[1], call_.result, 0)),
                               forward ? -1 : 1));
  }

 private:
  Libraries& owner_;
  jit::LibraryCall call_;
  int plan_ = 0;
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
