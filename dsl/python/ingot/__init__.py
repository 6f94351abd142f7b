"""Arrays whose expressions are fused, and compiled for x86, CUDA or OpenCL.

This is a namespace of the array API standard, and stands in for NumPy's. Operations record,
and reading a value computes it.
"""

# ruff: noqa: I001, F403, F405, RUF022
# fmt: off
import functools as _functools
import sys as _sys
from math import e, inf, nan, pi

from ingot import _core, _fallback, _libraries, fft, linalg, ndimage, random, sparse
from ingot._compiling import compile
from ingot._core import (
    Array, Device, DType, devices, default_device, set_default_device, synchronize, threads,
    compile_mode, set_compile_mode, eval,
    set_threads, stats, reset_stats, trim, set_memory_limit, set_cache_dir, set_dump_dir,
    set_trace_file,
)
from ingot._creation import borrow, from_dlpack
from ingot._dtypes import (
    dtype, finfo, iinfo, isdtype, can_cast, promote_types, __array_namespace_info__,
)
from ingot._errors import (
    ArgumentError, AxisError, DeviceError, FileError, InternalError, LinAlgError, ShapeError,
    CheckError, LimitError, MemoryLimitError, StoppedError, WorkLimitError,
)
from ingot._debugging import checking, profile
from ingot._exporting import export
from ingot._hosting import Deadline, Program
from ingot._fast_math import fast_math
from ingot._checkpoints import load_safetensors, safetensors_metadata, save_safetensors
from ingot._files import load, load_mapped, save, save_npz
from ingot._tables import load_table, save_table
from ingot._functions import *
from ingot._editing import *
from ingot._index_tricks import *
from ingot._scalar_types import *
from ingot._spellings import *
from ingot._ufuncs import ufunc
from ingot import _dask as _dask, _methods as _methods, _partners as _partners
from ingot._transforms import vjp, jvp, value_and_grad, grad, dump
from ingot._control import scan, while_loop, fori_loop, cond, vmap
from ingot._derivatives import (
    jacobian, jacfwd, jacrev, hessian, checkpoint, custom_jvp, custom_vjp,
)
from ingot._trees import tree_leaves, tree_map

__version__ = _core.version
__array_api_version__ = "2025.12"
__getattr__ = _functools.partial(_fallback.attribute, __name__)
_sys.meta_path.append(_fallback.Submodules())
_libraries.announce()

ndarray = Array
newaxis = None
euler_gamma = 0.5772156649015329

bool = bool_ = DType.bool
int8 = byte = DType.int8
int16 = short = DType.int16
int32 = intc = DType.int32
int64 = int_ = intp = long = longlong = DType.int64
uint8 = ubyte = DType.uint8
uint16 = ushort = DType.uint16
uint32 = uintc = DType.uint32
uint64 = uint = uintp = ulong = ulonglong = DType.uint64
float16 = half = DType.float16
bfloat16 = DType.bfloat16
float32 = single = DType.float32
float64 = double = DType.float64
complex64 = csingle = DType.complex64
complex128 = cdouble = DType.complex128

