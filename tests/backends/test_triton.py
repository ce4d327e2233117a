"""Against the real server."""

import contextlib
import json
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from support import checkpoints, parity, stubs, text
from support.programs import command, predict, tercel
from support.streams import free_port
from support.tls import make_certificate, tls_proxy
from support.triton import Triton, gateway

pytestmark = pytest.mark.peer
schemes = pytest.mark.parametrize("scheme", ["http", "grpc"])
SMALL = {"shape": (1, 3, 64, 64), "names": {0: "cat"}}


def finder(path, score):
    return stubs.model(path, stubs.raw([[32, 32, 16, 16, score]], 84), task="detect", **SMALL)


def pictures(count):
    Path("list.txt").write_text(f"{stubs.picture('a.png', (64, 64))}\n" * count)
    return "list.txt"


def light_meter(folder):
    """It takes any batch and size. Its one box scores the picture's brightness, so that no two pictures look alike."""
    graph = """g (float[N, 3, H, W] images) => (float[N, 5, 84] output0) {
        mean = ReduceMean<axes = [1, 2, 3], keepdims = 0>(images)
        column = Unsqueeze(mean, axes)
        scores = Mul(column, place)
        output0 = Add(scores, box)
    }"""
    box, place = (np.float32(stubs.raw([row], 84)) for row in ([32, 32, 16, 16, 0], [0, 0, 0, 0, 1]))
    constants = {"axes": [1, 2], "box": box, "place": place}
    return text.save(folder, graph, constants, "meter.onnx", task="detect", names="['cat']", imgsz="[64, 64]")


def assert_meters(url, count, **keys):
    levels = range(100, 100 + count)
    for level in levels:
        stubs.picture(f"greys/{level}.png", (64, 64), (level,) * 3)
    lines = predict(model=url, source="greys", batch=count, **keys)
    assert [line["results"][0]["confidence"] * 255 for line in lines] == pytest.approx(levels, abs=0.4)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triton")
    with Triton(folder) as server:
        server.add("cats", finder(folder / "1.onnx", 0.5), finder(folder / "2.onnx", 0.75))
        server.add("slow", folder / "1.onnx", pause=0.5, instances=2)
        rows, prototypes = stubs.raw([[32, 32, 16, 16, 0.9, 1]], 84), np.ones((1, 16, 16))
        server.add("masks", stubs.model(folder / "3.onnx", rows, prototypes, task="segment", **SMALL))
        server.add("meter", light_meter(folder))
        server.add("threes", folder / "meter.onnx", largest_batch=3)
        server.add(
            "bare", stubs.model(folder / "4.onnx", stubs.raw([[32, 32, 16, 16, 0.9, 0.3]], 84), shape=SMALL["shape"])
        )
        server.start()
        yield server


def test_a_real_model_gives_its_reference(data, first_photos, triton):
    triton.add("yolo", data / "models/onnx/yolo11n.onnx")
    triton.start()
    for scheme in triton.ports:
        lines = predict(model=triton.url(scheme, "yolo"), source=first_photos)
        parity.assert_as_reference(lines, json.loads((data / "reference/exports/yolo11n.onnx.json").read_text()))


@schemes
@pytest.mark.parametrize(
    ("path", "score"),
    [("cats", 0.75), ("cats/", 0.75), ("cats/1", 0.5), ("cats/detect", 0.75), ("cats/1/detect/", 0.5)],
)
def test_names_come_from_the_configuration_and_the_version_from_the_url(running, scheme, path, score):
    (row,) = predict(model=running.url(scheme, path), source=pictures(1))[0]["results"]
    assert (row["name"], row["confidence"]) == ("cat", score)


@schemes
def test_the_task_in_the_url_counts_where_the_configuration_has_none(running, scheme):
    (row,) = predict(model=running.url(scheme, "bare/obb"), source=pictures(1))[0]["results"]
    assert "x4" in row["box"]
    assert "segments" in predict(model=running.url(scheme, "masks/detect"), source=pictures(1))[0]["results"][0]


def test_a_batch_of_over_64_mib(running):
    assert_meters(running.url("http", "meter"), 14, imgsz=640)


