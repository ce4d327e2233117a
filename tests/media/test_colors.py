"""A frame's own properties are honoured, as they are in the frames that OpenCV gives Ultralytics."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from support.programs import ffmpeg, make_video, probe

X264 = ["-c:v", "libx264", "-preset", "ultrafast"]
X265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params"]
INTERLACED = ["-flags", "+ildct+ilme", "-top", 1]
DIM_DISPLAY = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(4000000,500)"  # From 0.05 to 400 cd/m².
HLG, PQ = "arib-std-b67", "smpte2084"


def tags(transfer, primaries="bt2020", matrix="bt2020nc"):
    return ["-color_trc", transfer, "-color_primaries", primaries, "-colorspace", matrix]


def clip(name, *options, pixels="yuv420p10le", size=(96, 64)):
    """Two frames of smooth colours from all over the cube."""
    patches = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)
    Path("in.rgb").write_bytes(b"".join(cv2.resize(each, size).tobytes() for each in patches))
    ffmpeg(
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        "{}x{}".format(*size),
        "-i",
        "in.rgb",
        "-pix_fmt",
        pixels,
        *options,
        name,
    )
    return name


def frames(source):
    return [frame for _, frame in probe("pixels", "bgr", source)]


def distance(path):
    """The mean, in levels, of the frame that is furthest from OpenCV's."""
    capture = cv2.VideoCapture(path)
    ours = frames(path)
    assert len(ours) == 2
    return max(np.abs(frame.astype(int) - capture.read()[1]).mean() for frame in ours)


@pytest.mark.parametrize(
    ("name", "pixels", "options"),
    [
        ("hlg.mov", "yuv420p10le", [*tags(HLG), *X265, "log-level=none"]),
        (
            "hlg_on_a_dim_display.mp4",
            "yuv420p10le",
            [*tags(HLG), *X265, f"log-level=none:master-display={DIM_DISPLAY}"],
        ),
        (
            "h264_on_a_dim_display.ts",
            "yuv420p10le",
            [*tags(HLG), *X264, "-x264-params", f"mastering-display={DIM_DISPLAY}"],
        ),
        ("pq.mkv", "yuv420p10le", [*tags(PQ), *X265, "log-level=none:chromaloc=2"]),
        ("interlaced_bt2020.mp4", "yuv420p10le", [*tags("bt2020-10"), "-color_range", "pc", *X264, *INTERLACED]),
        ("display_p3.mp4", "yuv420p", [*tags("iec61966-2-1", "smpte432", "bt709"), *X264]),
        ("dci_p3.mp4", "gbrp", [*tags("gamma28", "smpte431", "rgb"), *X265, "log-level=none"]),
    ],
)
def test_hdr_and_wide_gamut_are_mapped_as_by_opencv(name, pixels, options):
    assert distance(clip(name, *options, pixels=pixels)) < 0.5


def test_a_stream_is_mapped_too():
    Path("one.streams").write_text(clip("a.ts", *tags(HLG), *X264))
    assert np.array_equal(frames("one.streams"), frames("a.ts"))


def test_hdr10_plus_is_mapped_as_by_opencv():
    # SMPTE ST 2094-40, with one window: the display's peak, the scene's three and its mean, and no curves.
    fields = [(1, 8), (1, 2), (400, 27), (0, 1), *[(9000, 17)] * 3, (900, 17), (0, 4), (0, 10), (0, 3)]
    bits = "".join(f"{value:0{width}b}" for value, width in fields)
    bits += "0" * (-len(bits) % 8)
    message = bytes.fromhex("b5003c000104") + int(bits, 2).to_bytes(len(bits) // 8)
    sei = b"\0\0\1\x4e\x01\x04" + bytes([len(message)]) + message.replace(b"\0\0\0", b"\0\0\3\0") + b"\x80"
    units = Path(clip("a.hevc", *tags(PQ), *X265, "log-level=none:chromaloc=2")).read_bytes().split(b"\0\0\1")[1:]
    Path("a.hevc").write_bytes(b"".join(sei * (unit[0] < 64) + b"\0\0\1" + unit for unit in units))
    assert distance("a.hevc") < 0.5


@pytest.mark.parametrize(
    ("name", "pixels", "options"),
    [
        ("interlaced.ts", "yuv420p", [*X264, *INTERLACED]),
        ("interlaced.mpg", "yuv420p", ["-c:v", "mpeg2video", "-flags", "+ildct+ilme", "-top", 0]),
        ("interlaced_10_bits.mp4", "yuv420p10le", [*X264, *INTERLACED]),
        ("left_chroma.mp4", "yuv420p10le", [*X265, "log-level=none"]),
        ("top_left_chroma.mp4", "yuv420p10le", [*X265, "log-level=none:chromaloc=2"]),
        ("full_range_10_bits.mp4", "yuv420p10le", [*X264, "-color_range", "pc", "-colorspace", "bt709"]),
        ("pal.mp4", "yuv420p", [*tags("gamma28", "bt470bg", "bt470bg"), *X264]),
        ("gray.mkv", "gray", [*tags(PQ), "-c:v", "ffv1"]),
    ],
)
def test_fields_siting_and_range_give_opencvs_frames_exactly(name, pixels, options):
    assert distance(clip(name, *options, pixels=pixels)) == 0


def test_fields_may_have_an_odd_number_of_rows():
    assert distance(clip("a.ts", "-c:v", "mpeg2video", *INTERLACED, pixels="yuv420p", size=(96, 102))) < 0.1


def test_a_matrix_that_cannot_be_converted_is_refused():
    ((_, error),) = probe("pixels", "bgr", clip("a.mp4", *X264, "-colorspace", "ycgco"))
    assert "colour matrix, ycgco," in error


def test_each_frame_keeps_its_own_size():
    parts = [make_video("a.h264", 2, size).read_bytes() for size in ("64x48", "96x32")]
    Path("a.h264").write_bytes(b"".join(parts))
    assert [frame.shape[:2] for _, frame in probe("pixels", "bgr", "a.h264")] == [(48, 64)] * 2 + [(32, 96)] * 2
