// PNG and JPEG. Both libraries report a failure by calling a handler that must not return: ours
// throw, and the exception unwinds through their frames as it does through any x86-64 code.
#pragma once

#include <ingot/array.h>

#include "dsl/io/file.h"

namespace ingot::io {

[[nodiscard]] bool is_png(const InputFile& file);
[[nodiscard]] bool is_jpeg(const InputFile& file);

/// Refuses an image past the limit. A flat one of any size compresses to very little.
void check_pixels(const InputFile& file, std::uint64_t width, std::uint64_t height);

Array read_png(const InputFile& file, Device device);
Array read_jpeg(const InputFile& file, Device device);

/// Throws unless a PNG can hold `x`.
void check_png(const Array& x);
void write_png(OutputFile& file, const Array& x);

/// Grey pixels get no axis of channels.
inline Shape image_shape(Integer height, Integer width, int channels) {
  return channels == 1 ? Shape{height, width} : Shape{height, width, channels};
}

/// What Exif data starts with in a JPEG.
inline constexpr std::string_view exif_magic{"Exif\0\0", 6};
/// The pixels as they are to be seen, by Exif data that may be empty.
Array upright(const Array& pixels, std::span<const unsigned char> exif);

}  // namespace ingot::io