@schemes
def test_a_batch_beyond_the_models_largest_travels_in_parts(running, scheme):
    assert_meters(running.url(scheme, "threes"), 8)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (413, "Too large"),
        (400, '{"error": "It exceeds the maximum. Use --http-max-input-size to increase the limit."}'),
    ],
)
def test_a_batch_that_is_too_large_for_the_server_travels_in_parts(running, status, message):
    picture = 3 * 64 * 64 * 4
    with gateway(running.ports["http"], 4.5 * picture, status, message) as (port, sizes):
        url = f"http://127.0.0.1:{port}/meter"
        assert_meters(url, 14)
        assert [size // picture for size in sizes if size > 1.5 * picture] == [14, 7, 4, 4, 4, 2]
        assert "takes no request of" in tercel("predict", model=url, source=pictures(1), imgsz=160, status=1).stderr


@schemes
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_server_on_this_machine_is_reached_without_a_proxy(running, monkeypatch, scheme, host):
    with gateway(running.ports["http"], -1, 502, "") as (port, requests):
        for name in ("http_proxy", "https_proxy", "grpc_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port}")
        for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert predict(model=f"{scheme}://{host}:{running.ports[scheme]}/cats?retries=0", source=pictures(1))[0][
            "results"
        ]
        assert not requests


@schemes
def test_several_outputs(running, scheme):
    (row,) = predict(model=running.url(scheme, "masks"), source=pictures(1))[0]["results"]
    assert row["segments"] == {"x": [24, 24, 39, 39], "y": [24, 39, 39, 24]}


@schemes
def test_requests_overlap(running, scheme):
    assert len(predict(model=running.url(scheme, "slow"), source=pictures(4))) == 4
    assert any(second[0] < first[1] for first, second in pairwise(running.passes("slow")[-4:]))


@schemes
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("dogs", "dogs"),
        ("cats/7", "version 7"),
        ("cats?timeout=soon", "timeout is 'soon'"),
        ("slow?timeout=0.2&retries=1", "does not answer"),
    ],
)
def test_refusals(running, scheme, path, cause):
    error = tercel("predict", model=running.url(scheme, path), source=pictures(1), status=2).stderr
    assert cause in error.partition(f"/{path.partition('?')[0]}")[2]
    assert error.count("\n") == 1


@contextlib.contextmanager
def killed_in_mid_run(triton, scheme, query):
    triton.add("cats", finder("m.onnx", 0.5), pause=0.05)
    triton.start()
    words = command("predict", model=triton.url(scheme, f"cats?{query}"), source=pictures(60), jsonl="-")
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, bufsize=1) as run:
        first = run.stdout.readline()
        assert first, (run.wait(), run.stderr.read(), (triton.folder / "server.log").read_text())
        assert json.loads(first)["results"]
        triton.kill()
        yield run


@schemes
def test_a_run_outlasts_a_restart(triton, scheme):
    with killed_in_mid_run(triton, scheme, "retries=20") as run:
        triton.start()
        assert [len(json.loads(line)["results"]) for line in run.stdout] == [1] * 59
        assert run.wait() == 0


@schemes
def test_a_run_ends_when_the_server_stays_away(triton, scheme):
    with killed_in_mid_run(triton, scheme, "retries=1") as run:
        assert "does not answer" in run.communicate(timeout=60)[1]
        assert run.returncode == 1


def test_tls_takes_only_a_certificate_that_it_trusts(triton, monkeypatch):
    for name in ("CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    make_certificate()
    triton.add("cats", finder("m.onnx", 0.5))
    triton.start("--grpc-use-ssl=true", "--grpc-server-cert=cert.pem", "--grpc-server-key=key.pem")
    with tls_proxy(triton.ports["http"]) as port:
        for url in (f"https://127.0.0.1:{port}/cats", f"grpcs://127.0.0.1:{triton.ports['grpc']}/cats"):
            assert predict(model=f"{url}?ca=cert.pem", source=pictures(1))[0]["results"]
            assert tercel("predict", model=f"{url}?retries=0", source="a.png", status=2).stderr.count("\n") == 1
            for name in ("CURL_CA_BUNDLE", "SSL_CERT_FILE"):
                with monkeypatch.context() as changed:
                    changed.setenv(name, "cert.pem")
                    assert predict(model=url, source="a.png")[0]["results"]


@schemes
def test_a_run_waits_for_a_server_that_is_starting(triton, scheme):
    triton.add("cats", finder("m.onnx", 0.5))
    words = command("predict", model=triton.url(scheme, "cats?retries=20"), source=pictures(1), jsonl="-")
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as run:
        triton.start()
        assert json.loads(run.stdout.read())["results"]


@schemes
def test_no_server(scheme):
    url = f"{scheme}://127.0.0.1:{free_port()}/cats?retries=1"
    error = tercel("predict", model=url, source=pictures(1), status=2).stderr
    assert "does not answer" in error
    assert error.count("\n") == 1


@pytest.mark.parametrize("keys", [{}, {"dynamic": True}, {"dynamic": True, "batch": 4}])
def test_an_exported_repository_is_served(triton, scene, keys):
    """This server has only the Python back end, so that stands in for ONNX Runtime's. It reads all else as written."""
    names = ('red "\\ é', "blue")
    model = checkpoints.checkpoint(task="segment", names=names)
    tercel("export", model=model, format="triton", output=triton.folder / "models", **keys)
    triton.serve_with_python("best")
    triton.start()
    expected = predict(model=model, source=scene)
    assert [row["name"] for row in expected[0]["results"]] == list(names)
    for scheme in triton.ports:
        assert predict(model=triton.url(scheme, "best"), source=scene) == expected
