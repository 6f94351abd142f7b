// Arrays in files and as text. A save replaces its file in one step, so a failure leaves the old
// one as it was. Without a device, an array goes to `default_device()`.
#pragma once

#include <ingot/array.h>

#include <iosfwd>
#include <map>
#include <optional>
#include <string>

namespace ingot {

/// Reads NumPy's .npy format. Fortran order gives a column-major view.
Array load(const std::string& path, std::optional<Device> device = {});
/// Writes NumPy's .npy format, which has every type but bfloat16.
void save(const std::string& path, const Array& x);

/// NumPy's .npz archives of named arrays. A member that is not an array of numbers is left out,
/// with a warning to the log.
[[nodiscard]] std::map<std::string, Array> load_npz(const std::string& path,
                                                    std::optional<Device> device = {});
struct NpzOptions {
  bool compressed = false;
};
void save_npz(const std::string& path, const std::map<std::string, Array>& arrays,
              const NpzOptions& options = {});

struct SafetensorsOptions {
  /// Makes each array a read-only borrow of the file, as `load_mapped` does.
  bool mapped = false;
  std::optional<Device> device = {};
};
/// The arrays of a .safetensors file, or of all the files that a .json index names.
[[nodiscard]] std::map<std::string, Array> load_safetensors(const std::string& path,
                                                            const SafetensorsOptions& options = {});
/// The strings that were saved beside them.
[[nodiscard]] std::map<std::string, std::string> safetensors_metadata(const std::string& path);
/// The format has every type but complex128.
void save_safetensors(const std::string& path, const std::map<std::string, Array>& arrays,
                      const std::map<std::string, std::string>& metadata = {});

struct MapOptions {
  /// Lets `eval_into` and a write access change the file.
  bool writable = false;
};
/// A .npy file as a borrow on the host, read as it is used, so it may be larger than memory.
/// Nothing else may change or shorten the file meanwhile.
Array load_mapped(const std::string& path, const MapOptions& options = {});
/// Makes a .npy file of zeros, and maps it for writing. It takes the place of an existing file at
/// the first write that succeeds.
Array create_mapped(const std::string& path, const Shape& shape, DType dtype);

/// Reads a PNG or a JPEG as (height, width) if it is grey, else as (height, width, channels): grey
/// and alpha, RGB or RGBA. The type is uint8, or uint16 for a 16-bit PNG. It is turned upright
/// as its Exif data says, and CMYK becomes RGB.
Array load_image(const std::string& path, std::optional<Device> device = {});
/// Writes a PNG from uint8, uint16 or bool pixels, shaped as `load_image` gives them.
void save_image(const std::string& path, const Array& x);

/// The text of NumPy's `str(x)`. Past 1000 elements, only the edges are computed and shown.
[[nodiscard]] std::string to_string(const Array& x);
std::ostream& operator<<(std::ostream& out, const Array& x);

}  // namespace ingot
