// PNG in and out, through libpng. Samples come as stored: no gamma or colour profile is applied.
#include <ingot/elementwise.h>
#include <png.h>

#include "dsl/core/fill.h"
#include "dsl/io/image.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::io {
namespace {

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

/// Owns libpng's two structures.
struct Codec {
  explicit Codec(const InputFile& file)
      : png(png_create_read_struct(
            PNG_LIBPNG_VER_STRING, const_cast<InputFile*>(&file),
            [](png_structp png, png_const_charp message) {
              static_cast<const InputFile*>(png_get_error_ptr(png))
                  ->refuse(fmt::format("the PNG is damaged: {}", message));
            },
            ignore_warning)),
        reading(true) {}
  explicit Codec(OutputFile& file)
      : png(png_create_write_struct(
            PNG_LIBPNG_VER_STRING, &file,
            [](png_structp png, png_const_charp message) {
              static_cast<OutputFile*>(png_get_error_ptr(png))->refuse(message);
            },
            ignore_warning)),
        reading(false) {}
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
    if (reading) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  void prepare() const {
    if (info == nullptr) fail<MemoryError>("cannot allocate a PNG codec");
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  png_structp png;
  png_infop info = png_create_info_struct(png);
  bool reading;
};

void read_bytes(png_structp png, png_bytep out, std::size_t count) {
  static_cast<const InputFile*>(png_get_io_ptr(png))
      ->read(std::as_writable_bytes(std::span(out, count)));
}

void write_bytes(png_structp png, png_bytep bytes, std::size_t count) {
  static_cast<OutputFile*>(png_get_io_ptr(png))->write(std::as_bytes(std::span(bytes, count)));
}

}  // namespace

bool is_png(const InputFile& file) { return file.starts_with("\x89PNG"); }

Array read_png(const InputFile& file, Device device) {
  const Codec codec(file);
  codec.prepare();
  png_structp png = codec.png;
  png_infop info = codec.info;
  png_set_read_fn(png, const_cast<InputFile*>(&file), read_bytes);
  // Text and profiles are skipped, not unpacked into as much memory as they claim.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<png_const_bytep>("eXIf"), 1);
  png_read_info(png, info);
  const std::size_t height = png_get_image_height(png, info);
  const std::size_t width = png_get_image_width(png, info);
  check_pixels(file, width, height);
  constexpr std::uint64_t best_deflate_ratio = 1032;
  if (png_get_rowbytes(png, info) > file.remaining() * best_deflate_ratio / height) {
    file.refuse(fmt::format("the file is truncated: it cannot hold {} x {} pixels", width, height));
  }

  png_set_expand(png);  // Palettes, transparent colours and depths under 8 become plain samples.
  png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const std::size_t row_bytes = png_get_rowbytes(png, info);
  const auto decode = [&](std::span<std::byte> pixels) {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t row = 0; row < height; ++row) {
        png_read_row(png, reinterpret_cast<png_bytep>(&pixels[row * row_bytes]), nullptr);
      }
    }
    png_read_end(png, info);
  };
  Array stored = dsl::filled(image_shape(height, width, png_get_channels(png, info)),
                             png_get_bit_depth(png, info) == 16 ? uint16 : uint8, device, decode);
  png_uint_32 size = 0;
  png_bytep bytes = nullptr;
  if (png_get_eXIf_1(png, info, &size, &bytes) == 0) return stored;
  std::vector<unsigned char> exif(exif_magic.begin(), exif_magic.end());
  exif.insert(exif.end(), bytes, bytes + size);
  return upright(stored, exif);
}

void check_png(const Array& x) {
  const DType dtype = x.dtype();
  if (dtype != uint8 && dtype != uint16 && dtype != bool_) {
    fail<TypeError>("save_image: a PNG holds uint8, uint16 or bool, not {}; {}", to_string(dtype),
                    jit::is_integer(dtype) ? "use astype(clip(x, 0, 255), uint8)"
                    : jit::is_float(dtype)
                        ? "use astype(x, uint8), or astype(x * 255, uint8) for values from 0 to 1"
                        : "use astype(abs(x), uint8)");
  }
  const Shape shape = x.shape();
  if (shape.size() != 2 && (shape.size() != 3 || shape[2] > 4)) {
    fail<ShapeError>(
        "save_image: shape {} is neither (height, width) nor (height, width, 1 to 4 channels)",
        to_string(shape));
  }
  if (x.size() == 0 || shape[0] > PNG_UINT_31_MAX || shape[1] > PNG_UINT_31_MAX) {
    fail<ShapeError>("save_image: a PNG's extents are from 1 to 2**31 - 1, unlike those of {}",
                     to_string(shape));
  }
}

void write_png(OutputFile& file, const Array& x) {
  check_png(x);
  const Shape shape = x.shape();
  const std::int64_t channels = shape.size() == 2 ? 1 : shape[2];
  // Only grey has a depth of one bit.
  const HostCopy pixels(x.dtype() == bool_ && channels > 1 ? astype(x, uint8) * 255 : x);
  const int depth = x.dtype() == bool_ && channels == 1 ? 1 : jit::bits_of(x.dtype());
  constexpr int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};

  const Codec codec(file);
  codec.prepare();
  png_structp png = codec.png;
  png_set_write_fn(png, &file, write_bytes, [](png_structp /*png*/) {});
  png_set_IHDR(png, codec.info, shape[1], shape[0], depth, colour_types[channels - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, codec.info);
  png_set_swap(png);
  png_set_packing(png);
  const std::size_t row_bytes = x.bytes() / shape[0];
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    png_write_row(png, reinterpret_cast<png_const_bytep>(&pixels.bytes()[row * row_bytes]));
  }
  png_write_end(png, nullptr);
}

}  // namespace ingot::io
