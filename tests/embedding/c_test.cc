// The C interface. tests/install compiles its header as C99.
#include <ingot/ingot_c.h>

#include <cstring>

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
  CHECK_GIVES(ingot_subtract_int_left(out, 10, x), 7, 11, 8);
  CHECK_GIVES(ingot_divide_scalar_right(out, x, 0.5), 6, -2, 4);
  Handle positive;
  ingot_greater_int_right(positive.out(), x, 0);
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
  const ingot_memory described = {memory.data(), 0, INGOT_INT32, 1, &length, nullptr, false};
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
