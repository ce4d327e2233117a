"""Who may ask, what they may ask for, and the limits."""

import contextlib
import json
import time
from pathlib import Path

import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from support import checkpoints, stubs
from support.programs import tercel
from support.serving import read_to_end, refusal, serving, wait_until

BEARER = {"Authorization": "Bearer s3cret"}


def test_without_a_token_no_other_site_is_served(served, photo):
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "evil@localhost"):
        assert host in refusal(served.get("/models", headers={"Host": host}), 403)
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
        assert origin in refusal(served.post(photo, headers={"Origin": origin}), 403)
    for headers in ({"Origin": served.url}, {"Host": "LocalHost:9"}, {"Host": "[::1]:9"}):
        assert served.post(photo, headers=headers).ok


def test_another_host_needs_a_token(detector, monkeypatch):
    monkeypatch.delenv("TERCEL_TOKEN", raising=False)
    assert "needs a token" in tercel("serve", model=detector, host="0.0.0.0", port=0, status=2).stderr


def test_with_a_token_only_health_and_the_page_are_open(detector, photo):
    with serving(model=detector, token="s3cret") as server:
        assert all(server.get(path).ok for path in ("/health", "/", "/page.js", "/page.css"))
        for path in ("/metrics", "/models", "/openapi.json", "/nothing"):
            assert "needs its token" in refusal(server.get(path), 401)
        for path in ("/predict", "/predict/nothing", "/v1/vision/detection", "/v1/vision/custom/list"):
            assert server.post(photo, path).headers["WWW-Authenticate"] == "Bearer"
            assert refusal(server.post(photo, path, api_key="s3cre"), 401) == "the token is wrong"
        assert server.post(photo, headers=BEARER | {"Host": "a.example", "Origin": "https://a.example"}).ok
        assert server.post(photo, "/v1/vision/detection", api_key="s3cret").ok
        assert server.ask("POST", "/v1/vision/custom/list", data={"api_key": "s3cret"}).ok
        assert server.post(photo, "/predict?api_key=s3cret").ok
        assert "s3cre" not in server.log() + server.get("/metrics", headers=BEARER).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_token_file_as_people_save_it(detector, encoding):
    Path("token").write_bytes("s3cret \r\n".encode(encoding))
    with serving(model=detector, token_file="token") as server:
        assert server.get("/models", headers=BEARER).ok
        assert not server.get("/models").ok


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\n", "token: it holds no token"), (b"a\nb", "one word"), ("a".encode("utf-16"), "not UTF-8")],
)
def test_a_bad_token_file_does_not_start(detector, content, cause):
    Path("token").write_bytes(content)
    assert cause in tercel("serve", model=detector, port=0, token_file="token", status=2).stderr


def test_a_port_that_is_taken_is_named(served):
    assert "already in use" in tercel("serve", model="model.onnx", port=served.port, status=2).stderr


def test_a_request_names_no_file_and_writes_none(served, photo):
    before = set(Path().rglob("*"))
    for key in [
        "source",
        "model",
        "cfg",
        "data",
        "tracker",
        "zones",
        "recognizer",
        "calibrate",
        "save",
        "save_dir",
        "jsonl",
        "csv",
        "show",
        "device",
    ]:
        assert refusal(served.post(photo, **{key: photo}), 400).startswith("a request can")
        assert refusal(served.post(photo, f"/v1/vision/detection?{key}=a"), 400).startswith("a request can")
    for body in (str(Path(photo).absolute()), served.url, "#EXTM3U\nphoto.jpg\n"):
        assert "not a picture" in refusal(served.ask("POST", "/predict", data=body), 400)
    assert set(Path().rglob("*")) == before


def test_bad_input_is_named(served, photo):
    Path("cut.jpg").write_bytes(Path(photo).read_bytes()[:300])
    Path("empty.jpg").touch()
    assert refusal(served.post("cut.jpg"), 400).startswith("cut.jpg: this JPEG cannot be read")
    assert refusal(served.post("empty.jpg"), 400) == "empty.jpg: it is empty"
    assert "no picture" in refusal(served.ask("POST", "/predict"), 400)
    assert "not 'upload'" in refusal(served.ask("POST", "/predict", files={"upload": b"a"}), 400)
    assert "-F file=@NAME" in refusal(served.ask("POST", "/predict", files={"file": (None, "photo.jpg")}), 400)
    assert "has 2" in refusal(served.ask("POST", "/predict", files=[("file", b"a"), ("file", b"b")]), 400)
    for keys, cause in [
        ({"conf": 2}, "conf: "),
        ({"conf": [0.1, 0.2]}, "conf is given twice"),
        ({"cnof": 0.5}, "Did you mean 'conf'"),
        ({"classes": "horse"}, "horse"),
        ({"classes": "0," * 3000}, "longer than 4096"),
        ({"conf": "{a: &a [1], b: [*a, *a, *a]}"}, "stars"),
        ({"imgsz": 4096}, "max_imgsz=2048"),
        ({"imgsz": 2048, "tile": 320}, "the most with tile"),
        ({"max_det": 5000}, "more than 1000"),
        ({"format": "gif"}, "format: "),
    ]:
        assert cause in refusal(served.post(photo, **keys), 400)
    assert served.get("/predict").headers["Allow"] == "POST"
    assert "no route" in refusal(served.get("/../etc/passwd%00"), 404)
    assert served.post(photo).ok


