import hashlib
import json
import os
import shutil
import time
import urllib.parse
from pathlib import Path

import onnx
import pytest

from support import checkpoints as pt
from support import transformers
from support.exports import export
from support.programs import predict, tercel


def publish(site, revision="main"):
    """Moves the folder "repo" to the Hub, as me/model."""
    names = [file.relative_to("repo").as_posix() for file in Path("repo").rglob("*") if file.is_file()]
    site.files = {
        f"/me/model/resolve/{revision}/{urllib.parse.quote(name)}": Path("repo", name).read_bytes() for name in names
    }
    listing = "/api/models/me/model" + ("" if revision == "main" else f"/revision/{revision}")
    site.files[listing] = json.dumps({"siblings": [{"rfilename": name} for name in names]}).encode()
    shutil.rmtree("repo")


def names(model, scene):
    return [name for name, _ in pt.boxes(predict(model=model, source=scene)[0])]


def refusal(model, scene):
    return tercel("predict", model=model, source=scene, status=2).stderr


def test_a_transformers_model_is_fetched_once_and_then_works_offline(site, scene, monkeypatch):
    transformers.detr("repo")
    publish(site)
    assert names("hf://me/model", scene) == names("hf://me/model/model.safetensors", scene) == ["blue"]
    assert len(site.sent) == 3

    site.faults = [503]
    assert "the cache's copy of me/model is used" in tercel("predict", model="hf://me/model", source=scene).stderr
    site.files = dict.fromkeys(site.files, b"<!DOCTYPE html>Log in")
    assert "the reply is a web page" in tercel("predict", model="hf://me/model", source=scene).stderr
    monkeypatch.setenv("HF_HUB_OFFLINE", "true")
    site.requests.clear()
    assert names("hf://me/model", scene) == ["blue"]
    assert "not in the cache, and HF_HUB_OFFLINE asks for offline mode" in refusal("hf://me/other", scene)
    assert site.requests == []


def test_a_file_of_any_format_comes_with_what_it_needs(site, scene):
    checkpoint = pt.checkpoint("repo/weights/my best #1.pt")
    export(checkpoint, "repo/a_openvino_model", format="openvino")
    onnx.save(onnx.load(export(checkpoint)), "repo/weights/a.onnx", save_as_external_data=True, location="a.data")
    publish(site, "v2")
    for file in ("weights/my best #1.pt", "weights/a.onnx", "a_openvino_model/"):
        assert names(f"hf://me/model@v2/{file}", scene) == ["red", "blue"]
    assert "it holds 3 models, so add one of these to its name: a_openvino_model/" in refusal("hf://me/model@v2", scene)
    assert "Did you mean 'weights/a.onnx'" in refusal("hf://me/model@v2/weights/b.onnx", scene)


def test_the_only_model_is_found_and_follows_its_changes(site, scene):
    for labels in (["red", "blue"], ["rot", "blau"]):
        pt.checkpoint("repo/best.pt", names=labels)
        Path("repo/config.json").write_text('{"input_size": 640}')
        publish(site)
        assert names("hf://me/model", scene) == labels


def test_the_token_goes_to_the_hub_alone(site, other_site, scene, monkeypatch):
    other_site.files["/blob"] = pt.checkpoint().read_bytes()
    site.redirects["/me/model/resolve/main/best.pt"] = other_site.url + "/blob"
    site.token = "hf_secret"
    assert "HF_TOKEN is not set" in refusal("hf://me/model/best.pt", scene)
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert "hf_wrong" not in refusal("hf://me/model/best.pt", scene)
    monkeypatch.setenv("HF_TOKEN", "hf_secret\n")
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]
    assert other_site.requests == [("/blob", None)]


def test_the_token_of_a_login_is_used_unless_that_is_switched_off(site, scene, monkeypatch):
    pt.checkpoint("repo/best.pt")
    publish(site)
    site.token = "hf_secret"
    Path("token").write_text("hf_secret\n")
    monkeypatch.setenv("HF_HOME", ".")
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    assert "status 401" in refusal("hf://me/model/best.pt", scene)
    monkeypatch.delenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]


def test_only_the_hubs_own_word_removes_a_copy(site, scene):
    pt.checkpoint("repo/best.pt")
    publish(site)
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]
    for status in (401, 403):
        site.faults = [status]
        assert f"status {status}: the repository does not exist, or it is private" in refusal(
            "hf://me/model/best.pt", scene
        )
    site.faults = [404]
    assert "the cache's copy" in tercel("predict", model="hf://me/model/best.pt", source=scene).stderr
    del site.files["/me/model/resolve/main/best.pt"]
    assert "has no best.pt" in refusal("hf://me/model/best.pt", scene)


def test_files_of_two_commits_are_not_put_together(site, scene, monkeypatch):
    transformers.detr("repo")
    publish(site)
    assert names("hf://me/model", scene) == ["blue"]
    site.files["/me/model/resolve/main/config.json"] += b" "
    site.redirects["/me/model/resolve/main/model.safetensors"] = "/me/model/resolve/main/model.safetensors"
    assert "is not in the cache" in refusal("hf://me/model", scene)
    site.redirects.clear()
    site.sent.clear()
    assert (names("hf://me/model", scene), site.sent) == (["blue"], [])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert names("hf://me/model", scene) == ["blue"]


