#include "jit/target/library.h"

#include <algorithm>
#include <climits>
#include <iterator>

#include "jit/support/fail.h"

namespace ingot::jit {

std::string_view to_string(Procedure procedure) {
  constexpr std::string_view names[] = {
      "matmul",  "sparse_matmul", "sort",     "argsort", "fft",     "ifft", "rfft",
      "irfft",   "cholesky",      "solve",    "det",     "lu",      "qr",   "svd",
      "svdvals", "eigh",          "eigvalsh", "eig",     "eigvals", "loop"};
  return names[static_cast<int>(procedure)];
}

LibraryCall resolve(const LibraryCallOf<Size>& call,
                    const std::function<std::int64_t(Size)>& number) {
  const auto window = [&](const WindowOf<Size>& from) {
    Window to = {from.type, values_of(from.shape), values_of(from.strides), number(from.offset)};
    std::ranges::transform(from.shape, to.shape.begin(), number);
    std::ranges::transform(from.strides, to.strides.begin(), number);
    return to;
  };
  LibraryCall resolved = {call.procedure, call.option, {}, window(call.result), call.subplan};
  std::ranges::transform(call.operands, std::back_inserter(resolved.operands), window);
  return resolved;
}

void refuse_matrix(const LibraryCall& call, std::int64_t problem, std::string_view fault) {
  const Window& a = call.operands[0];
  Shape place = Extents(a.shape).first(a.shape.size() - 2);
  for (std::int64_t axis = place.size(); axis-- > 0; problem /= a.shape[axis])
    place[axis] = problem % a.shape[axis];
  const bool inverts = call.procedure == Procedure::solve && call.option;
  fail<LinAlgError>("{}: the {} by {} matrix{} {}", inverts ? "inv" : to_string(call.procedure),
                    a.extent(-2), a.extent(-1),
                    place.empty() ? "" : " at " + ingot::to_string(place), fault);
}

std::string not_positive_definite(int leading_side) {
  return fmt::format("is not positive definite: its leading {0} by {0} block is not", leading_side);
}

namespace {

/// The axis, -1 or -2, along which BLAS can take the elements as contiguous, and the other's
/// stride.
template <class Number>
std::optional<std::pair<int, Number>> blas_layout(const WindowOf<Number>& window) {
  for (const auto [outer, inner] : {std::pair(-2, -1), std::pair(-1, -2)}) {
    const Number width = window.extent(inner);
    const Number leading = window.extent(outer) > 1 ? window.stride(outer) : width;
    if ((width == 1 || window.stride(inner) == 1) && leading >= width && leading <= INT_MAX)
      return std::pair(inner, leading);
  }
  return std::nullopt;
}

}  // namespace

std::optional<BlasMatrix> as_blas_matrix(const Window& window) {
  const auto layout = blas_layout(window);
  if (!layout) return std::nullopt;
  return BlasMatrix{layout->first == -2, static_cast<int>(layout->second)};
}

bool suits_blas(const WindowOf<Size>& window) {
  for (int axis = -2; window.type == int8 && -axis <= std::ssize(window.shape); --axis) {
    if (window.extent(axis) > 1 && window.stride(axis) % int8_tile != 0) return false;
  }
  return blas_layout(window).has_value();
}

ProductRun longest_run(const LibraryCall& product) {
  const Window& a = product.operands[0];
  const Window& b = product.operands[1];
  ProductRun run;
  for (int axis = -3; -axis <= std::ssize(a.shape); --axis) {
    if (a.extent(axis) == 1) continue;
    const ProductRun next = run.count > 1 ? run : ProductRun{1, a.stride(axis), b.stride(axis)};
    if (std::min(next.left_step, next.right_step) < 0 ||
        a.stride(axis) != next.count * next.left_step ||
        b.stride(axis) != next.count * next.right_step)
      break;
    run = {next.count * a.extent(axis), next.left_step, next.right_step};
  }
  return run;
}

}  // namespace ingot::jit
