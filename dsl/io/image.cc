#include "dsl/io/image.h"

#include <fmt/core.h>
#include <ingot/io.h>
#include <ingot/views.h>
#include <libexif/exif-data.h>

#include "dsl/core/placing.h"

namespace ingot {

void io::check_pixels(const InputFile& file, std::uint64_t width, std::uint64_t height) {
  if (width * height > 1 << 30)
    file.refuse(fmt::format("it has {} x {} pixels; the limit is 2**30 in all", width, height));
}

Array io::upright(const Array& pixels, std::span<const unsigned char> exif) {
  if (exif.empty()) return pixels;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(exif.data(), exif.size()), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* const entry =
      exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return pixels;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  if (orientation < 2 || orientation > 8) return pixels;
  // From 5 on, the stored rows are the picture's columns. Then each four are mirrored alike.
  const Array turned = orientation >= 5 ? moveaxis(pixels, 0, 1) : pixels;
  const int mirror = (orientation - 1) % 4;
  return dsl::dense_copy(turned(Slice{{}, {}, mirror >= 2 ? -1 : 1},
                                Slice{{}, {}, mirror == 1 || mirror == 2 ? -1 : 1}));
}

Array load_image(const std::string& path, std::optional<Device> device) {
  const io::InputFile file(path);
  if (!device) device = default_device();
  if (io::is_png(file)) return io::read_png(file, *device);
  if (io::is_jpeg(file)) return io::read_jpeg(file, *device);
  file.refuse("it is neither a PNG nor a JPEG");
}

void save_image(const std::string& path, const Array& x) {
  io::OutputFile file(path);
  io::write_png(file, x);
  file.commit();
}

}  // namespace ingot
