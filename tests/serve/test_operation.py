"""A server under load, as it stops, and among the tools that people put around it."""

import contextlib
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import schemathesis

from support.programs import command
from support.serving import Server, read_to_end, refusal, serving, session, wait_until
from support.streams import free_port, running

NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream tercel {{ server 127.0.0.1:{}; server 127.0.0.1:{}; keepalive 8; }}
  server {{
    listen 127.0.0.1:{};
    location / {{
      proxy_pass http://tercel;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
    }}
  }}
}}"""


def is_healthy(server):
    try:
        return server.get("/health").ok
    except requests.ConnectionError:
        return False


def test_past_the_queue_it_answers_503_and_stays_healthy(slow, photo):
    with serving(queue=1, **slow[0]) as server, ThreadPoolExecutor(12) as clients:
        answers = [clients.submit(server.post, photo, **slow[1]) for _ in range(12)]
        assert server.get("/health").ok
        answers = [answer.result() for answer in answers]
        assert {answer.status_code for answer in answers} == {200, 503}
        busy = next(answer for answer in answers if not answer.ok)
        assert "queue is full" in refusal(busy, 503)
        assert busy.headers["Retry-After"] == "1"
        assert server.post(photo).ok


def test_sigterm_finishes_what_is_under_way(slow, photo):
    with serving(**slow[0]) as server, ThreadPoolExecutor(4) as clients, server.connect() as uploading:
        picture = Path(photo).read_bytes()
        uploading.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(picture))
        answers = [clients.submit(server.post, photo, **slow[1]) for _ in range(4)]
        wait_until(lambda: server.metric("tercel_requests_running") + server.metric("tercel_requests_waiting") == 4)
        server.process.terminate()
        wait_until(lambda: not is_healthy(server))
        uploading.sendall(picture)
        assert read_to_end(uploading).startswith(b"HTTP/1.1 200")
        assert [answer.result().status_code for answer in answers] == [200] * 4
        server.process.wait()


def test_sigterm_also_answers_those_that_wait_to_be_accepted(slow, photo):
    picture = Path(photo).read_bytes()
    head = b"POST /predict?tile=160 HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(picture)
    with serving(connections=2, **slow[0]) as server, contextlib.ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(8)]
        for client in clients:
            client.sendall(head + picture)
        server.process.terminate()
        assert [client.recv(12) for client in clients] == [b"HTTP/1.1 200"] * 8
        server.process.wait()


def test_one_client_never_waits_for_itself(small_model, photo):
    with serving(model=small_model, queue=0, threads=1) as server, session() as client:
        picture = Path(photo).read_bytes()
        assert all(client.post(f"{server.url}/predict", data=picture, timeout=60).ok for _ in range(200))


def test_a_log_that_nobody_reads_holds_nothing_up(detector):
    with running(*command("serve", model=detector, port=0), stdout=subprocess.PIPE, text=True) as process:
        server = Server(process, int(process.stdout.readline().split(":")[-1]), None)
        with session() as client:
            for _ in range(300):
                assert client.get(f"{server.url}/{'a' * 400}", timeout=60).status_code == 404
        assert server.metric("tercel_log_lines_dropped_total") > 0


def test_behind_nginx_no_request_is_lost_as_one_server_stops(detector, photo, tmp_path):
    with serving(model=detector, token="t") as first, serving(model=detector, token="t") as second:
        proxy = Server(None, free_port(), None)
        Path("nginx.conf").write_text(NGINX.format(first.port, second.port, proxy.port))
        is_done = threading.Event()

        def ask(_):
            statuses = set()
            while not is_done.is_set():
                statuses.add(proxy.post(photo, headers={"Authorization": "Bearer t"}).status_code)
            return statuses

        with (
            running("/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"),
            ThreadPoolExecutor(4) as clients,
        ):
            wait_until(lambda: is_healthy(proxy))
            statuses = clients.map(ask, range(4))
            try:
                wait_until(lambda: first.log().count("/predict") > 20)
                first.process.terminate()
                first.process.wait()
                so_far = second.log().count("/predict")
                wait_until(lambda: second.log().count("/predict") > so_far + 20)
            finally:
                is_done.set()
            assert set().union(*statuses) == {200}


@pytest.mark.thorough
def test_schemathesis_finds_nothing(detector):
    with serving(model=detector, token="t") as server:
        # Random bytes fit the schema of a file, and are rightly refused as no picture.
        checks = ["--checks=all", "--exclude-checks=positive_data_acceptance"]
        words = ["run", f"{server.url}/openapi.json", "-H", "Authorization: Bearer t", "--max-examples=15", "--seed=1"]
        tool = Path(sys.executable).with_name("schemathesis")
        run = subprocess.run(
            [tool, *words, *checks], capture_output=True, text=True, env=os.environ | {"no_proxy": "*"}
        )
        assert run.returncode == 0, run.stdout
        assert re.search(r"Tested: 8", run.stdout), run.stdout


def test_real_answers_fit_the_openapi_file(served, photo):
    schema = schemathesis.openapi.from_dict(served.get("/openapi.json").json())
    for path in ("/predict", "/v1/vision/detection"):
        answer = served.post(photo, path)
        assert answer.ok
        schema[path]["POST"].validate_response(answer)
