// JPEG in, through libjpeg. Pixels come as stored: an Exif orientation is not applied.
#include <cstdio>
// libjpeg's headers need <cstdio> first, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <memory>

#include "dsl/fill.h"
#include "dsl/io/image.h"
#include "jit/fail.h"

namespace ingot::io {
namespace {

[[noreturn]] void refuse(j_common_ptr decoder) {
  const auto& file = *static_cast<const InputFile*>(decoder->client_data);
  if (decoder->err->msg_code == JWRN_JPEG_EOF) file.refuse("the file is truncated");
  char message[JMSG_LENGTH_MAX];
  decoder->err->format_message(decoder, message);
  file.refuse(fmt::format("the JPEG cannot be decoded: {}", message));
}

/// libjpeg only warns when it makes up pixels for lost data. The other warnings are harmless.
void on_message(j_common_ptr decoder, int /*level*/) {
  switch (decoder->err->msg_code) {
    case JWRN_JPEG_EOF:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC: refuse(decoder);
    default: break;
  }
}

}  // namespace

bool is_jpeg(const InputFile& file) { return file.starts_with("\xff\xd8\xff"); }

Array read_jpeg(const InputFile& file, Device device) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&errors);
  decoder.client_data = const_cast<InputFile*>(&file);
  errors.error_exit = refuse;
  errors.emit_message = on_message;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  jpeg_stdio_src(&decoder, file.stream());
  jpeg_read_header(&decoder, TRUE);
  if (decoder.out_color_space != JCS_GRAYSCALE && decoder.out_color_space != JCS_RGB) {
    file.refuse("the JPEG is neither grey nor RGB (it may be CMYK); convert it to RGB");
  }

  jpeg_start_decompress(&decoder);
  const std::size_t row_bytes = std::size_t{decoder.output_width} * decoder.output_components;
  const auto decode = [&](std::span<std::byte> pixels) {
    while (decoder.output_scanline < decoder.output_height) {
      auto* row = reinterpret_cast<JSAMPROW>(&pixels[decoder.output_scanline * row_bytes]);
      jpeg_read_scanlines(&decoder, &row, 1);
    }
  };
  return dsl::filled(
      image_shape(decoder.output_height, decoder.output_width, decoder.output_components), uint8,
      device, decode);
}

}  // namespace ingot::io
