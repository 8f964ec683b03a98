"""Work folders that earlier releases made run again, with every label and their promise.

`upgraded-1.zip` has real ones, without the files that a run makes again. `certified-355bffd` is of
that release, and the others of c0e07c2. Both certified jobs were last run with three corrections.
"""

import shutil
import zipfile
from pathlib import Path

import pytest

from bureau.files.records import read_record
from bureau.jobs.labels.ledger import read_events
from bureau.jobs.labels.store import Store
from bureau.jobs.spec import Job
from tickets import Desk, load, save


@pytest.fixture
def folders(tmp_path):
    """They are not where they were made, so each is a moved folder too."""
    zipfile.ZipFile(Path(__file__).with_name("upgraded-1.zip")).extractall(tmp_path)
    return tmp_path


def verdicts(folder):
    return [(row["answer"], row["status"]) for row in load(folder / "out.csv")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "has_results"),
    [("audited", True), ("audited", False), ("certified", True), ("certified-355bffd", True)],
)
def test_a_work_folder_keeps_its_labels_and_its_promise(folders, name, has_results):
    desk, results = Desk(folders / name), folders / name / "out.csv.bureau/results"
    before = verdicts(desk.path)
    if not has_results:
        shutil.rmtree(results)
    for _ in range(2):
        said = desk.run("run", "out.csv.bureau/job.yaml")
        assert verdicts(desk.path) == before and read_record(results / "promise.json")["promised"]
        assert "kept as" not in said or not has_results
        shutil.rmtree(results)


@pytest.mark.slow
def test_a_batch_of_an_earlier_release_is_known_and_changes_nothing(folders):
    desk, job = Desk(folders / "audited"), Job("classify", "", "")
    label = Store(job, read_events(desk.path / "out.csv.bureau/ledger.jsonl")).labels()[0]
    save(desk.path / "old.csv", [{"text": label.text, "label": label.label, "bureau_id": label.id}])
    said = desk.run("label", "out.csv", "--import", "old.csv")
    assert "imported before" in said and "Promised" in said


def test_a_ledger_of_format_1_keeps_its_undoing_and_its_spent_risk(tmp_path):
    label = '"event": "label", "text": "t", "drawn": "doubt", "role": "fits"'
    lines = [
        '"event": "begin", "question": ["classify", "", [], {}], "labels": []',
        '"event": "test", "passed": false, "risk": 0.04',
        f'{label}, "id": "1", "label": "a"',
        f'{label}, "id": "1", "label": "b"',
        f'{label}, "id": "2", "label": "a"',
        '"event": "undo", "id": "2"',
        '"event": "audit", "answers": "", "seed": "", "shares_wrong": [0], "risk": 0.006',
        '"event": "close", "cause": "failed", "risk": 0.006',
    ]
    (tmp_path / "ledger").write_text("".join(f'{{{x}, "time": "", "format": 1}}\n' for x in lines))
    store = Store(Job("classify", "", ""), read_events(tmp_path / "ledger"))
    assert store.settled.labels == {"1": "b"}
    assert [(x.outcome, x.risk) for x in store.audits.values()] == [
        ("failed", 0.04),
        ("failed", 0.006),
    ]
