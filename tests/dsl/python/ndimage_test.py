"""The functions on images, against SciPy, OpenCV and Pillow."""

import cv2
import numpy as np
import pytest
import scipy.ndimage as theirs
from PIL import Image

import ingot as ig
from ingot import ndimage as ours

modes = pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])


def noise(*shape):
    return np.random.default_rng(sum(shape)).random(shape)


def photograph(*shape):
    smooth = theirs.gaussian_filter(noise(*shape), 2)
    return np.uint8(255 * (smooth - smooth.min()) / np.ptp(smooth))


def check(got, wanted, atol=1e-12):
    assert got.shape == wanted.shape
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(np.asarray(got) * 1.0, wanted * 1.0, rtol=0, atol=atol)


DISC = np.hypot(*np.mgrid[-3:4, -3:3]) <= 3
CALLS = [
    ("gaussian_filter", (1.3,), {}),
    ("gaussian_filter", ((9, 0),), {}),
    ("gaussian_filter", (1, (1, 2)), {"truncate": 3}),
    ("gaussian_filter", ((1, 2),), {"axes": (1, 0)}),
    ("uniform_filter", (4,), {}),
    ("uniform_filter", ((31, 300),), {}),
    ("median_filter", (3,), {}),
    ("median_filter", ((4, 5),), {}),
    ("median_filter", (9,), {}),
    ("minimum_filter", ((2, 13),), {}),
    ("maximum_filter", (260,), {"axes": (0,)}),
    ("sobel", (0,), {}),
    ("laplace", (), {}),
    ("correlate", (noise(3, 4),), {}),
    ("convolve", (noise(4, 3),), {}),
    ("correlate1d", (noise(6), 0), {}),
    ("grey_erosion", (), {"footprint": DISC}),
    ("grey_dilation", (), {"footprint": DISC}),
    ("grey_opening", ((4, 3),), {}),
    ("grey_closing", (), {"footprint": DISC}),
]


@modes
@pytest.mark.parametrize(("name", "args", "options"), CALLS)
def test_filters_are_scipys(name, args, options, mode):
    x = noise(30, 41)
    options = options | {"mode": mode, "cval": 0.25}
    check(getattr(ours, name)(x, *args, **options), getattr(theirs, name)(x, *args, **options))


@pytest.mark.parametrize("shape", [(0, 5), (1, 1), (2, 3, 4)])
@pytest.mark.parametrize("name", ["gaussian_filter", "uniform_filter", "median_filter"])
def test_filters_take_any_shape(name, shape):
    check(getattr(ours, name)(noise(*shape), 3), getattr(theirs, name)(noise(*shape), 3))


def test_8_bit_images_round_and_do_not_wrap():
    x = np.uint8(noise(40, 50, 3) > 0.5) * 255
    sharpen = np.array([[0, -1, 0], [-1, 5.5, -1], [0, -1, 0]])
    for got, exact in [
        (ours.gaussian_filter(x, 1, axes=(0, 1)), theirs.gaussian_filter(x * 1.0, (1, 1, 0))),
        (ours.uniform_filter(x, (5, 5, 1)), theirs.uniform_filter(x * 1.0, (5, 5, 1))),
        (ours.correlate(x, sharpen), theirs.correlate(x * 1.0, sharpen[..., None])),
        (ours.rotate(x, 10), theirs.rotate(x * 1.0, 10, mode="grid-constant")),
    ]:
        assert got.dtype == ig.uint8
        check(got * 1.0, exact.clip(0, 255), atol=0.505)
    check(ours.sobel(x[..., 0]), theirs.sobel(np.int16(x[..., 0])))
    check(ours.laplace(x), theirs.laplace(np.int16(x)))


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
@pytest.mark.parametrize("options", [{}, {"structure": DISC}, {"iterations": 3, "border_value": 1}])
def test_binary_morphology(name, options):
    mask, name = photograph(40, 50) > 120, f"binary_{name}"
    check(getattr(ours, name)(mask, **options), getattr(theirs, name)(mask, **options))


@modes
@pytest.mark.parametrize("order", [0, 1, 3])
def test_warps_are_scipys(order, mode):
    x, matrix = noise(21, 30), np.array([[0.913, 0.37, -4.01], [-0.41, 1.23, 9.003]])
    own = {"order": order, "mode": mode, "cval": 0.5}
    options = own | {"mode": f"grid-{mode}" if mode in ("wrap", "constant") else mode}
    # SciPy extends such a border by only 12 elements before it finds the spline.
    atol = 1e-6 if order == 3 else 1e-12
    points = noise(2, 99) * 50 - 10
    check(
        ours.map_coordinates(x, points, **own), theirs.map_coordinates(x, points, **options), atol
    )
    wanted = theirs.affine_transform(x, matrix, output_shape=(25, 20), **options)
    check(ours.affine_transform(x, matrix, output_shape=(25, 20), **own), wanted, atol)
    check(ours.affine_transform(x, matrix[:, :2], matrix[:, 2], (25, 20), **own), wanted, atol)
    for angle in (33, -90):
        check(ours.rotate(x, angle, **own), theirs.rotate(x, angle, **options), atol)


@modes
@pytest.mark.parametrize("kind", [np.uint8, np.int16])
def test_a_warp_of_integers_rounds_that_of_floats(kind, mode):
    x = (noise(20, 30, 2) * 300 - 150).astype(np.int32).astype(kind)
    wanted = np.asarray(ours.rotate(x * 1.0, 25, order=1, mode=mode))
    check(ours.rotate(x, 25, order=1, mode=mode) * 1.0, wanted, 0.505)


