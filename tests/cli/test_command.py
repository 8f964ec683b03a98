"""The command and the Python functions, through the workflow, on the real 135M model."""

import json
import shutil
import signal
import time
from collections import Counter

import pandas as pd
import pytest

import bureau
from bureau.files.records import file_stamp
from bureau.files.shipped import ROOT
from bureau.studies.invoices import make_invoices
from tickets import Desk, labelled, load, save, tickets

EXAMPLES = ROOT / "data" / "examples"
TINY = ("--config", "tiny")
ADDED = ["answer", "status", "confidence", "model"]
ROWS = tickets(400)
CERTIFY = ("classify", "in.csv", "--gold", "label", "--target", "0.95", "-o", "out.csv", *TINY)


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("certified") / "it's {my} $pasta ação")
    save(desk.path / "in.csv", labelled(ROWS, 200))
    return desk, desk.run(*CERTIFY)


def test_labels_give_a_promise_that_is_kept(certified):
    desk, summary = certified
    answers = load(desk.path / "out.csv")
    assert [dict(list(row.items())[:3]) for row in answers] == labelled(ROWS, 200)
    assert list(answers[0])[3:] == ADDED
    assert [row["answer"] for row in answers] == [row["label"] for row in ROWS]
    assert Counter((r["status"], r["model"]) for r in answers) == {
        ("given", ""): 200,
        ("accepted", "learned"): 200,
    }
    assert "Promised: with 95% confidence, at least 95%" in summary and "random sample" in summary
    assert "smollm2-135m was not asked" in summary and "Warning" not in summary


@pytest.mark.slow
def test_a_loaded_job_answers_as_its_learner_did_and_stores_nothing(certified):
    desk, _ = certified
    written, before = pd.read_csv(desk.path / "out.csv"), desk.cached()
    asked = written[written.status == "accepted"]
    predictor = bureau.load(desk.path / "out.csv.bureau")
    for texts in (asked.text, asked):
        assert predictor.predict(texts).equals(asked[["answer", "confidence"]])
    assert list(predictor.predict("Our web page will not open").answer) == ["outage"]
    assert list(predictor.predict([" ", None, "refund"]).answer.isna()) == [True, True, False]
    assert len(predictor.predict({"text": ["refund", "parcel"]})) == 2
    assert predictor.predict([]).empty and desk.cached() == before


@pytest.mark.slow
def test_a_loaded_job_needs_a_learner_with_its_own_calibration(certified, tmp_path):
    work = shutil.copytree(certified[0].path / "out.csv.bureau", tmp_path / "moved")
    assert len(bureau.load(work).predict(["The site is down"])) == 1
    receipt = work / "results/provenance/jobs/tune_job.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"inputs": {}}))
    with pytest.raises(bureau.BureauError, match="last run did not finish"):
        bureau.load(work)
    (work / "results/job_fit/learner.npz").unlink()
    with pytest.raises(bureau.BureauError, match="has no saved learner"):
        bureau.load(work)


@pytest.mark.slow
def test_with_many_labels_the_default_model_is_neither_tried_nor_fetched(tmp_path):
    desk = Desk(tmp_path)
    save(tmp_path / "in.csv", labelled(ROWS, 350))
    summary = desk.run("classify", "in.csv", "--gold", "label", "-o", "out.csv", *TINY)
    assert "No language model was tried" in summary and "50 likely" in summary
    assert not (tmp_path / "out.csv.bureau/results/models").exists()


@pytest.mark.slow
def test_a_policy_can_be_chosen_if_it_suits_the_job(tmp_path):
    frame = pd.DataFrame({"text": ["Rain and wind all week.", "Fry the onions in butter."]})
    job = {"frame": frame, "text": "text", "labels": ["weather", "cooking"], "config": "tiny"}
    answered = bureau.classify(**job, policy="fast")
    # The tiny model stands in for tier 3 and may overrule the embedder, but not unchecked.
    is_right = answered.answer == job["labels"]
    assert is_right.any() and {*answered.status[~is_right]} <= {"review"}
    assert {*answered.model} <= {"minilm-23m", "smollm2-135m"}
    with pytest.raises(bureau.BureauError, match="P2 cannot classify a file"):
        bureau.classify(**job, policy="P2")
    with pytest.raises(bureau.BureauError, match="names its own tiers"):
        bureau.classify(**job, policy="best", models="smollm2-135m")


