// These have the names and the meanings of SciPy's `ndimage`, or where that has none, OpenCV's.
// Filters work along every axis unless they are given some. The other functions take the first two
// axes for rows and columns, and any more for channels. An integer result is rounded and kept
// within its type, so 8-bit images do not wrap.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <vector>

namespace ingot::ndimage {

/// What lies beyond the ends of `a b c`.
enum class Border : std::uint8_t {
  reflect,   ///< `b a | a b c | c b`
  mirror,    ///< `c b | a b c | b a`
  nearest,   ///< `a a | a b c | c c`
  wrap,      ///< `b c | a b c | a b`
  constant,  ///< `k k | a b c | k k`
};

/// One number for all the axes, or one for each.
class Numbers {
 public:
  template <std::convertible_to<double> T>
  Numbers(T one) : list_(1, static_cast<double>(one)) {}
  Numbers(std::initializer_list<double> each) : list_(each) {}
  Numbers(std::vector<double> each) : list_(std::move(each)) {}

  [[nodiscard]] const std::vector<double>& list() const { return list_; }

 private:
  std::vector<double> list_;
};

struct BorderOptions {
  Border mode = Border::reflect;
  /// The value beyond the ends, for the mode `constant`.
  double cval = 0;
};

struct FilterOptions {
  Border mode = Border::reflect;
  /// The value beyond the ends, for the mode `constant`.
  double cval = 0;
  /// By default all of them. For a colour image give (0, 1).
  Axes axes = {};
};

/// The sum of the weights times the elements around each. They go with the first axes.
Array correlate(const Array& x, const Array& weights, const BorderOptions& options = {});
/// `correlate`, with the weights turned round.
Array convolve(const Array& x, const Array& weights, const BorderOptions& options = {});
/// `correlate`, with a list of weights along one axis.
Array correlate1d(const Array& x, const Array& weights, Integer axis = -1,
                  const BorderOptions& options = {});

/// \positional order
struct GaussianOptions {
  /// The derivative to take, for all the axes or for each. Any but 0 gives floats.
  Shape order = 0;
  Border mode = Border::reflect;
  double cval = 0;
  /// How many deviations the kernel reaches.
  double truncate = 4;
  Axes axes = {};
};
/// Blurs with a Gaussian of this standard deviation.
Array gaussian_filter(const Array& x, const Numbers& sigma, const GaussianOptions& options = {});
/// The mean of a box around each element.
Array uniform_filter(const Array& x, const Shape& size = 3, const FilterOptions& options = {});
/// The middle of a box around each element, or the greater of the two middles. NaN wins.
Array median_filter(const Array& x, const Shape& size, const FilterOptions& options = {});
/// The least of a box around each element.
Array minimum_filter(const Array& x, const Shape& size, const FilterOptions& options = {});
/// The greatest of a box around each element.
Array maximum_filter(const Array& x, const Shape& size, const FilterOptions& options = {});
/// The difference along an axis, smoothed along the others. Integers give a wider, signed type.
Array sobel(const Array& x, Integer axis = -1, const FilterOptions& options = {});
/// The sum of the second differences along the axes. Integers give a wider, signed type.
Array laplace(const Array& x, const FilterOptions& options = {});

struct BilateralOptions {
  Border mode = Border::mirror;
  double cval = 0;
};
/// Blurs within a disc of this diameter, but not across edges. Colours differ by the sum over their
/// channels.
Array bilateral_filter(const Array& x, Integer size, double sigma_color, double sigma_space,
                       const BilateralOptions& options = {});

/// \positional size footprint
struct GreyOptions {
  /// That of a box.
  std::optional<Shape> size = {};
  /// In place of a size: which neighbours count. It goes with the first axes, and is evaluated.
  std::optional<Array> footprint = {};
  Border mode = Border::reflect;
  double cval = 0;
};
/// The least of the neighbours.
Array grey_erosion(const Array& x, const GreyOptions& options = {});
/// The greatest of the neighbours, by the footprint turned round.
Array grey_dilation(const Array& x, const GreyOptions& options = {});
/// An erosion and then a dilation, which removes small bright spots.
Array grey_opening(const Array& x, const GreyOptions& options = {});
/// A dilation and then an erosion, which fills small dark spots.
Array grey_closing(const Array& x, const GreyOptions& options = {});

/// \positional structure iterations
struct BinaryOptions {
  /// Which neighbours count: by default those that share a face. It is evaluated.
  std::optional<Array> structure = {};
  Integer iterations = 1;
  bool border_value = false;
};
/// Whether all the neighbours are not 0.
Array binary_erosion(const Array& x, const BinaryOptions& options = {});
/// Whether any neighbour is not 0.
Array binary_dilation(const Array& x, const BinaryOptions& options = {});
/// `binary_erosion` and then `binary_dilation`.
Array binary_opening(const Array& x, const BinaryOptions& options = {});
/// `binary_dilation` and then `binary_erosion`.
Array binary_closing(const Array& x, const BinaryOptions& options = {});

struct SampleOptions {
  /// 0 takes the nearest element, 1 is linear, and 3 is a cubic spline.
  Integer order = 3;
  /// Here `constant` and `wrap` are SciPy's `grid-constant` and `grid-wrap`.
  Border mode = Border::constant;
  double cval = 0;
};
/// `x` at fractional positions, with an array for each of its first axes. They broadcast.
Array map_coordinates(const Array& x, const std::vector<Array>& coordinates,
                      const SampleOptions& options = {});
/// Element `i` is `x` at `matrix @ i + offset`, along as many of the first axes as the matrix has
/// columns. With one more column than rows, or than `x` has axes, its last column is the offset.
Array affine_transform(const Array& x, const Array& matrix, const std::optional<Array>& offset = {},
                       const std::optional<Shape>& output_shape = {},
                       const SampleOptions& options = {});
/// Turns an image anticlockwise by degrees. With `reshape` the result is large enough for all of
/// it.
Array rotate(const Array& x, double angle, bool reshape = true, const SampleOptions& options = {});

struct WarpOptions {
  Integer order = 1;
  Border mode = Border::constant;
  double cval = 0;
};
/// Moves the point (column, row, 1) of an image to a 3 by 3 matrix times that. The shape has rows
/// first.
Array warp_perspective(const Array& x, const Array& matrix,
                       const std::optional<Shape>& output_shape = {},
                       const WarpOptions& options = {});
/// Gives the first axes these extents, as Pillow does: the filter widens where it shrinks, so that
/// nothing aliases. The order is 0 for the nearest element, 1 for linear, or 3 for cubic.
Array resize(const Array& x, const Shape& output_shape, Integer order = 1);

/// The luma of Rec. 601, from a last axis of red, green, blue and perhaps alpha.
Array rgb_to_gray(const Array& x);
/// Hue, saturation and value, as floats from 0 to 1. Integers are first scaled to that range.
Array rgb_to_hsv(const Array& x);
/// The inverse of `rgb_to_hsv`, in floats.
Array hsv_to_rgb(const Array& x);
/// Luma, and the blue and red differences about the middle of the range, as in JPEG.
Array rgb_to_ycbcr(const Array& x);
/// The inverse of `rgb_to_ycbcr`.
Array ycbcr_to_rgb(const Array& x);
/// Spreads the levels of a uint8 or uint16 image evenly over its type.
Array equalize_hist(const Array& x);
/// The total of all that lies above and to the left of each element, and itself.
Array integral_image(const Array& x, std::optional<DType> dtype = {});

struct LabelResult {
  Array labels;
  Array num_features;
};
/// Numbers the connected regions that are not 0, from 1, in the order of their first elements.
/// Neighbours differ along up to `connectivity` axes. It evaluates `x`.
[[nodiscard]] LabelResult label(const Array& x, Integer connectivity = 1);

struct CannyOptions {
  /// Blurs by this much first.
  double sigma = 0;
  /// Measures a gradient by its length, and not by the sum of its two parts.
  bool l2 = false;
};
/// The thin edges of a grey image whose Sobel gradient is above `low`, where they join one that is
/// above `high`. It evaluates `x`.
Array canny(const Array& x, double low, double high, const CannyOptions& options = {});
/// How much each pixel of a grey image is a corner, by Harris's measure over a box of this size.
Array corner_harris(const Array& x, Integer size = 3, double k = 0.04);
/// The positions of the elements that are the greatest within a distance, and above a fraction of
/// the greatest of all. The strongest come first. It evaluates `x`.
Array corner_peaks(const Array& x, Integer min_distance = 1, double threshold_rel = 0.01);

enum class Match : std::uint8_t {
  sqdiff,
  sqdiff_normed,
  ccorr,
  ccorr_normed,
  ccoeff,
  ccoeff_normed
};
/// How well a pattern matches at each place where it fits. By default it is their correlation, from
/// -1 to 1, or 0 where either is flat.
Array match_template(const Array& x, const Array& pattern, Match method = Match::ccoeff_normed);

}  // namespace ingot::ndimage
