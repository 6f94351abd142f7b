// Handles, data in and out, indexing and updates.
#include <algorithm>

#include "dsl/c/boundary.h"

using namespace ingot;
using namespace ingot::c;

namespace {

std::optional<Integer> end_of(std::int64_t end) {
  return end == INGOT_OPEN ? std::nullopt : std::optional<Integer>(end);
}

Index index_of(const ingot_index& index) {
  switch (index.kind) {
    case INGOT_INDEX_POSITION: return index.start;
    case INGOT_INDEX_SLICE: return Slice(end_of(index.start), end_of(index.stop), index.step);
    case INGOT_INDEX_NEWAXIS: return newaxis;
    case INGOT_INDEX_ELLIPSIS: return ellipsis;
    case INGOT_INDEX_ARRAY: return array_of(index.array);
    default: fail<ArgumentError>("{} is not a kind of index", index.kind);
  }
}

std::vector<Index> indices_of(const ingot_index* indices, std::size_t count) {
  std::vector<Index> all;
  for (const ingot_index& index : list_of(indices, count, "the list of indices"))
    all.push_back(index_of(index));
  return all;
}

}  // namespace

ingot_status ingot_retain(ingot_array array) {
  return guarded([&] { handle_of(array_of(array)); });
}

ingot_status ingot_release(ingot_array array) {
  return guarded([&] { std::ignore = taken_over(not_null(array, "the array")); });
}

ingot_status ingot_array_from_host(ingot_array* out, const void* data, ingot_dtype dtype, int ndim,
                                   const int64_t* shape) {
  return give(out, [&] { return array(data, shape_of(ndim, shape), type_of(dtype)); });
}

ingot_status ingot_array_to_host(void* out, size_t out_bytes, ingot_array array) {
  return guarded([&] {
    const Array x = array_of(array);
    x.to_host(x.size() > 0 ? not_null(out, "the destination") : out, out_bytes);
  });
}

ingot_status ingot_array_to_device(ingot_array* out, ingot_array array, ingot_device device) {
  return give(out, [&] { return array_of(array).to(device_of(device)); });
}

ingot_status ingot_full(ingot_array* out, double value, ingot_dtype dtype, int ndim,
                        const int64_t* shape) {
  return give(out, [&] { return full(shape_of(ndim, shape), value, type_of(dtype)); });
}

ingot_status ingot_load(ingot_array* out, const char* path) {
  return give(out, [&] { return load(not_null(path, "the path")); });
}

ingot_status ingot_save(const char* path, ingot_array array) {
  return guarded([&] { save(not_null(path, "the path"), array_of(array)); });
}

ingot_status ingot_array_dtype(ingot_dtype* out, ingot_array array) {
  return give(out, [&] { return static_cast<ingot_dtype>(array_of(array).dtype()); });
}

ingot_status ingot_array_ndim(int* out, ingot_array array) {
  return give(out, [&] { return array_of(array).ndim(); });
}

ingot_status ingot_array_shape(int64_t* out, size_t out_count, ingot_array array) {
  return guarded([&] {
    const Shape shape = array_of(array).shape();
    if (std::cmp_less(out_count, shape.size()))
      fail<ArgumentError>("the array has {} axes, but out_count is {}", shape.size(), out_count);
    std::ranges::copy(shape, list_of(out, shape.size(), "the result's pointer").begin());
  });
}

ingot_status ingot_array_size(int64_t* out, ingot_array array) {
  return give(out, [&] { return array_of(array).size(); });
}

ingot_status ingot_array_device(ingot_device* out, ingot_array array) {
  return give(out, [&] { return array_of(array).device(); });
}

ingot_status ingot_bytes(size_t* out, ingot_array array) {
  return give(out, [&] { return array_of(array).bytes(); });
}

ingot_status ingot_allocated_bytes(size_t* out, ingot_array array) {
  return give(out, [&] { return array_of(array).allocated(); });
}

ingot_status ingot_eval(const ingot_array* arrays, size_t count) {
  return guarded([&] {
    std::vector<Array> all;
    for (auto* const each : list_of(arrays, count, "the list of arrays"))
      all.push_back(array_of(each));
    eval(all);
  });
}

ingot_status ingot_get(ingot_array* out, ingot_array x, const ingot_index* indices, size_t count) {
  return give(out, [&] { return array_of(x)(std::span<const Index>(indices_of(indices, count))); });
}

ingot_status ingot_set(ingot_array* out, ingot_array x, const ingot_index* indices, size_t count,
                       ingot_value value) {
  return give(out, [&] {
    Array changed = array_of(x);
    const std::vector<Index> where = indices_of(indices, count);
    if (const std::optional<Scalar> number = number_in(value)) {
      changed.set(std::span(where), *number);
    } else if (value.kind == INGOT_VALUE_ARRAY) {
      changed.set(std::span(where), array_of(value.as.array));
    } else {
      fail<TypeError>("ingot_set: the value must be an array or a number");
    }
    return changed;
  });
}