@pytest.mark.slow
def test_the_job_file_runs_with_plain_snakemake(certified):
    desk, _ = certified
    before = (desk.path / "out.csv").read_bytes(), desk.cached()
    (desk.path / "out.csv").unlink()
    desk.run(
        "-s", ROOT / "Snakefile", "--configfile", "out.csv.bureau/job.yaml", module="snakemake"
    )
    assert ((desk.path / "out.csv").read_bytes(), desk.cached()) == before


@pytest.mark.slow
def test_an_unchanged_job_writes_nothing_until_its_output_is_edited(certified):
    desk, summary = certified
    output, report = desk.path / "out.csv", desk.path / "out.csv.bureau/results/report.html"
    desk.run(*CERTIFY)
    before, content = list(map(file_stamp, (output, report))), output.read_bytes()
    first, *rest = desk.run(*CERTIFY).splitlines()
    assert (first, rest) == (f"{output} is up to date.", summary.splitlines()[1:])
    assert list(map(file_stamp, (output, report))) == before
    assert not list(desk.path.rglob("*.tmp"))
    for _ in range(2):
        output.write_bytes(content + b"edited\n")
        assert "is kept as out.edited.csv" in desk.run(*CERTIFY) and output.read_bytes() == content
        (desk.path / "out.edited.csv").unlink()
    for name in ("job/summary.json", "promise.json", "job_fit/tuning.json"):
        (report.parent / name).unlink()
        assert desk.run(*CERTIFY) == summary and (report.parent / name).exists()


@pytest.mark.slow
def test_added_rows_are_computed_alone_and_are_not_accepted(certified, tmp_path):
    desk = Desk(shutil.copytree(certified[0].path, tmp_path / "copy"))
    before = load(desk.path / "out.csv"), desk.cached()
    save(desk.path / "in.csv", labelled(ROWS, 200) + labelled(tickets(10, seed=1), 0))
    assert "does not cover 10 rows" in desk.run(*CERTIFY)
    assert "accepted" not in {row["status"] for row in load(desk.path / "out.csv")[400:]}
    assert (load(desk.path / "out.csv")[:400], desk.cached() - 10) == before


@pytest.mark.slow
def test_a_fitted_job_serves_another_file_and_a_new_sample_certifies_it(certified, tmp_path):
    desk, rows = Desk(tmp_path), tickets(200, seed=2)
    save(tmp_path / "next.csv", [{"text": row["text"]} for row in rows])
    apply = (
        "run",
        certified[0].path / "out.csv.bureau/job.yaml",
        "--input",
        "next.csv",
        "-o",
        "b.csv",
    )
    assert "Nothing is promised: no sample of this file" in desk.run(*apply)
    assert [row["answer"] for row in load(tmp_path / "b.csv")] == [row["label"] for row in rows]
    desk.run("sample", "next.csv", "-n", 80, "-o", "sample.xlsx")
    sample = pd.read_excel(tmp_path / "sample.xlsx", engine="openpyxl")
    sample["label"] = sample.text.map({row["text"]: row["label"] for row in rows})
    sample.to_excel(tmp_path / "sample.xlsx", index=False)
    summary = desk.run(*apply, "--gold", "sample.xlsx")
    assert "Promised" in summary and "80 given" in summary and "assumes" not in summary


@pytest.mark.slow
def test_a_job_that_failed_its_test_accepts_nothing_of_another_file(tmp_path):
    desk = Desk(tmp_path)
    wrong = ROWS[0]["label"]
    noisy = [row | {"label": wrong} if n % 4 == 0 else row for n, row in enumerate(ROWS)]
    save(tmp_path / "in.csv", labelled(noisy, 350))
    save(tmp_path / "next.csv", [{"text": row["text"]} for row in tickets(50, seed=2)])
    assert "do not show 95%" in desk.run(*CERTIFY)
    summary = desk.run("run", "out.csv.bureau/job.yaml", "--input", "next.csv", "-o", "b.csv")
    assert "did not show its target" in summary
    assert {row["status"] for row in load(tmp_path / "b.csv")} == {"review"}


@pytest.mark.slow
def test_without_labels_every_tier_is_heard_and_nothing_is_promised(tmp_path):
    frame = pd.read_csv(EXAMPLES / "tickets.csv", dtype=str).set_axis(list("abcdef"))
    frame.loc["g"], frame["status"] = ["0047", None], "open"
    labels = {"billing": "payments", "outage": "the service fails", "other": ""}
    answered = bureau.classify(frame, "message", labels, models="smollm2-135m")
    assert answered[list(frame)].equals(frame)
    assert list(answered)[3:] == ["answer", "bureau_status", "confidence", "model"]
    assert (
        answered.answer.dropna().isin(labels).sum() == 6 and answered.bureau_status["g"] == "review"
    )
    assert answered.attrs["bureau"]["promised"] is None
    with pytest.raises(bureau.BureauError, match=r"^the data frame: has no column 'mesage'"):
        bureau.classify(frame, "mesage", labels)