# `tools/dev format` writes the next lines from the names above and the registry.
__all__ = [
    "ArgumentError", "Array", "AxisError", "CheckError", "DType", "Deadline", "Device",
    "DeviceError", "FileError", "InternalError", "LimitError", "LinAlgError", "MemoryLimitError",
    "Program", "ShapeError", "StoppedError", "WorkLimitError", "__array_api_version__",
    "__array_namespace_info__", "__version__", "abs", "absolute", "acos", "acosh", "add", "all",
    "allclose", "amax", "amin", "angle", "any", "append", "arange", "arccos", "arccosh", "arcsin",
    "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin", "argpartition", "argsort",
    "argwhere", "around", "array", "array_equal", "array_split", "asanyarray", "asarray",
    "ascontiguousarray", "asfortranarray", "asin", "asinh", "astype", "atan", "atan2", "atanh",
    "atleast_1d", "atleast_2d", "atleast_3d", "average", "bfloat16", "bincount", "bitcast",
    "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "block", "bool", "bool_", "borrow", "broadcast_arrays",
    "broadcast_shapes", "broadcast_to", "byte", "c_", "can_cast", "cbrt", "cdouble", "ceil",
    "checking", "checkpoint", "choose", "clip", "column_stack", "compile", "compile_mode",
    "complex128", "complex64", "complexfloating", "compress", "concat", "concatenate", "cond",
    "conj", "conjugate", "convolve", "copy", "copysign", "copyto", "corrcoef", "correlate", "cos",
    "cosh", "count_nonzero", "cov", "cross", "csingle", "cubic_spline", "cumprod", "cumsum",
    "cumulative_max", "cumulative_min", "cumulative_prod", "cumulative_sum", "custom_jvp",
    "custom_vjp", "default_device", "deg2rad", "degrees", "delete", "devices", "diag",
    "diag_indices", "diagflat", "diagonal", "diff", "digitize", "divide", "divmod", "dot", "double",
    "dsplit", "dstack", "dtype", "dump", "e", "einsum", "empty", "empty_like", "equal", "erf",
    "erfc", "euler_gamma", "eval", "exp", "exp2", "expand_dims", "expm1", "export", "extract",
    "eye", "fabs", "fast_math", "fft", "fill_diagonal", "filtfilt", "finfo", "firwin", "fix",
    "flatnonzero", "flip", "fliplr", "flipud", "float16", "float32", "float64", "float_power",
    "floating", "floor", "floor_divide", "fma", "fmax", "fmin", "fmod", "fori_loop", "from_dlpack",
    "fromfunction", "fromiter", "full", "full_like", "generic", "get_window", "grad", "gradient",
    "greater", "greater_equal", "group_by", "half", "heaviside", "hessian", "histogram", "hsplit",
    "hstack", "hypot", "identity", "iinfo", "imag", "index_exp", "indices", "inexact", "inf",
    "inner", "insert", "int16", "int32", "int64", "int8", "int_", "intc", "integer", "interp",
    "interpolate", "intersect1d", "intp", "invert", "isclose", "iscomplex", "iscomplexobj",
    "isdtype", "isfinite", "isin", "isinf", "isnan", "isneginf", "isposinf", "isreal", "isrealobj",
    "isscalar", "issubdtype", "istft", "ix_", "jacfwd", "jacobian", "jacrev", "jvp", "kron",
    "left_shift", "less", "less_equal", "lexsort", "lfilter", "lgamma", "linalg", "linspace",
    "load", "load_mapped", "load_safetensors", "load_table", "log", "log10", "log1p", "log2",
    "logaddexp", "logaddexp2", "logical_and", "logical_not", "logical_or", "logical_xor",
    "logspace", "logsumexp", "long", "longlong", "matmul", "matrix_transpose", "max", "max_pool",
    "maximum", "may_share_memory", "mean", "mean_pool", "median", "meshgrid", "mgrid", "min",
    "minimum", "mod", "moveaxis", "moving_max", "moving_mean", "moving_min", "moving_sum",
    "multiply", "nan", "nan_to_num", "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax",
    "nanmean", "nanmedian", "nanmin", "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum",
    "nanvar", "ndarray", "ndenumerate", "ndim", "ndimage", "ndindex", "negative", "newaxis",
    "nextafter", "nonzero", "not_equal", "number", "ogrid", "ones", "ones_like", "outer", "pad",
    "partition", "percentile", "permute_dims", "pi", "place", "polyfit", "polyval", "positive",
    "pow", "power", "prod", "profile", "promote_types", "ptp", "put", "put_along_axis", "putmask",
    "quantile", "r_", "rad2deg", "radians", "random", "ravel", "ravel_multi_index", "real",
    "reciprocal", "reduce_by_key", "reduce_segments", "remainder", "repeat", "reset_stats",
    "reshape", "resize", "resize_linear", "result_type", "right_shift", "rint", "roll", "rot90",
    "round", "rsqrt", "s_", "safetensors_metadata", "save", "save_npz", "save_safetensors",
    "save_table", "scan", "scan_by_key", "scan_segments", "scatter_add", "scatter_max",
    "scatter_min", "scatter_prod", "searchsorted", "select", "set_cache_dir", "set_compile_mode",
    "set_default_device", "set_dump_dir", "set_memory_limit", "set_threads", "set_trace_file",
    "setdiff1d", "setxor1d", "shape", "shares_memory", "short", "sigmoid", "sign", "signbit",
    "signedinteger", "sin", "sinc", "single", "sinh", "size", "sliding_window_view", "sort",
    "sort_by_key", "sosfilt", "sparse", "split", "sqrt", "square", "squeeze", "stack", "stats",
    "std", "stft", "stop_gradient", "subtract", "sum", "swapaxes", "synchronize", "take",
    "take_along_axis", "tan", "tanh", "tensordot", "threads", "tile", "top_k", "trace", "transpose",
    "trapezoid", "tree_leaves", "tree_map", "tri", "tril", "tril_indices", "trim", "triu",
    "triu_indices", "true_divide", "trunc", "ubyte", "ufunc", "uint", "uint16", "uint32", "uint64",
    "uint8", "uintc", "uintp", "ulong", "ulonglong", "union1d", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "unravel_index", "unsignedinteger",
    "unstack", "ushort", "value_and_grad", "vander", "var", "vdot", "vecdot", "vjp", "vmap",
    "vsplit", "vstack", "where", "while_loop", "zeros", "zeros_like",
]
# End of what is written.
