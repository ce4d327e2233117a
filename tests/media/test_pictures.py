"""Pictures decode as OpenCV or Pillow decodes them."""

import contextlib
import itertools
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from support import tiffs
from support.programs import decode, probe
from support.stubs import noise

pillow_heif.register_heif_opener()

# The list in docs/sources.md.
REFUSED = {"testorig12.jpg", "rgb32f_bw.tiff", "rgb32f_color.tiff"}
# Releases of libheif round YUV to RGB differently. Every other format must be exact.
LEVELS_ALLOWED = {".heic": 1, ".heif": 1}
# Valid files that Tercel decodes and neither peer does.
BEYOND_PEERS = ("V3_A4_R4_G4_B4", "V3_X4_R4_G4_B4", "rgba16-1924", "hpredict_cmyk")


def peers_decodes(path):
    decodes = [cv2.imread(str(path))]
    unchanged = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if unchanged is not None and unchanged.dtype == np.uint16 and unchanged.ndim == 3:
        decodes.append(unchanged[..., :3] >> 8)  # How Ultralytics reads a 16-bit TIFF.
    with contextlib.suppress(OSError, ValueError), Image.open(path) as image:
        decodes.append(np.asarray(ImageOps.exif_transpose(image).convert("RGB"))[..., ::-1])
    return [each for each in decodes if each is not None]


def distance_to_peers(path, ours):
    same_size = [each for each in peers_decodes(path) if each.shape == ours.shape]
    return min((np.abs(each.astype(int) - ours).max() for each in same_size), default=256)


