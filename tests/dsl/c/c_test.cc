// The C interface. tests/tools/install compiles its header as C99.
#include <ingot/ingot_c.h>

#include <cstring>

#include "dsl/memory/dlpack_abi.h"
#include "tests/embedding/helpers.h"

using namespace ingot::testing;

namespace {

class Handle {
 public:
  Handle() = default;
  explicit Handle(const std::vector<int>& values) {
    const auto length = static_cast<std::int64_t>(values.size());
    REQUIRE(ingot_array_from_host(&array_, values.data(), INGOT_INT32, 1, &length) == INGOT_OK);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (array_ != nullptr) ingot_release(array_);
  }

  operator ingot_array() const { return array_; }
  ingot_array* out() { return &array_; }
  [[nodiscard]] std::vector<int> ints() const {
    Handle narrow;
    std::int64_t size = 0;
    REQUIRE(ingot_astype(narrow.out(), array_, INGOT_INT32) == INGOT_OK);
    ingot_array_size(&size, narrow);
    std::vector<int> values(size);
    REQUIRE(ingot_array_to_host(values.data(), 4 * size, narrow) == INGOT_OK);
    return values;
  }

 private:
  ingot_array array_ = nullptr;
};

}  // namespace

#define CHECK_GIVES(call, ...)                                            \
  [&] {                                                                   \
    Handle result;                                                        \
    ingot_array* const out = result.out();                                \
    REQUIRE_MESSAGE((call) == INGOT_OK, std::string(ingot_last_error())); \
    CHECK(result.ints() == std::vector{__VA_ARGS__});                     \
  }()

DEVICE_TEST("C calls elementwise operations, and any other by name") {
  const Handle x({3, -1, 2});
  CHECK_GIVES(ingot_abs(out, x), 3, 1, 2);
  CHECK_GIVES(ingot_subtract_scalar_left_i64(out, 10, x), 7, 11, 8);
  CHECK_GIVES(ingot_divide_scalar_right(out, x, 0.5), 6, -2, 4);
  Handle positive;
  ingot_greater_scalar_right_i64(positive.out(), x, 0);
  CHECK_GIVES(ingot_select_scalar_right_i64(out, positive, x, -9), 3, -9, 2);
  CHECK_GIVES(ingot_select_scalar_left_u64(out, positive, 9, x), 9, -1, 9);
  CHECK_GIVES(ingot_add_scalar_right_u64(out, x, 1), 4, 0, 3);
  CHECK_GIVES(ingot_select_scalar_right(out, positive, x, 9), 3, 9, 2);

  const ingot_value twice[] = {ingot_value_array(x), ingot_value_array(x)};
  const ingot_value stacked[] = {ingot_value_tuple(twice, 2),
                                 ingot_named("axis", ingot_value_int(1))};
  CHECK_GIVES(ingot_call(out, 1, "stack", stacked, 2), 3, 3, -1, -1, 2, 2);
  CHECK_GIVES(ingot_call(out, 1, "argmin", twice, 1), 1);

  const ingot_index backwards = {INGOT_INDEX_SLICE, INGOT_OPEN, INGOT_OPEN, -2, nullptr};
  CHECK_GIVES(ingot_get(out, x, &backwards, 1), 2, 3);
  CHECK_GIVES(ingot_set(out, x, &backwards, 1, ingot_value_int(0)), 0, -1, 0);
  CHECK(x.ints() == std::vector{3, -1, 2});
}

