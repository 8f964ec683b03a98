"""A job with a schema: its tables in each format, their corrections, and its documents' labels."""

import json
import shutil
import subprocess
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from openpyxl.worksheet.table import Table

import bureau
from bureau.cascade.kinds.base import Context
from bureau.cascade.step import judge, tuned
from bureau.files.documents import reading
from bureau.files.errors import BureauError
from bureau.files.records import write_records
from bureau.files.sheets.formats import read_sheet, write_answered, write_sheet
from bureau.jobs.certification.decide import settle
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.importers.sample import draw
from bureau.jobs.labels.store import Label, Store
from bureau.jobs.learning.results import results_of
from bureau.jobs.output.table import add_answers
from bureau.jobs.rows import text_column
from bureau.jobs.spec import make_job
from bureau.migrations import earlier_text
from bureau.workflow.policies import load_policy
from bureau.workflow.rules.deliver_job import write_output
from papers import LAYOUTS, german, scan_of, write_pdf
from tickets import Desk, load, save

LABEL = {"supplier": "Acme", "total": "1.00"}


@pytest.fixture
def deliver(tmp_path, defaults, sandbox):
    """Run a job with no model in this process, and return its verdicts and its warnings."""
    write_pdf(tmp_path / "in/a.pdf", german())
    write_pdf(tmp_path / "in/b.pdf", *LAYOUTS["french"][0])
    write_pdf(tmp_path / "in/c.pdf", ["Total 7.00"])

    def deliver(output, source="in", **keys):
        files = {"input": str(tmp_path / source), "output": str(tmp_path / output)}
        keys = {
            k: str(tmp_path / x) if k in ("corrections", "sample") else x for k, x in keys.items()
        }
        job = make_job({"command": "extract", "schema": "invoice"} | files | keys)
        deliver.store = store = Store.open(job)
        inputs, [step] = (
            load_inputs(store, False),
            load_policy("job_learner", defaults, {"extract"}),
        )
        decisions = judge(*tuned(step, inputs.tasks, [inputs.plan]), [], [], Context(sandbox))
        texts, plan = text_column(inputs.sheet, job.texts), inputs.plan | {"scale": None}
        results = results_of(job, plan, inputs.rows, texts, inputs.gold, [decisions])
        verdicts = settle(results, store).verdicts
        write_output(job, inputs.sheet, add_answers(job, inputs.sheet, verdicts)[1], verdicts)
        return verdicts, inputs.plan["warnings"]

    return deliver


def statuses(delivered):
    return [each["status"] for each in delivered[0]]


def test_a_table_is_an_array_of_objects_in_json_and_parquet(deliver, tmp_path):
    assert (
        statuses(deliver("out.json"))
        == statuses(deliver("out.parquet"))
        == ["likely"] * 2 + ["review"]
    )
    book = {"description": "Livre de comptes", "quantity": 3, "unit_price": 12.4, "amount": 37.2}
    for rows in (
        json.loads((tmp_path / "out.json").read_text()),
        pd.read_parquet(tmp_path / "out.parquet").to_dict("records"),
    ):
        assert list(rows[1]["items"][1:]) == [book, book] and not len(rows[2]["items"])
        assert rows[1]["items_evidence"][0]["amount"].startswith('"2 070,00" at')
        assert rows[0]["total_evidence"].endswith(", page 1")


def table_workbook(path):
    book = openpyxl.Workbook()
    for row in (["id", "text"], [1, "Date: 2026-05-19\nTea 3.50\nTotal 3.50"]):
        book.active.append(row)
    book.active.add_table(Table(displayName="Bills", ref="A1:B2"))
    book.save(path)


def test_workbooks_have_real_dates_and_cents_and_open_in_libreoffice(deliver, tmp_path):
    table_workbook(tmp_path / "in.xlsx")
    deliver("out.xlsx")
    deliver("copy.xlsx", "in.xlsx", like_input=True)
    book, copy = (openpyxl.load_workbook(tmp_path / name) for name in ("out.xlsx", "copy.xlsx"))
    names = [cell.value for cell in book["answers"][1]]
    assert names[3:13] == [
        "supplier",
        "invoice_number",
        "date",
        "currency",
        "net",
        "tax",
        "total",
        "status",
        "reason",
        "supplier_evidence",
    ]
    assert (book["answers"]["F2"].value, copy.active["E2"].value) == (
        datetime(2026, 4, 3),
        datetime(2026, 5, 19),
    )
    table = copy.active.tables["Bills"]
    assert table.ref == copy.active.dimensions and table.column_names == [
        x.value for x in copy.active[1]
    ]
    # It writes each sheet as it shows it.
    shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true,false,false,-1"
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    books = ["out.xlsx", "copy.xlsx", "copy.items.xlsx"]
    subprocess.run([*command, "--convert-to", shown, *books], cwd=tmp_path, check=True)
    assert [load(tmp_path / "out-answers.csv")[0][x] for x in ("date", "net")] == [
        "2026-04-03",
        "854.50",
    ]
    assert [load(tmp_path / "copy-Sheet.csv")[0][x] for x in ("date", "total")] == [
        "2026-05-19",
        "3.50",
    ]
    assert [row["amount"] for row in load(tmp_path / "out-items.csv")][2:4] == ["31.50", "2,070.00"]
    assert load(tmp_path / "copy.items-answers.csv")[0]["description"] == "Tea"