def assert_as_peers(path):
    ours = decode(path)
    assert not isinstance(ours, str), ours
    assert distance_to_peers(path, ours) <= LEVELS_ALLOWED.get(Path(path).suffix, 0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_shared_file_decodes_as_a_peer_does_or_is_refused_for_a_reason(data):
    files = [file for file in sorted((data / "image_formats").rglob("*.*")) if not file.name.startswith("LICENSE")]
    Path("list.txt").write_text("\n".join(map(str, files)))
    decoded = dict(probe("pixels", "bgr", "list.txt"))
    assert len(decoded) == len(files) > 250

    wrong = {}
    for file in files:
        ours = decoded[str(file)]
        must_fail = file.name in REFUSED or (file.parent.name == "pngsuite" and file.name.startswith("x"))
        if must_fail or isinstance(ours, str):
            if must_fail != isinstance(ours, str):
                wrong[file.name] = "was decoded" if must_fail else ours
        elif file.name == "rgb32bf.bmp":  # OpenCV ignores its masks. It holds the suite's usual picture.
            assert np.array_equal(ours, cv2.imread(str(file.with_name("rgb24.bmp"))))
        elif file.name.startswith(BEYOND_PEERS):
            assert not peers_decodes(file)
        elif (distance := distance_to_peers(file, ours)) > LEVELS_ALLOWED.get(file.suffix, 0):
            wrong[file.name] = f"differs by {distance}"
    assert not wrong


SUFFIXES = ["jpg", "png", "webp", "tif", "bmp", "jp2", "avif", "heic", "ppm", "gif"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_each_format_decodes_whatever_its_name(suffix, mode):
    noise(67, 45).convert(mode).save(f"a.{suffix}")
    assert_as_peers(f"a.{suffix}")
    Path("misnamed.jpg").write_bytes(Path(f"a.{suffix}").read_bytes())
    assert np.array_equal(decode("misnamed.jpg"), decode(f"a.{suffix}"))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
def test_all_eight_orientations_come_upright(suffix):
    stored = noise(64, 48)
    for tag in range(1, 9):
        exif = stored.getexif()
        exif[0x0112] = tag
        stored.save(f"{tag}.{suffix}", exif=exif.tobytes())
        expected = np.asarray(ImageOps.exif_transpose(stored))[..., ::-1]
        ours = decode(f"{tag}.{suffix}")
        assert ours.shape == expected.shape
        assert np.abs(ours.astype(int) - expected).mean() < 6, tag


@pytest.mark.parametrize("suffix", ["png", "webp", "bmp", "jp2"])
def test_alpha_is_dropped_and_not_blended(suffix):
    opaque = noise(32, 24)
    translucent = opaque.convert("RGBA")
    translucent.putalpha(60)
    translucent.save(f"a.{suffix}", lossless=True)
    assert np.array_equal(decode(f"a.{suffix}"), np.asarray(opaque)[..., ::-1])


@pytest.mark.parametrize("suffix", ["avif", "heic", "gif"])
def test_the_colours_under_transparency_are_a_peers(suffix):
    picture = noise(64, 48).convert("RGBA")
    picture.putalpha(Image.linear_gradient("L").resize(picture.size).point(lambda level: max(2 * level - 255, 0)))
    picture.save(f"a.{suffix}")
    if suffix == "gif":  # Ultralytics reads it as a video.
        assert np.array_equal(decode("a.gif"), cv2.VideoCapture("a.gif").read()[1])
    else:
        assert_as_peers(f"a.{suffix}")


def tiffs_with_alpha():
    """Each file's samples. OpenCV scrambles those that are left out."""
    files = {}
    kinds = (tiffs.UNSPECIFIED, tiffs.ASSOCIATED, tiffs.UNASSOCIATED)
    for colors, kind, bits, planar, tiled in itertools.product((1, 3), kinds, (8, 16), (False, True), (False, True)):
        if (colors, bits, planar) != (3, 16, True) and (colors, bits, planar, tiled) != (1, 8, False, True):
            name = f"{colors}_{kind}_{bits}_{planar}_{tiled}.tif"
            files[name] = np.random.default_rng(0).integers(0, 1 << bits, (21, 37, colors + 1), f"uint{bits}")
            photometric = tiffs.RGB if colors == 3 else tiffs.GRAY
            tiffs.write(name, tiffs.directory(files[name], photometric, [kind], planar, tiled))
    return files


def test_a_tiff_with_alpha_has_the_pixels_that_ultralytics_sees():
    files = tiffs_with_alpha()
    decoded = {
        form: {Path(path).name: each for path, each in probe("pixels", form, ".")} for form in ("bgr", "gray", "bands")
    }
    for name, samples in files.items():
        expected = cv2.imread(name)
        if samples.shape[2] == 4:
            bands = cv2.imread(name, cv2.IMREAD_UNCHANGED) >> 8 * (samples.itemsize - 1)
            assert np.array_equal(decoded["bands"][name], bands), name
            expected = bands[..., :3]
        assert np.array_equal(decoded["bgr"][name], expected), name
        assert np.abs(decoded["gray"][name][..., 0].astype(int) - cv2.imread(name, cv2.IMREAD_GRAYSCALE)).max() <= 1, (
            name
        )


@pytest.mark.parametrize(("colors", "bits", "planar"), [(1, 8, False), (1, 16, False), (3, 8, False), (3, 16, True)])
def test_a_text_model_gets_a_tiled_tiffs_colours_and_alpha_as_stored(colors, bits, planar):
    samples = np.random.default_rng(0).integers(0, 1 << bits, (21, 37, colors + 1), f"uint{bits}")
    photometric = tiffs.RGB if colors == 3 else tiffs.GRAY
    tiffs.write("a.tif", tiffs.directory(samples, photometric, [tiffs.UNASSOCIATED], planar, tiled=True))
    ((_, rgba),) = probe("pages", "bgra", "a.tif")
    assert np.array_equal(rgba, samples[..., [0, 1, 2, 3] if colors == 3 else [0, 0, 0, 1]] >> bits - 8)


@pytest.mark.parametrize("suffix", ["png", "tif", "jp2"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bit_samples_keep_their_high_byte(suffix, channels):
    deep = np.random.default_rng(0).integers(0, 65536, (40, 50, channels), np.uint16)
    cv2.imwrite(f"a.{suffix}", deep, [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == "jp2" else [])
    stored = cv2.imread(f"a.{suffix}", cv2.IMREAD_UNCHANGED).reshape(deep.shape)
    assert np.array_equal(decode(f"a.{suffix}"), np.broadcast_to(stored >> 8, (40, 50, 3)))


def test_a_palette_png_equals_the_same_picture_in_rgb():
    indexed = noise(40, 30).quantize(200)
    indexed.save("indexed.png")
    indexed.convert("RGB").save("plain.png")
    assert np.array_equal(decode("indexed.png"), decode("plain.png"))


@pytest.mark.parametrize(("suffix", "levels"), [("jpg", 0), ("png", 0), ("webp", 0), ("bmp", 1), ("tif", 1)])
def test_a_grey_model_gets_opencvs_grey(suffix, levels):
    noise(67, 45).save(f"a.{suffix}")
    expected = cv2.imread(f"a.{suffix}", cv2.IMREAD_GRAYSCALE)
    assert np.abs(decode(f"a.{suffix}", "gray")[..., 0].astype(int) - expected).max() <= levels


@pytest.mark.parametrize("options", [{}, {"progressive": True}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options):
    noise(200, 150).save("whole.jpg", **options)
    whole = Path("whole.jpg").read_bytes()
    Path("unmarked.jpg").write_bytes(whole[:-2])
    assert np.array_equal(decode("unmarked.jpg"), decode("whole.jpg"))
    for length in (len(whole) // 2, whole.rindex(b"\xff\xda"), 100):
        Path("cut.jpg").write_bytes(whole[:length])
        assert "cut short" in decode("cut.jpg")


@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix != "gif"])
def test_a_cut_file_is_an_error_and_a_damaged_one_no_crash(suffix):
    noise(96, 64).save(f"whole.{suffix}")
    whole = Path(f"whole.{suffix}").read_bytes()
    Path("cut.jpg").write_bytes(whole[: len(whole) * 2 // 3])
    assert isinstance(decode("cut.jpg"), str)

    random = np.random.default_rng(0)
    Path("damaged").mkdir()
    for i in range(60):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[random.integers(12, min(len(whole), 40 << (i % 6)), 2)] = random.integers(0, 256, 2)
        Path(f"damaged/{i}.jpg").write_bytes(damaged.tobytes())
    assert len(probe("pixels", "gray", "damaged")) == 60


def test_a_header_past_the_pixel_limit_is_refused():
    noise(8, 8).save("a.png")
    png = Path("a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + png[24:29]
    Path("a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert "60000x60000 passes the limit" in decode("a.png")
