"""What a job takes from the user's files, and what it refuses."""

import random

import pytest

from bureau.cli.main import main
from bureau.files.errors import BureauError
from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.importers.sample import draw
from bureau.jobs.labels.store import Store
from bureau.jobs.spec import make_job
from tickets import labelled, load, save, tickets

ROWS = tickets(500)


@pytest.fixture
def intake(tmp_path):
    def intake(rows, store=None, command="classify", **keys):
        files = {"input": str(save(tmp_path / "in.csv", rows)), "output": str(tmp_path / "out.csv")}
        events = store.events if store else []
        intake.store = Store(make_job({"command": command, **files, **keys}), events)
        return load_inputs(intake.store, True)

    return intake


def roles(found, role):
    return [number for number, row in enumerate(found.rows) if row["role"] == role]


def test_equal_texts_are_one_task_and_an_empty_one_is_none(intake):
    texts = ["Olá  mundo", "Ola\u0301 mundo ", " ", "Other"]
    found = intake([{"n": "1", "text": text} for text in texts], labels=["a", "b"])
    assert len(found.tasks) == 2 and found.rows[0] == found.rows[1] and not found.rows[2]["id"]


def test_a_label_is_one_however_it_is_typed(intake):
    labels = ["spam", "Spam.", " SPAM ", "\uff53pam", "spam", "1.0", "1"]
    found = intake([{"text": f"t{n}", "l": label} for n, label in enumerate(labels)], gold="l")
    assert found.plan["shared"]["options"] == ["1", "spam"]


def test_a_certifying_label_changes_nothing_that_a_step_or_a_fit_reads(intake):
    rows = labelled(ROWS, 300)
    first = intake(rows, gold="label", target=0.95)
    certifying = roles(first, "certifies")
    assert len(certifying) == len(roles(first, "fits")) == 150
    changed = [row | {"label": "new"} if n in certifying else row for n, row in enumerate(rows)]
    second = intake(changed, gold="label", target=0.95)
    assert second.gold != first.gold
    for name in ("tasks", "rows", "plan", "training_tasks", "training_gold"):
        assert getattr(second, name) == getattr(first, name)


def corrections_of(found, rows, path, label="outage", **keys):
    lines = [{"bureau_id": found.rows[row]["id"], "label": label, **keys} for row in rows]
    return str(save(path, lines))


def test_corrections_train_unless_there_are_test_rows(intake, tmp_path):
    rows = labelled(ROWS, 200)
    first = intake(rows, gold="label", target=0.95)
    chosen = roles(first, "")[:80]
    file = corrections_of(first, chosen, tmp_path / "mended.csv")
    second = intake(rows, gold="label", target=0.95, corrections=file)
    assert (second.rows, second.training_gold) == (first.rows, first.training_gold)
    untested = intake(rows, gold="label", corrections=file)
    assert roles(untested, "corrected") == chosen
    assert {g["id"] for g in untested.training_gold} > {first.rows[row]["id"] for row in chosen}
    alone = intake(labelled(ROWS, 0), target=0.95, corrections=file, labels=["outage", "b"])
    assert not alone.plan["certifying"] and len(roles(alone, "corrected")) == 80
    stray = intake(tickets(9, seed=5), labels=["outage", "b"], corrections=file)
    assert not any(each["is_row"] for each in stray.training_gold)
    with pytest.raises(BureauError, match=r"mended\.csv: holds corrections.*not a random sample"):
        intake(ROWS, sample=corrections_of(first, chosen, tmp_path / "mended.csv", text="a"))
    with pytest.raises(BureauError, match="line 2: the format is '2'"):
        intake(ROWS, corrections=corrections_of(first, chosen, tmp_path / "new.csv", format=2))
    with pytest.raises(BureauError, match="is neither a file of corrections"):
        intake(ROWS, corrections=str(tmp_path / "in.csv"))


