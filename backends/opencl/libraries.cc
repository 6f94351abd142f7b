#include "backends/opencl/libraries.h"

#include <array>
#include <climits>
#include <mutex>

#include "backends/host/procedures.h"
#include "backends/shared_library.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/observe/libraries.h"
#include "runtime/support/footprint.h"

namespace ingot::opencl {
namespace {

using Size = std::size_t;

template <class T>
struct Gemm {
  Gemm(const backends::SharedLibrary& library, char letter) {
    library.bind(single, fmt::format("CLBlast{}gemm", letter).c_str());
    library.bind(batched, fmt::format("CLBlast{}gemmStridedBatched", letter).c_str());
  }

  int (*single)(int layout, int transpose_a, int transpose_b, Size m, Size n, Size k, T alpha,
                cl_mem a, Size a_offset, Size a_leading, cl_mem b, Size b_offset, Size b_leading,
                T beta, cl_mem c, Size c_offset, Size c_leading, cl_command_queue* queue,
                cl_event* event) = nullptr;
  int (*batched)(int layout, int transpose_a, int transpose_b, Size m, Size n, Size k, T alpha,
                 cl_mem a, Size a_offset, Size a_leading, Size a_step, cl_mem b, Size b_offset,
                 Size b_leading, Size b_step, T beta, cl_mem c, Size c_offset, Size c_leading,
                 Size c_step, Size count, cl_command_queue* queue, cl_event* event) = nullptr;
};

struct Clblast {
  backends::SharedLibrary library{"CLBlast", {"libclblast.so.1"}, ""};
  Gemm<float> sgemm{library, 'S'};
  Gemm<double> dgemm{library, 'D'};
  Gemm<cl_float2> cgemm{library, 'C'};
  Gemm<cl_double2> zgemm{library, 'Z'};
  /// Before version 1.6.1, it fails if two threads compile the same kernels.
  mutable std::mutex mutex;
};

const Clblast* clblast() {
  static const Clblast* const loaded = backends::load_if_present<Clblast>();
  return loaded;
}

constinit runtime::OptionalLibrary for_products = {
    "clblast", "CLBlast", [] { return clblast() != nullptr; },
    "large matrix products run as generated kernels, which are much slower"};

class Product final : public runtime::CompiledKernel {
 public:
  Product(jit::LibraryCall call, cl_command_queue queue) : call_(std::move(call)), queue_(queue) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    switch (call_.result.type) {
      case float32: return multiply(clblast()->sgemm, 1.F, arguments);
      case float64: return multiply(clblast()->dgemm, 1.0, arguments);
      case complex64: return multiply(clblast()->cgemm, cl_float2{{1, 0}}, arguments);
      default: return multiply(clblast()->zgemm, cl_double2{{1, 0}}, arguments);
    }
  }

 private:
  /// Of each matrix's first element, in elements of its `cl_mem`.
  using Offsets = std::array<std::int64_t, 3>;

  [[nodiscard]] const jit::Window& window(int k) const {
    return k < 2 ? call_.operands[k] : call_.result;
  }

  [[nodiscard]] Offsets offsets(const runtime::LaunchArguments& arguments,
                                std::int64_t problem) const {
    const auto of = [&](int k) {
      return arguments.buffers[k].byte_offset / jit::bytes_of(call_.result.type) +
             window(k).offset_of(problem, 2);
    };
    return {of(0), of(1), of(2)};
  }

  /// Its kernels count in 32 bits, and it may copy all three matrices into one buffer.
  void check_size(const Offsets& first) const {
    std::int64_t total = 0;
    for (int k = 0; k < 3; ++k)
      total += runtime::Footprint{{nullptr, first[k]}, 1, window(k).shape, window(k).strides}
                   .reach()
                   .end;
    if (total <= INT_MAX) return;
    fail<DeviceError>(
        "matmul: the buffers hold {} elements, too many for CLBlast's 32-bit integers; split the "
        "product, or add clblast to INGOT_DISABLED_LIBRARIES",
        total);
  }

  /// From a size that depends on the device, and is never below 64 cubed, the batched routine may
  /// ignore offsets and steps, and pads the terms less than some devices' kernels need.
  [[nodiscard]] bool can_batch(const jit::ProductRun& run, const Offsets& first) const {
    const std::int64_t rows = call_.result.extent(-2);
    const std::int64_t columns = call_.result.extent(-1);
    const std::int64_t terms = window(0).extent(-1);
    if (rows * columns < jit::ceil_divide(64 * 64 * 64, terms)) return true;
    return run.count > 1 && run.count == call_.result.problems(2) && first == Offsets{} &&
           run.left_step == rows * terms && run.right_step == terms * columns && terms % 16 == 0;
  }

  template <class T>
  void multiply(const Gemm<T>& gemm, T one, const runtime::LaunchArguments& arguments) const {
    constexpr int row_major = 101;
    constexpr int as_it_is = 111;
    const jit::BlasMatrix left = *as_blas_matrix(window(0));
    const jit::BlasMatrix right = *as_blas_matrix(window(1));
    const int turn_left = as_it_is + left.transposed;
    const int turn_right = as_it_is + right.transposed;
    const Size m = call_.result.extent(-2);
    const Size n = call_.result.extent(-1);
    const Size k = window(0).extent(-1);
    const auto memory = [&](int which) {
      return static_cast<cl_mem>(arguments.buffers[which].memory);
    };
    const jit::ProductRun run = longest_run(call_);
    check_size(offsets(arguments, 0));
    const bool batches = can_batch(run, offsets(arguments, 0));
    cl_command_queue queue = queue_;
    const std::scoped_lock lock(clblast()->mutex);
    for (std::int64_t first = 0; first < call_.result.problems(2);
         first += batches ? run.count : 1) {
      const auto [a, b, c] = offsets(arguments, first);
      check(batches ? gemm.batched(row_major, turn_left, turn_right, m, n, k, one, memory(0), a,
                                   left.leading, run.left_step, memory(1), b, right.leading,
                                   run.right_step, T{}, memory(2), c, n, m * n, run.count, &queue,
                                   nullptr)
                    : gemm.single(row_major, turn_left, turn_right, m, n, k, one, memory(0), a,
                                  left.leading, memory(1), b, right.leading, T{}, memory(2), c, n,
                                  &queue, nullptr),
            "multiply matrices with CLBlast");
    }
  }

  jit::LibraryCall call_;
  cl_command_queue queue_;
};

}  // namespace

std::string library_status() { return for_products.status(); }

std::string library_for(jit::Procedure procedure) {
  const bool is_own = procedure == jit::Procedure::matmul && for_products.request();
  return is_own ? "CLBlast" : host::staged_library_for(procedure);
}

std::string library_on_host(jit::Procedure procedure) {
  return host::library_for(procedure).empty() ? library_for(procedure)
                                              : host::through_host(procedure);
}

std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call, runtime::Device& device,
                                              bool on_host) {
  if (call.procedure != jit::Procedure::matmul ||
      (on_host && !host::library_for(call.procedure).empty()))
    return host::bind_staged(call, device);
  return std::make_shared<Product>(call,
                                   static_cast<cl_command_queue>(device.native_handles().queue));
}

}  // namespace ingot::opencl
