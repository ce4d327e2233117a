"""The archives of scripts/package, in roots that have nothing but Debian's C and C++ libraries."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from support import checkpoints, parity
from support.packages import ARCHITECTURES, assert_needs_only_debian_11, assert_programs_build, megabytes, run
from support.programs import ROOT, ffmpeg, video_facts
from support.tls import make_certificate, tls_proxy

pytestmark = pytest.mark.packages
architectures = pytest.mark.parametrize("architecture", ARCHITECTURES)


def unpack(architecture, folder="tercel"):
    (archive,) = (ROOT / "dist").glob(f"tercel-*-linux-{architecture}.tar.gz")
    Path(folder).mkdir(parents=True)
    run("tar", "--extract", "--file", archive, "--strip-components=1", "--directory", folder)
    return Path(folder).absolute()


def bare_root(release, architecture):
    """Makes one in `root`, and returns a function that runs the archive's command there."""
    roots = Path(os.environ["TERCEL_ROOTS"])
    run("cp", "--archive", roots / f"{release}-{architecture}", "root")
    for folder in ("proc", "tmp"):
        Path("root", folder).mkdir()
    unpack(architecture, "root/opt/tercel")
    enter = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--root=root", "--mount-proc"]
    if architecture == "aarch64":
        shutil.copy(roots / "qemu/usr/bin/qemu-aarch64", "root")
        enter += ["/qemu-aarch64", "-cpu", "cortex-a72"]

    def tercel(*words, **options):
        return run("env", "--ignore-environment", "HOME=/tmp", *enter, "/opt/tercel/bin/tercel", *words, **options)

    return tercel


@architectures
@pytest.mark.parametrize("release", ["bullseye", "bookworm", "trixie"])
def test_a_photo_gives_its_reference_and_a_video_is_read_and_written(data, photos, release, architecture):
    tercel = bare_root(release, architecture)
    name = "000000000139.jpg"
    shutil.copy(photos / name, "root")
    shutil.copy(data / "models/pt/yolo11n.pt", "root")
    line = json.loads(tercel("predict", "model=yolo11n.pt", f"source={name}", "jsonl=-", "save=True"))
    parity.assert_as_reference([line], {name: json.loads((data / "reference/yolo11n/predict.json").read_text())[name]})
    drawn = Image.open(f"root/runs/detect/predict/{name}")
    assert ImageChops.difference(drawn, Image.open(photos / name)).getextrema()[0][1] > 100

    ffmpeg("-loop", 1, "-i", photos / "000000343803.jpg", "-s", "320x240", "-frames:v", 3, "root/clip.mp4")
    lines = tercel("track", "model=yolo11n.pt", "source=clip.mp4", "imgsz=160", "jsonl=-", "save=True").splitlines()
    assert [json.loads(line)["results"][0]["name"] for line in lines] == ["person"] * 3
    assert video_facts("root/runs/detect/track/clip.mp4")["nb_read_frames"] == "3"


@pytest.mark.parametrize(
    "place", ["etc/ssl/certs/ca-certificates.crt", "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"]
)
def test_the_systems_certificates_are_found(server, scene, place):
    tercel = bare_root("bullseye", "x86_64")
    shutil.copy(checkpoints.checkpoint(), "root")
    make_certificate()
    with tls_proxy(int(server.rpartition(":")[2])) as port:
        words = ("predict", "model=best.pt", f"source=https://127.0.0.1:{port}/{scene}", "save=False")
        assert "certificate" in tercel(*words, status=1)
        Path("root", place).parent.mkdir(parents=True)
        shutil.copy("cert.pem", Path("root", place))
        assert "1 red" in tercel(*words)


@architectures
def test_it_needs_only_debian_11(architecture):
    assert_needs_only_debian_11(unpack(architecture))


@architectures
def test_it_has_each_licence_and_nothing_under_the_gpl(architecture):
    folder = unpack(architecture)
    licences = folder / "share/doc/tercel/licenses"
    listed = (licences / "README").read_text().partition("\n\n")[2].splitlines()
    assert len(listed) > 40
    for line in listed:
        assert (licences / f"{line.split()[0]}.txt").stat().st_size > 100
        assert not line.partition(": ")[2].startswith("GPL")
    (codecs,) = folder.rglob("libavcodec*")
    assert b"libavcodec license: LGPL" in codecs.read_bytes()


@architectures
def test_its_size(architecture):
    folder = unpack(architecture)
    assert megabytes(folder) < 70
    shutil.rmtree(folder / "lib/tercel")
    assert megabytes(folder) < 25


def test_without_its_modules_it_predicts_pictures(scene):
    folder = unpack("x86_64")
    shutil.rmtree(folder / "lib/tercel")
    keys = (f"model={checkpoints.checkpoint()}", f"source={scene}", "save=False")
    assert "1 red" in run(folder / "bin/tercel", "predict", *keys)


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_it_says_how_to_add_a_runtime(scene, backend):
    words = (unpack("x86_64") / "bin/tercel", "predict", f"model={checkpoints.checkpoint()}", f"source={scene}")
    advice = run(*words, f"backend={backend}", status=2).partition("To add it: ")[2]
    run(sys.executable, "-m", *shlex.split(advice))
    assert "1 red" in run(*words, f"backend={backend}")


def test_it_says_how_to_add_a_runtime_when_its_own_back_end_refuses(scene):
    tercel = unpack("x86_64") / "bin/tercel"
    run(tercel, "export", f"model={checkpoints.checkpoint()}", "quantize=16")
    said = run(tercel, "predict", "model=best.onnx", f"source={scene}", status=2)
    assert "float16, and ONNX Runtime is not installed. To add it: pip install" in said


def test_programs_build_against_it(scene):
    assert_programs_build(unpack("x86_64"), scene)
