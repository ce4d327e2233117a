"""A stream gives only sound frames, and a damaged file is an error."""

import functools
import itertools
import subprocess
import time
from pathlib import Path

import pytest

from support.programs import ffmpeg, make_video, probe
from support.streams import Watch, assert_accounted_for, tcp_server

FRAMES, GROUP = 40, 10
X264 = ["-c:v", "libx264", "-x264-params"]
X265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params"]
ENCODINGS = {
    "h264": [*X264, "bframes=0:scenecut=0"],
    "h264 open": [*X264, "bframes=3:b-adapt=0:open-gop=1:scenecut=0"],
    "h264 refresh": [*X264, "bframes=0:intra-refresh=1:scenecut=0"],
    "h265": [*X265, "log-level=none:bframes=0:open-gop=0"],
    "h265 open": [*X265, "log-level=none:bframes=3"],
    "h265 slices": [*X265, "log-level=none:bframes=0:open-gop=0:slices=3:ctu=16"],
    "mpeg2": ["-c:v", "mpeg2video", "-bf", 2, "-q:v", 2],
    "mpeg4": ["-c:v", "mpeg4", "-q:v", 2],
    "vp8": ["-c:v", "libvpx", "-b:v", "1M"],
    "vp9": ["-c:v", "libvpx-vp9", "-cpu-used", 8],
    "av1": ["-c:v", "libaom-av1", "-cpu-used", 8, "-usage", "realtime"],
    "mjpeg": ["-c:v", "mjpeg"],
}


@functools.cache
def encoded(encoding):
    return make_video("encoded.mkv", FRAMES, "128x96", "25", "-g", GROUP, *ENCODINGS[encoding]).read_bytes()


def remux(encoding, name, *options):
    Path("encoded.mkv").write_bytes(encoded(encoding))
    ffmpeg("-i", "encoded.mkv", "-c", "copy", *options, name)
    return Path(name)


def read(source):
    """The frames' pixels, and the errors."""
    pictures = [picture for _, picture in probe("pixels", "bgr", source)]
    return [each.tobytes() for each in pictures if not isinstance(each, str)], [
        e for e in pictures if isinstance(e, str)
    ]


def as_stream(path):
    Path("one.streams").write_text(str(path))
    return "one.streams"


def shown(path, whole):
    """Where each of a stream's frames stands among those of the whole video, or None if it is none of them."""
    return [whole.index(frame) if frame in whole else None for frame in read(as_stream(path))[0]]


def packets(path):
    """The bytes of each frame of a raw video."""
    if path.suffix == ".mjpeg":
        return [b"\xff\xd8" + rest for rest in path.read_bytes().split(b"\xff\xd8")[1:]]
    listing = subprocess.check_output(["ffprobe", "-v", "error", "-show_entries", "packet=pos", "-of", "csv=p=0", path])
    starts = [int(line.strip(b",")) for line in listing.split() if line.strip(b",")]
    return [path.read_bytes()[a:b] for a, b in itertools.pairwise([*starts, None])]


def lost(packet):
    """Its slices, but not the parameter sets before them."""
    return packet[: packet.rindex(b"\0\0\1")]


