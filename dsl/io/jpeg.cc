// JPEG in, through libjpeg. No colour profile is applied.
#include <cstdio>
// libjpeg's headers need <cstdio> first, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <memory>
#include <vector>

#include "dsl/core/fill.h"
#include "dsl/io/image.h"
#include "jit/support/fail.h"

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

std::span<const unsigned char> exif_of(const jpeg_decompress_struct& decoder) {
  for (jpeg_saved_marker_ptr each = decoder.marker_list; each != nullptr; each = each->next) {
    if (std::string_view(reinterpret_cast<const char*>(each->data), each->data_length)
            .starts_with(exif_magic))
      return {each->data, each->data_length};
  }
  return {};
}

/// The light that each ink and the black let through. Adobe's files store that, and not the ink.
void inks_to_colours(std::span<const JSAMPLE> inks, JSAMPROW colours, bool is_adobes) {
  const auto light = [&](std::size_t k) { return is_adobes ? inks[k] : 255 - inks[k]; };
  for (std::size_t pixel = 0; pixel < inks.size(); pixel += 4) {
    for (std::size_t k = 0; k < 3; ++k)
      *colours++ = (light(pixel + k) * light(pixel + 3) + 127) / 255;
  }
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
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&decoder, TRUE);
  const bool is_inks = decoder.out_color_space == JCS_CMYK;
  if (decoder.out_color_space != JCS_GRAYSCALE && decoder.out_color_space != JCS_RGB && !is_inks)
    file.refuse("the JPEG is not grey, RGB or CMYK; convert it to RGB");
  check_pixels(file, decoder.image_width, decoder.image_height);
  check_length(file, decoder);

  decoder.progress = &progress;
  jpeg_start_decompress(&decoder);
  const int channels = is_inks ? 3 : decoder.output_components;
  const std::size_t row_bytes = std::size_t{decoder.output_width} * channels;
  std::vector<JSAMPLE> inks(is_inks ? std::size_t{4} * decoder.output_width : 0);
  const auto decode = [&](std::span<std::byte> pixels) {
    while (decoder.output_scanline < decoder.output_height) {
      auto* const row = reinterpret_cast<JSAMPROW>(&pixels[decoder.output_scanline * row_bytes]);
      JSAMPROW decoded = is_inks ? inks.data() : row;
      jpeg_read_scanlines(&decoder, &decoded, 1);
      inks_to_colours(inks, row, decoder.saw_Adobe_marker != 0);
    }
  };
  const Shape shape = image_shape(decoder.output_height, decoder.output_width, channels);
  const Array stored = dsl::filled(shape, uint8, device, decode);
  return upright(stored, exif_of(decoder));
}

}  // namespace ingot::io
