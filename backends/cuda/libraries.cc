#include "backends/cuda/libraries.h"

#include <climits>

#include "backends/cuda/families.h"
#include "backends/host/procedures.h"
#include "jit/support/fail.h"
#include "runtime/observe/libraries.h"

namespace ingot::cuda {
namespace {

using jit::Procedure;

constinit runtime::OptionalLibrary for_products = {
    "cublas", "cuBLAS", [] { return cublas() != nullptr; },
    "large matrix products run as generated kernels, which are much slower"};
constinit runtime::OptionalLibrary for_transforms = {
    "cufft", "cuFFT", [] { return cufft() != nullptr; }, "Fourier transforms are much slower"};
constinit runtime::OptionalLibrary for_sparse_products = {
    "cusparse", "cuSPARSE", [] { return cusparse() != nullptr; },
    "products of sparse matrices with very uneven rows run as generated kernels"};
// cuSOLVER links cuBLAS, whose batched routines the factorisations call too.
constinit runtime::OptionalLibrary for_factorisations = {
    "cusolver", "cuSOLVER",
    [] {
      return runtime::is_library_enabled("cublas") && cublas() != nullptr && cusolver() != nullptr;
    },
    "factorisations go through the host"};

/// Null for a procedure that none of them has.
runtime::OptionalLibrary* library_of(Procedure procedure) {
  if (procedure == Procedure::matmul) return &for_products;
  if (procedure == Procedure::sparse_matmul) return &for_sparse_products;
  if (is_fourier(procedure)) return &for_transforms;
  const bool is_general = procedure == Procedure::eig || procedure == Procedure::eigvals;
  return is_sorting(procedure) || is_general || procedure == Procedure::lu ? nullptr
                                                                           : &for_factorisations;
}

/// Why a call's shapes keep it from its library, or nothing.
std::string_view obstacle(const jit::LibraryCall& call) {
  const runtime::OptionalLibrary* const library = library_of(call.procedure);
  if (library == &for_factorisations) return obstacle_to_factorising(call);
  const std::int64_t most =
      std::max(jit::element_count(call.operands[0].shape), jit::element_count(call.result.shape));
  return library == &for_transforms && most > INT_MAX ? "cuFFT counts in 32 bits" : "";
}

/// A product that has become a call has no other way to run.
bool runs_on_device(const jit::LibraryCall& call) {
  runtime::OptionalLibrary* const library = library_of(call.procedure);
  return is_product(call.procedure) ||
         (library != nullptr && obstacle(call).empty() && library->request());
}

void check(int status, int out_of_memory, std::string_view library) {
  if (status == out_of_memory) fail<MemoryError>("{} found no memory on the GPU", library);
  if (status != 0) fail<DeviceError>("{} failed with status {}", library, status);
}

}  // namespace

void check_blas(int status) { check(status, cublas_out_of_memory, "cuBLAS"); }
void check_fft(int status) { check(status, cufft_out_of_memory, "cuFFT"); }
void check_solver(int status) { check(status, cusolver_out_of_memory, "cuSOLVER"); }
void check_sparse(int status) { check(status, cusparse_out_of_memory, "cuSPARSE"); }

std::string library_for(Procedure procedure) {
  runtime::OptionalLibrary* const library = library_of(procedure);
  return library != nullptr && library->request() ? std::string(library->title)
                                                  : host::staged_library_for(procedure);
}

std::string library_for_call(const jit::LibraryCall& call) {
  if (runs_on_device(call)) return std::string(library_of(call.procedure)->title);
  const std::string_view reason = obstacle(call);
  return fmt::format("{}, through the host{}{}", host::library_for(call.procedure),
                     reason.empty() ? "" : ", because ", reason);
}

std::vector<DType> tensor_core_types(int architecture) {
  std::vector<DType> types;
  for (const auto& [type, since] : {std::pair(float16, 70), {int8, 75}, {bfloat16, 80}}) {
    if (architecture >= since) types.push_back(type);
  }
  return types;
}

std::string library_status() {
  return fmt::format("{}, {}, {}, {}", for_products.status(), for_transforms.status(),
                     for_factorisations.status(), for_sparse_products.status());
}

std::shared_ptr<runtime::CompiledKernel> Libraries::bind(const jit::LibraryCall& call) {
  if (!runs_on_device(call)) return host::bind_staged(call, device);
  if (call.procedure == Procedure::matmul) return multiplication(*this, call);
  if (call.procedure == Procedure::sparse_matmul) return sparse_multiplication(*this, call);
  return is_fourier(call.procedure) ? fourier_transform(*this, call) : factorisation(*this, call);
}

BlasHandle Libraries::blas() {
  const std::scoped_lock lock(mutex);
  if (blas_ != nullptr) return blas_;
  const Context::Scope scope(context);
  BlasHandle made = nullptr;
  check_blas(cublas()->create(&made));
  check_blas(cublas()->set_stream(made, context.stream()));
  check_blas(cublas()->set_math(made, cublas_full_precision_sums));
  return blas_ = made;
}

Libraries::Solver Libraries::solver() {
  const std::scoped_lock lock(mutex);
  if (solver_.handle != nullptr) return solver_;
  const Context::Scope scope(context);
  Solver made;
  check_solver(cusolver()->create(&made.handle));
  check_solver(cusolver()->set_stream(made.handle, context.stream()));
  check_solver(cusolver()->create_eigh_options(&made.for_eigh));
  check_solver(cusolver()->create_svd_options(&made.for_svd));
  return solver_ = made;
}

SparseHandle Libraries::sparse() {
  const std::scoped_lock lock(mutex);
  if (sparse_ != nullptr) return sparse_;
  const Context::Scope scope(context);
  SparseHandle made = nullptr;
  check_sparse(cusparse()->create(&made));
  check_sparse(cusparse()->set_stream(made, context.stream()));
  return sparse_ = made;
}

}  // namespace ingot::cuda
