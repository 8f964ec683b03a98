"""What earlier releases stored still opens. Add a sample for a new format; never remake one."""

import shutil
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import bureau
from bureau.cli.job_file import read_overlay
from bureau.cli.main import main
from bureau.files.records import read_records
from bureau.jobs.discovery.proposal import Proposal, members_of, proposal_beside
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.store import Store
from bureau.jobs.output.written import read_written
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
WITH_RECEIPTS = (JOB, CLASSIFIED, EXTRACTED, ROUNDS, TAUGHT, LISTS, "study", "calibrated")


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


def job_in(work):
    return job_of(load_settings(read_overlay(work / "job.yaml"), [work / "job.yaml"]))


def test_a_job_file_and_its_corrections_open(sample):
    inputs = load_inputs(store := Store.read(job_in(sample / JOB)), True)
    assert store.settled.labels == {inputs.rows[1]["id"]: "no"}


def test_a_ledger_and_a_learner_open(sample):
    results, store = sample / ROUNDS / "results", Store.read(job_in(sample / ROUNDS))
    [audit] = store.audits.values()
    assert Counter(each.audit for each in store.labels()) == {"": 30, audit.id: 19}
    assert audit.outcome == "passed"
    assert load_learner(results / "job_fit/learner.npz").state["duals"].shape == (33, 3)
    assert list(bureau.load(results).predict("I was charged twice").answer) == ["billing"]


def test_a_ledger_of_format_2_opens(sample):
    job = job_in(sample / "store/out.csv.bureau")
    load_inputs(store := Store.read(job), False)
    assert Counter(each.origin for each in store.labels()) == {"gold": 100, "batch": 5}
    assert (len(store.settled.labels), len(store.settled.conflicts)) == (3, 1)
    [audit] = store.audits.values()
    assert (audit.outcome, audit.size, len(audit.draws)) == ("passed", 110, 50)
    assert len(read_written(Path(job.work)).answers) == 160


def test_a_proposal_and_edited_labels_open(sample):
    proposal = Proposal.read(proposal_beside(path := sample / "edited/labels.yaml")).edited(path)
    assert [each.rows for each in proposal.groups] == [25, 19, 16]
    # The first command is repeated, so the edits must come from the ledger.
    store = Store.read(replace(job_in(sample / "edited/out.csv.bureau"), labels=proposal.labels()))
    assert store.label_set["second"] == "described again"
    assert Counter(store.settled.labels.values())["second"] == 2
    members = members_of(store, ["first", "second"])
    assert list(members.values()) == [each.members for each in proposal.groups[:2]]


def test_a_labelled_document_and_its_table_open(sample):
    inputs = load_inputs(store := Store.read(job_in(sample / "documents/out.csv.bureau")), True)
    label = store.settled.labels[inputs.rows[0]["id"]]
    assert (label["total"], len(label["items"])) == ("1016.86", 3)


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
        (CLASSIFIED, "1", "The learned tier's uncalibrated scores"),
        (ROUNDS, "1", "Step 0-learned"),
        (EXTRACTED, "1", "Step 0-learned"),
        (TAUGHT, "1", "Label by the names"),
        (LISTS, "2", "Sections read for fees"),
    ],
)
def test_stored_results_are_explained(sample, capsys, folder, name, shown):
    assert main(["explain", name, str(sample / folder)]) == 0
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize("folder", WITH_RECEIPTS)
def test_stored_receipts_are_checked_by_their_hashes_and_runs_open(sample, capsys, folder):
    stored = Stored(sample / folder / "results")
    assert not main(["verify", str(stored.folder)])
    assert "only their hashes were checked" in capsys.readouterr().out
    weights = stored.runs()[0]["weights"].values()
    # A job's report is only ever made from the results of the same release.
    assert stored.is_job() or all(each in render(stored) for each in weights)


def test_an_edit_to_an_earlier_releases_file_is_found(sample, tmp_path):
    results = shutil.copytree(sample / "study" / "results", tmp_path / "results")
    with (results / "table3.csv").open("a") as table:
        table.write("P9,30")
    assert list(verify_files(Stored(results), False).faults) == ["table3.csv"]
