import contextlib
import hashlib
import http.server
import threading

import pytest


class Site:
    """A loopback server. `files` maps a path to its bytes, and `faults` holds what the next requests get instead."""

    def __init__(self):
        self.files, self.faults, self.requests, self.sent = {}, [], [], []
        self.redirects, self.token, self.release = {}, None, threading.Event()

    def answer(self, request):
        self.requests.append((request.path, request.headers["Authorization"]))
        fault = self.faults.pop(0) if self.faults else None
        body = self.files.get(request.path)
        tag = f'"{hashlib.sha256(body or b"").hexdigest()}"'
        if isinstance(fault, int):
            return request.send_error(fault)
        if isinstance(fault, dict):
            request.send_response(429)
            request.send_header(*fault.popitem())
            return request.end_headers()
        if self.token and request.headers["Authorization"] != f"Bearer {self.token}":
            return request.send_error(401)
        if request.path in self.redirects:
            request.send_response(302)
            request.send_header("Location", self.redirects[request.path])
            return request.end_headers()
        if body is None:
            request.send_response(404)
            request.send_header("X-Error-Code", "EntryNotFound")
            return request.end_headers()
        request.send_response(304 if request.headers["If-None-Match"] == tag else 200)
        request.send_header("ETag", tag)
        request.send_header("Content-Length", len(body))
        request.end_headers()
        if request.headers["If-None-Match"] != tag:
            self.sent.append(request.path)
            request.wfile.write(body[: len(body) // 2] if fault else body)
        return self.release.wait(30) if fault == "stall" else None


@contextlib.contextmanager
def serving():
    site = Site()
    handler = type(
        "Handler",
        (http.server.BaseHTTPRequestHandler,),
        {"do_GET": lambda request: site.answer(request), "log_message": lambda *_: None},
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        yield site
        site.release.set()
        server.shutdown()


@pytest.fixture
def site(monkeypatch):
    """Stands in for both Ultralytics' releases and the Hub."""
    with serving() as site:
        for name in ("YOLO_OFFLINE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_TOKEN", "HF_HOME", "HF_TOKEN_PATH"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("TERCEL_ASSETS_URL", site.url)
        monkeypatch.setenv("HF_ENDPOINT", site.url + "/")
        monkeypatch.setenv("YOLO_CONFIG_DIR", "settings")
        yield site


@pytest.fixture
def other_site():
    with serving() as site:
        yield site