@pytest.mark.slow
def test_extraction_quotes_its_source_and_leaves_an_absent_field_empty(tmp_path):
    fields = [w for f in ("total:money", "date:date", "company:text") for w in ("--field", f)]
    Desk(tmp_path).run("extract", EXAMPLES / "receipts.jsonl", *fields, "-o", "out.jsonl", *TINY)
    rows = load(tmp_path / "out.jsonl")
    assert list(rows[0])[2:4] == ["total", "total_evidence"]
    dates = ["2026-03-14", "2026-04-05", "2026-05-02", None]
    assert all(row["date"] in (None, day) for row, day in zip(rows, dates, strict=True))
    assert any(row["total"] or row["company"] for row in rows)
    assert all((row["company"] or "") in row["text"] for row in rows)
    for row in filter(lambda row: row["total"], rows):
        quote, _, place = row["total_evidence"].rpartition(" at ")
        assert row["text"][slice(*map(int, place.split(":")))] == quote.strip('"')
        assert row["total"] == float(quote.strip('"').replace(",", ""))


@pytest.mark.slow
def test_extraction_learns_from_labels_and_is_certified(tmp_path):
    frame = pd.DataFrame(make_invoices("dev", 200))
    right = frame.pop("issuer")
    frame["known"] = right.sample(140, random_state=0)
    fields = {"issuer": "tax_id"}
    job = {"gold": "known", "target": 0.95, "models": "none", "work": tmp_path}
    answered = bureau.extract(frame, "text", fields, **job)
    assert bureau.load(tmp_path).predict(frame.text).issuer.equals(right)
    assert answered.issuer.equals(right) and answered.attrs["bureau"]["promised"] == 0.95
    assert answered.attrs["bureau"]["accepted_by"] == {"learned": 60}


@pytest.mark.slow
def test_code_is_likely_only_if_it_passes(tmp_path):
    impossible = '{"text": "Return one.", "tests": ["assert one() == 1", "assert one() == 2"]}\n'
    first = (EXAMPLES / "functions.jsonl").read_text().splitlines(keepends=True)[0]
    (tmp_path / "in.jsonl").write_text(first + impossible)
    Desk(tmp_path).run("code", "in.jsonl", "-o", "out.jsonl", *TINY)
    good, bad = load(tmp_path / "out.jsonl")
    assert (good["status"], bad["status"]) == ("likely", "review") and "def one" in bad["answer"]


@pytest.mark.slow
def test_a_stopped_job_writes_what_is_finished_and_goes_on_later(tmp_path):
    desk = Desk(tmp_path)
    save(tmp_path / "in.csv", tickets(70))
    job = ("filter", "in.csv", "--where", "is about money", "-o", "out.csv", *TINY)
    # With a policy, the model answers row by row.
    job += ("--policy", "job_filter")
    assert "70 rows, of which 70" in desk.run(*job, "--dry-run")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
    assert "70 pending" in desk.run(*job[:-2], "--max-time", "0s")
    assert "70 pending" in desk.run(*job, "--max-time", "0s")
    with desk.start(*job) as running:
        while not desk.cached() and running.poll() is None:
            time.sleep(0.02)
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.communicate()[1] and running.returncode == 130
    stopped = load(tmp_path / "out.csv")
    assert 0 < sum(row["status"] != "pending" for row in stopped) == desk.cached() < 70
    desk.run("run", "out.csv.bureau/job.yaml")
    finished = load(tmp_path / "out.csv")
    assert {row["answer"] for row in finished} <= {"yes", "no"} and desk.cached() == 70
    assert all(a == b for a, b in zip(stopped, finished, strict=True) if a["status"] != "pending")


@pytest.mark.slow
def test_a_study_is_reproduced_from_any_folder(tmp_path):
    (tmp_path / "mine.yaml").write_text("sweep: {sizes: [18], tasks: 1}\nresults: out")
    Desk(tmp_path).run("reproduce", "sections_sweep", *TINY, "--config", "mine.yaml")
    assert list(pd.read_csv(tmp_path / "out/sections_sweep.csv").block) == [18]
