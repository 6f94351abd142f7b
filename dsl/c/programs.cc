// Text programs and prepared functions.
#include <algorithm>
#include <forward_list>
#include <memory_resource>

#include "dsl/c/boundary.h"

using namespace ingot;
using namespace ingot::c;

struct ingot_program_s {
  explicit ingot_program_s(const char* source) : program(source), inputs(program.inputs()) {
    for (const std::string& name : inputs) input_list.push_back(name.c_str());
    input_list.push_back(nullptr);
  }

  Program program;
  std::vector<std::string> inputs;
  std::vector<const char*> input_list;
};

struct ingot_prepared_s {
  Prepared function;
};

namespace {

std::vector<Program::Input> inputs_of(const ingot_value* values, std::size_t count) {
  std::vector<Program::Input> inputs;
  for (const ingot_value& value : list_of(values, count, "the list of inputs")) {
    const char* const name = not_null(value.name, "an input's name");
    if (const std::optional<Scalar> number = number_in(value)) {
      inputs.push_back({name, *number});
    } else if (value.kind == INGOT_VALUE_ARRAY) {
      inputs.push_back({name, array_of(value.as.array)});
    } else if (value.kind == INGOT_VALUE_FUNCTION) {
      inputs.push_back({name, Function(std::string_view(not_null(value.as.text, "a function")))});
    } else {
      fail<TypeError>("the input '{}' must be an array, a number or a function", name);
    }
  }
  return inputs;
}

CompileOptions options_of(ingot_device device, std::uint32_t flags) {
  if ((flags & ~INGOT_SINGLE_THREAD) != 0) fail<ArgumentError>("{:#x} holds unknown flags", flags);
  return {chosen_device(device), flags == INGOT_SINGLE_THREAD};
}

RunLimits limits_of(const ingot_run_limits* given) {
  RunLimits limits;
  if (given == nullptr) return limits;
  understood(given, "the limits");
  if (given->max_bytes != 0) limits.max_bytes = given->max_bytes;
  if (given->max_work != 0) limits.max_work = given->max_work;
  return limits;
}

Prepared& function_of(ingot_prepared handle) {
  return not_null(handle, "the prepared function")->function;
}

/// One call's arguments. About a hundred fit on the stack, so that a call allocates nothing.
class Arguments {
 public:
  std::span<const Argument> convert(const ingot_value* values, std::size_t count) {
    list_of(values, count, "a list of arguments");
    auto* const list = memory_.allocate_object<Argument>(count);
    for (std::size_t k = 0; k < count; ++k) std::construct_at(list + k, convert(values[k]));
    return {list, count};
  }

 private:
  Argument convert(const ingot_value& value) {
    if (const std::optional<Scalar> number = number_in(value)) return *number;
    if (value.kind == INGOT_VALUE_ARRAY) return arrays_.emplace_front(array_of(value.as.array));
    if (value.kind != INGOT_VALUE_MEMORY)
      fail<TypeError>("a prepared function takes arrays, numbers and memory");
    const ingot_memory& given = understood(value.as.memory, "the memory");
    const Shape shape = shape_of(given.ndim, given.shape);
    const std::size_t alignment = std::min<std::size_t>(itemsize(type_of(given.dtype)),
                                                        given.dtype == INGOT_COMPLEX64 ? 4 : 8);
    if ((reinterpret_cast<std::uintptr_t>(given.data) + given.byte_offset) % alignment != 0)
      fail<ArgumentError>("the memory is not aligned to {} bytes", alignment);
    const std::int64_t* strides = given.strides;
    if (strides == nullptr) {
      auto* const dense = memory_.allocate_object<std::int64_t>(shape.size() + 1);
      std::ranges::copy(Layout().strides_for(shape), dense);
      strides = dense;
    }
    static constexpr std::int64_t no_axes = 0;
    return {
        given.data != nullptr ? static_cast<std::byte*>(given.data) + given.byte_offset : nullptr,
        type_of(given.dtype), std::span(given.ndim > 0 ? given.shape : &no_axes, given.ndim),
        strides, given.read_only};
  }

  std::array<std::byte, 1 << 14> stack_;
  std::pmr::monotonic_buffer_resource resource_{stack_.data(), stack_.size()};
  std::pmr::polymorphic_allocator<> memory_{&resource_};
  std::pmr::forward_list<Array> arrays_{memory_};
};

std::vector<ArgumentSpec> specs_of(const ingot_spec* given, std::size_t count) {
  std::vector<ArgumentSpec> specs;
  for (const ingot_spec& each : list_of(given, count, "a list of specs")) {
    understood(&each, "a spec");
    ArgumentSpec& spec = specs.emplace_back(ArgumentSpec{type_of(each.dtype)});
    if (!each.is_number) spec.shape = shape_of(each.ndim, each.shape);
    if (each.strides != nullptr) spec.layout = shape_of(each.ndim, each.strides);
    if (each.has_variable_axis) spec.variable_axis = each.variable_axis;
    if (each.is_in_place) spec.in_place_of = each.in_place_of;
  }
  return specs;
}

}  // namespace