TEST_CASE("each kind of failure has its status, and leaves the result alone") {
  const Handle x({3, -1, 2});
  const Handle two({1, 2});
  ingot_array out = nullptr;
  ingot_device device = nullptr;
  int word = 0;
  const ingot_index far = {.kind = INGOT_INDEX_POSITION, .start = 3};
  const ingot_value argument = ingot_value_array(x);
  CHECK(ingot_add(&out, x, nullptr) == INGOT_ERROR_ARGUMENT);
  CHECK(ingot_add(nullptr, x, x) == INGOT_ERROR_ARGUMENT);
  CHECK(ingot_release(nullptr) == INGOT_ERROR_ARGUMENT);
  CHECK(ingot_array_to_host(&word, sizeof word, x) == INGOT_ERROR_ARGUMENT);
  CHECK(ingot_array_from_host(&out, nullptr, INGOT_INT32, 0, nullptr) == INGOT_ERROR_ARGUMENT);
  CHECK(ingot_call(&out, 1, "unstack", &argument, 1) == INGOT_ERROR_ARGUMENT);
  CHECK(ingot_astype(&out, x, 256) == INGOT_ERROR_TYPE);
  CHECK(ingot_get(&out, x, &far, 1) == INGOT_ERROR_INDEX);
  CHECK(ingot_find_device(&device, "cpu:none") == INGOT_ERROR_DEVICE);
  CHECK(ingot_load(&out, "/nonexistent/x.npy") == INGOT_ERROR_FILE);
  ingot_set_memory_limit(0, nullptr);
  CHECK(ingot_array_from_host(&out, &word, INGOT_INT32, 0, nullptr) == INGOT_ERROR_MEMORY);
  ingot_set_memory_limit(SIZE_MAX, nullptr);
  CHECK(ingot_add(&out, x, two) == INGOT_ERROR_SHAPE);
  CHECK(std::strstr(ingot_last_error(), "(3,) and (2,)") != nullptr);
  CHECK(out == nullptr);
}

TEST_CASE("C borrows, evaluates into its memory, and writes through a pointer") {
  std::vector<int> memory = {1, 2};
  const std::int64_t length = 2;
  const ingot_memory described = {memory.data(), 0, INGOT_INT32, 1, &length, nullptr, false, {}};
  Handle view;
  Handle squares;
  REQUIRE(ingot_borrow(view.out(), &described, nullptr) == INGOT_OK);
  ingot_square(squares.out(), view);
  CHECK(ingot_eval_into(view.out(), squares.out(), 1) == INGOT_OK);
  CHECK(memory == std::vector{1, 4});

  Handle x({5, 6});
  Handle before;
  ingot_retain(*before.out() = x);
  ingot_access access = nullptr;
  ingot_memory seen = {};
  REQUIRE(ingot_access_begin(&access, x.out(), INGOT_ACCESS_READ_WRITE, nullptr) == INGOT_OK);
  REQUIRE(ingot_access_memory(&seen, access) == INGOT_OK);
  ++static_cast<int*>(seen.data)[1];
  ingot_access_end(access);
  CHECK(std::pair(x.ints(), before.ints()) == std::pair(std::vector{5, 7}, std::vector{5, 6}));
}

DEVICE_TEST("C runs programs, and prepares a callback") {
  const Handle x({1, 2});
  ingot_program program = nullptr;
  REQUIRE(ingot_program_parse(&program, "x * k") == INGOT_OK);
  const ingot_value inputs[] = {ingot_named("x", ingot_value_array(x)),
                                ingot_named("k", ingot_value_int(4))};
  CHECK_GIVES(ingot_program_run(out, 1, program, inputs, 2), 4, 8);
  ingot_program_release(program);

  ingot_prepared f = nullptr;
  const ingot_body body = [](ingot_array* results, const ingot_array* arguments, void*) {
    return ingot_add(results, arguments[0], arguments[1]);
  };
  REQUIRE(ingot_compile(&f, body, nullptr, 2, 1, nullptr, 0) == INGOT_OK);
  CHECK_GIVES(ingot_prepared_call(out, 1, f, inputs, 2), 5, 6);
  const Handle three({1, 2, 3});
  const ingot_value unfit[] = {inputs[0], ingot_value_array(three)};
  Handle none;
  CHECK(ingot_prepared_call(none.out(), 1, f, unfit, 2) == INGOT_ERROR_SHAPE);
  CHECK(ingot_prepared_call(none.out(), 1, f, unfit, 1) == INGOT_ERROR_ARGUMENT);
  ingot_prepared_release(f);

  const ingot_body identity = [](ingot_array* results, const ingot_array* arguments, void*) {
    results[0] = arguments[0];
    return INGOT_OK;
  };
  REQUIRE(ingot_compile(&f, identity, nullptr, 1, 1, nullptr, 0) == INGOT_OK);
  CHECK_GIVES(ingot_prepared_call(out, 1, f, inputs, 1), 1, 2);
  ingot_prepared_release(f);
}

