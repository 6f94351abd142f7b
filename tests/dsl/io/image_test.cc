#include <doctest/doctest.h>
#include <ingot/ingot.h>
#include <png.h>
// It needs <cstdio>, which the headers above include.
#include <jpeglib.h>

#include "tests/dsl/io/scratch.h"

namespace ingot::test {
namespace {

using doctest::Contains;
using Bytes = std::vector<unsigned char>;

struct PngKind {
  int colour = PNG_COLOR_TYPE_GRAY;
  int depth = 8;
  int interlace = PNG_INTERLACE_NONE;
  std::vector<png_color> palette;
  Bytes palette_alpha;
};

/// Writes rows of stored bytes with libpng itself, and loads them.
Array through_png(const PngKind& kind, int width, std::vector<Bytes> rows) {
  const Scratch scratch;
  std::FILE* file = std::fopen(scratch.path("x.png").c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, width, rows.size(), kind.depth, kind.colour, kind.interlace, 0, 0);
  if (!kind.palette.empty()) png_set_PLTE(png, info, kind.palette.data(), kind.palette.size());
  if (!kind.palette_alpha.empty()) {
    png_set_tRNS(png, info, kind.palette_alpha.data(), kind.palette_alpha.size(), nullptr);
  }
  std::vector<png_bytep> pointers(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) pointers[row] = rows[row].data();
  png_set_rows(png, info, pointers.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  std::fclose(file);
  return load_image(scratch.path("x.png"));
}

void write_jpeg(const std::string& path, const Array& x, J_COLOR_SPACE space, bool progressive) {
  Bytes pixels = x.to_vector<unsigned char>();
  std::FILE* file = std::fopen(path.c_str(), "wb");
  jpeg_error_mgr errors{};
  jpeg_compress_struct encoder{};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  jpeg_stdio_dest(&encoder, file);
  encoder.image_height = x.shape()[0];
  encoder.image_width = x.shape()[1];
  encoder.input_components = x.ndim() == 2 ? 1 : x.shape()[2];
  encoder.in_color_space = space;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, 100, TRUE);
  if (progressive) jpeg_simple_progression(&encoder);
  jpeg_start_compress(&encoder, TRUE);
  while (encoder.next_scanline < encoder.image_height) {
    JSAMPROW row = &pixels[pixels.size() / encoder.image_height * encoder.next_scanline];
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  std::fclose(file);
}

/// Smooth, and different along each axis.
Array gradient(int channels) {
  const Array rows = reshape(arange(20), {20, 1, 1});
  return astype(rows * 2 + reshape(arange(35), {35, 1}) + arange(channels) * 50, uint8);
}

TEST_CASE("load_image reads each kind of PNG") {
  CHECK(to_string(through_png({}, 2, {{1, 2}, {3, 4}})) == "[[1 2]\n [3 4]]");
  CHECK(to_string(through_png({.depth = 1}, 3, {{0b10100000}})) == "[[255   0 255]]");
  CHECK(through_png({.depth = 16}, 1, {{1, 2}}).item<std::uint16_t>() == 258);
  CHECK(to_string(through_png({.colour = PNG_COLOR_TYPE_GA}, 1, {{7, 8}})) == "[[[7 8]]]");
  CHECK(to_string(through_png({.interlace = PNG_INTERLACE_ADAM7}, 3,
                              {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})) ==
        "[[1 2 3]\n [4 5 6]\n [7 8 9]]");

  PngKind indexed{.colour = PNG_COLOR_TYPE_PALETTE, .palette = {{1, 2, 3}, {4, 5, 6}}};
  CHECK(to_string(through_png(indexed, 2, {{1, 0}})) == "[[[4 5 6]\n  [1 2 3]]]");
  indexed.palette_alpha = {9};
  CHECK(to_string(through_png(indexed, 1, {{0}})) == "[[[1 2 3 9]]]");
}

TEST_CASE("pixels survive save_image and load_image") {
  const Scratch scratch;
  const std::string path = scratch.path("x.png");
  for (int channels = 1; channels <= 4; ++channels) {
    const Array x = flip(gradient(channels));
    save_image(path, x);
    CHECK(load_image(path).shape() == (channels == 1 ? Shape{20, 35} : x.shape()));
    CHECK(load_image(path).to_vector<std::uint8_t>() == x.to_vector<std::uint8_t>());

    const Array deep = astype(x, uint16) * 251;
    save_image(path, deep);
    CHECK(load_image(path).to_vector<std::uint16_t>() == deep.to_vector<std::uint16_t>());

    const Array mask = x % 3 == 0;
    save_image(path, mask);
    CHECK(load_image(path).to_vector<std::uint8_t>() ==
          (astype(mask, uint8) * 255).to_vector<std::uint8_t>());
  }
}

TEST_CASE("load_image reads grey, colour and progressive JPEGs") {
  const Scratch scratch;
  const std::string path = scratch.path("x.jpg");
  for (const bool progressive : {false, true}) {
    for (const Array& x : {squeeze(gradient(1)), gradient(3)}) {
      write_jpeg(path, x, x.ndim() == 2 ? JCS_GRAYSCALE : JCS_RGB, progressive);
      const Array back = load_image(path);
      REQUIRE(back.shape() == x.shape());
      CHECK((abs(astype(back, int32) - x) <= 3).to_vector<bool>() == std::vector(x.size(), true));
    }
  }
  // libjpeg marks the file as Adobe's, whose samples are the light that each ink lets through.
  const Array light = astype(gradient(4), int32);
  write_jpeg(path, gradient(4), JCS_CMYK, false);
  const Array colours = light(ellipsis, Slice{0, 3}) * light(ellipsis, Slice{3, 4}) / 255;
  CHECK(max(abs(load_image(path) - colours)).item<double>() <= 3);
}

TEST_CASE("a photograph is turned upright, whatever its orientation") {
  const Scratch scratch;
  write_jpeg(scratch.path("x.jpg"), gradient(3), JCS_RGB, false);
  const Array stored = load_image(scratch.path("x.jpg"));
  const Array turned = permute_dims(stored, {1, 0, 2});
  const Array upright[] = {stored, flip(stored, {1}), flip(stored, {{0, 1}}), flip(stored, {0}),
                           turned, flip(turned, {1}), flip(turned, {{0, 1}}), flip(turned, {0})};
  for (char orientation = 1; const Array& want : upright) {
    CAPTURE(int{orientation});
    // One entry, of tag 0x112 and one short.
    std::string marker("\xff\xe1\0\42Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0?\0\0\0\0\0\0",
                       36);
    marker[marker.find('?')] = orientation++;
    const Array got = load_image(scratch.write("y.jpg", scratch.read("x.jpg").insert(2, marker)));
    REQUIRE(got.shape() == want.shape());
    CHECK(all(got == want).item<bool>());
  }
}

TEST_CASE("a damaged image is refused, never completed with guesses") {
  const Scratch scratch;
  save_image(scratch.path("x.png"), gradient(3));
  write_jpeg(scratch.path("x.jpg"), gradient(3), JCS_RGB, false);
  for (const std::string& whole : {scratch.read("x.png"), scratch.read("x.jpg")}) {
    for (std::size_t size = 4; size < whole.size() - 4; size += 7) {
      const std::string path = scratch.write("cut", whole.substr(0, size));
      CHECK_THROWS_WITH_AS((void)load_image(path), Contains("truncated"), FileError);
    }
  }
  std::string flipped = scratch.read("x.png");
  flipped[flipped.size() / 2] ^= 1;
  CHECK_THROWS_WITH_AS((void)load_image(scratch.write("bad", flipped)), Contains("damaged"),
                       FileError);
  CHECK_THROWS_WITH_AS((void)load_image(scratch.write("gif", "GIF89a")), Contains("neither"),
                       FileError);
}

/// The start of a PNG of any size.
void write_png_header(const std::string& path, int side) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, side, side, 8, PNG_COLOR_TYPE_GRAY, 0, 0, 0);
  png_write_info(png, info);
  const png_byte some[100] = {};
  png_write_chunk(png, reinterpret_cast<png_const_bytep>("IDAT"), some, sizeof some);
  png_destroy_write_struct(&png, &info);
  std::fclose(file);
}

TEST_CASE("an image that claims too many pixels is refused before any allocation") {
  const Scratch scratch;
  const std::string path = scratch.path("x");
  for (const bool progressive : {false, true}) {
    write_jpeg(path, gradient(3), JCS_RGB, progressive);
    std::string jpeg = scratch.read("x");
    const std::size_t extents = jpeg.find(progressive ? "\xff\xc2" : "\xff\xc0") + 5;
    reset_stats();
    for (const auto& [byte, cause] : {std::pair(0x40, "cannot hold"), {0xf0, "limit is 2**30"}}) {
      jpeg.replace(extents, 4, 4, static_cast<char>(byte));
      CHECK_THROWS_WITH_AS((void)load_image(scratch.write("x", jpeg)), Contains(cause), FileError);
      write_png_header(path, byte << 8);
      CHECK_THROWS_WITH_AS((void)load_image(path), Contains(cause), FileError);
    }
    CHECK(stats().allocations == 0);
  }
}

TEST_CASE("a JPEG cannot repeat its scans without end") {
  const Scratch scratch;
  write_jpeg(scratch.path("x"), gradient(3), JCS_RGB, true);
  std::string jpeg = scratch.read("x");
  const std::size_t first = jpeg.find("\xff\xda");
  const std::string scan = jpeg.substr(first, jpeg.find("\xff\xc4", first) - first);
  for (int k = 0; k < 300; ++k) jpeg.insert(first, scan);
  CHECK_THROWS_WITH_AS((void)load_image(scratch.write("x", jpeg)), Contains("256 scans"),
                       FileError);
}

TEST_CASE("save_image says what a PNG cannot hold, and writes nothing") {
  const Scratch scratch;
  const std::string path = scratch.path("x.png");
  CHECK_THROWS_WITH_AS(save_image(path, ones({2, 2})), Contains("astype(x, uint8)"), TypeError);
  CHECK_THROWS_WITH_AS(save_image(path, ones({2, 2}, int32)), Contains("clip"), TypeError);
  for (const Shape& shape : {Shape{4}, Shape{2, 2, 5}, Shape{0, 2}, Shape{2, 2, 0}}) {
    CHECK_THROWS_WITH_AS(save_image(path, ones(shape, uint8)), Contains(to_string(shape).c_str()),
                         ShapeError);
  }
  CHECK(scratch.names().empty());
}

}  // namespace
}  // namespace ingot::test