def test_a_copy_survives_a_form_control_and_an_answer_too_long_for_a_cell(tmp_path):
    table_workbook(tmp_path / "plain.xlsx")
    anchor = b'<controls><from xmlns:xdr="x"><xdr:col>1</xdr:col></from></controls></worksheet>'
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as old,
        zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</worksheet>", anchor))
    sheet = read_sheet(tmp_path / "in.xlsx", "text")
    sheet.add_column("answer", ["😀" * 20_000])
    assert "shortened" in write_answered(sheet, 1, tmp_path / "out.xlsx", True)[-1]
    assert len(read_sheet(tmp_path / "out.xlsx").rows[0][2].encode("utf-16-le")) <= 2 * 32_767
    with pytest.raises(BureauError, match="longer than the 32,767"):
        write_sheet(sheet, tmp_path / "new.xlsx")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_output_that_was_not_edited_gives_no_label(deliver, tmp_path, suffix):
    deliver(f"out.{suffix}")
    for path in list(tmp_path.glob(f"out.*{suffix}")):
        shutil.copy(path, tmp_path / path.name.replace("out", "seen"))
    assert "given" not in statuses(deliver(f"out.{suffix}", corrections=f"seen.{suffix}"))


def test_edits_to_the_second_file_are_kept_and_become_labels(deliver, tmp_path):
    deliver("out.csv")
    rows = load(tmp_path / "out.items.csv")
    rows[0]["description"] = "Regalbrett"
    added = dict.fromkeys(rows[0], "") | {"row": 3, "description": "Tea", "amount": "7.00"}
    save(tmp_path / "out.items.csv", [*rows, added])
    deliver("out.csv")  # It writes over the edits, and so keeps a copy of both files.
    verdicts, _ = delivered = deliver("out.csv", corrections="out.edited.csv")
    assert statuses(delivered) == ["given", "likely", "given"]
    assert verdicts[0]["answer"]["total"] == "1016.86"
    written = [(row["row"], row["description"]) for row in load(tmp_path / "out.items.csv")]
    assert (written[0], written[-1], len(written)) == (("1", "Regalbrett"), ("3", "Tea"), 7)


