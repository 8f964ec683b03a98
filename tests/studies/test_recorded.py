"""The recorded run: its file, and a fresh run beside it. test_base_install.py replays it."""

import lzma
import re
from dataclasses import replace

import pandas as pd
import pytest

from bureau.files.errors import BureauError
from bureau.models.recording import SHIPPED, read_recording, write_recording
from bureau.models.request import Request
from bureau.studies.policies.differences import compare
from bureau.workflow.settings import load_settings

CARD = {"name": "m", "source": {"repo": "a/m"}, "sha256": "1", "path": "/home/someone/m.gguf"}


def exchange(task, text="", **scores):
    request = Request([{"role": "user", "content": task}], id=task, part="answer")
    return request, {"model": "m", "key": task, "text": text, "logprobs": scores}


@pytest.fixture
def recording(tmp_path):
    said = [exchange("same", "x"), exchange("text", "x")]
    said += [exchange(task, A=-0.6, B=-0.8) for task in ("option", "rounded")]
    write_recording(path := tmp_path / "recorded.xz", {}, [CARD], said)
    return read_recording(path)


def test_a_fresh_run_names_the_tasks_whose_replies_differ(recording, tmp_path):
    fresh = [exchange("same", "x"), exchange("text", "y"), exchange("new", "z")]
    fresh += [exchange("option", A=-0.8, B=-0.6), exchange("rounded", A=-0.5, B=-0.9)]
    lines = compare(recording, [CARD | {"sha256": "2"}], fresh * 2, table := tmp_path / "t.csv")
    assert lines[:3] == [
        "2 of 4 replies differ from the recorded ones, on the tasks option, text.",
        "1 more differ in their probabilities alone.",
        "The weights of m are not the recorded ones.",
    ]
    assert list(pd.read_csv(table).fresh) == ["y", "B", "A"]
    assert not compare(recording, [CARD | {"source": {"repo": "b/m"}}], fresh, table)
    assert not table.exists()


def test_a_replay_answers_only_what_was_recorded(recording):
    request, _ = exchange("same")
    assert recording.reply_to("m", replace(request, id="renamed"))["text"] == "x"
    with pytest.raises(BureauError, match="did not ask this about task same"):
        recording.reply_to("m", replace(request, max_tokens=5))
    with pytest.raises(BureauError, match="is not the model of the recorded run"):
        recording.card("m", {"repo": "b/m"})
    assert "path" not in recording.card("m", CARD["source"])


def test_a_replay_has_a_folder_of_its_own():
    assert load_settings({"recorded": True, "results": "out"}, [])["results"] == "out/recorded"


def test_the_shipped_recording_has_its_provenance_and_no_path():
    shipped = read_recording()
    assert {"started", "hardware", "versions", "inputs"} <= shipped.provenance.keys()
    assert all(len(card["sha256"]) == 64 for card in shipped.cards.values())
    assert not re.search(r'"/(home|root|tmp|work)/', lzma.decompress(SHIPPED.read_bytes()).decode())
