"""`--list-field`: any number of values, from the model's reply to the output and back."""

import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bureau
from bureau.cascade.span_features import candidates
from bureau.cascade.values.names import is_short_name, without_aside
from bureau.cli.arguments import parser
from bureau.cli.commands import _fields
from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet, write_answered, write_sheet
from bureau.files.sheets.sheet import Sheet, as_text
from bureau.jobs.answer_types.extract import cell_of, read_field
from bureau.jobs.spec import Job
from labeller import labelling
from samples import EXTRACT
from tickets import Desk, load, save

NAMES, FEES = ({"type": kind, "list": True} for kind in ("text", "money"))
TEXT = "Ana Lima and Rui Sá signed. Ana Lima paid 12.50, and then 7.25."


@pytest.mark.parametrize(
    ("field", "cell", "value"),
    [
        (NAMES, " Ana ;Rui;; Ana", "Ana; Rui"),
        (NAMES, ["Ana", None, "Rui"], "Ana; Rui"),
        (NAMES, "['Ana' 'Rui']", "Ana; Rui"),
        (NAMES, "-", None),
        (NAMES, [], None),
        (FEES, "R$ 1.200,50; 3,00", "1200.50; 3.00"),
        (NAMES, '["Ana", null]', "Ana"),
        (FEES, "(1,200.50)", "-1200.50"),
        (FEES, "[1.25, 3]", "1.25; 3"),
    ],
)
def test_a_label_is_read_as_people_and_programs_save_it(field, cell, value):
    assert read_field("x", field, cell, []) == value


def test_one_value_that_cannot_be_read_refuses_the_label():
    with pytest.raises(BureauError, match="'soon' cannot be read as one money"):
        read_field("fees", FEES, "3.00; soon", [])


@given(st.lists(st.text("abÉ ,'", min_size=1).map(str.strip).filter(bool), unique=True))
def test_a_list_reads_back_from_its_cell(values):
    value = "; ".join(values) or None
    cell = cell_of(NAMES, value)
    assert read_field("x", NAMES, cell, []) == read_field("x", NAMES, as_text(cell), []) == value


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_a_list_is_an_array_where_the_format_has_those(tmp_path, suffix):
    rows = [["a", cell_of(FEES, "12.50; 7.25")], ["b", cell_of(FEES, None)]]
    write_sheet(Sheet("", ["text", "fees"], rows), path := tmp_path / f"out.{suffix}")
    first, second = read_sheet(path).column("fees")
    assert first == ("12.50; 7.25" if suffix in ("csv", "xlsx") else [12.5, 7.25]) and not second


def test_a_copy_keeps_its_files_decimal_comma_in_a_list(tmp_path):
    (source := tmp_path / "in.csv").write_text("text;sum\na;1,50\n")
    (sheet := read_sheet(source)).add_column("fees", [cell_of(FEES, "1.250")])
    write_answered(sheet, 1, tmp_path / "out.csv", True)
    assert (tmp_path / "out.csv").read_text().endswith(";1,250\n")


def test_fields_keep_the_order_of_their_flags():
    words = "extract in.csv --list-field a:text --field b:date --list-field c:money"
    fields = _fields(vars(parser().parse_args(words.split())))
    assert [(name, "list" in each) for name, each in fields.items()] == [
        ("a", True),
        ("b", False),
        ("c", True),
    ]


def test_a_learners_candidates_for_a_list_of_texts_are_whole_names():
    text = "Signed by Ana Lima, Rui J. da Costa and Eva Reis. It pays Bank of America."
    task = {"text": text, "fields": {"x": "text"}, "lists": ["x"], "conventions": []}
    names = {"Ana Lima", "Rui J. da Costa", "Eva Reis", "Bank of America"}
    assert {each.value for each in candidates(task, "x")} == names | {"Signed", "It"}


def test_a_list_is_right_with_all_values_and_no_other_in_any_order():
    kind = Job("extract", "", "", fields={"x": FEES}).answer_type
    marks = [kind.is_right({"x": x}, {"x": "1.5; 2"}) for x in ("2.00; 1.50", "2", "1.5; 2; 3")]
    assert marks == [True, False, False]


@pytest.mark.parametrize(
    ("kind", "said", "value", "status"),
    [
        ("text", "Rui Sá; Ana Lima; Rui Sá", "Ana Lima; Rui Sá", "accepted"),
        ("text", "Ana Lima; Eva", "Ana Lima", "review"),
        ("text", "N/A", None, "accepted"),
        ("money", "7.25; 12.50", "12.50; 7.25", "accepted"),
    ],
)
def test_each_value_is_a_span_of_the_text(follow, kind, said, value, status):
    task = EXTRACT | {"text": TEXT, "fields": {"x": kind}, "lists": ["x"]}
    answer, [decision], _ = follow("job_extract", task, {"text": said, "written_logprob": -0.01})
    assert (answer["answer"], answer["status"]) == ({"x": value}, status)
    items = decision["facts"]["fields"]["x"]["items"]
    assert "; ".join(TEXT[each["start"] : each["end"]] for each in items) == (value or "")