@pytest.mark.parametrize("revision", ["refs/pr/3", "refs%2Fpr%2F3"])
def test_a_revision_may_have_slashes(site, scene, revision):
    pt.checkpoint("repo/best.pt")
    publish(site, "refs%2Fpr%2F3")
    for file in ("", "/best.pt"):
        assert names(f"hf://me/model@{revision}{file}", scene) == ["red", "blue"]


def test_weights_of_an_unknown_architecture_are_not_fetched(site, scene):
    transformers.save("repo", {"model_type": "bert"}, {}, {})
    publish(site)
    assert "its architecture is 'bert'" in refusal("hf://me/model", scene)
    assert not any(path.endswith(".safetensors") for path in site.sent)


def test_a_failed_download_leaves_nothing_in_the_cache(site, scene):
    pt.checkpoint("repo/best.pt")
    publish(site)
    site.faults = ["cut"] * 4
    assert "hf://me/model/best.pt: " in refusal("hf://me/model/best.pt", scene)
    assert not any(path.is_file() for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*"))


@pytest.mark.parametrize("location", ["hf://me", "hf://me/../x", "hf://me/model@../x.pt", "hf://me/model/../../x.pt"])
def test_no_name_leads_out_of_the_cache(site, scene, location):
    assert "expected hf://OWNER/NAME" in refusal(location, scene)
    site.files["/api/models/me/model"] = b'{"siblings": [{"rfilename": "../../x.pt"}]}'
    assert "is not the name of a file" in refusal("hf://me/model", scene)


def git_digest(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def publish_with_versions(site, commit):
    """As the Hub does: HEAD names the commit and the digest. The files are there only under that commit."""
    publish(site, commit)
    site.head_answers = {}
    for path, content in site.files.items():
        if path.endswith(".safetensors"):
            answer = 302, {"X-Linked-ETag": f'"{hashlib.sha256(content).hexdigest()}"', "ETag": '"of the redirect"'}
        else:
            answer = 200, {"ETag": f'"{git_digest(content)}"'}
        answer[1]["X-Repo-Commit"] = commit
        site.head_answers |= {path: answer, path.replace(commit, "main"): answer}


def test_all_files_come_from_one_commit_and_once_though_only_head_names_them(site, scene):
    transformers.detr("repo")
    publish_with_versions(site, "c" * 40)
    assert names("hf://me/model", scene) == names("hf://models/me/model", scene) == ["blue"]
    assert [path.split("/")[4] for path, _ in site.requests] == ["c" * 40] * 3


@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
def test_a_download_is_held_against_its_digest(site, scene, file):
    transformers.detr("repo")
    publish_with_versions(site, "c" * 40)
    site.files[f"/me/model/resolve/{'c' * 40}/{file}"] += b" "
    assert f"what came for {file} does not have the digest" in refusal("hf://me/model", scene)
    assert not list(Path(os.environ["XDG_CACHE_HOME"]).rglob(file))


def test_the_token_never_crosses_a_network_in_the_clear(site, other_site, scene, monkeypatch):
    site.files["/me/model/resolve/main/best.pt"] = pt.checkpoint().read_bytes()
    site.token = other_site.token = "hf_secret"
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setenv("http_proxy", other_site.url)
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]
    assert other_site.requests == []
    monkeypatch.setenv("HF_ENDPOINT", "http://mirror.invalid")
    assert "a token is sent only over https" in refusal("hf://me/other/best.pt", scene)
    assert other_site.requests == [("http://mirror.invalid/me/other/resolve/main/best.pt", None)]


def test_an_expired_login_does_not_block_a_public_model(site, scene, monkeypatch):
    site.files["/me/model/resolve/main/best.pt"] = pt.checkpoint().read_bytes()
    site.faults = [401]
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]
    assert [token for _, token in site.requests] == ["Bearer hf_expired", None]


def test_a_used_up_quota_is_waited_for(site, scene, monkeypatch):
    site.files["/me/model/resolve/main/best.pt"] = pt.checkpoint().read_bytes()
    site.faults = [{"RateLimit": '"api";r=9;t=200, "resolvers";r=0;t=2'}]
    monkeypatch.setenv("TERCEL_MAX_STALL_SECONDS", "1")
    start = time.monotonic()
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]
    assert time.monotonic() - start >= 2


def test_ultralytics_offline_switch_holds_for_the_hub_too(site, scene, monkeypatch):
    monkeypatch.setenv("YOLO_OFFLINE", "1")
    assert "YOLO_OFFLINE asks for offline mode" in refusal("hf://me/model/best.pt", scene)
    assert site.requests == []


def test_a_repository_that_the_token_no_longer_sees_does_not_run_from_the_cache(site, scene):
    site.files["/me/model/resolve/main/best.pt"] = pt.checkpoint().read_bytes()
    assert names("hf://me/model/best.pt", scene) == ["red", "blue"]
    site.head_answers = {"/me/model/resolve/main/best.pt": (404, {"X-Error-Code": "RepoNotFound"})}
    assert "does not exist, or it is private" in refusal("hf://me/model/best.pt", scene)


def test_a_renamed_repository_is_fetched_once(site, scene):
    old, new = "/me/model/resolve/main/best.pt", "/me/renamed/resolve/main/best.pt"
    site.files[new] = pt.checkpoint().read_bytes()
    site.redirects[old] = new
    site.head_answers = {old: (307, {"Location": new}), new: (200, {"ETag": '"first"'})}
    assert names("hf://me/model/best.pt", scene) == names("hf://me/model/best.pt", scene) == ["red", "blue"]
    assert site.sent == [new]