def cut(packet):
    return packet[: len(packet) * 2 // 3]


def zeroed(packet):
    return packet[:-80] + bytes(60) + packet[-20:]


def without_a_slice(packet):
    *first, _, last = packet.split(b"\0\0\1")
    return b"\0\0\1".join([*first, last])


@pytest.mark.parametrize(
    ("encoding", "harm", "index", "resumes"),
    [
        *[(each, lost, index, end) for each in ("h264", "h265") for index, end in [(0, 10), (10, 20), (13, 20)]],
        *[(each, zeroed, 13, 20) for each in ("h264", "h265")],
        *[(each, cut, 10, 20) for each in ("h264", "h265")],
        ("h264 open", cut, 9, 20),
        ("h264 refresh", lost, 13, 26),
        ("h265 open", lost, 9, 20),
        ("h265 slices", without_a_slice, 13, 20),
        ("mpeg2", cut, 10, 21),
        ("mjpeg", cut, 13, 14),
    ],
)
def test_a_stream_resumes_at_the_next_key_frame_and_a_file_fails(encoding, harm, index, resumes):
    path = remux(encoding, "a." + encoding.split()[0].replace("mpeg2", "m2v"))
    whole, errors = read(path)
    assert (len(whole), errors) == (FRAMES, [])
    parts = packets(path)
    path.write_bytes(b"".join([*parts[:index], harm(parts[index]), *parts[index + 1 :]]))
    assert shown(path, whole) == [*range(index), *range(resumes, FRAMES)]
    (error,) = read(path)[1]
    assert "the video is damaged" in error


@pytest.mark.parametrize("encoding", ["vp8", "vp9", "av1"])
def test_a_frame_that_fails_takes_those_after_it_along(encoding):
    path = remux(encoding, "a.ivf")
    whole = read(path)[0]
    parts = packets(path)
    parts[13] = parts[13][:12] + b"\xff" * (len(parts[13]) - 12)  # After IVF's own header.
    path.write_bytes(path.read_bytes()[:32] + b"".join(parts))
    assert shown(path, whole) == [*range(13), *range(20, FRAMES)]
    for _ in range(10):  # How dav1d reports it depends on which of its threads is first.
        (error,) = read(path)[1]
        assert "the video is damaged" in error


@pytest.mark.parametrize("encoding", ["h265", "mpeg4"])
def test_packets_that_a_transport_stream_lacks_are_damage(encoding):
    path = remux(encoding, "a.ts", *["-bsf:v", "dump_extra"] * (encoding == "mpeg4"))
    whole = read(path)[0]
    parts = packets(path)
    content = path.read_bytes()
    end = content.index(parts[13]) + len(parts[13])
    path.write_bytes(content[: end - 2 * 188] + content[end - 188 :])
    frames = shown(path, whole)
    assert frames == [*range(len(frames) - 20), *range(20, FRAMES)]
    assert 12 <= len(frames) - 20 <= 13
    assert len(read(path)[1]) == 1


def test_clusters_that_matroska_skips_are_damage():
    path = remux("mjpeg", "a.mkv", "-cluster_time_limit", 200)
    content = path.read_bytes()
    start = content.index(bytes.fromhex("1f43b675"), len(content) // 2)
    path.write_bytes(content[:start] + bytes(4) + content[start + 4 :])
    frames, (error,) = read(path)
    assert len(frames) < FRAMES
    assert "could not be read" in error


@pytest.mark.parametrize("encoding", ["h264 open", "h265 open", "mpeg2"])
def test_trimming_and_joining_are_no_damage(encoding):
    ffmpeg("-ss", 0.55, "-i", remux(encoding, "a.mp4"), "-c", "copy", "trimmed.mp4")
    ffmpeg("-i", "a.mp4", "-ss", 0.2, "-c", "copy", "from_a_key_frame.mkv")
    remux(encoding, "a.ts")
    Path("joined.ts").write_bytes(Path("a.ts").read_bytes() * 2)
    for name in ("trimmed.mp4", "from_a_key_frame.mkv", "joined.ts"):
        frames, errors = read(name)
        assert not errors, name
        assert len(shown(name, frames)) >= len(frames) - 4 * (name == "joined.ts") >= 20, name


def test_faulty_metadata_is_no_damage():
    path = remux("h264", "a.h264")
    whole = read(path)[0]
    path.write_bytes(b"".join(b"\0\0\1\x06\x05\xf0too short\x80" + part for part in packets(path)))
    assert shown(path, whole) == [*range(FRAMES)]


def test_damage_is_reported_on_every_run():
    path = remux("h264 open", "a.mp4", "-movflags", "faststart")
    parts = packets(path)
    path.write_bytes(path.read_bytes().replace(parts[9], parts[9][:-900] + b"\x55" * 900))
    Path("list.txt").write_text("a.mp4\n" * 30)
    errors = read("list.txt")[1]
    assert (len(errors), len(set(errors))) == (30, 1)


@pytest.mark.parametrize("size", ["64x48", "2048x1088"])  # The larger is decoded on several threads.
@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_camera_counts_the_frames_that_a_lost_key_frame_costs(small_model, codec, size):
    parts = packets(make_video(f"a.{codec}", 12, size, "25", "-g", 4, "-preset", "ultrafast", *ENCODINGS[codec]))
    parts[4] = b""
    with (
        tcp_server(lambda client: client.sendall(b"".join(parts))) as port,
        Watch(model=small_model, source=f"tcp://127.0.0.1:{port}", stream_buffer=True) as run,
    ):
        run.next(count=8)
    assert [line.get("dropped", 0) for line in run.lines[:8]] == [0, 0, 0, 0, 3, 0, 0, 0]
    assert_accounted_for(run.lines[:8])


def test_damage_at_the_end_of_a_stream_is_an_error():
    path = remux("h265", "a.h265")
    parts = packets(path)
    path.write_bytes(b"".join(parts[:30] + parts[31:]))
    frames, (error,) = read(as_stream(path))
    assert len(frames) == 30
    assert "ends with 9 damaged frames" in error


def test_a_camera_that_sends_only_damage_times_out(small_model):
    parts = packets(remux("h265", "a.h265"))

    def send(client):
        client.sendall(b"".join(parts[:GROUP]))
        for part in itertools.cycle(parts[GROUP + 1 : 2 * GROUP]):
            client.sendall(part)
            time.sleep(0.002)

    with (
        tcp_server(send) as port,
        Watch(model=small_model, source=f"tcp://127.0.0.1:{port}", stream_timeout=2, stream_buffer=True) as run,
    ):
        assert "no undamaged frame came for 2 s" in run.next(key="error")["error"]
    assert [line.get("frame") for line in run.lines[: GROUP + 1]] == [*range(1, GROUP + 1), None]
