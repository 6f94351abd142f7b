// Convolution as sums over a view of every window.
#pragma once

#include <ingot/signal.h>

#include <string_view>

namespace ingot::dsl {

/// The sums of the weights times each window of the last axes of `x`, which has their type.
Array window_products(const Array& x, const Array& weights);

/// `convolve` or `correlate`. Where there are no channels, strides or dilation, it leaves the sums
/// to `plain`, which means the same as `window_products`.
Array filter(std::string_view caller, const Array& x, const Array& kernel,
             const ConvolveOptions& options, bool correlates,
             Array (*plain)(const Array& x, const Array& weights) = window_products);

}  // namespace ingot::dsl
