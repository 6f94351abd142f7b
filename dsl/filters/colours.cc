// Colour spaces, and the levels of an image.
#include <ingot/creation.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>

#include "dsl/filters/pixels.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/positions.h"

namespace ingot::ndimage {
namespace {

// Rec. 601's shares of red and of blue in the luma.
constexpr double red_share = 0.299;
constexpr double blue_share = 0.114;
constexpr double green_share = 1 - red_share - blue_share;

std::array<Array, 3> channels_of(std::string_view caller, const Array& x) {
  if (x.ndim() == 0 || x.shape()[-1] < 3 || x.shape()[-1] > 4)
    fail<ShapeError>("{}: shape {} does not end in 3 channels, or 4 with alpha", caller,
                     to_string(x.shape()));
  const Array values = as_floats(caller, x);
  return {values(ellipsis, 0), values(ellipsis, 1), values(ellipsis, 2)};
}

double white_of(DType type) {
  return jit::is_integer(type) ? static_cast<double>(jit::highest(type)) : 1;
}
double middle_of(DType type) { return jit::is_integer(type) ? (white_of(type) + 1) / 2 : 0.5; }

Array luma(const Array& r, const Array& g, const Array& b) {
  return red_share * r + green_share * g + blue_share * b;
}

Array image_of(std::vector<Array> channels, DType type) {
  for (Array& each : channels) each = rounded_to(each, type);
  return stack(channels, {-1});
}

}  // namespace

Array rgb_to_gray(const Array& x) {
  const auto [r, g, b] = channels_of("ndimage.rgb_to_gray", x);
  return rounded_to(luma(r, g, b), x.dtype());
}

Array rgb_to_hsv(const Array& x) {
  const auto [r, g, b] = channels_of("ndimage.rgb_to_hsv", x);
  const Array value = maximum(r, maximum(g, b));
  const Array range = value - minimum(r, minimum(g, b));
  const Array turn =
      select(b == value, r - g + 4 * range, select(g == value, b - r + 2 * range, g - b)) /
      (6 * select(range == 0, 1, range));
  return stack(
      {turn - floor(turn), range / select(range == 0, 1, value), value / white_of(x.dtype())},
      {-1});
}

Array hsv_to_rgb(const Array& x) {
  const auto [hue, saturation, value] = channels_of("ndimage.hsv_to_rgb", x / white_of(x.dtype()));
  std::vector<Array> channels;
  for (const int sixths : {5, 3, 1}) {
    const Array turn = hue + sixths / 6.0;
    const Array place = 6 * (turn - floor(turn));
    channels.push_back(value * (1 - saturation * clip(minimum(place, 4 - place), 0, 1)));
  }
  return stack(channels, {-1});
}

Array rgb_to_ycbcr(const Array& x) {
  const auto [r, g, b] = channels_of("ndimage.rgb_to_ycbcr", x);
  const Array y = luma(r, g, b);
  const double middle = middle_of(x.dtype());
  return image_of(
      {y, (b - y) * (0.5 / (1 - blue_share)) + middle, (r - y) * (0.5 / (1 - red_share)) + middle},
      x.dtype());
}

Array ycbcr_to_rgb(const Array& x) {
  const auto [y, cb, cr] = channels_of("ndimage.ycbcr_to_rgb", x);
  const Array redder = (cr - middle_of(x.dtype())) * (2 * (1 - red_share));
  const Array bluer = (cb - middle_of(x.dtype())) * (2 * (1 - blue_share));
  return image_of(
      {y + redder, y - redder * (red_share / green_share) - bluer * (blue_share / green_share),
       y + bluer},
      x.dtype());
}

Array equalize_hist(const Array& x) {
  if (x.dtype() != uint8 && x.dtype() != uint16)
    fail<TypeError>(
        "ndimage.equalize_hist: takes uint8 or uint16, not {}; scale the image, and use astype",
        to_string(x.dtype()));
  const std::int64_t levels = std::int64_t{1} << jit::bits_of(x.dtype());
  const Array pixels = astype(x, int32);
  const DType type = dsl::position_type(x.size());
  const Array up_to =
      cumulative_sum(dsl::add_at(zeros(levels, type, x.device()), pixels, ones_like(x, type)));
  const Array darkest = min(select(up_to > 0, up_to, x.size()));
  const Array share =
      astype(up_to - darkest, float32) * ((levels - 1) / astype(x.size() - darkest, float32));
  return dsl::look_up(select(darkest == x.size(), arange(levels, x.dtype(), x.device()),
                             rounded_to(share, x.dtype())),
                      pixels);
}

Array integral_image(const Array& x, std::optional<DType> dtype) {
  check_image("ndimage.integral_image", x);
  return cumulative_sum(cumulative_sum(x, {1, dtype}), {0, dtype});
}

}  // namespace ingot::ndimage
