// The functions of <ingot/products.h>, <ingot/linalg.h> and <ingot/fft.h> in the language.
#include <ingot/fft.h>
#include <ingot/linalg.h>

#include <cmath>

#include "dsl/text/convert.h"
#include "dsl/text/library_functions.h"
#include "dsl/text/options.h"

namespace ingot::text {
namespace {

using Arrays = std::vector<Array>;

Array contract(const Array& a, const Array& b, const Value& axes) {
  if (const std::optional<Wide> count = to_integer(axes)) return tensordot(a, b, to_int64(*count));
  const auto* const pair = axes.get<Sequence>();
  if (pair == nullptr || pair->size() != 2)
    fail<TypeError>("tensordot: 'axes' is a count, or a pair of lists of axes; not {}",
                    describe(axes));
  return tensordot(a, b, to_shape("tensordot", (*pair)[0]), to_shape("tensordot", (*pair)[1]));
}

linalg::RankOptions tolerance(const Value& rtol, const Array& x) {
  return {to_number_or_array(rtol, x)};
}

Array matrix_norm(const Array& x, bool keepdims, const Value& ord) {
  if (const auto* name = ord.get<std::string_view>())
    return linalg::matrix_norm(x, {keepdims, *name});
  if (!ord.is_number() || ord.is<Complex>())
    fail<TypeError>("matrix_norm: the order is a name or a real number, not {}", describe(ord));
  return linalg::matrix_norm(x, {keepdims, static_cast<double>(ord.real())});
}

fft::Norm norm_of(const Value& name) {
  return named<fft::Norm>("the norm", name, {"backward", "ortho", "forward"});
}

template <auto function>
Array along_one(const Array& x, std::optional<std::int64_t> n, std::int64_t axis,
                const Value& norm) {
  return function(x, {n, axis, norm_of(norm)});
}

template <auto function>
Array along_several(const Array& x, const std::optional<Shape>& s, const Axes& axes,
                    const Value& norm) {
  return function(x, {s, axes, norm_of(norm)});
}

template <auto function>
Array frequencies(std::int64_t n, double d, DType dtype, std::optional<Device> device) {
  return function(n, {d, dtype, device});
}

}  // namespace

std::vector<Function> product_functions() {
  return {
      {"matmul", "x1, x2", matmul},
      {"vecdot", "x1, x2, *, axis=-1",
       [](const Array& a, const Array& b, std::int64_t axis) { return vecdot(a, b, {axis}); }},
      {"tensordot", "x1, x2, axes=2", contract},
      {"einsum", "subscripts, *operands",
       [](std::string_view subscripts, const Arrays& arrays) {
         // It weighs every pair before each product.
         runtime::charge(runtime::step_work * std::pow(arrays.size(), 3));
         return einsum(subscripts, arrays);
       }},
  };
}

std::vector<Function> linalg_functions() {
  using namespace linalg;
  return {
      {"linalg.cholesky", "x, *, upper=False", with_options<cholesky, bool>},
      {"linalg.cross", "x1, x2, *, axis=-1",
       [](const Array& a, const Array& b, std::int64_t axis) { return cross(a, b, {axis}); }},
      {"linalg.det", "x", det},
      {"linalg.diagonal", "x, *, offset=0", with_options<diagonal, std::int64_t>},
      {"linalg.eig", "x", as_pair<eig>},
      {"linalg.eigh", "x", as_pair<eigh>},
      {"linalg.eigvals", "x", eigvals},
      {"linalg.eigvalsh", "x", eigvalsh},
      {"linalg.inv", "x", inv},
      {"linalg.matrix_norm", "x, *, keepdims=False, ord='fro'", text::matrix_norm},
      {"linalg.matrix_power", "x, n",
       [](const Array& x, std::int64_t n) { return matrix_power(x, n); }},
      {"linalg.matrix_rank", "x, *, rtol=None",
       [](const Array& x, const Value& rtol) { return matrix_rank(x, tolerance(rtol, x)); }},
      {"linalg.outer", "x1, x2", outer},
      {"linalg.pinv", "x, *, rtol=None",
       [](const Array& x, const Value& rtol) { return pinv(x, tolerance(rtol, x)); }},
      {"linalg.qr", "x, mode='reduced'",
       [](const Array& x, const Value& mode) {
         const auto [q, r] = qr(x, {named<QrMode>("qr: the mode", mode, {"reduced", "complete"})});
         return Arrays{q, r};
       }},
      {"linalg.slogdet", "x", as_pair<slogdet>},
      {"linalg.solve", "x1, x2", solve},
      {"linalg.svd", "x, full_matrices=True",
       [](const Array& x, bool full) {
         const auto [u, s, vh] = svd(x, {full});
         return Arrays{u, s, vh};
       }},
      {"linalg.svdvals", "x", svdvals},
      {"linalg.trace", "x, *, offset=0, dtype=None",
       with_options<trace, std::int64_t, std::optional<DType>>},
      {"linalg.vector_norm", "x, *, axis=None, keepdims=False, ord=2",
       with_options<vector_norm, Axes, bool, double>},
  };
}

std::vector<Function> fft_functions() {
  constexpr std::string_view one = "x, n=None, axis=-1, norm='backward'";
  constexpr std::string_view several = "x, s=None, axes=None, norm='backward'";
  constexpr std::string_view spaced = "n, d=1.0, *, dtype=float64, device=None";
  return {
      {"fft.fft", one, along_one<fft::fft>},
      {"fft.ifft", one, along_one<fft::ifft>},
      {"fft.rfft", one, along_one<fft::rfft>},
      {"fft.irfft", one, along_one<fft::irfft>},
      {"fft.hfft", one, along_one<fft::hfft>},
      {"fft.ihfft", one, along_one<fft::ihfft>},
      {"fft.fftn", several, along_several<fft::fftn>},
      {"fft.ifftn", several, along_several<fft::ifftn>},
      {"fft.rfftn", several, along_several<fft::rfftn>},
      {"fft.irfftn", several, along_several<fft::irfftn>},
      {"fft.fftfreq", spaced, frequencies<fft::fftfreq>},
      {"fft.rfftfreq", spaced, frequencies<fft::rfftfreq>},
      {"fft.fftshift", "x, axes=None", with_options<fft::fftshift, Axes>},
      {"fft.ifftshift", "x, axes=None", with_options<fft::ifftshift, Axes>},
  };
}

}  // namespace ingot::text
