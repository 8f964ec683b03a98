import pytest

from bureau.files.errors import BureauError
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings
from folders import Folder
from samples import CODE, TRIAGE, write_tasks


def plan_with(tmp_path, compare, *tasks):
    path = write_tasks(tmp_path / "tasks.jsonl", *(tasks or (TRIAGE, CODE)))
    return Plan(load_settings({"tasks": str(path), "compare": compare}, []))


def test_every_combination_varies_its_own_kind_alone(tmp_path):
    compare = {"models": ["smollm2-135m", "smollm2-360m"], "seeds": [1, 2], "temperature": 0.5}
    compare["prompts"] = ["code_brief", "triage:triage_likeness"]
    policies = plan_with(tmp_path, compare).scored("compare").policies
    assert len(policies) == 8
    [step] = policies["smollm2-360m+code_brief+2"]
    code, triage = (step["methods"][kind]["prompt"] for kind in ("code", "triage"))
    assert (step["models"], code["name"], triage["name"]) == (
        ["smollm2-360m"],
        "code_brief",
        "triage_letter",
    )
    assert (
        code["seed"]
        != policies["smollm2-360m+code_brief+1"][0]["methods"]["code"]["prompt"]["seed"]
    )


@pytest.mark.parametrize(
    ("compare", "message"),
    [
        ({}, "lists no models, prompts or seeds"),
        ({"prompts": ["code_breif"]}, "did you mean 'code_brief'"),
        ({"prompts": ["gone.yaml"]}, "gone.yaml"),
        ({"prompts": ["filter_list"]}, "fits no kind of these tasks"),
        ({"prompts": ["code_brief", "code:code_brief"]}, "two prompts named code_brief"),
    ],
)
def test_a_bad_comparison_is_named(tmp_path, compare, message):
    with pytest.raises(BureauError, match=message):
        plan_with(tmp_path, compare).scored("compare")


def test_a_comparison_needs_gold(tmp_path):
    with pytest.raises(BureauError, match="has no gold"):
        plan_with(tmp_path, {"seeds": [1]}, TRIAGE | {"gold": None}).scored("compare")


@pytest.mark.slow
def test_prompt_files_are_compared_as_csv_markdown_and_latex(tmp_path):
    folder = Folder(tmp_path, ("compare",)).write(TRIAGE, TRIAGE | {"id": "t2", "gold": None})
    (tmp_path / "my 100%.yaml").write_text("user: '{{ text }} {{ options }}'")
    folder.run("tasks=minhas tarefas.jsonl", "compare={prompts: [triage_letter, my 100%.yaml]}")
    table = folder.table("compare")
    assert list(table.prompt) == ["triage_letter", "my 100%.yaml"] and list(table.total) == [1, 1]
    assert table.difference[1] == table.audited_correct[1] - table.audited_correct[0]
    assert table.difference_ci_low[1] < table.difference_ci_high[1]
    assert "| my 100% " in (folder.results / "compare.md").read_text()
    latex = (folder.results / "compare.tex").read_text()
    assert r"my 100\%" in latex and r"triage\_letter" in latex