ingot_status ingot_program_parse(ingot_program* out, const char* source) {
  return give(out, [&] { return new ingot_program_s(not_null(source, "the source")); });
}

ingot_status ingot_program_inputs(const char* const** out, ingot_program program) {
  return give(out, [&] { return not_null(program, "the program")->input_list.data(); });
}

ingot_status ingot_program_release(ingot_program program) {
  return guarded([&] { delete not_null(program, "the program"); });
}

ingot_status ingot_program_run(ingot_array* out, size_t out_count, ingot_program program,
                               const ingot_value* inputs, size_t count) {
  return give_all(out, out_count, [&] {
    return not_null(program, "the program")->program.run(inputs_of(inputs, count));
  });
}

ingot_status ingot_program_run_limited(ingot_array* out, size_t out_count, ingot_program program,
                                       const ingot_value* inputs, size_t count,
                                       const ingot_run_limits* limits, ingot_run_usage* usage) {
  RunUsage used;
  const ingot_status status = give_all(out, out_count, [&] {
    return not_null(program, "the program")
        ->program.run(inputs_of(inputs, count), limits_of(limits), &used);
  });
  if (usage != nullptr) *usage = {used.peak_bytes, used.work, {}};
  return status;
}

ingot_status ingot_compile(ingot_prepared* out, ingot_body body, void* user, size_t argument_count,
                           size_t result_count, ingot_device device, uint32_t flags) {
  const auto adapted = [=](std::span<const Array> arguments) {
    if (arguments.size() != argument_count) detail::refuse_argument_count(arguments.size());
    std::vector<Array> results(result_count);
    std::vector<ingot_array> made(result_count);
    std::vector<ingot_array> lent(arguments.size());
    std::ranges::transform(arguments, lent.begin(), [](const Array& x) { return handle_of(x); });
    const ingot_status status = body(made.data(), lent.data(), user);
    std::ranges::transform(made, results.begin(), [&](ingot_array result) {
      return std::ranges::count(lent, result) > 0 ? array_of(result) : taken_over(result);
    });
    std::ranges::for_each(lent, taken_over);
    check(status);
    for (auto* const result : made) not_null(result, "a result of the callback");
    return results;
  };
  return give(out, [&] {
    not_null(body, "the body");
    return new ingot_prepared_s{Prepared(adapted, options_of(device, flags))};
  });
}

ingot_status ingot_compile_program(ingot_prepared* out, ingot_program program,
                                   const char* const* names, size_t name_count,
                                   const ingot_value* constants, size_t constant_count,
                                   ingot_device device, uint32_t flags) {
  return give(out, [&] {
    std::vector<std::string> all;
    for (const char* name : list_of(names, name_count, "the list of names"))
      all.emplace_back(not_null(name, "a name"));
    return new ingot_prepared_s{compile(not_null(program, "the program")->program, std::move(all),
                                        options_of(device, flags),
                                        inputs_of(constants, constant_count))};
  });
}

ingot_status ingot_prepared_copy(ingot_prepared* out, ingot_prepared prepared) {
  return give(out, [&] { return new ingot_prepared_s{function_of(prepared)}; });
}

ingot_status ingot_prepared_release(ingot_prepared prepared) {
  return guarded([&] { delete not_null(prepared, "the prepared function"); });
}

ingot_status ingot_prepared_call(ingot_array* out, size_t out_count, ingot_prepared prepared,
                                 const ingot_value* arguments, size_t count) {
  return give_all(out, out_count, [&] {
    Arguments lists;
    return function_of(prepared)(lists.convert(arguments, count));
  });
}

ingot_status ingot_prepared_into(const ingot_value* destinations, size_t destination_count,
                                 ingot_prepared prepared, const ingot_value* arguments,
                                 size_t count) {
  return guarded([&] {
    Arguments lists;
    function_of(prepared).into(lists.convert(destinations, destination_count),
                               lists.convert(arguments, count));
  });
}

ingot_status ingot_prepared_warm(ingot_prepared prepared, const ingot_spec* arguments, size_t count,
                                 const ingot_spec* destinations, size_t destination_count) {
  return guarded([&] {
    function_of(prepared).warm(specs_of(arguments, count),
                               specs_of(destinations, destination_count));
  });
}

ingot_status ingot_prepared_refuse_new_signatures(ingot_prepared prepared, bool refuse) {
  return guarded([&] { function_of(prepared).refuse_new_signatures(refuse); });
}
