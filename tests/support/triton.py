"""The real Triton server, on loopback, with a Python model that runs an ONNX file."""

import contextlib
import http.client
import http.server
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import onnx

from support.streams import free_port

MODEL = """
import json, sys, time
sys.path.insert(0, {site!r})
import onnxruntime
import triton_python_backend_utils as utils

class TritonPythonModel:
    def initialize(self, arguments):
        self.session = onnxruntime.InferenceSession({file!r})

    def execute(self, requests):
        return list(map(self.answer, requests))

    def answer(self, request):
        start = time.monotonic()
        time.sleep({pause})
        outputs = self.session.run(None, dict(images=utils.get_input_tensor_by_name(request, "images").as_numpy()))
        with open({log!r}, "a") as log:
            print(json.dumps([start, time.monotonic()]), file=log)
        names = [output.name for output in self.session.get_outputs()]
        return utils.InferenceResponse(list(map(utils.Tensor, names, outputs)))
"""


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def gateway(port, most_bytes, status, message):
    """The port of an HTTP server before this one, which refuses a larger body. And the sizes of those that it got."""
    sizes = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            sizes.append(len(body))
            code, headers, content = status, [("Content-Length", len(message))], message.encode()
            if len(body) <= most_bytes:
                with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                    server.request(self.command, self.path, body, dict(self.headers))
                    reply = server.getresponse()
                    code, headers, content = reply.status, reply.getheaders(), reply.read()
            self.send_response(code)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd.server_port, sizes
        httpd.shutdown()


class Triton:
    def __init__(self, folder):
        self.folder, self.process = folder.resolve(), None
        self.site = Path(os.environ["TERCEL_TRITON"])
        self.ports = {"http": free_port(), "grpc": free_port()}
        self.prefix = f"tercel_test_{self.ports['http']}_"  # Of the shared memory that a killed server leaves.

    def url(self, scheme, path):
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}/{path}"

    def add(self, name, *files, pause=0, instances=1, largest_batch=0):
        """Each file is a version. As Ultralytics advises, any metadata is a parameter of the configuration."""
        model = onnx.load(files[0])
        metadata = repr({entry.key: entry.value for entry in model.metadata_props})
        lines = [
            'backend: "python"',
            "version_policy { all {} }",
            f"instance_group {{ kind: KIND_CPU count: {instances} }}",
            f"max_batch_size: {largest_batch}",
        ]
        if model.metadata_props:
            lines.append(f'parameters {{ key: "metadata" value {{ string_value: {json.dumps(metadata)} }} }}')
        for side, values in {"input": model.graph.input, "output": model.graph.output[::-1]}.items():
            for value in values:
                sizes = [size.dim_value or -1 for size in value.type.tensor_type.shape.dim][bool(largest_batch) :]
                lines.append(f'{side} {{ name: "{value.name}" data_type: TYPE_FP32 dims: {sizes} }}')
        for version, file in enumerate(files, 1):
            folder = self.folder / "models" / name / str(version)
            folder.mkdir(parents=True)
            copy, log = shutil.copyfile(file, folder / "net.onnx"), self.folder / f"{name}.log"
            (folder / "model.py").write_text(
                MODEL.format(site=str(self.site), file=str(copy), pause=pause, log=str(log))
            )
        (self.folder / "models" / name / "config.pbtxt").write_text("\n".join(lines))

    def serve_with_python(self, name):
        """A model that was written for ONNX Runtime's back end."""
        folder = self.folder / "models" / name
        config = (folder / "config.pbtxt").read_text()
        assert 'backend: "onnxruntime"' in config
        (folder / "config.pbtxt").write_text(
            config.replace('"onnxruntime"', '"python"\ninstance_group { kind: KIND_CPU }')
        )
        file, log = str(folder / "1/model.onnx"), str(self.folder / f"{name}.log")
        (folder / "1/model.py").write_text(MODEL.format(site=str(self.site), file=file, pause=0, log=log))

    def passes(self, name):
        """When each began and ended."""
        return sorted(map(json.loads, (self.folder / f"{name}.log").read_text().splitlines()))

    def start(self, *options):
        server, log = self.site / "pytriton/tritonserver", self.folder / "server.log"
        words = [f"--model-repository={self.folder}/models", f"--backend-directory={server}/backends", *options]
        words += [
            f"--{scheme}-{key}" for scheme, port in self.ports.items() for key in ("address=127.0.0.1", f"port={port}")
        ]
        words.append(f"--backend-config=python,shm-region-prefix-name={self.prefix}")
        environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [server / "bin/tritonserver", "--allow-metrics=false", *words],
                stdout=output,
                stderr=output,
                env=environment,
                start_new_session=True,
            )
        deadline = time.monotonic() + 120
        while not all(map(is_open, self.ports.values())):  # Its log says "Started" before it listens.
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)

    def kill(self):
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            for region in Path("/dev/shm").glob(f"{self.prefix}*"):
                region.unlink()
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
