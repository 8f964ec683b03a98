"""Downloads, against a hub that the test serves on loopback."""

from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

from bureau.files.errors import BureauError
from bureau.models import hub
from hubs import COMMIT, as_the_hub

WEIGHTS = bytes(range(256)) * 256


@pytest.fixture
def server(tmp_path, monkeypatch):
    with as_the_hub({"m.gguf": WEIGHTS}, tmp_path, monkeypatch) as server:
        yield server


@pytest.fixture
def download(server, tmp_path):
    def download(revision="main", repo="owner/model"):
        return hub.download(repo, revision, "m.gguf", tmp_path / "model").read_bytes()

    return download


def test_a_download_goes_on_for_as_long_as_bytes_arrive(server, download, monkeypatch, capsys):
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1024)
    server.garble = lambda data: data[:4096]
    assert download() == WEIGHTS and len(server.transfers) == 16
    assert "m.gguf: 100%" in capsys.readouterr().err


def test_a_failed_or_killed_download_leaves_nothing_behind(server, download, tmp_path):
    (tmp_path / "model/.download").mkdir(parents=True)
    (tmp_path / "model/.download/killed.incomplete").touch()
    server.garble = lambda data: b""
    with pytest.raises(BureauError, match=r"cannot download m\.gguf of owner/model"):
        download()
    assert not list((tmp_path / "model").iterdir())


def test_a_damaged_download_is_refused_and_a_mirrors_tag_is_no_checksum(server, download):
    server.garble = lambda data: data[::-1]
    with pytest.raises(BureauError, match="arrived damaged"):
        download()
    server.garble, server.is_mirror = bytes, True
    assert download() == WEIGHTS


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (401, "GatedRepo", "is gated. Accept"),
        (401, "RepoNotFound", "no such repository"),
        (404, "RevisionNotFound", "no such revision"),
        (404, "EntryNotFound", "no such file"),
        (404, "", "no such file"),
        (403, "", r"HTTP 403\). Check the names"),
        (503, "", r"HTTP 503\). Run again later"),
    ],
)
def test_each_refusal_has_its_own_advice(server, download, status, code, cause):
    server.refusals = [(status, {"X-Error-Code": code})] * 9
    with pytest.raises(BureauError, match=cause) as refusal:
        download()
    assert isinstance(refusal.value, hub.NotOnHubError) == (cause == "no such file")


def test_a_name_that_the_hub_cannot_have_is_one_message(download):
    with pytest.raises(BureauError, match=r"cannot download m\.gguf of a/b/c"):
        download(repo="a/b/c")


def test_the_hubs_rate_limit_is_waited_for(server, download):
    server.refusals = [(429, {"RateLimit": '"resolvers";r=0;t=40'})] * 2
    assert download() == WEIGHTS and 40 <= max(server.waits) < 45


@pytest.mark.parametrize(
    ("revision", "is_offline"), [("main", False), ("main", True), (COMMIT, False)]
)
def test_a_file_in_the_hubs_own_cache_is_not_fetched_again(
    server, download, monkeypatch, revision, is_offline
):
    cached = hf_hub_download("owner/model", "m.gguf")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_offline)
    assert download(revision) == WEIGHTS and len(server.transfers) == 1
    assert Path(cached).read_bytes() == WEIGHTS


@pytest.mark.parametrize("revision", ["main", COMMIT])
def test_a_damaged_file_in_that_cache_is_passed_over(server, download, revision):
    Path(hf_hub_download("owner/model", "m.gguf")).write_bytes(WEIGHTS[::-1])
    assert download(revision) == WEIGHTS


def test_offline_a_missing_file_names_the_variable(server, download, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(BureauError, match="HF_HUB_OFFLINE is set"):
        download()
    assert not server.transfers
