"""Runs `tercel serve` on a free port of loopback."""

import contextlib
import dataclasses
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import requests

from support.programs import SANITIZER_REPORT, command
from support.streams import PATIENCE


def session():
    client = requests.Session()
    client.trust_env = False  # No proxy.
    return client


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return outcome


@dataclasses.dataclass
class Server:
    process: subprocess.Popen
    port: int
    output: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def ask(self, method, path, **options):
        with session() as client:
            return client.request(method, self.url + path, timeout=PATIENCE, **options)

    def get(self, path, **options):
        return self.ask("GET", path, **options)

    def post(self, picture, path="/predict", headers=None, **keys):
        files = {"file": (Path(picture).name, Path(picture).read_bytes())}
        return self.ask("POST", path, files=files, data=keys, headers=headers)

    def image(self, picture, path="/predict", **keys):
        answer = self.post(picture, path, **keys)
        assert answer.status_code == 200, answer.text
        (image,) = answer.json()["images"]
        return image

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def metric(self, name):
        return float(re.search(rf"(?m)^{name} (\S+)", self.get("/metrics").text)[1])

    def log(self):
        return self.output.read_text()


@contextlib.contextmanager
def serving(*words, token=None, **keys):
    """Afterwards the server must end cleanly on SIGTERM."""
    environment = os.environ | {"TERCEL_TOKEN": token or ""}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            command("serve", *words, **{"port": 0} | keys), stdout=log, stderr=log, env=environment
        ) as process,
    ):
        output = Path(log.name)
        try:
            wait_until(lambda: "POST /predict" in output.read_text() or process.poll() is not None)
            assert process.poll() is None, output.read_text()
            yield Server(process, int(re.search(r"serves http://\S+:(\d+)", output.read_text())[1]), output)
            process.terminate()
            assert process.wait(PATIENCE) == 0, output.read_text()
            assert not SANITIZER_REPORT.search(output.read_text()), output.read_text()
        finally:
            process.kill()


def refusal(answer, status):
    """The cause that an answer of this status names."""
    assert answer.status_code == status, answer.text
    assert answer.json()["success"] is False
    return answer.json()["error"]


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))