def test_a_perspective_is_opencvs():
    x = np.float32(photograph(40, 50, 3))
    matrix = np.array([[0.9, 0.1, 2], [-0.1, 1.1, 3], [1e-3, 2e-3, 1]])
    wanted = cv2.warpPerspective(x, matrix, (45, 35), borderMode=cv2.BORDER_REPLICATE)
    # OpenCV may round each position to a 32nd of a pixel.
    check(ours.warp_perspective(x, matrix, (35, 45), mode="nearest"), wanted, 1.5)


@pytest.mark.parametrize("shape", [(11, 17), (93, 64), (1, 50)])
@pytest.mark.parametrize(("order", "resample"), [(0, 0), (1, 2), (3, 3)])
def test_resizing_is_pillows(shape, order, resample):
    x = np.float32(noise(41, 50))
    if order == 0:
        shape = (shape[0], 31)
    wanted = np.asarray(Image.fromarray(x).resize(shape[::-1], resample))
    check(ours.resize(x, shape, order), wanted, 1e-5)


def test_colours_and_levels():
    x = np.uint8(noise(30, 40, 3) * 256)
    check(ours.rgb_to_gray(x), cv2.cvtColor(x, cv2.COLOR_RGB2GRAY), 1)
    check(ours.rgb_to_ycbcr(x), cv2.cvtColor(x, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]], 1)
    check(ours.ycbcr_to_rgb(ours.rgb_to_ycbcr(x / 255)), x / 255)
    hsv = cv2.cvtColor(np.float32(x / 255), cv2.COLOR_RGB2HSV) / np.float32([360, 1, 1])
    check(ours.rgb_to_hsv(x), hsv, 1e-4)
    check(ours.hsv_to_rgb(ours.rgb_to_hsv(x / 255)), x / 255)
    for grey in (photograph(30, 40) // 2 + 9, np.full((3, 3), 7, np.uint8)):
        check(ours.equalize_hist(grey), cv2.equalizeHist(grey))
        check(ours.integral_image(grey, ig.int32), cv2.integral(grey)[1:, 1:])


@pytest.mark.parametrize("channels", [(), (3,)])
def test_the_bilateral_filter_is_opencvs(channels):
    x = np.float32(photograph(30, 40, *channels))
    check(ours.bilateral_filter(x, 5, 30, 2), cv2.bilateralFilter(x, 5, 30, 2), 0.02)


@pytest.mark.parametrize("shape", [(50,), (1, 1), (60, 70), (9, 10, 11), (0, 3)])
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 1])
def test_labels_are_scipys(shape, share):
    mask = noise(*shape) < share
    for connectivity in range(1, len(shape) + 1):
        wanted, count = theirs.label(
            mask, theirs.generate_binary_structure(len(shape), connectivity)
        )
        got = ours.label(mask, connectivity)
        check(got.labels, wanted)
        assert got.num_features == count


def test_edges_and_corners_are_opencvs():
    x = photograph(80, 90)
    for l2 in (False, True):
        wanted = cv2.Canny(x, 40, 130, L2gradient=l2) > 0
        assert 0 < wanted.sum() < (cv2.Canny(x, 40, 40, L2gradient=l2) > 0).sum()
        check(ours.canny(x, 40, 130, l2=l2), wanted)
    check(ours.corner_harris(x, 4, 0.05), cv2.cornerHarris(x, 4, 3, 0.05), 1e-8)
    square = np.pad(np.ones((10, 12)), 8)
    corners = sorted(ours.corner_peaks(ours.corner_harris(square), 3).tolist())
    assert corners == [[8, 8], [8, 19], [17, 8], [17, 19]]


@pytest.mark.parametrize("method", ["sqdiff", "ccorr", "ccoeff"])
@pytest.mark.parametrize("scale", ["", "_normed"])
@pytest.mark.parametrize(("channels", "side"), [((), 5), ((3,), 21)])
def test_templates_match_as_in_opencv(method, scale, channels, side):
    x = photograph(100, 110, *channels)
    pattern = x[30 : 30 + side, 40 : 41 + side].copy()
    wanted = cv2.matchTemplate(x, pattern, getattr(cv2, f"TM_{method}{scale}".upper()))
    check(ours.match_template(x, pattern, method + scale), wanted, 2e-3 * abs(wanted).max())


def test_a_pipeline_compiles_batches_and_differentiates():
    def score(x, angle):
        matrix = ig.stack([ig.cos(angle), ig.sin(angle), -ig.sin(angle), ig.cos(angle)])
        warped = ours.affine_transform(ours.gaussian_filter(x, 1), matrix.reshape(2, 2))
        return ours.corner_harris(ours.maximum_filter(warped, 3)).sum()

    xs, angle = ig.asarray(noise(2, 20, 20)), ig.asarray(0.2)
    slopes = ig.compile(ig.vmap(ig.grad(score, 1), (0, None)))(xs, angle)
    wanted = [float(score(x, angle + 1e-7) - score(x, angle - 1e-7)) / 2e-7 for x in xs]
    check(slopes, np.array(wanted), 1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ours.gaussian_filter(x, -1), "sigma"),
        (lambda x: ours.gaussian_filter(x, (1, 2, 3)), "each of 2 axes"),
        (lambda x: ours.median_filter(x, 0), "positive"),
        (lambda x: ours.sobel(x * 1j), "complex"),
        (lambda x: ours.grey_erosion(x), "size or a footprint"),
        (lambda x: ours.rotate(x, 1, order=2), "0, 1 or 3"),
        (lambda x: ours.warp_perspective(x, np.eye(2)), r"not \(3, 3\)"),
        (lambda x: ours.rgb_to_gray(x), "3 channels"),
        (lambda x: ours.equalize_hist(x), "uint8"),
        (lambda x: ours.canny(x[..., None], 1, 2), "rgb_to_gray"),
        (lambda x: ours.match_template(x[:2], x), "does not fit"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(noise(5, 6))