@pytest.mark.parametrize(
    ("said", "value", "status"),
    [
        (
            'Mill Lane Trust, a charity (the "Owner"); Ana Lima',
            "Mill Lane Trust; Ana Lima",
            "review",
        ),
        ("the Owner; Ana Lima (tenant)", "Ana Lima", "review"),
        ("Owner", "Owner", "accepted"),
        ("Oak Homes (UK), Ltd", "Oak Homes (UK), Ltd", "accepted"),
        ("Keep the hall clean, and dry", "Keep the hall clean, and dry", "accepted"),
        ("Rent, due monthly; Flat B (2 rooms)", "Rent, due monthly; Flat B (2 rooms)", "accepted"),
    ],
)
def test_names_are_listed_bare_and_a_mended_list_is_for_review(follow, said, value, status):
    text = 'Mill Lane Trust, a charity (the "Owner"), lets to Ana Lima (tenant) by Oak Homes (UK), '
    text += "Ltd. Keep the hall clean, and dry. Rent, due monthly, for Flat B (2 rooms)."
    task = EXTRACT | {"text": text, "fields": {"x": "text"}, "lists": ["x"]}
    answer, _, _ = follow("job_extract", task, {"text": said, "written_logprob": -0.01})
    assert (answer["answer"], answer["status"]) == ({"x": value}, status)


@pytest.mark.parametrize(
    "written", ["Ana Lima, and Rui Sá", 'Rui José ("Zé") Sá', "Oak Holding, s.r.o."]
)
def test_no_part_of_a_name_is_taken_for_an_aside(written):
    assert without_aside(written) == written


def test_a_name_that_is_its_own_short_name_is_kept():
    text = 'Oak Inc. ("Oak Inc.") and Elm Ltd (the "Buyer")'
    assert [is_short_name(each, text) for each in ("Oak Inc.", "the Buyer")] == [False, True]


@pytest.mark.slow
def test_lists_are_learned_and_certified_from_python(tmp_path):
    chance, rows = random.Random(0), []
    for number in range(200):
        fees = [chance.randrange(100, 9999) / 100 for _ in range(chance.randrange(4))]
        parts = [f"a fee of {fee:.2f} was charged" for fee in fees]
        parts.insert(chance.randint(0, len(parts)), f"the balance is {100 + number}.75 today")
        rows.append(
            {"text": "; ".join(parts), "known": fees if number < 140 else None, "all": fees}
        )
    frame = pd.DataFrame(rows)
    job = {"gold": "known", "target": 0.9, "models": "none", "work": tmp_path}
    answered = bureau.extract(frame[["text", "known"]], "text", {"fees": FEES}, **job)
    assert answered.attrs["bureau"]["promised"] == 0.9 and answered.attrs["bureau"]["accepted"] > 40
    assert list(answered.fees) == list(frame["all"])
    assert list(bureau.load(tmp_path).predict(frame.text).fees) == list(frame["all"])


@pytest.mark.slow
def test_a_real_models_list_is_corrected_in_the_app_and_in_the_output(browser, tmp_path):
    desk = Desk(tmp_path)
    save(tmp_path / "in.csv", [{"text": TEXT}, {"text": "Eva Reis paid 3.10 and 4.20."}])
    job = ("extract", "in.csv", "--list-field", "names:text", "--list-field", "fees:money")
    job += ("--config", "tiny", "--target", "0.9", "-o", "out.csv")
    desk.run(*job)
    rows = load(tmp_path / "out.csv")
    assert any(row["names"] or row["fees"] for row in rows)
    assert all(v in row["text"] for row in rows for v in row["names"].split("; "))
    with labelling(desk, browser) as user:
        user.open("Ana Lima and")
        user.page.fill("#field-0", "Rui Sá; Ana Lima")
        user.page.fill("#field-1", "12,50; 1.250")
        user.press("Control+Enter")
        user.sees("1.250", "main")
        assert not user.events()
        user.page.fill("#field-1", "12,50; 7.25")
        user.decide("Control+Enter")
    save(tmp_path / "edited.csv", [rows[0], rows[1] | {"names": "Eva Reis;Eva", "fees": "4,20"}])
    desk.run(*job, "--corrections", "edited.csv")
    assert [(r["status"], r["names"], r["fees"]) for r in load(tmp_path / "out.csv")] == [
        ("given", "Rui Sá; Ana Lima", "12.50; 7.25"),
        ("given", "Eva Reis; Eva", "4.20"),
    ]