TEST_CASE("C caps a program, and reads what it took") {
  ingot_program program = nullptr;
  REQUIRE(ingot_program_parse(&program, "arange(n)") == INGOT_OK);
  ingot_run_usage usage = {};
  const auto run = [&](std::int64_t n, const ingot_run_limits* limits) {
    const ingot_value input = ingot_named("n", ingot_value_int(n));
    Handle result;
    return ingot_program_run_limited(result.out(), 1, program, &input, 1, limits, &usage);
  };
  CHECK(run(1000, nullptr) == INGOT_OK);
  CHECK(usage.peak_bytes >= 8000);
  CHECK(usage.work >= 1000);
  CHECK(run(1LL << 28, nullptr) == INGOT_ERROR_MEMORY_LIMIT);
  const ingot_run_limits only_bytes = {.max_bytes = INT64_MAX};
  const ingot_run_limits only_work = {.max_work = 1e300};
  CHECK(run(1000, &only_bytes) == INGOT_OK);
  CHECK(run(1000, &only_work) == INGOT_OK);
  CHECK(run(1LL << 40, &only_bytes) == INGOT_ERROR_WORK_LIMIT);
  CHECK(run(1LL << 28, &only_work) == INGOT_ERROR_MEMORY_LIMIT);
  for (const auto& [limits, status] : {std::pair(ingot_run_limits{INT64_MAX, 1e300, {}}, INGOT_OK),
                                       {{4000, 1e9, {}}, INGOT_ERROR_MEMORY_LIMIT},
                                       {{1 << 20, 500, {}}, INGOT_ERROR_WORK_LIMIT},
                                       {{-1, 1e9, {}}, INGOT_ERROR_ARGUMENT},
                                       {{1 << 20, 1e9, {1}}, INGOT_ERROR_ARGUMENT}})
    CHECK(run(1000, &limits) == status);
  ingot_program_release(program);
}

TEST_CASE("the library gives its versions, and refuses what a later one would add") {
  CHECK(ingot_interface_version() == INGOT_INTERFACE_VERSION);
  CHECK(std::string_view(ingot_version()) == ig::version());

  int word = 0;
  const ingot_memory memory = {.data = &word, .dtype = INGOT_INT32, .reserved = {0, 1}};
  const ingot_value argument = ingot_value_memory(&memory);
  const ingot_spec spec = {.dtype = INGOT_INT32, .reserved = {1}};
  const ingot_body negate = [](ingot_array* results, const ingot_array* arguments, void*) {
    return ingot_negative(results, arguments[0]);
  };
  const auto is_refused = [](ingot_status status) {
    return status == INGOT_ERROR_ARGUMENT && std::strstr(ingot_last_error(), "reserved") != nullptr;
  };
  ingot_prepared f = nullptr;
  Handle none;
  REQUIRE(ingot_compile(&f, negate, nullptr, 1, 1, nullptr, 0) == INGOT_OK);
  CHECK(is_refused(ingot_borrow(none.out(), &memory, nullptr)));
  CHECK(is_refused(ingot_prepared_call(none.out(), 1, f, &argument, 1)));
  CHECK(is_refused(ingot_prepared_warm(f, &spec, 1, nullptr, 0)));
  ingot_prepared_release(f);
}

TEST_CASE("C gives memory away, and hears once that it is done with") {
  int values[] = {1, 2, 3, 4};
  const std::int64_t length = 2;
  const std::int64_t stride = -2;
  ingot_memory memory = {values, 12, INGOT_INT32, 1, &length, &stride, true, {}};
  int deleted = 0;
  const auto count = [](void* user) { ++*static_cast<int*>(user); };
  {
    Handle x;
    CHECK(ingot_adopt(x.out(), &memory, nullptr, count, &deleted) == INGOT_ERROR_ARGUMENT);
    memory.read_only = false;
    CHECK(ingot_adopt(x.out(), &memory, nullptr, nullptr, nullptr) == INGOT_ERROR_ARGUMENT);
    REQUIRE(ingot_adopt(x.out(), &memory, nullptr, count, &deleted) == INGOT_OK);
    CHECK(x.ints() == std::vector{4, 2});
    CHECK(deleted == 0);
  }
  CHECK(deleted == 1);

  Handle view;
  REQUIRE(ingot_borrow(view.out(), &memory, nullptr) == INGOT_OK);
  CHECK(ingot_make_private(view) == INGOT_OK);
  values[3] = 0;
  CHECK(view.ints() == std::vector{4, 2});
}