def test_examples_only_fit_and_free_the_files_own_labels_to_certify(intake, tmp_path):
    examples = str(save(tmp_path / "old.csv", tickets(300, seed=1)))
    found = intake(labelled(ROWS, 70), gold="label", target=0.95, examples=examples)
    assert (
        len(roles(found, "certifies")) == 70
        and sum(g["is_row"] for g in found.training_gold) == 300
    )
    assert not intake(ROWS, target=0.95, examples=examples).plan["certifying"]


def test_a_row_that_is_also_an_example_does_not_fit_when_it_certifies(intake, tmp_path):
    rows = labelled(ROWS, 200)
    twice = intake(rows, gold="label", target=0.95, examples=str(save(tmp_path / "same.csv", rows)))
    assert twice.training_gold == intake(rows, gold="label", target=0.95).training_gold


def test_no_example_fits_on_a_text_of_a_file_that_is_certified(intake, tmp_path):
    rows, examples = labelled(ROWS, 200), str(save(tmp_path / "old.csv", ROWS))
    found = intake(rows, gold="label", target=0.95, examples=examples)
    assert found.training_gold == intake(rows, gold="label", target=0.95).training_gold
    assert "Ignored 300 examples" in found.plan["warnings"][0]
    assert (
        sum(g["is_row"] for g in intake(rows, gold="label", examples=examples).training_gold) == 500
    )


def test_rows_added_after_the_labels_stay_marked_until_labels_cover_them(intake):
    old, new = labelled(ROWS, 200), tickets(100, seed=2)
    intake(old, gold="label", target=0.95)
    for count, added in ((0, 100), (2, 98), (40, 0)):
        found = intake(old + labelled(new, count), intake.store, gold="label", target=0.95)
        assert len(roles(found, "added")) == added


def test_a_sample_comes_back_to_its_own_rows_and_to_no_others(intake, tmp_path):
    bare = [{"text": f"={row['text']}", "label": "old"} for row in ROWS]
    path = tmp_path / "sample.csv"
    write_sheet(draw(read_sheet(save(tmp_path / "in.csv", bare)), 200, 0, []), path)
    drawn = load(path)
    origins = [int(row["bureau_row"].split()[0]) - 1 for row in drawn]
    filled = [
        r | {"bureau_label": ROWS[n]["label"].upper()} for r, n in zip(drawn, origins, strict=True)
    ]
    filled[3]["bureau_label"] = ""
    keys = {
        "sample": str(save(path, filled)),
        "target": 0.95,
        "labels": ["billing", "outage", "delivery"],
    }
    found = intake(bare + bare[:7], **keys)
    assert {g["row"]: g["gold"] for g in found.gold} == {
        n: ROWS[n]["label"] for n in origins if n != origins[3]
    }
    assert len(roles(found, "added")) == 7 and "1 blank or missing row" in found.plan["warnings"][0]
    resorted = intake(bare[::-1], **keys)
    assert {len(bare) - 1 - g["row"]: g["gold"] for g in resorted.gold} == {
        g["row"]: g["gold"] for g in found.gold
    }
    assert resorted.plan["certifying"] and "1 blank or missing row" in resorted.plan["warnings"][0]
    other = intake([row | {"text": row["text"] + "!"} for row in bare], **keys)
    assert (
        "does not match" in other.plan["warnings"][0]
        and not other.gold
        and not other.plan["certifying"]
    )


