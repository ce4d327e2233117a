"""Pictures and videos at URLs."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from support import stubs, tls
from support.programs import make_video, predict, tercel


@pytest.fixture
def photo():
    return stubs.picture("a.jpg", (64, 64)).read_bytes()


def test_no_value_is_shown_and_each_line_names_its_entry(site, small_model, photo):
    paths = ["/get?jwt=zebra-secret", "/get?jwt=apple-secret", "/gone.jpg?code=mango-secret"]
    site.files = dict.fromkeys(paths[:2], photo)
    Path("list.txt").write_text("".join(f"{site.url}{path}\n" for path in paths))
    for jsonl in ("-", "out.jsonl"):
        run = tercel("predict", model=small_model, source="list.txt", jsonl=jsonl, save=True, status=1)
        lines = list(map(json.loads, (run.stdout if jsonl == "-" else Path(jsonl).read_text()).splitlines()))
        assert [(line["entry"], "error" in line) for line in lines] == [(2, False), (1, False), (3, True)]
        assert len({line["path"] for line in lines}) == 3
        written = run.stdout + run.stderr + json.dumps(lines) + str(list(Path("runs").rglob("*")))
        assert "secret" not in written
        assert hashlib.sha256(f"{site.url}{paths[0]}".encode()).hexdigest()[:8] not in written
    assert "secret" not in Path(".out.jsonl.job").read_text()


@pytest.mark.parametrize("has_length", [True, False])
def test_a_link_without_a_suffix_is_asked_for_once(site, small_model, photo, has_length):
    site.states_length = has_length
    site.files = {"/photo": photo, **{f"/{kind}": make_video(f"a.{kind}", 9).read_bytes() for kind in ("mp4", "ts")}}
    lines = predict(model=small_model, source=[site.url + path for path in site.files])
    assert [line.get("frame") for line in lines] == [None, *range(1, 10), *range(1, 10)]
    assert not any("arrival" in line for line in lines)
    assert [path for path, _ in site.requests] == list(site.files)


def test_a_link_without_a_suffix_goes_through_the_proxy(site, small_model, photo, monkeypatch):
    site.files["http://pictures.invalid/photo"] = photo
    monkeypatch.setenv("http_proxy", site.url)
    assert len(predict(model=small_model, source="http://pictures.invalid/photo")[0]["results"]) == 1
    assert len(site.requests) == 1


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE"])
def test_https_trusts_the_named_certificates_and_stays_https(site, small_model, photo, monkeypatch, variable):
    site.files["/a.jpg"] = photo
    site.redirects["/moved.jpg"] = site.url + "/a.jpg"
    tls.make_certificate()
    for name in ("SSL_CERT_FILE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    with tls.tls_proxy(int(site.url.rpartition(":")[2])) as port:

        def line(name, status=0):
            return predict(model=small_model, source=f"https://127.0.0.1:{port}/{name}", status=status)[0]

        assert "certificate" in line("a.jpg", 1)["error"]
        monkeypatch.setenv(variable, os.fspath(Path("cert.pem").resolve()))
        assert len(line("a.jpg")["results"]) == 1
        assert "redirects from https" in line("moved.jpg", 1)["error"]
    assert site.sent == ["/a.jpg"]