DEVICE_TEST("C exchanges arrays through DLPack") {
  const Handle x({1, 2, 3});
  ingot_device device = nullptr;
  ingot_device seen = nullptr;
  ingot_array_device(&device, x);
  DLManagedTensorVersioned* tensor = nullptr;
  Handle back;
  CHECK(ingot_from_dlpack(back.out(), tensor, nullptr) == INGOT_ERROR_ARGUMENT);
  REQUIRE(ingot_to_dlpack(&tensor, x) == INGOT_OK);
  REQUIRE(ingot_from_dlpack(back.out(), tensor, device) == INGOT_OK);
  ingot_array_device(&seen, back);
  CHECK((seen == device));
  CHECK(back.ints() == std::vector{1, 2, 3});

  const ingot_index nothing = {INGOT_INDEX_SLICE, 1, 1, 1, nullptr};
  Handle empty;
  ingot_get(empty.out(), x, &nothing, 1);
  REQUIRE(ingot_to_dlpack(&tensor, empty) == INGOT_OK);
  CHECK(tensor->dl_tensor.data == nullptr);
  Handle still_empty;
  REQUIRE(ingot_from_dlpack(still_empty.out(), tensor, nullptr) == INGOT_OK);
  CHECK(still_empty.ints().empty());
}

TEST_CASE("C lends its allocator, and reads the accounts") {
  std::size_t held = 0;
  const auto allocate = [](void* user, std::size_t bytes) {
    *static_cast<std::size_t*>(user) += bytes;
    return operator new(bytes, std::align_val_t{128});
  };
  const auto release = [](void* user, void* memory, std::size_t bytes) {
    *static_cast<std::size_t*>(user) -= bytes;
    operator delete(memory, std::align_val_t{128});
  };
  CHECK(ingot_set_allocator(allocate, nullptr, &held, nullptr) == INGOT_ERROR_ARGUMENT);
  REQUIRE(ingot_set_allocator(allocate, release, &held, nullptr) == INGOT_OK);
  {
    const Handle x(std::vector<int>(1000));
    CHECK(ingot_set_allocator(nullptr, nullptr, nullptr, nullptr) == INGOT_OK);
    std::size_t bytes = 0;
    std::size_t allocated = 0;
    ingot_bytes(&bytes, x);
    ingot_allocated_bytes(&allocated, x);
    CHECK(std::pair(bytes, allocated) == std::pair(4000UL, 4000UL));
    CHECK(held == 4096);

    ingot_memory_totals totals = {.reserved = {1}};
    REQUIRE(ingot_memory_usage(&totals, nullptr) == INGOT_OK);
    const ig::MemoryReport report = ig::memory_report();
    CHECK(
        std::tuple(totals.live_bytes, totals.cached_bytes, totals.peak_bytes, totals.reserved[0]) ==
        std::tuple(report.live_bytes, report.cached_bytes, report.peak_bytes, 0));
  }
  CHECK(ingot_trim(nullptr) == INGOT_OK);
  CHECK(held == 0);
}

TEST_CASE("C lends its threads") {
  int before = 0;
  int tasks = 0;
  const ingot_parallel_for backwards = [](void* user, int count, void (*task)(void*, int),
                                          void* data) {
    *static_cast<int*>(user) = count;
    while (count-- > 0) task(data, count);
  };
  constexpr std::int64_t n = 1 << 22;
  const auto sums = [] { return ig::sum(ig::arange(n)).item<std::int64_t>() == n * (n - 1) / 2; };
  REQUIRE(ingot_threads(&before) == INGOT_OK);
  CHECK(ingot_set_threads(3) == INGOT_OK);
  CHECK(ingot_set_parallel_for(backwards, &tasks) == INGOT_OK);
  CHECK(sums());
  CHECK(std::exchange(tasks, 0) == 3);
  CHECK(ingot_set_parallel_for(nullptr, nullptr) == INGOT_OK);
  CHECK(sums());
  CHECK(tasks == 0);
  ingot_set_threads(before);
}

