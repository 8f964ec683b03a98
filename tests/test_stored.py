"""What earlier releases stored still opens. Add a sample for a new format; never remake one."""

import re
import zipfile
from pathlib import Path

import pytest

import bureau
from bureau.cli.job_file import read_overlay
from bureau.cli.main import main
from bureau.files.records import read_record, read_records
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.store import Ledger, read_events
from bureau.models.cache import KEY_LENGTH, is_sound
from bureau.models.learners.saving import load_learner
from bureau.models.pruning import segments
from bureau.report.page.assembly import render
from bureau.report.stored import Stored
from bureau.workflow.job_plan import job_of
from bureau.workflow.settings import load_settings
from bureau.workflow.verify.replay import verify_files

JOB, OLDER_JOB = (f"{name}/out.csv.bureau" for name in ("job", "job-without-receipts"))
CLASSIFIED, EXTRACTED = (f"{name}/out.csv.bureau" for name in ("classify", "extract"))
ROUNDS, TAUGHT, LISTS = (f"{name}/out.csv.bureau" for name in ("rounds", "taught", "lists"))
# The files that today's code makes otherwise. Any other must come out as it was stored.
CHANGED = {
    JOB: set(),
    CLASSIFIED: set(),
    "study": set(),
    TAUGHT: set(),
    LISTS: set(),
    # A learner of few labels now has a lower sharpness in rounds.
    ROUNDS: {"job_fit/learner.npz", "job_fit/decisions.jsonl"},
    # Amounts are now read by one parser, and each field has a confidence and a column for it.
    EXTRACTED: {"job/summary.json"},
    "calibrated": {
        "policies/P4/1-answer/shard-0/requests.jsonl",
        "policies/fast/2-answer/shard-0/requests.jsonl",
        "policies/fast/2-answer/shard-0/decisions.jsonl",
    },
}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for path in Path(__file__).parent.glob("stored-*.zip"):
        zipfile.ZipFile(path).extractall(folder)
    # As if the user's files were still where the runs found them.
    for path in [*folder.rglob("job.yaml"), *folder.glob("**/provenance/jobs/**/*.json")]:
        path.write_text(path.read_text().replace("/srv/example", str(folder)))
    return folder


def test_every_record_opens_and_the_cache_has_every_reply(sample):
    assert len(read_records(*sample.glob("**/results/**/*.json*"))) > 80
    lines = [x for s in segments(sample / "cache") for x in s.path.read_bytes().splitlines()]
    replies = read_records(*sample.rglob("replies.jsonl"))
    replies += [
        r for note in read_records(*sample.rglob("sections.jsonl")) for r in note["rankings"]
    ]
    assert {x[:KEY_LENGTH].decode() for x in lines if is_sound(x)} == {r["key"] for r in replies}


def test_a_job_file_and_its_corrections_open(sample):
    path = sample / JOB / "job.yaml"
    intake = load_inputs(job_of(load_settings(read_overlay(path), [path])), True)
    assert intake.given == [{"row": 1, "gold": "no"}]


def test_a_ledger_and_a_learner_open(sample):
    results = sample / ROUNDS / "results"
    file = read_record(results / "job_fit/tuning.json")["file"]
    ledger = Ledger(read_events(sample / ROUNDS / "ledger.jsonl"), file)
    assert (len(ledger.fitting()), len(ledger.audited), ledger.has_passed) == (30, 19, True)
    assert load_learner(results / "job_fit/learner.npz").state["duals"].shape == (33, 3)
    assert list(bureau.load(results).predict("I was charged twice").answer) == ["billing"]


def test_a_taught_learner_opens(sample):
    with pytest.warns(UserWarning, match="too few labels"):
        predictor = bureau.load(sample / TAUGHT)
    assert list(predictor.predict("I was charged twice").answer) == ["billing"]


@pytest.mark.parametrize(
    ("folder", "name", "shown"),
    [
        (JOB, "T-3", "Prompt to smollm2-135m"),
        (OLDER_JOB, "3", "Prompt to smollm2-135m"),
        ("study", "dev-t1", "Prompt to smollm2-135m"),
        ("calibrated", "t1", "calibrated probability"),
        (CLASSIFIED, "1", "The learned tier's probabilities"),
        (ROUNDS, "1", "Step 0-learned"),
        (EXTRACTED, "1", "Step 0-learned"),
        (TAUGHT, "1", "Label by the names"),
        (LISTS, "2", "Sections read for fees"),
    ],
)
def test_stored_results_are_explained(sample, capsys, folder, name, shown):
    assert main(["explain", name, str(sample / folder)]) == 0
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize("folder", CHANGED)
def test_stored_receipts_and_runs_open(sample, folder):
    stored = Stored(sample / folder / "results")
    findings = verify_files(stored, False)
    assert findings.recomputed > 5 and findings.faults.keys() == CHANGED[folder]
    differs = r"(line \d+ )?is not (what|the learner that) its sources give; another release .*"
    assert all(re.fullmatch(differs, fault) for fault in findings.faults.values())
    page = render(stored)
    assert all(each in page for each in stored.runs()[0]["weights"].values())


def test_a_replay_that_breaks_is_not_counted_or_put_down_to_another_release(sample, monkeypatch):
    stored = Stored(sample / "study" / "results")
    whole = verify_files(stored, False)
    monkeypatch.setattr("bureau.workflow.rules.conclude_policy.run", lambda: None)
    broken = verify_files(stored, False)
    cause = broken.faults["policies/P3/answers.jsonl"]
    assert broken.recomputed == whole.recomputed - 1
    assert cause.startswith("cannot be made again") and "another release" not in cause
