// The calls of cuSPARSE that Ingot makes. They refuse what would fault or go astray on a GPU.
#include <algorithm>

#include "tests/backends/cuda/stand_in/application.h"
#include "tests/backends/cuda/stand_in/injection.h"

namespace {

using stand_in::transfer;

constexpr int invalid_value = 3;
constexpr int execution_failed = 6;

struct Handle {
  void* stream = nullptr;
};

struct Vector {
  std::int64_t size;
  void* values;
  int type;
};

struct Matrix {
  std::int64_t height;
  std::int64_t width;
  void* offsets;
  void* columns;
  Vector entries;
};

std::size_t work_bytes(const Matrix& a) { return 8 + a.entries.size / 16; }

template <class T>
bool multiply(void* stream, T alpha, const Matrix& a, const Vector& x, T beta, const Vector& y) {
  std::vector<std::int32_t> offsets(a.height + 1);
  std::vector<std::int32_t> columns(a.entries.size);
  std::vector<T> entries(a.entries.size);
  std::vector<T> in(x.size);
  std::vector<T> out(y.size);
  if (!transfer(offsets, a.offsets, stream, false) ||
      !transfer(columns, a.columns, stream, false) ||
      !transfer(entries, a.entries.values, stream, false) ||
      !transfer(in, x.values, stream, false) || !transfer(out, y.values, stream, false))
    return false;
  if (offsets.front() != 0 || offsets.back() != a.entries.size ||
      !std::ranges::is_sorted(offsets) || std::ranges::min(columns) < 0 ||
      std::ranges::max(columns) >= a.width)
    return false;
  for (std::int64_t row = 0; row < a.height; ++row) {
    T total = 0;
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) total += entries[k] * in[columns[k]];
    out[row] = alpha * total + beta * out[row];
  }
  return transfer(out, y.values, stream, true);
}

}  // namespace

extern "C" {

int cusparseCreate(Handle** handle) {
  if (const int error = stand_in::injected_error(__func__)) return error;
  *handle = new Handle;
  return 0;
}

int cusparseSetStream(Handle* handle, void* stream) {
  handle->stream = stream;
  return 0;
}

int cusparseCreateCsr(Matrix** made, std::int64_t height, std::int64_t width, std::int64_t count,
                      void* offsets, void* columns, void* values, int offset_type, int column_type,
                      int base, int type) {
  if (offset_type != 2 || column_type != 2 || base != 0 || count > height * width)
    return invalid_value;
  *made = new Matrix{height, width, offsets, columns, {count, values, type}};
  return 0;
}

int cusparseCreateDnVec(Vector** made, std::int64_t size, void* values, int type) {
  *made = new Vector{size, values, type};
  return 0;
}

int cusparseDestroySpMat(const Matrix* a) {
  delete a;
  return 0;
}

int cusparseDestroyDnVec(const Vector* x) {
  delete x;
  return 0;
}

int cusparseSpMV_bufferSize(Handle* /*handle*/, int /*transposed*/, const void* /*alpha*/,
                            const Matrix* a, const Vector* /*x*/, const void* /*beta*/,
                            const Vector* /*y*/, int /*type*/, int /*algorithm*/,
                            std::size_t* bytes) {
  *bytes = work_bytes(*a);
  return 0;
}

int cusparseSpMV(Handle* handle, int transposed, const void* alpha, const Matrix* a,
                 const Vector* x, const void* beta, const Vector* y, int type, int /*algorithm*/,
                 void* work) {
  if (const int error = stand_in::injected_error(__func__)) return error;
  if (transposed != 0 || x->size != a->width || y->size != a->height || a->entries.type != type ||
      x->type != type || y->type != type)
    return invalid_value;
  std::vector<char> rubbish(work_bytes(*a), -1);
  const auto in_type = [&]<class T>(T) {
    return multiply(handle->stream, *static_cast<const T*>(alpha), *a, *x,
                    *static_cast<const T*>(beta), *y);
  };
  const bool is_done =
      stand_in::are_aligned(16, a->offsets, a->columns, a->entries.values, x->values, y->values) &&
      transfer(rubbish, work, handle->stream, true) && (type == 0 ? in_type(0.F) : in_type(0.0));
  return is_done ? 0 : execution_failed;
}
}
