"""What earlier releases stored still opens. Add a sample for a new format; never remake one."""

import zipfile
from pathlib import Path

import pytest

from bureau.audit.stored import Stored
from bureau.cli.job_file import read_overlay
from bureau.cli.main import main
from bureau.engine.cache import KEY_LENGTH, is_sound
from bureau.engine.pruning import segments
from bureau.files.records import read_records
from bureau.page.assembly import render
from bureau.userjobs.intake import take_in
from bureau.verify.replay import verify_files
from bureau.workflow.job_plan import job_of
from bureau.workflow.settings import load_settings

JOB, OLDER_JOB = (f"{name}/out.csv.bureau" for name in ("job", "job-without-receipts"))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    zipfile.ZipFile(Path(__file__).with_name("stored-1.zip")).extractall(folder)
    return folder


def test_every_record_opens_and_the_cache_has_every_reply(sample):
    assert len(read_records(*sample.glob("**/results/**/*.json*"))) > 80
    lines = [x for s in segments(sample / "cache") for x in s.path.read_bytes().splitlines()]
    replies = read_records(*sample.rglob("replies.jsonl"))
    assert {x[:KEY_LENGTH].decode() for x in lines if is_sound(x)} == {r["key"] for r in replies}


def test_a_job_file_and_its_corrections_open(sample):
    path = sample / JOB / "job.yaml"
    path.write_text(path.read_text().replace("/srv/example", str(sample)))
    intake = take_in(job_of(load_settings(read_overlay(path), [path])), True)
    assert intake.given == [{"row": 1, "gold": "no"}]


@pytest.mark.parametrize(("folder", "name"), [(JOB, "T-3"), (OLDER_JOB, "3"), ("study", "dev-t1")])
def test_stored_results_are_explained(sample, capsys, folder, name):
    assert main(["explain", name, str(sample / folder)]) == 0
    assert "Prompt to smollm2-135m" in capsys.readouterr().out


@pytest.mark.parametrize("folder", [JOB, "study"])
def test_stored_receipts_and_runs_open(sample, folder):
    stored = Stored(sample / folder / "results")
    findings = verify_files(stored, False)
    # A later release may decide otherwise, or add a column. It must then say so.
    assert findings.recomputed > 5 and all("another release" in f for f in findings.faults.values())
    assert stored.runs()[0]["weights"]["smollm2-135m"] in render(stored)
