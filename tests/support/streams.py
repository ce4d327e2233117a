"""Real servers of live video on loopback, and a run that reads from them."""

import contextlib
import json
import select
import signal
import socket
import socketserver
import subprocess
import threading
from pathlib import Path

from support.programs import ROOT, command

PATIENCE = 120  # Seconds, after which a run that hangs is killed.


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(*words, **options):
    with subprocess.Popen([*map(str, words)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def rtsp_camera(port, *login):
    with running(
        "/usr/bin/python3", ROOT / "tests/peer/rtsp_server.py", port, *login, stdout=subprocess.PIPE
    ) as server:
        assert server.stdout.readline() == b"ready\n"
        yield server


def ffmpeg_camera(url, container, rate=30, *options):
    """It serves one connection, and ends with it."""
    source = ["-re", "-f", "lavfi", "-i", f"testsrc2=size=64x48:rate={rate}"]
    codec = ["-q:v", 5] if container == "mpjpeg" else ["-c:v", "libx264", "-tune", "zerolatency", "-g", 10]
    return running("ffmpeg", "-v", "quiet", "-nostdin", *source, *codec, *options, "-f", container, "-listen", 1, url)


@contextlib.contextmanager
def tcp_server(answer):
    """The port of a server that calls `answer` with each connection, and then closes that."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                answer(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def relay(one, other):
    while True:
        source = select.select([one, other], [], [])[0][0]
        if not (content := source.recv(1 << 16)):
            return
        (other if source is one else one).sendall(content)


class Watch:
    """A run whose lines of JSON are read as they come. Leaving the block interrupts it."""

    def __init__(self, mode="predict", **keys):
        self.lines = []
        self.process = subprocess.Popen(
            command(mode, jsonl="-", verbose=False, **keys), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.watchdog = threading.Timer(PATIENCE, self.process.kill)
        self.watchdog.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.lines += map(json.loads, self.process.stdout)
        self.stderr = self.process.communicate()[1]
        self.watchdog.cancel()
        assert self.process.returncode == 128 + signal.SIGINT, self.stderr

    def next(self, path=None, key="frame", count=1):
        """The `count`th next line that has this key, from that stream."""
        for text in self.process.stdout:
            self.lines.append(line := json.loads(text))
            count -= key in line and path in (None, line["path"])
            if count == 0:
                return line
        raise AssertionError(self.process.stderr.read())

    def frames(self, path):
        return [line for line in self.lines if line["path"] == path and "frame" in line]

    def resident_megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def assert_accounted_for(frames):
    """Each frame that arrived is either there or counted as dropped."""
    numbers = [0, *(line["frame"] for line in frames)]
    assert [b - a - 1 for a, b in zip(numbers, numbers[1:], strict=False)] == [
        line.get("dropped", 0) for line in frames
    ]
