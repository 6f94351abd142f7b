// The few functions that take other parameters outside C++, where there are no overloads and a
// number may stand for an array. Each replaces the public function of its name in the registry, and
// keeps that function's help.
#pragma once

#include <ingot/gradients.h>

#include "dsl/dynamic/value.h"
#include "dsl/registry/families.h"

namespace ingot::registry::adapted {

using dynamic::Value;
using dynamic::Whole;

Array asarray(const Value& obj, std::optional<DType> dtype = {}, std::optional<Device> device = {});
Array full(const Shape& shape, const Value& fill_value, std::optional<DType> dtype = {},
           std::optional<Device> device = {});
Array full_like(const Array& x, const Value& fill_value, std::optional<DType> dtype = {});
Array arange(const Scalar& start, const std::optional<Scalar>& stop = {}, const Scalar& step = 1,
             std::optional<DType> dtype = {}, std::optional<Device> device = {});
Array eye(Integer n_rows, std::optional<Integer> n_cols = {}, const EyeOptions& options = {});

Array permute_dims(const Array& x, const std::optional<Shape>& axes = {});
std::vector<Array> unstack(const Array& x, const StackOptions& options = {});
std::vector<Array> split(const Array& x, const Value& indices_or_sections,
                         const StackOptions& options = {});
std::vector<Array> array_split(const Array& x, const Value& indices_or_sections,
                               const StackOptions& options = {});
Array repeat(const Array& x, const Value& repeats, const RepeatOptions& options = {});
Array scatter_add(const Array& x, const Value& index, const Value& value);
Array scatter_min(const Array& x, const Value& index, const Value& value);
Array scatter_max(const Array& x, const Value& index, const Value& value);
Array scatter_prod(const Array& x, const Value& index, const Value& value);
Array matmul(const Array& x1, const Array& x2, const MatmulOptions& options = {});
Array tensordot(const Array& x1, const Array& x2, const Value& axes = Whole(2));
HistogramResult histogram(const Array& x, const Value& bins = Whole(10),
                          const HistogramOptions& options = {});

/// \positional axis
struct SpreadOptions {
  Axes axis = {};
  /// This is taken from the count before dividing by it, so 1 gives the variance of a sample.
  std::optional<double> correction = {};
  bool keepdims = false;
  /// This is NumPy's older name for the correction.
  std::optional<double> ddof = {};
};
Array var(const Array& x, const SpreadOptions& options = {});
Array std(const Array& x, const SpreadOptions& options = {});
Array nanvar(const Array& x, const SpreadOptions& options = {});
Array nanstd(const Array& x, const SpreadOptions& options = {});

// These two are declared in headers that are no families.
Array stop_gradient(const Array& x);
DType result_type(DType dtype1, DType dtype2);

/// The parameters are NumPy's, and a key is an integer or an array of one.
namespace random {

struct Source {
  /// Without a key, the call draws the next one from a sequence that `seed` restarts.
  std::optional<Value> key = {};
  std::optional<Device> device = {};
};

struct Typed {
  std::optional<DType> dtype = {};
  std::optional<Value> key = {};
  std::optional<Device> device = {};
};

Array uniform(const Operand& low = 0, const Operand& high = 1,
              const std::optional<Shape>& size = {}, std::optional<DType> dtype = {},
              const Source& options = {});
Array normal(const Operand& loc = 0, const Operand& scale = 1,
             const std::optional<Shape>& size = {}, std::optional<DType> dtype = {},
             const Source& options = {});
Array exponential(const Operand& scale = 1, const std::optional<Shape>& size = {},
                  std::optional<DType> dtype = {}, const Source& options = {});
Array integers(const Scalar& low, const std::optional<Scalar>& high = {},
               const std::optional<Shape>& size = {}, DType dtype = int64, bool endpoint = false,
               const Source& options = {});
Array bernoulli(const Operand& p = 0.5, const std::optional<Shape>& size = {},
                const Source& options = {});
Array laplace(const Operand& loc = 0, const Operand& scale = 1,
              const std::optional<Shape>& size = {}, const Typed& options = {});
Array logistic(const Operand& loc = 0, const Operand& scale = 1,
               const std::optional<Shape>& size = {}, const Typed& options = {});
Array gumbel(const Operand& loc = 0, const Operand& scale = 1,
             const std::optional<Shape>& size = {}, const Typed& options = {});
Array weibull(const Operand& a, const std::optional<Shape>& size = {}, const Typed& options = {});
Array gamma(const Operand& shape, const Operand& scale = 1, const std::optional<Shape>& size = {},
            const Typed& options = {});
Array beta(const Operand& a, const Operand& b, const std::optional<Shape>& size = {},
           const Typed& options = {});
Array chisquare(const Operand& df, const std::optional<Shape>& size = {},
                const Typed& options = {});
Array standard_t(const Operand& df, const std::optional<Shape>& size = {},
                 const Typed& options = {});
Array geometric(const Operand& p, const std::optional<Shape>& size = {}, const Typed& options = {});
Array poisson(const Operand& lam = 1, const std::optional<Shape>& size = {},
              const Typed& options = {});
Array binomial(const Operand& n, const Operand& p, const std::optional<Shape>& size = {},
               const Typed& options = {});
Array dirichlet(const Array& alpha, const std::optional<Shape>& size = {},
                const Typed& options = {});
Array multivariate_normal(const Array& mean, const Array& cov,
                          const std::optional<Shape>& size = {}, const Typed& options = {});
Array permutation(const Value& x, Integer axis = 0, const Source& options = {});
Array choice(const Value& a, const std::optional<Shape>& size = {}, bool replace = true,
             const std::optional<Array>& p = {}, Integer axis = 0, const Source& options = {});
Value split(const Value& key, Integer count = 2);
dynamic::None seed(Whole seed);

}  // namespace random

}  // namespace ingot::registry::adapted
