"""`bureau label` on the real embedder, in a spreadsheet."""

import openpyxl
import pytest

from bureau.cli.labelling.session import Session
from bureau.cli.main import main
from bureau.files.records import read_record
from bureau.files.sheets.formats import read_sheet
from bureau.jobs.labels.importers.batches import import_batch
from tickets import TOPICS, Desk, load, save, tickets

pytestmark = pytest.mark.slow

ROWS = tickets(200)
TRUTH = {row["text"]: row["label"] for row in ROWS}
LABELS = ("--labels", ",".join(TOPICS))


def started(path, *words, rows=ROWS):
    desk = Desk(path)
    save(path / "in.csv", [{"id": row["id"], "text": row["text"]} for row in rows])
    said = desk.run(words[0], "in.csv", *words[1:], "--model", "none", "-o", "out.csv")
    assert "0 accepted" in said
    return desk, path / "out.csv.bureau"


def test_rounds_in_a_workbook_end_in_a_promise(tmp_path, capsys):
    desk, work = started(tmp_path, "classify", *LABELS, "--target", 0.85)
    path, purposes = tmp_path / "batch.xlsx", []
    export = ["label", str(tmp_path / "out.csv"), "--export", str(path)]
    while not main(export) and (page := (book := openpyxl.load_workbook(path)).active).max_row > 1:
        purposes.append("audit" in capsys.readouterr().out)
        assert [cell.value for cell in page[1]] == [
            "id",
            "text",
            "label",
            "bureau_id",
            "bureau_batch",
        ]
        [dropdown] = page.data_validations.dataValidation
        assert "C2" in dropdown.sqref and page["B2"].alignment.wrap_text
        for row in page.iter_rows(min_row=2):
            row[2].value = TRUTH[row[1].value].upper()
        book.save(path)
        assert main(export) == 1 and "may hold your labels" in capsys.readouterr().err
        said = desk.run("label", "out.csv", "--import", path)
    assert not purposes[0] and purposes[-1] and "at least 85% of the accepted rows" in said
    answered, promise = load(tmp_path / "out.csv"), read_record(work / "results/promise.json")
    assert [row["answer"] for row in answered] == list(TRUTH.values())
    assert promise["promised"] and 80 < promise["accepted"] == 200 - promise["given"]
    for count in load(work / "results/counts.csv"):
        true = list(TRUTH.values()).count(count["label"])
        assert int(count["ci_low"]) <= int(count["estimate"]) == true <= int(count["ci_high"])
    assert "corrected for errors" in (work / "results/report.html").read_text()
    assert "held-out rows" in (work / "results/report.html").read_text()
    before = (work / "ledger.jsonl").read_bytes()
    assert "all agree" in desk.run("verify", "out.csv")
    assert (work / "ledger.jsonl").read_bytes() == before


def test_two_people_label_a_job_whose_labels_change(tmp_path):
    desk, work = started(tmp_path, "classify", *LABELS, "--target", 0.99)
    first, second, third = TOPICS

    def said(*words):
        return desk.run("label", "out.csv", *words)

    def export(name, *flags):
        said("--export", f"{name}.csv", *flags)
        return load(tmp_path / f"{name}.csv")

    ana = export("ana", "--annotator", "Ana", "-n", 60, "--overall", 0.9)
    rui = export("rui", "--annotator", "Rui", "-n", 40, "--overlap", "25%")
    assert len({x["id"] for x in ana} & {x["id"] for x in rui}) == 10
    ana, rui = ([row | {"label": TRUTH[row["text"]]} for row in each] for each in (ana, rui))
    slip = next(x for x in ana if x["label"] == second and x["id"] not in {y["id"] for y in rui})
    slip["label"] = third
    assert "1 row; `bureau label out.csv --recheck`" in said(
        "--import", save(tmp_path / "ana.csv", ana)
    )
    assert main(["label", str(work), "--rename", f"{first}=money", "--rename", "x=y"]) == 1
    assert "Renamed" in said("--rename", f"{first}=money")
    assert "10 of 10 shared rows" in said("--import", save(tmp_path / "rui.csv", rui))
    [row] = export("again", "--recheck")
    assert (row["id"], row["label"]) == (slip["id"], third)
    said("--import", save(tmp_path / "again.csv", [row | {"label": second}]))
    answered = load(tmp_path / "out.csv")
    assert [row["status"] for row in answered].count("given") == 90
    assert [row["answer"] for row in answered] == [
        x.replace(first, "money") for x in TRUTH.values()
    ]
    job = (work / "job.yaml").read_text()
    assert "money" in job and "overall: 0.9" in job and "target" not in job
    desk.run("classify", "in.csv", *LABELS, "--overall", 0.9, "--model", "none", "-o", "out.csv")
    assert load(tmp_path / "out.csv") == answered and "all agree" in desk.run("verify", "out.csv")


