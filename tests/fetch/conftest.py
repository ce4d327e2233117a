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
        self.states_length, self.head_answers = True, None

    def answer_head(self, request):
        """`head_answers` maps a path to its status and headers. Without it, the server takes no HEAD request."""
        if self.head_answers is None:
            return request.send_error(501)
        status, headers = self.head_answers.get(request.path, (404, {"X-Error-Code": "EntryNotFound"}))
        request.send_response(status)
        for header in headers.items():
            request.send_header(*header)
        return request.end_headers()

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
        if self.head_answers is None:
            request.send_header("ETag", tag)
        if self.states_length:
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
        {
            "do_GET": lambda request: site.answer(request),
            "do_HEAD": lambda request: site.answer_head(request),
            "log_message": lambda *_: None,
        },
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