TEST_CASE("C sets the cache, the dump, the trace and the log") {
  const TemporaryFolder folder;
  const std::string cache = folder.path() + "/cache";
  const std::string dump = folder.path() + "/dump";
  const std::string trace = folder.path() + "/trace";
  const ig::CacheInfo before = ig::cache_info();
  std::string log;
  const auto listen = [](void* user, std::int32_t level, const char* message) {
    if (level == INGOT_LOG_INFO) *static_cast<std::string*>(user) += message;
  };
  CHECK(ingot_set_cache_dir(cache.c_str()) == INGOT_OK);
  CHECK(ingot_set_cache_limit(1 << 20) == INGOT_OK);
  CHECK(ingot_set_dump_dir(dump.c_str()) == INGOT_OK);
  CHECK(ingot_set_trace_file(trace.c_str()) == INGOT_OK);
  CHECK(ingot_set_log_callback(listen, &log) == INGOT_OK);
  ig::eval(by_new_kernel(ig::array({1, 2}), unused_number()));
  CHECK(std::pair(ig::cache_info().kernels, ig::cache_info().limit) == std::pair(1UL, 1UL << 20));
  CHECK(!std::filesystem::is_empty(dump));
  CHECK(contents_of(trace).find("launch") != std::string::npos);
  CHECK(log.starts_with("compiled"));

  ingot_set_cache_dir(nullptr);
  ingot_set_dump_dir(nullptr);
  ingot_set_trace_file(nullptr);
  ingot_set_log_callback(nullptr, nullptr);
  log.clear();
  std::filesystem::remove_all(folder.path());
  ig::eval(by_new_kernel(ig::array({1, 2}), unused_number()));
  CHECK(log.empty());
  CHECK(!std::filesystem::exists(folder.path()));
  ig::set_cache_dir(before.folder);
  ig::set_cache_limit(before.limit);
}

TEST_CASE("C lists devices, chooses one and moves arrays") {
  // An OpenCL driver would keep memory that the sanitizers report.
  const TemporaryFolder no_drivers;
  setenv("OCL_ICD_VENDORS", no_drivers.path().c_str(), 1);
  const std::vector<ig::DeviceInfo> all = ig::devices();
  std::size_t count = 0;
  ingot_device_info info = {};
  REQUIRE(ingot_device_count(&count) == INGOT_OK);
  REQUIRE(count == all.size());
  for (std::size_t k = 0; const ig::DeviceInfo& want : all) {
    REQUIRE(ingot_device_at(&info, k++) == INGOT_OK);
    CHECK(std::tie(info.name, info.description, info.memory_bytes, info.available) ==
          std::tie(want.name, want.description, want.memory_bytes, want.available));
  }
  CHECK(ingot_device_at(&info, count) == INGOT_ERROR_INDEX);

  ingot_device first = nullptr;
  ingot_device other = nullptr;
  const char* name = nullptr;
  REQUIRE(ingot_default_device(&first) == INGOT_OK);
  REQUIRE(ingot_find_device(&other, "reference") == INGOT_OK);
  CHECK(ingot_set_default_device(other) == INGOT_OK);
  ingot_device_name(&name, nullptr);
  CHECK(std::string_view(name) == "reference");
  const Handle x({1, 2});
  ingot_set_default_device(first);
  Handle moved;
  REQUIRE(ingot_array_to_device(moved.out(), x, nullptr) == INGOT_OK);
  CHECK_GIVES(ingot_add(out, moved, Handle({1, 1})), 2, 3);

  void* context = &count;
  void* queue = &count;
  CHECK(ingot_synchronize(other) == INGOT_OK);
  CHECK(ingot_native_handles(&context, &queue, other) == INGOT_OK);
  CHECK((context == nullptr && queue == nullptr));
  CHECK(ingot_share_device(&other, first, context, queue) == INGOT_ERROR_DEVICE);
}
