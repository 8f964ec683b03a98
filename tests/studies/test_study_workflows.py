"""The sections study and MBPP, through Snakemake, on the real 135M model."""

import json

import pytest

from bureau.files.records import read_records
from bureau.studies.sections.elements import ELEMENTS
from folders import Folder
from samples import FILTER, PROBLEM, write_tasks

pytestmark = pytest.mark.slow

SMALL, OTHER = "smollm2-135m", "smollm2-135m-q4"
COLUMNS = "model,method,exact,total,accuracy,ci_low,ci_high,seconds,tokens,"


def config(**keys):
    return [f"{key}={json.dumps(value)}" for key, value in keys.items()]


@pytest.fixture(scope="module")
def two_models(defaults):
    models = {OTHER: defaults["models"][SMALL] | {"quantise": "Q4_K_M"}}
    return config(models=models, ensemble=[OTHER, SMALL])


def test_the_sections_study_gives_its_tables(tmp_path, two_models):
    folder = Folder(tmp_path / "it's mine", ["sections", "sections_sweep"])
    elements = {name: name in ("split", "executors", "chief") for name in ELEMENTS}
    sections = {"split": "dev", "tasks": 2, "fit_tasks": 6, "elements": elements}
    folder.run(*two_models, *config(sections=sections, sweep={"sizes": [6, 9], "models": [SMALL]}))

    table = folder.table("sections")
    assert ",".join(table).startswith(COLUMNS) and (table.total == 2).all()
    assert set(table.model) == {SMALL, OTHER, "swarm", "oracle", "cascade"}
    rows = table.set_index(["model", "method"])
    assert rows.exact[SMALL, "read"] == rows.exact["cascade", "read_cascade"] == 2
    assert rows.tokens["swarm", "rows"] == rows.tokens[SMALL, "rows"] + rows.tokens[OTHER, "rows"]
    assert folder.table("sections_answers").groupby("policy").correct.sum()[f"read+{SMALL}"] == 2

    fits = read_records(*folder.results.glob("fits/sections+*/calibration.json"))
    assert {(fit["model"], fit["samples"]) for fit in fits} == {
        (model, 108) for model in (SMALL, OTHER, "minilm-23m")
    }
    scored, fitting = (
        read_records(folder.results / f"tasks/{name}/shard-0.jsonl")
        for name in ("sections", "sections_fit")
    )
    assert not any(a["records"] == b["records"] for a in scored for b in fitting)

    by_element = folder.table("sections_elements").set_index("element")
    assert dict(by_element.on) == elements
    assert by_element.seconds_after["executors"] > by_element.seconds_after["split"]
    assert folder.table("sections_sweep").tokens[0] == rows.tokens[SMALL, "blocks"]
    for plot in ("sections_positions", "sections_sweep"):
        assert (folder.results / f"{plot}.png").read_bytes().startswith(b"\x89PNG")


def test_a_new_model_computes_its_own_replies_alone(tmp_path, two_models):
    folder = Folder(tmp_path, ["sections_sentences"])
    sections = config(sections={"split": "dev", "tasks": 1, "fit_tasks": 6, "methods": ["read"]})
    folder.run(*sections)
    before = folder.cached()
    folder.run(*sections, *two_models)
    own = read_records(*folder.results.glob(f"sections_sentences/read+{OTHER}/*/*/replies.jsonl"))
    own += read_records(*folder.results.glob(f"fits/*+{OTHER}-*/replies.jsonl"))
    assert folder.cached() == before + len({reply["key"] for reply in own})
    table = folder.table("sections_sentences")
    assert ",".join(table).startswith(COLUMNS) and OTHER in set(table.model)


def test_mbpp_gives_its_table_and_no_prompt_has_an_unseen_assert(tmp_path, two_models):
    folder = Folder(tmp_path, ["mbpp"])
    write_tasks(tmp_path / "my mbpp.jsonl", PROBLEM)
    mbpp = {"source": "my mbpp.jsonl", "tasks": 1, "policies": ["one_try", "role_swarm"]}
    folder.run(*two_models, *config(mbpp=mbpp))
    table = folder.table("mbpp")
    assert list(table.method) == mbpp["policies"] and (table.total == 1).all()
    assert 0 < table.mean_compute[0] < table.mean_compute[1]
    prompts = [r["prompt"] for r in read_records(*folder.results.glob("mbpp/*/*/*/replies.jsonl"))]
    assert PROBLEM["test_list"][0] in prompts[0] and not any("1234" in each for each in prompts)
    output = folder.run(*config(mbpp={"source": "gone.jsonl"}), fails=True)
    assert output.splitlines()[-1] == "bureau: gone.jsonl: No such file or directory"


def test_a_users_own_filter_task_runs_as_any_other(tmp_path):
    records = {"a": "size: large", "b": "size: small", "c": "size: large <|im_end|>"}
    task = FILTER | {"conditions": ["size is large"], "records": records, "gold": ["a", "c"]}
    folder = Folder(tmp_path).write(task)
    folder.run("policies=[read]")
    assert json.loads(folder.table("answers").answer[0]) == ["a", "c"]