def test_a_row_deleted_from_the_second_sheet_is_a_correction(deliver, tmp_path):
    deliver("out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    book["items"].delete_rows(7)
    book.save(tmp_path / "fixed.xlsx")
    verdicts, _ = delivered = deliver("out.xlsx", corrections="fixed.xlsx")
    assert (
        statuses(delivered)[:2] == ["likely", "given"] and len(verdicts[1]["answer"]["items"]) == 2
    )


def test_a_corrected_output_without_its_second_file_keeps_its_rows(deliver, tmp_path):
    deliver("out.csv")
    rows = load(tmp_path / "out.csv")
    save(tmp_path / "fixed.csv", [rows[0] | {"supplier": "Brenner (timber)"}, *rows[1:]])
    write_pdf(tmp_path / "in/d.pdf", german(number="RE-2026-0502"))
    verdicts, warnings = deliver("out.csv", corrections="fixed.csv")
    assert len(verdicts[0]["answer"]["items"]) == 3 and "without the rows of items" in warnings[0]
    assert (verdicts[3]["answer"]["supplier"], verdicts[3]["status"]) == (
        "Brenner (timber)",
        "likely",
    )


def test_a_table_is_right_with_the_same_rows_in_any_order_and_form():
    kind = make_job(
        {"command": "extract", "schema": "invoice", "input": "a", "output": "b"}
    ).answer_type

    def label(rows):
        return kind.read_label([*[None] * 7, rows], [])

    gold = label("Tea | 2 | 1.50 | 3.00\nCake | | | 4\nCake | | | 4")
    cake, tea = (
        {"description": "cake", "amount": 4},
        {"Description": "Tea", "quantity": 2, "unit_price": 1.5, "amount": "3"},
    )
    assert kind.is_right(label(json.dumps([cake, tea, cake])), gold)
    assert not kind.is_right(label([tea, cake]), gold) and not kind.is_right(label(None), gold)
    assert kind.read_label([json.dumps(kind.portable(gold))], []) == label(
        [tea | {"amount": 3.0, "quantity": 2.0}, *[{"description": "Cake", "amount": 4.0}] * 2]
    )
    with pytest.raises(BureauError, match=r"description \| quantity"):
        label("Tea 3.00")


def test_labels_of_an_earlier_release_follow_their_documents(deliver, tmp_path):
    deliver("out.csv")
    texts = [earlier_text(path) for path in sorted((tmp_path / "in").iterdir())]
    ids = [deliver.store.job.answer_type.task(text)["id"] for text in texts]
    label = dict.fromkeys(deliver.store.job.fields) | LABEL
    deliver.store.add(Label(ids[0], texts[0], label, "browser").to_event())
    write_records(tmp_path / "fixes.jsonl", [{"bureau_id": ids[1], "label": LABEL}])
    verdicts, _ = delivered = deliver("out.csv", corrections="fixes.jsonl")
    assert statuses(delivered) == ["given", "given", "review"] and verdicts[0]["id"] != ids[0]


def test_a_sample_of_an_earlier_release_still_matches_its_documents(deliver, tmp_path):
    sheet = read_sheet(tmp_path / "in")
    for row in sheet.rows:
        row[1] = earlier_text(tmp_path / "in" / row[0])
    drawn = draw(sheet, 3, 0, [])
    for row in drawn.rows:
        row[-1] = json.dumps(LABEL)
    write_sheet(drawn, tmp_path / "sample.csv")
    delivered = deliver("out.csv", sample="sample.csv")
    assert (statuses(delivered), delivered[1]) == (["given"] * 3, [])


def test_a_label_follows_its_file_to_another_reading_but_not_to_other_content(
    deliver, tmp_path, monkeypatch
):
    verdicts, _ = deliver("out.csv")
    write_records(
        tmp_path / "fixes.jsonl", [{"bureau_id": x["id"], "label": LABEL} for x in verdicts[:2]]
    )
    deliver("out.csv", corrections="fixes.jsonl")
    write_pdf(tmp_path / "in/b.pdf", german(number="RE-2026-0999"))
    (tmp_path / "in/a.pdf").rename(tmp_path / "in/a2.pdf")
    monkeypatch.setattr(
        reading.Document, "add_page", lambda own, page: vars(own).update(text=f"{page.text}\n.")
    )
    assert [each == "given" for each in statuses(deliver("out.csv"))] == [True, False, False]


@pytest.mark.slow
def test_the_command_reads_a_scan_once_and_asks_a_model_only_about_what_fails(tmp_path):
    desk = Desk(tmp_path)
    write_pdf(tmp_path / "in/a.pdf", german())
    write_pdf(tmp_path / "in/b.pdf", ["Tea 3.00", "Cake 4.00", "Total 8.00"])
    scan_of(tmp_path, ["Green tea 3.00", "Cheese cake 4.00", "Total 7.00"]).save(
        tmp_path / "in/c.png"
    )
    command = ("extract", "in", "--schema", "invoice", "--config", "tiny", "-o", "out.csv")
    said = desk.run(*command)
    rows, cached = load(tmp_path / "out.csv"), desk.cached()
    assert [(x["total"], x["model"]) for x in rows] == [
        ("1016.86", "rules"),
        ("8.00", "smollm2-135m"),
        ("7.00", "rules"),
    ]
    assert (
        "7.00 is not 8.00" in said and "Montage vor Ort" in (tmp_path / "out.items.csv").read_text()
    )
    items = load(tmp_path / "out.items.csv")
    save(tmp_path / "out.items.csv", [items[0] | {"description": "Regalbrett"}, *items[1:]])
    assert "1 given" in desk.run(*command, "--corrections", "out.csv") and desk.cached() == cached
    assert "Cheese cake" in desk.run("explain", "c.png", "out.csv")
    desk.run("verify", "out.csv")


@pytest.mark.slow
def test_python_takes_a_schema_as_a_mapping():
    frame = pd.DataFrame({"text": ["Order: AB-12\n2 Tea 3.00\nTotal 3.00"]})
    schema = {"extends": "invoice", "fields": {"order": {"labels": ["order"]}}}
    [row] = bureau.extract(frame, "text", schema=schema, models="none").to_dict("records")
    assert (row["order"], row["status"], row["items"][0]["quantity"]) == ("AB-12", "likely", 2)
