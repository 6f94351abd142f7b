// The families of procedures that NVIDIA's libraries run.
#pragma once

#include "backends/cuda/libraries.h"

namespace ingot::cuda {

using Bound = std::shared_ptr<runtime::CompiledKernel>;

// Each does what it can ahead of the launches. Its library must be there.
Bound multiplication(Libraries& owner, const jit::LibraryCall& call);
Bound sparse_multiplication(Libraries& owner, const jit::LibraryCall& call);
Bound fourier_transform(Libraries& owner, const jit::LibraryCall& call);
Bound factorisation(Libraries& owner, const jit::LibraryCall& call);

/// Why a factorisation of these shapes is better left to the host, or nothing.
std::string_view obstacle_to_factorising(const jit::LibraryCall& call);

/// Each throws unless the library's status is success.
void check_blas(int status);
void check_fft(int status);
void check_solver(int status);
void check_sparse(int status);

}  // namespace ingot::cuda