@pytest.mark.parametrize("has_seed", [True, False])
@pytest.mark.parametrize("handling", ["left", "sorted", "deleted"])
def test_rows_that_the_labeller_skipped_are_known(intake, tmp_path, handling, has_seed):
    bare, path = [{"text": row["text"]} for row in ROWS], tmp_path / "sample.csv"
    write_sheet(draw(read_sheet(save(tmp_path / "in.csv", bare)), 300, 7, []), path)
    order = random.Random(7).sample(range(500), 500)[:300]
    assert [row["bureau_row"] for row in load(path)] == [f"{n + 1} of 500" for n in order]
    # The labeller skips every fifth row, and stops after 250.
    filled = [
        {key: cell for key, cell in row.items() if has_seed or key != "bureau_seed"}
        | {"label": ROWS[n]["label"] if place % 5 and place < 250 else ""}
        for place, (row, n) in enumerate(zip(load(path), order, strict=True))
    ]
    handled = {
        "left": filled,
        "sorted": sorted(filled, key=lambda row: row["label"], reverse=True),
        "deleted": [row for row in filled if row["label"]],
    }
    keys = {"sample": str(save(path, handled[handling])), "target": 0.9}
    found = intake(bare, **keys)
    given = {each["row"] for each in found.gold}
    unlabelled = {*roles(found, "skipped"), *roles(found, "certifies")} - given
    assert unlabelled == {*order[:250:5]} and {*roles(found, "certifies")} - given
    [warning] = found.plan["warnings"]
    assert "50 blank or missing rows" in warning

    file = corrections_of(found, sorted(unlabelled), tmp_path / "mended.csv")
    mended = intake(bare, corrections=file, **keys)
    assert roles(mended, "certifies") == roles(found, "certifies")
    held = {mended.rows[row]["id"] for row in roles(mended, "certifies")}
    assert not mended.plan["warnings"] and not held & {g["id"] for g in mended.training_gold}


def test_a_sample_of_unknown_order_says_so_and_joined_ones_are_refused(intake, tmp_path):
    rows = [row | {"bureau_row": f"{n + 1} of 500"} for n, row in enumerate(ROWS)][::2]
    keys = {"sample": str(save(tmp_path / "sample.csv", rows)), "target": 0.9}
    assert "assumes that it was not sorted" in intake(ROWS, **keys).plan["warnings"][0]
    save(tmp_path / "sample.csv", [row | {"bureau_seed": n % 2} for n, row in enumerate(rows)])
    with pytest.raises(BureauError, match="'bureau_seed' must be one number"):
        intake(ROWS, **keys)


def test_extracted_labels_are_read_as_the_file_writes_its_values(intake):
    rows = [{"text": "R$ 1.200,00 em 25/03/2026", "t": "R$ 1.200", "d": "03/04/2026"}]
    rows += [{"text": "Nada", "t": "-", "d": ""}, {"text": "Outra", "t": "", "d": ""}]
    found = intake(rows, command="extract", fields={"a": "money", "b": "date"}, gold=["t", "d"])
    assert [g["gold"] for g in found.gold] == [
        {"a": "1200", "b": "2026-04-03"},
        {"a": None, "b": None},
    ]
    with pytest.raises(
        BureauError, match=r"in.csv, line 2: 'R\$ 1.200' cannot be read as one date"
    ):
        intake(rows, command="extract", fields={"a": "date"}, gold="t")


def test_tests_in_a_cell_are_split_and_name_their_function(intake):
    tests = "assert abs(f(1)) == 1\r\nassert f(2) == 2"
    [task] = intake([{"text": "Same.", "tests": tests}], command="code").tasks
    assert task["function"] == "f" and len(task["tests"]) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "classify in.csv --text txt --labels a,b",
            "has no column 'txt'; its columns are 'id', 'text', 'label'",
        ),
        ("classify in.csv", "classify needs --labels"),
        ("classify in.csv --labels a,A", "duplicate label: 'a'"),
        (
            "classify in.csv --labels a,b --gold label",
            "in.csv, line 2: 'delivery' is not among --labels",
        ),
        ("classify in.csv --gold label --target 95", "'job.target' must be a share from"),
        ("classify in.csv --gold in.csv", "so `bureau sample` did not draw it"),
        ("classify in.csv --labels a,b --model smollm2-17b", "did you mean 'smollm2-1.7b'"),
        ("classify in.csv --labels a,b --model gone.gguf", "gone.gguf: no such file"),
        ("classify in.csv --labels a,b --recall c=0.9", "--recall: 'c' is not among"),
        ("classify in.csv --labels a,b --limit 0", "'job.limit' must be"),
        ("classify in.csv --labels a,b --max-time soon", "write it as 90s"),
        ("classify in.csv --labels a,b -o in.csv", "would be written over"),
        ("classify in.csv --labels a,b -o out.doc", "cannot be written; end it in"),
        ("classify gone.csv --labels a,b", "gone.csv: no such file"),
        ("filter in.csv", "filter needs a --where"),
        (
            "filter in.csv --where x --gold label",
            "line 2: the label is 'delivery'; write yes or no",
        ),
        ("extract in.csv --field a:mony", "did you mean 'money'"),
        ("extract in.csv --field a:date --locale xx", "the locale 'xx' is not known"),
        ("code in.csv --tests label", "line 2: 'tests', test 1, asserts nothing"),
        ("code in.csv --target 1", "unrecognized arguments: --target"),
        ("run in.csv", "in.csv: must be a mapping"),
        ("sample in.csv -n 0", "-n must be at least 1"),
    ],
)
def test_a_fault_is_one_line_and_leaves_nothing_behind(
    tmp_path, monkeypatch, capsys, line, message
):
    monkeypatch.chdir(save(tmp_path / "in.csv", ROWS).parent)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    command, *words = line.split()
    assert main([command, "-o", "out.csv", *words]) == 1
    [error] = capsys.readouterr().err.splitlines()
    assert message in error and [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_an_unknown_profile_is_named_before_anything_is_written(tmp_path, capsys):
    source, output = save(tmp_path / "in.csv", ROWS), tmp_path / "out.csv"
    assert main(["filter", str(source), "--where", "x", "-o", str(output), "--profile", "slrum"])
    assert "--profile slrum: no such profile" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]


