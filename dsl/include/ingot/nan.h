// Each of these is the function without the prefix, on the elements that are not NaN.
#pragma once

#include <ingot/array.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>

namespace ingot {

/// The total, with NaN as 0.
Array nansum(const Array& x, const SumOptions& options = {});
/// The product, with NaN as 1.
Array nanprod(const Array& x, const SumOptions& options = {});
/// `cumsum`, with NaN as 0.
Array nancumsum(const Array& x, const RunningOptions& options = {});
/// `cumprod`, with NaN as 1.
Array nancumprod(const Array& x, const RunningOptions& options = {});

/// The least number, or NaN if there is none.
Array nanmin(const Array& x, const ReduceOptions& options = {});
/// The greatest number, or NaN if there is none.
Array nanmax(const Array& x, const ReduceOptions& options = {});
/// The first position of the least number. It evaluates, to refuse a row of nothing but NaN.
Array nanargmin(const Array& x, const SearchOptions& options = {});
/// The first position of the greatest number. It evaluates, to refuse a row of nothing but NaN.
Array nanargmax(const Array& x, const SearchOptions& options = {});

/// The average of the numbers, or NaN if there is none.
Array nanmean(const Array& x, const ReduceOptions& options = {});
/// The variance of the numbers.
Array nanvar(const Array& x, const VarianceOptions& options = {});
/// The square root of `nanvar`.
Array nanstd(const Array& x, const VarianceOptions& options = {});

/// The median of the numbers.
Array nanmedian(const Array& x, const ReduceOptions& options = {});
/// The quantiles of the numbers.
Array nanquantile(const Array& x, const Operand& q, const ReduceOptions& options = {});
/// The percentiles of the numbers.
Array nanpercentile(const Array& x, const Operand& q, const ReduceOptions& options = {});

}  // namespace ingot