@pytest.mark.parametrize("command", ["classify", "extract"])
def test_a_refit_in_the_process_predicts_what_the_workflow_then_writes(tmp_path, command):
    rows = [{"id": x["id"], "text": f"{x['text']} Total {n}.25"} for n, x in enumerate(ROWS[:90])]
    flags = LABELS if command == "classify" else ("--field", "total:money")
    desk, work = started(tmp_path, command, *flags, "--target", 0.99, rows=rows)
    column, path = "label" if command == "classify" else "total", tmp_path / "batch.csv"

    def fill():
        texts = [(row, row["text"].split(" Total ")) for row in load(path)]
        save(path, [row | {column: TRUTH[a] if column == "label" else b} for row, (a, b) in texts])

    desk.run("label", "out.csv", "--export", path, "-n", 35)
    fill()
    said = desk.run("label", "out.csv", "--import", path, "--export", path, "-n", 20)
    assert said.index("Wrote 20 rows") < said.index("35 given")
    fill()
    session = Session(work, {})
    import_batch(session.results, session.store, session.sheet, read_sheet(path, "bureau_id"))
    stale = session.results
    assert session.refit() and session.results.predictions != stale.predictions
    quick = session.results
    session.refresh()
    assert (quick.predictions, quick.left_out) == (
        session.results.predictions,
        session.results.left_out,
    )


def test_the_last_runs_target_holds_though_that_run_had_nothing_to_do(tmp_path):
    desk, work = started(tmp_path, "classify", *LABELS, rows=ROWS[:40])
    desk.run("run", work / "job.yaml", "--target", 0.85)
    (work / "job.yaml").touch()
    assert "is up to date" in desk.run("run", work / "job.yaml", "--target", 0.85)
    assert Session(work, {}).results.job.target == 0.85
    assert "is older than" not in desk.run("verify", "out.csv")


def test_fields_are_labelled_in_a_spreadsheet(tmp_path):
    rows = [{"id": n, "text": f"Fee {n}.10, total {n + 50}.25"} for n in range(1, 46)]
    desk, _ = started(tmp_path, "extract", "--field", "total:money", rows=rows)
    desk.run("label", "out.csv", "--export", "batch.csv", "-n", 40)
    batch = [row | {"total": f"{int(row['id']) + 50},25"} for row in load(tmp_path / "batch.csv")]
    desk.run("label", "out.csv", "--import", save(tmp_path / "batch.csv", batch))
    assert "imported before" in desk.run("label", "out.csv", "--import", "batch.csv")
    answered = load(tmp_path / "out.csv")
    assert [row["total"] for row in answered] == [f"{n + 50}.25" for n in range(1, 46)]
    assert [row["status"] for row in answered].count("given") == 40


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["label", "none.csv"], "no job has written this"),
        (["label", "none.csv", "-n", "5"], "-n needs --export"),
        (["label", "none.csv", "--overlap", "0.2"], "needs --export and --annotator"),
        (["label", "none.csv", "--annotator", " "], "needs a name"),
        (["filter", "in.csv", "--where", "x", "--recall", "0.9", "--dry-run"], "as yes=0.95"),
        (["filter", "in.csv", "--where", "x", "--recall", "maybe=0.9", "--dry-run"], "yes or no"),
    ],
)
def test_a_fault_gets_one_message(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 1 and cause in capsys.readouterr().err
