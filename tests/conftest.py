import functools
import http.server
import os
import signal
import threading
from pathlib import Path

import pytest
from PIL import Image

from support import checkpoints, peers, stubs
from support.programs import ROOT, skip_or_fail

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Before any test imports onnxruntime.
# A job in the background of a script ignores Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.thorough)


@pytest.fixture(autouse=True)
def _in_scratch_folder(request, tmp_path, tmp_path_factory, monkeypatch):
    """Each test has a cache of its own. Only the peer tests may reach the Hub, and they share what they download."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YOLO_OFFLINE", "1")
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    if request.node.get_closest_marker("peer"):
        monkeypatch.setenv("HF_HOME", str(peers.KEPT / "huggingface"))
        (peers.KEPT / "hub").mkdir(parents=True, exist_ok=True)
        (cache / "tercel").mkdir()
        (cache / "tercel/hub").symlink_to(peers.KEPT / "hub")
    else:
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture(scope="session")
def data():
    """Real models, photos and Ultralytics' results, which are not part of the repository."""
    folder = Path(os.environ.get("TERCEL_DATA", ROOT.parent / "shared/data")).resolve()
    if not folder.is_dir():
        skip_or_fail(f"the shared test data is not in {folder}")
    return folder


@pytest.fixture(scope="session")
def photos(data):
    return data / "photos/coco_val2017/images"


@pytest.fixture
def first_photos(photos):
    """A list of the 20 that the exports' references cover."""
    Path("photos.txt").write_text("\n".join(map(str, sorted(photos.iterdir())[:20])))
    return "photos.txt"


@pytest.fixture(scope="session")
def exports(data):
    return Path(os.environ["TERCEL_EXPORTS"])


@pytest.fixture
def detector():
    """Finds a cat at (270, 270, 370, 370) and a dog at (80, 180, 120, 220) of its 640 x 640 input."""
    return stubs.detector("model.onnx")


@pytest.fixture
def small_model():
    return stubs.model(
        "m.onnx", stubs.raw([[32, 32, 20, 20, 0.9]], 84), shape=(1, 3, 64, 64), task="detect", names={0: "cat"}
    )


@pytest.fixture
def scene():
    """The picture in which the tiny checkpoints find `checkpoints.FOUND`."""
    Image.fromarray(checkpoints.scene()).save("scene.png")
    return Path("scene.png")


@pytest.fixture
def server(tmp_path):
    """The URL of a loopback server for the test's folder. /to/URL redirects, and /live.jpg is a camera."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/to/"):
                self.send_response(302)
                self.send_header("Location", self.path.removeprefix("/to/"))
                self.end_headers()
            elif self.path == "/live.jpg":
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                self.wfile.write(b"--frame\r\n")
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()