def test_pixels_and_tiles_are_bounded(photo):
    Image.new("1", (9000, 9000)).save("large.png")
    with serving(model=checkpoints.checkpoint()) as server:
        assert "limit of 67108864 pixels" in refusal(server.post("large.png"), 413)
        assert "limit of 256 tiles" in refusal(server.post(photo, tile=16), 413)


def test_a_large_body_is_refused_at_once(detector):
    with serving(model=detector, max_body=1) as server:
        for body in (bytes(30_000_000), iter([bytes(600_000)] * 3)):
            assert "max_body=1 " in refusal(server.ask("POST", "/predict", data=body), 413)
        with server.connect() as connection:
            connection.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n")
            assert read_to_end(connection).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("start", [b"Host: localhost\r\nX: ", b"Host: localhost\r\nContent-Length: 99999\r\n\r\n"])
def test_a_client_that_trickles_times_out(detector, photo, start):
    with serving(model=detector, timeout=1) as server, server.connect() as slow, server.connect() as silent:
        slow.sendall(b"POST /predict HTTP/1.1\r\n" + start)
        assert server.post(photo).ok
        slow.setblocking(False)

        def answer():
            try:
                return slow.recv(4096)
            except BlockingIOError:
                slow.send(b"a")
                time.sleep(0.1)

        head, body = wait_until(answer).split(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 408")
        assert "timeout=1" in json.loads(body)["error"]
        assert read_to_end(silent) == b""


def test_idle_connections_make_room(detector, photo):
    with serving(model=detector, connections=2, timeout=3600) as server, server.connect(), server.connect():
        assert server.post(photo).ok


def test_names_stay_text_in_the_log_and_the_metrics(photo):
    name, label = 'a"\\}<b>', "cat\n2026 forged\x1b[2J"
    stubs.detector("m.onnx", names=(label, "dog"))
    with serving(model=json.dumps({name: "m.onnx"})) as server:
        assert server.image(photo)["results"][0]["name"] == label
        server.get("/%0Aforged%1B%FF")
        families = {family.name: family for family in text_string_to_metric_families(server.get("/metrics").text)}
        lines = server.log().splitlines()[2:]
    assert [sample.labels for sample in families["tercel_requests"].samples] == [
        {"route": "/predict", "model": name, "status": "200"},
        {"route": "other", "model": "", "status": "404"},
    ]
    assert families["tercel_request_duration_seconds"].samples[-1].value == 1
    assert len(lines) == 3
    assert ' POST "/predict" 200 ' in lines[0]
    assert "\x1b" not in "".join(lines)


def test_strangers_cannot_take_the_memory_of_those_with_the_token(detector, photo):
    head = (
        b"POST /predict HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=bb\r\nContent-Length: 32000000\r\n\r\n"
    )
    with serving(model=detector, token="s3cret") as server, contextlib.ExitStack() as strangers:
        for size in [31_000_000] * 8 + [2**bits for bits in range(24, 8, -1)]:
            strangers.enter_context(server.connect()).sendall(head + bytes(size))
        assert server.post(photo, headers=BEARER).ok


@pytest.mark.parametrize("body", [b"-" * 30_000_000, b"--bb\r\n" + b"a\r\n" * 9_000_000], ids=["preamble", "headers"])
def test_a_form_of_framing_alone_is_refused(served, body):
    headers = {"Content-Type": "multipart/form-data; boundary=bb"}
    assert "does not match" in refusal(served.ask("POST", "/predict", data=body, headers=headers), 400)


@pytest.mark.parametrize("keys", [{"retina_masks": True}, {"tile": 64}])
def test_masks_are_bounded(scene, keys, monkeypatch):
    monkeypatch.setenv("TERCEL_MAX_MASK_PIXELS", "1500")
    with serving(model=checkpoints.checkpoint(task="segment"), imgsz=64 if "tile" in keys else 128) as server:
        assert "TERCEL_MAX_MASK_PIXELS" in refusal(server.post(scene, **keys), 413)
