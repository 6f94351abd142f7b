#include "dsl/io/image.h"

#include <fmt/core.h>
#include <ingot/io.h>

namespace ingot {

void io::check_pixels(const InputFile& file, std::uint64_t width, std::uint64_t height) {
  if (width * height > 1 << 30)
    file.refuse(fmt::format("it has {} x {} pixels; the limit is 2**30 in all", width, height));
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
