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
    case JWRN_ARITH_BAD_CODE:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC: refuse(decoder);
    default: break;
  }
}

/// A scan of a few bytes may take a pass over the whole image. Encoders write about ten.
void count_scans(j_common_ptr decoder) {
  constexpr int most_scans = 256;
  if (reinterpret_cast<j_decompress_ptr>(decoder)->input_scan_number <= most_scans) return;
  static_cast<const InputFile*>(decoder->client_data)
      ->refuse(fmt::format("the JPEG has more than {} scans", most_scans));
}

/// Huffman codes take a bit for each block. Arithmetic ones have no floor, so it is a generous one.
void check_length(const InputFile& file, const jpeg_decompress_struct& decoder) {
  std::uint64_t blocks = 0;
  for (const jpeg_component_info& part : std::span(decoder.comp_info, decoder.num_components))
    blocks += std::uint64_t{part.width_in_blocks} * part.height_in_blocks;
  if (blocks <= file.size() * (decoder.arith_code != 0 ? 8192 : 8)) return;
  file.refuse(fmt::format("the file is truncated: it cannot hold {} x {} pixels",
                          decoder.image_width, decoder.image_height));
}

}  // namespace

bool is_jpeg(const InputFile& file) { return file.starts_with("\xff\xd8\xff"); }

Array read_jpeg(const InputFile& file, Device device) {
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{.progress_monitor = count_scans};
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
  check_pixels(file, decoder.image_width, decoder.image_height);
  check_length(file, decoder);

  decoder.progress = &progress;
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
