"""Arrays whose expressions are fused, and compiled for x86, CUDA or OpenCL.

This is a namespace of the array API standard. Operations record, and reading a value computes it.
"""

# ruff: noqa: I001, RUF022
# fmt: off
from math import e, inf, nan, pi

from ingot import _core, fft, linalg, random
from ingot._core import (
    Array, Device, DType, add, subtract, multiply, divide, floor_divide, remainder, pow, fma,
    negative, positive, abs, sign, square, reciprocal, sqrt, rsqrt, cbrt, hypot, minimum,
    maximum, ceil, floor, round, trunc, exp, exp2, expm1, log, log1p, log2, log10, logaddexp,
    sigmoid, sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh, erf,
    erfc, lgamma, isfinite, isinf, isnan, signbit, copysign, nextafter, conj, equal,
    not_equal, less, less_equal, greater, greater_equal, logical_and, logical_or, logical_xor,
    logical_not, bitwise_and, bitwise_or, bitwise_xor, bitwise_left_shift, bitwise_right_shift,
    bitwise_invert, where, devices, default_device, set_default_device, synchronize,
    threads, set_threads, stats, reset_stats, trim, set_memory_limit, set_cache_dir,
    set_dump_dir, set_trace_file,
)
from ingot._compiling import (
    compile,
)
from ingot._creation import (
    borrow, asarray, from_dlpack, arange, linspace, full, zeros, ones, empty, full_like,
    zeros_like, ones_like, empty_like, eye, meshgrid, tril, triu,
)
from ingot._dtypes import (
    finfo, iinfo, isdtype, result_type, can_cast, astype, bitcast, __array_namespace_info__,
)
from ingot._errors import (
    AxisError, DeviceError,
)
from ingot._files import (
    load, load_mapped, save, save_npz,
)
from ingot._manipulation import (
    reshape, permute_dims, matrix_transpose, moveaxis, flip, squeeze, expand_dims, broadcast_to,
    broadcast_arrays, broadcast_shapes, copy, concat, stack, unstack, roll, tile, repeat, pad,
    sliding_window_view, take, take_along_axis, scatter_add, select, real, imag, clip,
)
from ingot._products import (
    matmul, vecdot, tensordot, einsum,
)
from ingot._signal import (
    convolve, correlate, max_pool, mean_pool, interp, interpolate, resize_linear,
)
from ingot._sorting import (
    sort, argsort, top_k, searchsorted, isin, nonzero, unique_values, unique_counts,
    unique_inverse, unique_all, bincount, histogram,
)
from ingot._statistics import (
    sum, prod, min, max, argmin, argmax, mean, var, std, median, quantile, logsumexp, any, all,
    count_nonzero, cumulative_sum, cumulative_prod, cumulative_min, cumulative_max, diff,
)
from ingot._transforms import (
    eval, stop_gradient, vjp, jvp, value_and_grad, grad, dump,
)

__version__ = _core.version
__array_api_version__ = "2025.12"
newaxis = None

bool = DType.bool
int8 = DType.int8
int16 = DType.int16
int32 = DType.int32
int64 = DType.int64
uint8 = DType.uint8
uint16 = DType.uint16
uint32 = DType.uint32
uint64 = DType.uint64
float16 = DType.float16
bfloat16 = DType.bfloat16
float32 = DType.float32
float64 = DType.float64
complex64 = DType.complex64
complex128 = DType.complex128

__all__ = [
    "Array", "AxisError", "DType", "Device", "DeviceError", "__array_api_version__",
    "__array_namespace_info__", "__version__", "abs", "acos", "acosh", "add", "all", "any",
    "arange", "argmax", "argmin", "argsort", "asarray", "asin", "asinh", "astype", "atan",
    "atan2", "atanh", "bfloat16", "bincount", "bitcast", "bitwise_and", "bitwise_invert",
    "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "bool", "borrow",
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "can_cast", "cbrt", "ceil", "clip",
    "compile", "complex128", "complex64", "concat", "conj", "convolve", "copy", "copysign",
    "correlate", "cos", "cosh", "count_nonzero", "cumulative_max", "cumulative_min",
    "cumulative_prod", "cumulative_sum", "default_device", "devices", "diff", "divide", "dump",
    "e", "einsum", "empty", "empty_like", "equal", "erf", "erfc", "eval", "exp", "exp2",
    "expand_dims", "expm1", "eye", "fft", "finfo", "flip", "float16", "float32", "float64",
    "floor", "floor_divide", "fma", "from_dlpack", "full", "full_like", "grad", "greater",
    "greater_equal", "histogram", "hypot", "iinfo", "imag", "inf", "int16", "int32", "int64",
    "int8", "interp", "interpolate", "isdtype", "isfinite", "isin", "isinf", "isnan", "jvp",
    "less", "less_equal", "lgamma", "linalg", "linspace", "load", "load_mapped", "log", "log10",
    "log1p", "log2", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor",
    "logsumexp", "matmul", "matrix_transpose", "max", "max_pool", "maximum", "mean",
    "mean_pool", "median", "meshgrid", "min", "minimum", "moveaxis", "multiply", "nan",
    "negative", "newaxis", "nextafter", "nonzero", "not_equal", "ones", "ones_like", "pad",
    "permute_dims", "pi", "positive", "pow", "prod", "quantile", "random", "real", "reciprocal",
    "remainder", "repeat", "reset_stats", "reshape", "resize_linear", "result_type", "roll",
    "round", "rsqrt", "save", "save_npz", "scatter_add", "searchsorted", "select", "set_cache_dir",
    "set_default_device", "set_dump_dir", "set_memory_limit", "set_threads", "set_trace_file",
    "sigmoid", "sign", "signbit", "sin", "sinh", "sliding_window_view", "sort", "sqrt",
    "square", "squeeze", "stack", "stats", "std", "stop_gradient", "subtract", "sum",
    "synchronize", "take", "take_along_axis", "tan", "tanh", "tensordot", "threads", "tile",
    "top_k", "tril", "trim", "triu", "trunc", "uint16", "uint32", "uint64", "uint8",
    "unique_all", "unique_counts", "unique_inverse", "unique_values", "unstack",
    "value_and_grad", "var", "vecdot", "vjp", "where", "zeros", "zeros_like",
]
