// NumPy's .npy format: a magic string, a Python dictionary that describes the array, and its bytes.
#pragma once

#include <ingot/array.h>

#include <optional>

#include "dsl/io/file.h"

namespace ingot::io {

struct NpyHeader {
  Shape shape;
  DType dtype = float64;
  bool big_endian = false;
  bool fortran_order = false;
};

/// Whether NumPy's saving functions may have written the file: a .npy, a .npz or a pickle.
[[nodiscard]] bool is_numpy_file(const InputFile& file);

/// Reads up to the data, and checks that the file holds as much of it as the header claims.
NpyHeader read_npy_header(const Input& file);
Array read_npy(const Input& file, std::optional<Device> device);

/// All that comes before the data. It throws unless the format has the type.
std::string npy_header(DType dtype, const Shape& shape);
inline void check_npy(const Array& x) { npy_header(x.dtype(), {}); }

void write_npy(OutputFile& file, const Array& x);

}  // namespace ingot::io
