#include "backends/opencl/libraries.h"

#include <complex>
#include <mutex>

#include "backends/host/procedures.h"
#include "backends/shared_library.h"
#include "jit/fail.h"
#include "jit/types.h"
#include "runtime/libraries.h"

namespace ingot::opencl {
namespace {

using Size = std::size_t;

template <class T>
using Gemm = int (*)(int layout, int transpose_a, int transpose_b, Size m, Size n, Size k, T alpha,
                     cl_mem a, Size a_offset, Size a_leading, Size a_step, cl_mem b, Size b_offset,
                     Size b_leading, Size b_step, T beta, cl_mem c, Size c_offset, Size c_leading,
                     Size c_step, Size count, cl_command_queue* queue, cl_event* event);

struct Clblast {
  Clblast() {
    const backends::SharedLibrary library("CLBlast", {"libclblast.so.1"}, "");
    library.bind(real32, "CLBlastSgemmStridedBatched");
    library.bind(real64, "CLBlastDgemmStridedBatched");
    library.bind(complex32, "CLBlastCgemmStridedBatched");
    library.bind(complex64, "CLBlastZgemmStridedBatched");
  }

  Gemm<float> real32 = nullptr;
  Gemm<double> real64 = nullptr;
  Gemm<cl_float2> complex32 = nullptr;
  Gemm<cl_double2> complex64 = nullptr;
};

const Clblast* clblast() {
  static const Clblast* const loaded = backends::load_if_present<Clblast>();
  return loaded;
}

class Product final : public runtime::CompiledKernel {
 public:
  Product(jit::LibraryCall call, cl_command_queue queue) : call_(std::move(call)), queue_(queue) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    switch (call_.result.type) {
      case float32: return multiply(clblast()->real32, 1.F, arguments);
      case float64: return multiply(clblast()->real64, 1.0, arguments);
      case complex64: return multiply(clblast()->complex32, cl_float2{{1, 0}}, arguments);
      default: return multiply(clblast()->complex64, cl_double2{{1, 0}}, arguments);
    }
  }

 private:
  template <class T>
  void multiply(Gemm<T> gemm, T one, const runtime::LaunchArguments& arguments) const {
    constexpr int row_major = 101;
    constexpr int as_it_is = 111;
    const jit::Window& a = call_.operands[0];
    const jit::Window& b = call_.operands[1];
    const jit::BlasMatrix left = *as_blas_matrix(a);
    const jit::BlasMatrix right = *as_blas_matrix(b);
    const jit::ProductRun run = longest_run(call_);
    const auto memory = [&](int k) { return static_cast<cl_mem>(arguments.buffers[k].memory); };
    cl_command_queue queue = queue_;
    for (std::int64_t first = 0; first < a.problems(2); first += run.count) {
      const auto offset = [&](int k, const jit::Window& window) {
        return arguments.buffers[k].byte_offset / std::int64_t{sizeof(T)} +
               window.offset_of(first, 2);
      };
      const int status =
          gemm(row_major, as_it_is + left.transposed, as_it_is + right.transposed, a.extent(-2),
               b.extent(-1), a.extent(-1), one, memory(0), offset(0, a), left.leading,
               run.left_step, memory(1), offset(1, b), right.leading, run.right_step, T{},
               memory(2), offset(2, call_.result), b.extent(-1), a.extent(-2) * b.extent(-1),
               run.count, &queue, nullptr);
      check(status, "multiply matrices with CLBlast");
    }
  }

  jit::LibraryCall call_;
  cl_command_queue queue_;
};

}  // namespace

std::string library_for(jit::Procedure procedure) {
  const bool is_own = procedure == jit::Procedure::matmul &&
                      runtime::is_library_enabled("clblast") && clblast() != nullptr;
  return is_own ? "CLBlast" : host::staged_library_for(procedure);
}

std::shared_ptr<runtime::CompiledKernel> bind(const jit::LibraryCall& call,
                                              runtime::Device& device) {
  if (call.procedure != jit::Procedure::matmul) return host::bind_staged(call, device);
  return std::make_shared<Product>(call,
                                   static_cast<cl_command_queue>(device.native_handles().queue));
}

}  // namespace ingot::opencl