def test_the_large_embedder_serves_english_with_no_labels_unless_the_file_is_large(
    intake, monkeypatch
):
    def embedder(rows=ROWS, **keys):
        return intake(rows, labels=["billing", "outage", "delivery"], **keys).plan["embedder"]

    assert embedder() == "english-large"
    assert embedder(embedder="english") == embedder(target=0.9) == "english"
    assert embedder(labelled(ROWS, 100), gold="label") == "english"
    assert embedder([{"text": "A fatura veio errada"}]) == "multilingual"
    monkeypatch.setattr("bureau.jobs.plan.LARGE_CHARACTERS", 1000)
    assert embedder() == "english"


@pytest.mark.parametrize(
    ("where", "negates"),
    [
        ("does not mention the delivery", True),
        ("Isn't spam", True),
        ("needs no reply", True),
        ("lacks an order number", True),
        ("não fala da entrega", True),
        ("is a notice of a knot", False),
        ("is about SEM imaging or no-show fees", False),
    ],
)
def test_a_negated_condition_is_marked(intake, where, negates):
    brief = intake(ROWS, command="filter", where=["is short", where]).plan
    assert brief["shared"].get("negates", False) == negates
    assert any(repr(where) in each for each in brief["warnings"]) == negates
    assert "opposite" not in "".join(brief["warnings"])


@pytest.mark.parametrize(("count", "has_few"), [(0, True), (29, True), (30, False)])
@pytest.mark.parametrize("keys", [{}, {"policy": "best"}])
def test_a_filter_with_few_labelled_rows_is_marked(intake, count, has_few, keys):
    rows = [row | {"label": ("yes", "no")[n % 2] * (n < count)} for n, row in enumerate(ROWS)]
    plan = intake(
        rows, command="filter", where=["is spam"], gold=["label"] if count else [], **keys
    ).plan
    assert plan["shared"].get("few_labels", False) == has_few


def test_no_in_portuguese_is_no_negation(intake):
    rows = [{"text": "A fatura veio errada"}]
    assert not intake(rows, command="filter", where=["fala de erro no boleto"]).plan["warnings"]


@pytest.mark.parametrize(("count", "keys"), [(30, {}), (58, {"target": 0.9})])
def test_only_enough_training_rows_lift_the_doubt_about_a_negation(intake, count, keys):
    rows = [row | {"label": ("yes", "no")[n % 2] * (n < count)} for n, row in enumerate(ROWS)]
    brief = intake(rows, command="filter", where=["is not spam"], gold="label", **keys).plan
    assert ("negates" in brief["shared"]) == (brief["learned"] == "taught") == bool(keys)
