"""Certificates, redirections and proxies of live streams."""

import contextlib
import os
import socket
from pathlib import Path

import pytest

from support.programs import ROOT, ffmpeg, predict
from support.streams import Watch, free_port, relay, rtsp_camera, tcp_server
from support.tls import make_certificate, tls_proxy


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE"):
            monkeypatch.delenv(name)


def listed(url):
    Path("one.streams").write_text(url)
    return "one.streams"


def refusal(model, url):
    (line,) = predict(model=model, source=listed(url), status=1)
    return line["error"]


@contextlib.contextmanager
def recorder(reply=b""):
    """A server's port, and the requests that it gets."""
    requests = []

    def answer(client):
        requests.append(client.recv(4096))
        client.sendall(reply)

    with tcp_server(answer) as port:
        yield port, requests


@pytest.fixture
def https(server, monkeypatch):
    """The URL of the test's folder, which has list.m3u8 of 20 frames, under a certificate that is trusted."""
    ffmpeg("-f", "lavfi", "-i", "testsrc2=size=64x48:rate=10", "-t", 2, "-g", 10, "-hls_time", 1, "list.m3u8")
    make_certificate()
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    with tls_proxy(int(server.rpartition(":")[2])) as port:
        yield f"https://127.0.0.1:{port}"


def count_frames(model, url):
    return len(predict(model=model, source=listed(url), stream_buffer=True))


@pytest.mark.parametrize("scheme", ["rtsps", "rtmps", "https"])
@pytest.mark.parametrize("is_for_another_host", [False, True])
def test_nothing_is_sent_to_a_server_with_a_bad_certificate(small_model, monkeypatch, scheme, is_for_another_host):
    make_certificate("DNS:another.test" if is_for_another_host else "IP:127.0.0.1")
    if is_for_another_host:
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    monkeypatch.setenv("TERCEL_TRUSTED_CAMERAS", "another.test")
    with recorder() as (inner, requests), tls_proxy(inner) as port:
        error = refusal(small_model, f"{scheme}://me:hunter2@127.0.0.1:{port}/app/live")
    assert "certificate is not trusted" in error
    assert "hunter2" not in error
    assert not any(requests)


@pytest.mark.parametrize("scheme", ["rtsps", "rtmps", "https"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_with_any_ffmpeg_another_hosts_certificate_is_refused(small_model, monkeypatch, scheme, host):
    make_certificate("DNS:another.test")
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    with recorder() as (inner, requests), tls_proxy(inner) as port:
        assert "certificate" in refusal(small_model, f"{scheme}://me:hunter2@{host}:{port}/app/live")
    assert not any(requests)


@pytest.mark.parametrize(
    ("variable", "value"),
    [("SSL_CERT_FILE", "cert.pem"), ("CURL_CA_BUNDLE", "cert.pem"), ("TERCEL_TRUSTED_CAMERAS", "door.test,127.0.0.1")],
)
def test_an_rtsps_camera_is_read_once_it_is_trusted(small_model, monkeypatch, variable, value):
    make_certificate()
    monkeypatch.setenv(variable, value)
    with (
        rtsp_camera(inner := free_port()),
        tls_proxy(inner) as port,
        Watch(model=small_model, source=f"rtsps://127.0.0.1:{port}/live") as run,
    ):
        assert run.next(count=3)["width"] == 64


def test_rtsps_is_not_redirected_to_rtsp(small_model, monkeypatch):
    make_certificate()
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    with recorder() as (plain, requests):
        moved = f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: rtsp://127.0.0.1:{plain}/live\r\n\r\n".encode()
        with recorder(moved) as (inner, _), tls_proxy(inner) as port:
            assert "to a plain one" in refusal(small_model, f"rtsps://127.0.0.1:{port}/live")
    assert not any(requests)


@pytest.mark.parametrize("step", ["playlist", "segment", "redirected segment"])
def test_https_never_leads_to_plain_http(small_model, https, step):
    with recorder() as (port, requests):
        plain = f"http://127.0.0.1:{port}"
        segment = f"{plain}/list0.ts" if step == "segment" else f"/to/{plain}/list0.ts"
        Path("list.m3u8").write_text(Path("list.m3u8").read_text().replace("list0.ts", segment))
        url = f"{https}/to/{plain}/list.m3u8" if step == "playlist" else f"{https}/list.m3u8"
        assert "to a plain one" in refusal(small_model, url)
    assert not any(requests)


def test_an_encrypted_playlist_may_be_redirected_within_https(small_model, https):
    Path("key").write_bytes(bytes(16))
    Path("key.txt").write_text("key\nkey\n")
    ffmpeg("-i", "list.m3u8", "-c", "copy", "-hls_key_info_file", "key.txt", "locked.m3u8")
    assert count_frames(small_model, f"{https}/to/{https}/locked.m3u8") == 20


def excuse_the_leak_of_ffmpegs_tunnel(monkeypatch):
    """Its httpproxy protocol never frees two strings, of 5 bytes in all. Only a sanitized build reads this."""
    Path("leaks.supp").write_text((ROOT / "tests/support/leaks.supp").read_text() + "leak:libavutil\n")
    monkeypatch.setenv("LSAN_OPTIONS", "suppressions=leaks.supp:print_suppressions=0")


@pytest.mark.parametrize(
    ("variables", "is_redirected", "is_used"),
    [
        ({"https_proxy": "http://{}"}, False, True),
        ({"HTTPS_PROXY": "{}", "no_proxy": "10.0.0.0/8,.example.test"}, False, True),
        ({"https_proxy": "http://{}"}, True, True),
        ({"https_proxy": "http://{}", "NO_PROXY": "127.0.0.1"}, False, False),
        ({"all_proxy": "http://{}", "no_proxy": "127.0.0.0/8"}, False, False),
        ({"http_proxy": "http://{}"}, False, False),
    ],
)
def test_https_goes_through_its_own_proxy(small_model, server, https, monkeypatch, variables, is_redirected, is_used):
    if is_used:
        excuse_the_leak_of_ffmpegs_tunnel(monkeypatch)
    target = https.removeprefix("https://")
    tunnels = []

    def tunnel(client):
        tunnels.append(client.recv(4096).split()[:2])
        with socket.create_connection(("127.0.0.1", int(target.partition(":")[2]))) as inner:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            relay(client, inner)

    with tcp_server(tunnel) as port:
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(f"127.0.0.1:{port}"))
        assert count_frames(small_model, f"{server}/to/" * is_redirected + f"{https}/list.m3u8") == 20
    assert tunnels == [[b"CONNECT", target.encode()]] * 3 * is_used  # The playlist, and its two segments.


def test_a_proxy_that_ffmpeg_cannot_use_is_not_gone_round(small_model, monkeypatch):
    with recorder() as (port, requests):
        monkeypatch.setenv("https_proxy", f"socks5://me:hunter2@127.0.0.1:{port}")
        error = refusal(small_model, f"https://127.0.0.1:{port}/live")
    assert "only through an http proxy" in error
    assert "hunter2" not in error
    assert not requests
