// Ingot's C interface, for C99 and for other languages. See docs/c.md.
//
// A call takes its result pointer first, and leaves it untouched on failure. Each handle that it
// gives is the caller's to release. A null device means the default one. A struct's `reserved`
// words must be 0, as any initialiser that leaves them out makes them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-*)
#ifdef __cplusplus
extern "C" {
#endif

/// It rises with each release that adds to this header. Nothing is ever changed or removed.
#define INGOT_INTERFACE_VERSION 2

/// Of the library that is running: its `INGOT_INTERFACE_VERSION`, and its release, such as "0.1.0".
int32_t ingot_interface_version(void);
const char* ingot_version(void);

typedef enum ingot_status {
  INGOT_OK,
  INGOT_ERROR_ARGUMENT,
  INGOT_ERROR_TYPE,
  INGOT_ERROR_SHAPE,
  INGOT_ERROR_INDEX,
  INGOT_ERROR_DEVICE,
  INGOT_ERROR_MEMORY,
  INGOT_ERROR_FILE,
  INGOT_ERROR_LINALG,
  INGOT_ERROR_INTERNAL,
  INGOT_ERROR_MEMORY_LIMIT,
  INGOT_ERROR_WORK_LIMIT,
  INGOT_ERROR_STOPPED,
  INGOT_ERROR_CHECK
} ingot_status;

/// The message of the calling thread's last failure, valid until its next one.
const char* ingot_last_error(void);

/// Where in a text program that failure was. Lines and columns count from 1, and columns and
/// lengths count characters. All are 0 if it was in no program.
typedef struct ingot_source_span {
  int32_t line;
  int32_t column;
  int32_t length;
} ingot_source_span;
ingot_source_span ingot_last_error_span(void);

typedef int32_t ingot_dtype;
enum {
  INGOT_BOOL,
  INGOT_INT8,
  INGOT_INT16,
  INGOT_INT32,
  INGOT_INT64,
  INGOT_UINT8,
  INGOT_UINT16,
  INGOT_UINT32,
  INGOT_UINT64,
  INGOT_FLOAT16,
  INGOT_BFLOAT16,
  INGOT_FLOAT32,
  INGOT_FLOAT64,
  INGOT_COMPLEX64,
  INGOT_COMPLEX128
};

#define INGOT_MAX_RANK 32

typedef struct ingot_array_s* ingot_array;
typedef struct ingot_device_s* ingot_device;
typedef struct ingot_access_s* ingot_access;
typedef struct ingot_program_s* ingot_program;
typedef struct ingot_prepared_s* ingot_prepared;

// Arrays.

ingot_status ingot_retain(ingot_array array);
ingot_status ingot_release(ingot_array array);

/// Copies row-major memory to the default device.
ingot_status ingot_array_from_host(ingot_array* out, const void* data, ingot_dtype dtype, int ndim,
                                   const int64_t* shape);
ingot_status ingot_array_to_host(void* out, size_t out_bytes, ingot_array array);
ingot_status ingot_array_to_device(ingot_array* out, ingot_array array, ingot_device device);
ingot_status ingot_full(ingot_array* out, double value, ingot_dtype dtype, int ndim,
                        const int64_t* shape);
ingot_status ingot_load(ingot_array* out, const char* path);
ingot_status ingot_save(const char* path, ingot_array array);

ingot_status ingot_array_dtype(ingot_dtype* out, ingot_array array);
ingot_status ingot_array_ndim(int* out, ingot_array array);
ingot_status ingot_array_shape(int64_t* out, size_t out_count, ingot_array array);
ingot_status ingot_array_size(int64_t* out, ingot_array array);
ingot_status ingot_array_device(ingot_device* out, ingot_array array);
ingot_status ingot_bytes(size_t* out, ingot_array array);
ingot_status ingot_allocated_bytes(size_t* out, ingot_array array);

ingot_status ingot_eval(const ingot_array* arrays, size_t count);

// Elementwise operations. A number promotes as it does in C++. Beside `ingot_add` stand
// `ingot_add_scalar_left` and `ingot_add_scalar_right` for a `double`, and each of those with
// `_i64` and `_u64` for exact integers.

#define INGOT_UNARY(name) ingot_status ingot_##name(ingot_array* out, ingot_array x);
#define INGOT_TERNARY(name) \
  ingot_status ingot_##name(ingot_array* out, ingot_array a, ingot_array b, ingot_array c);
#define INGOT_WITH(name, suffix, T)                                                      \
  ingot_status ingot_##name##_scalar_left##suffix(ingot_array* out, T a, ingot_array b); \
  ingot_status ingot_##name##_scalar_right##suffix(ingot_array* out, ingot_array a, T b);
#define INGOT_BINARY(name)                                                   \
  ingot_status ingot_##name(ingot_array* out, ingot_array a, ingot_array b); \
  INGOT_WITH(name, , double)                                                 \
  INGOT_WITH(name, _i64, int64_t)                                            \
  INGOT_WITH(name, _u64, uint64_t)
// clang-format off
// `tools/dev format` writes the next lines from the op table.
INGOT_BINARY(add)
INGOT_BINARY(subtract)
INGOT_BINARY(multiply)
INGOT_BINARY(divide)
INGOT_BINARY(floor_divide)
INGOT_BINARY(remainder)
INGOT_BINARY(pow)
INGOT_TERNARY(fma)
INGOT_UNARY(negative)
INGOT_UNARY(positive)
INGOT_UNARY(abs)
INGOT_UNARY(sign)
INGOT_UNARY(square)
INGOT_UNARY(reciprocal)
INGOT_UNARY(sqrt)
INGOT_UNARY(rsqrt)
INGOT_UNARY(cbrt)
INGOT_BINARY(hypot)
INGOT_BINARY(minimum)
INGOT_BINARY(maximum)
INGOT_UNARY(ceil)
INGOT_UNARY(floor)
INGOT_UNARY(round)
INGOT_UNARY(trunc)
INGOT_UNARY(exp)
INGOT_UNARY(exp2)
INGOT_UNARY(expm1)
INGOT_UNARY(log)
INGOT_UNARY(log1p)
INGOT_UNARY(log2)
INGOT_UNARY(log10)
INGOT_BINARY(logaddexp)
INGOT_UNARY(sigmoid)
INGOT_UNARY(sin)
INGOT_UNARY(cos)
INGOT_UNARY(tan)
INGOT_UNARY(asin)
INGOT_UNARY(acos)
INGOT_UNARY(atan)
INGOT_BINARY(atan2)
INGOT_UNARY(sinh)
INGOT_UNARY(cosh)
INGOT_UNARY(tanh)
INGOT_UNARY(asinh)
INGOT_UNARY(acosh)
INGOT_UNARY(atanh)
INGOT_UNARY(erf)
INGOT_UNARY(erfc)
INGOT_UNARY(lgamma)
INGOT_UNARY(isfinite)
INGOT_UNARY(isinf)
INGOT_UNARY(isnan)
INGOT_UNARY(signbit)
INGOT_BINARY(copysign)
INGOT_BINARY(nextafter)
INGOT_UNARY(real)
INGOT_UNARY(imag)
INGOT_UNARY(conj)
INGOT_BINARY(equal)
INGOT_BINARY(not_equal)
INGOT_BINARY(less)
INGOT_BINARY(less_equal)
INGOT_BINARY(greater)
INGOT_BINARY(greater_equal)
INGOT_BINARY(logical_and)
INGOT_BINARY(logical_or)
INGOT_BINARY(logical_xor)
INGOT_UNARY(logical_not)
INGOT_BINARY(bitwise_and)
INGOT_BINARY(bitwise_or)
INGOT_BINARY(bitwise_xor)
INGOT_BINARY(bitwise_left_shift)
INGOT_BINARY(bitwise_right_shift)
INGOT_UNARY(bitwise_invert)
// End of what is written.
#undef INGOT_UNARY
#undef INGOT_WITH
#undef INGOT_BINARY
#undef INGOT_TERNARY
// clang-format on

ingot_status ingot_select(ingot_array* out, ingot_array cond, ingot_array a, ingot_array b);
ingot_status ingot_select_scalar_left(ingot_array* out, ingot_array cond, double a, ingot_array b);
ingot_status ingot_select_scalar_right(ingot_array* out, ingot_array cond, ingot_array a, double b);
ingot_status ingot_select_scalar_left_i64(ingot_array* out, ingot_array cond, int64_t a,
                                          ingot_array b);
ingot_status ingot_select_scalar_right_i64(ingot_array* out, ingot_array cond, ingot_array a,
                                           int64_t b);
ingot_status ingot_select_scalar_left_u64(ingot_array* out, ingot_array cond, uint64_t a,
                                          ingot_array b);
ingot_status ingot_select_scalar_right_u64(ingot_array* out, ingot_array cond, ingot_array a,
                                           uint64_t b);
ingot_status ingot_astype(ingot_array* out, ingot_array x, ingot_dtype dtype);
ingot_status ingot_reshape(ingot_array* out, ingot_array x, int ndim, const int64_t* shape);

// Every other operation, by its name and parameters in docs/reference.md.

/// Elements in memory that stays the caller's.
typedef struct ingot_memory {
  void* data;  ///< A host or CUDA pointer, or a `cl_mem`.
  size_t byte_offset;
  ingot_dtype dtype;
  int ndim;
  const int64_t* shape;
  const int64_t* strides;  ///< In elements. Null means row-major.
  bool read_only;
  uint64_t reserved[2];
} ingot_memory;

enum {
  INGOT_VALUE_NONE,
  INGOT_VALUE_ARRAY,
  INGOT_VALUE_BOOL,
  INGOT_VALUE_INT,
  INGOT_VALUE_UINT,
  INGOT_VALUE_FLOAT,
  INGOT_VALUE_COMPLEX,
  INGOT_VALUE_STRING,
  INGOT_VALUE_DTYPE,
  INGOT_VALUE_DEVICE,
  INGOT_VALUE_TUPLE,
  INGOT_VALUE_MEMORY,   ///< Host memory, for a prepared function.
  INGOT_VALUE_FUNCTION  ///< In `text`, what `ingot-lift --text` writes, for a program.
};

/// An argument. It refers to its contents for the call only.
typedef struct ingot_value {
  const char* name;  ///< A keyword, or a program's input. Null for a positional argument.
  int32_t kind;
  union {
    ingot_array array;
    int64_t integer;  ///< Also a bool or a dtype.
    uint64_t unsigned_integer;
    double number[2];  ///< The second is the imaginary part.
    const char* text;
    ingot_device device;
    const ingot_memory* memory;
    struct {
      const struct ingot_value* items;
      size_t count;
    } tuple;
  } as;
} ingot_value;

ingot_value ingot_value_array(ingot_array array);
ingot_value ingot_value_bool(bool flag);
ingot_value ingot_value_int(int64_t integer);
ingot_value ingot_value_float(double number);
ingot_value ingot_value_string(const char* text);
ingot_value ingot_value_dtype(ingot_dtype dtype);
ingot_value ingot_value_device(ingot_device device);
ingot_value ingot_value_tuple(const ingot_value* items, size_t count);
ingot_value ingot_value_memory(const ingot_memory* memory);
ingot_value ingot_named(const char* name, ingot_value value);

/// `out_count` is the number of arrays that the function gives.
ingot_status ingot_call(ingot_array* out, size_t out_count, const char* function,
                        const ingot_value* arguments, size_t count);
/// A function's parameters, such as "x, axis=None, *, keepdims=False", and its help. The strings
/// last as long as the process. It needs version 2 of the interface.
ingot_status ingot_function_help(const char** signature, const char** help, const char* function);

// Indexing and updates.

enum {
  INGOT_INDEX_POSITION,  ///< In `start`.
  INGOT_INDEX_SLICE,
  INGOT_INDEX_NEWAXIS,
  INGOT_INDEX_ELLIPSIS,
  INGOT_INDEX_ARRAY
};

/// The end of a slice that is left open.
#define INGOT_OPEN INT64_MIN

typedef struct ingot_index {
  int32_t kind;
  int64_t start, stop, step;
  ingot_array array;
} ingot_index;

ingot_status ingot_get(ingot_array* out, ingot_array x, const ingot_index* indices, size_t count);
/// `x` with `x[indices] = value`, an array or a number. `x` keeps its values: release it before the
/// result is read, and its memory is reused.
ingot_status ingot_set(ingot_array* out, ingot_array x, const ingot_index* indices, size_t count,
                       ingot_value value);

// Devices. Their handles, and the strings here, last as long as the process.

typedef struct ingot_device_info {
  const char* name;
  const char* description;
  uint64_t memory_bytes;
  bool available;
  uint64_t reserved[8];
} ingot_device_info;

ingot_status ingot_device_count(size_t* out);
ingot_status ingot_device_at(ingot_device_info* out, size_t number);
ingot_status ingot_find_device(ingot_device* out, const char* name);
ingot_status ingot_device_name(const char** out, ingot_device device);
ingot_status ingot_default_device(ingot_device* out);
ingot_status ingot_set_default_device(ingot_device device);
ingot_status ingot_synchronize(ingot_device device);
ingot_status ingot_native_handles(void** context, void** queue, ingot_device device);
ingot_status ingot_share_device(ingot_device* out, ingot_device hardware, void* context,
                                void* queue);
ingot_status ingot_threads(int* out);
ingot_status ingot_set_threads(int count);
/// "auto", "wait" or "never".
ingot_status ingot_set_compile_mode(const char* mode);
/// Turns fast math on or off for the operations that this thread records from now on.
void ingot_set_fast_math(bool enabled);
/// Whether the calling thread checks each operation as it is recorded. To turn it off reports what
/// is left.
ingot_status ingot_set_checking(bool enabled);

/// It is due once so many seconds have passed, which may be `INFINITY`, or once any thread has
/// requested it.
typedef struct ingot_stop_s* ingot_stop;
ingot_status ingot_stop_create(ingot_stop* out, double seconds);
ingot_status ingot_stop_request(ingot_stop stop);
ingot_status ingot_stop_release(ingot_stop stop);
/// From now on the calling thread's evaluations fail with `INGOT_ERROR_STOPPED` if that is due.
/// Null ends this.
ingot_status ingot_set_stop(ingot_stop stop);

/// Must call `task(task_data, k)` for each `k` below `count`, and then return.
typedef void (*ingot_parallel_for)(void* user, int count, void (*task)(void* task_data, int k),
                                   void* task_data);
/// Null restores Ingot's own threads.
ingot_status ingot_set_parallel_for(ingot_parallel_for parallel_for, void* user);

// Memory.

typedef struct ingot_memory_totals {
  size_t live_bytes, cached_bytes, peak_bytes;
  uint64_t reserved[5];
} ingot_memory_totals;

ingot_status ingot_memory_usage(ingot_memory_totals* out, ingot_device device);
ingot_status ingot_trim(ingot_device device);
/// `SIZE_MAX` lifts it.
ingot_status ingot_set_memory_limit(size_t bytes, ingot_device device);
/// Two null functions restore Ingot's own.
ingot_status ingot_set_allocator(void* (*allocate)(void* user, size_t bytes),
                                 void (*release)(void* user, void* memory, size_t bytes),
                                 void* user, ingot_device device);

/// For these two, a null device means the host.
ingot_status ingot_borrow(ingot_array* out, const ingot_memory* memory, ingot_device device);
ingot_status ingot_adopt(ingot_array* out, const ingot_memory* memory, ingot_device device,
                         void (*deleter)(void* user), void* user);
ingot_status ingot_make_private(ingot_array array);
/// Each destination is a view of a borrow.
ingot_status ingot_eval_into(const ingot_array* destinations, const ingot_array* values,
                             size_t count);

enum { INGOT_ACCESS_READ, INGOT_ACCESS_READ_WRITE, INGOT_ACCESS_WRITE, INGOT_ACCESS_SCRATCH };

/// Dense row-major memory on a device, where null means the array's. A write releases `*array`, and
/// puts the changed array's handle there.
ingot_status ingot_access_begin(ingot_access* out, ingot_array* array, int32_t mode,
                                ingot_device device);
/// It is valid until the access ends.
ingot_status ingot_access_memory(ingot_memory* out, ingot_access access);
ingot_status ingot_access_end(ingot_access access);

struct DLManagedTensorVersioned;
ingot_status ingot_to_dlpack(struct DLManagedTensorVersioned** out, ingot_array array);
/// A null device means the tensor's own. On failure the tensor stays the caller's.
ingot_status ingot_from_dlpack(ingot_array* out, struct DLManagedTensorVersioned* tensor,
                               ingot_device device);

// Text programs.

ingot_status ingot_program_parse(ingot_program* out, const char* source);
/// The names that it needs, and then a null. They last as long as the program.
ingot_status ingot_program_inputs(const char* const** out, ingot_program program);
ingot_status ingot_program_release(ingot_program program);
/// Each input has a name, and is an array, a number or a function.
ingot_status ingot_program_run(ingot_array* out, size_t out_count, ingot_program program,
                               const ingot_value* inputs, size_t count);

/// A limit of 0 is the default one. `INT64_MAX` and `INFINITY` lift them. See docs/limits.md.
typedef struct ingot_run_limits {
  int64_t max_bytes;
  double max_work;
  uint64_t reserved[6];
} ingot_run_limits;

typedef struct ingot_run_usage {
  int64_t peak_bytes;
  double work;
  uint64_t reserved[6];
} ingot_run_usage;

/// For a program that is not trusted. Null `limits` are the defaults. `usage`, unless it is null,
/// is set whether or not the run succeeds.
ingot_status ingot_program_run_limited(ingot_array* out, size_t out_count, ingot_program program,
                                       const ingot_value* inputs, size_t count,
                                       const ingot_run_limits* limits, ingot_run_usage* usage);

// Prepared functions. Their arguments are arrays, numbers and host memory.

/// A flag that keeps CPU kernels on the calling thread.
#define INGOT_SINGLE_THREAD 1U

/// Builds the results, which Ingot releases, from the arguments, which stay Ingot's. An argument
/// can be a result with no `ingot_retain`.
typedef ingot_status (*ingot_body)(ingot_array* results, const ingot_array* arguments, void* user);

ingot_status ingot_compile(ingot_prepared* out, ingot_body body, void* user, size_t argument_count,
                           size_t result_count, ingot_device device, uint32_t flags);
/// `names` are the inputs that are arguments.
ingot_status ingot_compile_program(ingot_prepared* out, ingot_program program,
                                   const char* const* names, size_t name_count,
                                   const ingot_value* constants, size_t constant_count,
                                   ingot_device device, uint32_t flags);
/// For another thread. It shares the code.
ingot_status ingot_prepared_copy(ingot_prepared* out, ingot_prepared prepared);
ingot_status ingot_prepared_release(ingot_prepared prepared);

ingot_status ingot_prepared_call(ingot_array* out, size_t out_count, ingot_prepared prepared,
                                 const ingot_value* arguments, size_t count);
ingot_status ingot_prepared_into(const ingot_value* destinations, size_t destination_count,
                                 ingot_prepared prepared, const ingot_value* arguments,
                                 size_t count);

/// An argument or a destination, with no memory. Members that are left 0 ask for nothing.
typedef struct ingot_spec {
  ingot_dtype dtype;
  int ndim;
  const int64_t* shape;
  const int64_t* strides;
  bool is_number;
  bool has_variable_axis;  ///< Then `variable_axis` has any extent up to the one in `shape`.
  bool is_in_place;        ///< Then this destination is the memory of argument `in_place_of`.
  int variable_axis;
  int in_place_of;
  uint64_t reserved[4];
} ingot_spec;

ingot_status ingot_prepared_warm(ingot_prepared prepared, const ingot_spec* arguments, size_t count,
                                 const ingot_spec* destinations, size_t destination_count);
ingot_status ingot_prepared_refuse_new_signatures(ingot_prepared prepared, bool refuse);

// Settings, as in <ingot/settings.h>. Null turns each off.

ingot_status ingot_set_cache_dir(const char* folder);
ingot_status ingot_set_cache_limit(size_t bytes);
ingot_status ingot_set_dump_dir(const char* folder);
ingot_status ingot_set_trace_file(const char* path);

enum { INGOT_LOG_INFO, INGOT_LOG_WARNING };
ingot_status ingot_set_log_callback(void (*callback)(void* user, int32_t level,
                                                     const char* message),
                                    void* user);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)
