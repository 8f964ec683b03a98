"""A job's folder as people treat it: moved, copied, kept private, and short of its results."""

import os
import resource
import shutil
import stat
import subprocess
import sys

import pandas as pd
import pytest

import bureau
from bureau.files.records import read_record
from bureau.files.shipped import ROOT
from tickets import Desk, labelled, load, save, tickets

pytestmark = pytest.mark.slow
ROWS = tickets(300)
CERTIFY = (
    "classify",
    "in.csv",
    "--gold",
    "label",
    "--target",
    0.9,
    "--model",
    "none",
    "-o",
    "out.csv",
)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("folders") / "original")
    save(desk.path / "in.csv", labelled(ROWS, 150))
    assert "Promised" in desk.run(*CERTIFY)
    return desk


@pytest.fixture
def copy(original, tmp_path):
    return Desk(shutil.copytree(original.path, tmp_path / "elsewhere" / "copy"))


@pytest.mark.parametrize(
    ("words", "module"),
    [
        (("run", "out.csv.bureau/job.yaml"), "bureau"),
        (("label", "out.csv", "--export", "batch.csv"), "bureau"),
        (("-s", ROOT / "Snakefile", "--configfile", "out.csv.bureau/job.yaml"), "snakemake"),
    ],
)
def test_a_copy_uses_its_own_files(original, copy, words, module):
    before = contents(original.path)
    save(copy.path / "in.csv", labelled(ROWS, 150)[:-1])
    copy.run(*words, module=module)
    assert len(load(copy.path / "out.csv")) == 299 and contents(original.path) == before


def test_a_copy_of_the_work_folder_alone_never_writes_the_originals_output(copy, original):
    shutil.copytree(original.path / "out.csv.bureau", backup := original.path / "backup")
    errors = copy.start("run", backup / "job.yaml").communicate()[1]
    shutil.rmtree(backup)
    assert "would write over its output" in errors


def test_deleting_the_results_loses_only_time_and_added_rows_stay_unseen(copy):
    results = copy.path / "out.csv.bureau/results"
    new = [
        {"id": n, "text": f"Do you sell {x} tents, size {n}?", "label": ""}
        for n in range(60)
        for x in ("red", "warm")
    ]
    save(copy.path / "in.csv", labelled(ROWS, 150) + new)
    said = copy.run(*CERTIFY)
    before = (copy.path / "out.csv").read_bytes(), read_record(results / "promise.json")
    shutil.rmtree(results)
    assert copy.run(*CERTIFY) == said and "Nothing is promised" in said
    assert ((copy.path / "out.csv").read_bytes(), read_record(results / "promise.json")) == before
    assert (
        not before[1]["accepted"] and "Nothing is promised" in (results / "report.html").read_text()
    )


def test_a_deleted_store_is_filled_again(copy):
    copy.run(*CERTIFY)
    (copy.path / "out.csv.bureau/ledger.jsonl").unlink()
    assert "Promised" in copy.run(*CERTIFY) and (copy.path / "out.csv.bureau/ledger.jsonl").exists()


def test_a_dry_run_profile_in_the_environment_is_ignored(copy, monkeypatch):
    (copy.path / "dry").mkdir()
    (copy.path / "dry/config.yaml").write_text("dry-run: true")
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(copy.path / "dry"))
    assert "Nothing is promised" in copy.run(*CERTIFY, "--target", 0.999)


def test_corrections_stay_until_they_are_forgotten(copy):
    row = next(n for n, each in enumerate(labelled(ROWS, 150)) if not each["label"])
    identifier = load(copy.path / "out.csv.bureau/results/job/answers.jsonl")[row]["id"]
    save(copy.path / "fixes.csv", [{"bureau_id": identifier, "label": ROWS[row]["label"]}])
    copy.run(*CERTIFY, "--corrections", "fixes.csv")
    assert "151 given" in copy.run(*CERTIFY)
    assert "150 given" in copy.run("label", "out.csv", "--forget", "fixes.csv")
    assert (
        "gave this job no labels"
        in copy.start("label", "out.csv", "--forget", "x.csv").communicate()[1]
    )


def test_nothing_made_from_a_private_input_is_readable_by_others(tmp_path):
    desk = Desk(tmp_path)
    save(tmp_path / "in.csv", labelled(ROWS, 40)).chmod(0o600)
    desk.run(*CERTIFY)
    desk.run("label", "out.csv", "--export", "batch.xlsx")
    desk.run("sample", "in.csv", "-o", "sample.csv")
    save(tmp_path / "next.csv", ROWS[:5]).chmod(0o600)
    desk.run("run", "out.csv.bureau/job.yaml", "--input", "next.csv", "-o", "next-out.csv")
    assert [path for path in tmp_path.rglob("*") if mode(path) & 0o077] == []


def test_an_output_keeps_its_mode_until_the_input_becomes_private(copy):
    output = copy.path / "out.csv"
    assert mode(output) == mode(copy.path / "in.csv") and mode(output) & 0o004
    output.chmod(0o660)
    copy.run(*CERTIFY)
    assert mode(output) == 0o660
    (copy.path / "in.csv").chmod(0o600)
    copy.run(*CERTIFY)
    assert {mode(path) & 0o077 for path in copy.path.glob("out.csv*/**/*")} | {
        mode(output) & 0o077
    } == {0}


def test_a_label_with_escape_codes_is_printed_as_text(tmp_path):
    rows = [row | {"label": row["label"].replace("outage", "\x1b[2Jout")} for row in ROWS[:60]]
    save(tmp_path / "in.csv", labelled(rows, 40))
    said = (desk := Desk(tmp_path)).run(*CERTIFY[:4], *CERTIFY[6:])
    said += desk.run("explain", "60", "out.csv")
    assert "\x1b" not in said and "\\x1b[2Jout" in said


@pytest.mark.parametrize("size", [200, 40_000])
def test_a_limit_on_file_sizes_names_the_file(copy, size):
    shutil.rmtree(copy.path / "out.csv.bureau/results")
    done = subprocess.run(
        [sys.executable, "-m", "bureau", *map(str, CERTIFY)],
        cwd=copy.path,
        env=os.environ | {"BUREAU_CACHE": str(copy.path / "cache")},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    last = done.stderr.splitlines()[-1]
    assert done.returncode == 1 and "Errno" not in last and "Traceback" not in done.stderr
    assert last.endswith(": File too large") and "/" in last


def test_risk_stays_spent_between_calls_from_python():
    noisy = pd.DataFrame(
        [row | {"label": "outage"} if n % 3 else row for n, row in enumerate(ROWS)]
    )

    def risk(count, frame=noisy):
        frame = frame.assign(label=frame.label.where(frame.index < count))
        answered = bureau.classify(frame, "text", gold="label", target=0.9, models="none")
        return answered.attrs["bureau"]["promise"]["risk"]

    other = pd.DataFrame(tickets(300, seed=9))
    assert [risk(200), risk(200), risk(240), risk(200, other)] == pytest.approx(
        [0.04, 0.04, 0.008, 0.04]
    )
