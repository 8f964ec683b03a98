import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.files.schemas import schema
from bureau.files.shipped import CONFIG
from bureau.files.text import read_yaml
from bureau.workflow.plan import Plan
from bureau.workflow.resources import shard_count
from bureau.workflow.rules.split_tasks import shard_of
from bureau.workflow.settings import load_settings
from samples import EXTRACT, TRIAGE, write_tasks

METHOD = {"prompt": "triage_letter", "checks": {"confidence": 0.9}}
READ = METHOD | {"ask": "read", "prompt": "filter_read"}
LIST = {"ask": "list", "prompt": "filter_list", "block": 6, "checks": {"usable": True}}
VOTE = {"ask": "vote", "prompt": "code_vote", "checks": {"visible_tests": True}}


def plan_with(tmp_path, step, prompt=None):
    (tmp_path / "mine.yaml").write_text(
        yaml.safe_dump({"steps": [{"name": "a", "model": "tier1"} | step]})
    )
    (tmp_path / "triage_letter.yaml").write_text(prompt or "user: 'Mine: {{ text }}'")
    given = {"policies": ["mine"], "policy_folder": str(tmp_path), "prompt_folder": str(tmp_path)}
    given["tasks"] = str(write_tasks(tmp_path / "tasks.jsonl", TRIAGE))
    return Plan(load_settings(given, []))


@given(st.integers(0, 1 << 29), st.integers(0, 1 << 20), st.text(min_size=1))
def test_added_rows_leave_a_row_in_its_shard_or_in_a_part_of_it(size, added, identifier):
    before, after = (shard_count("auto", each, True) for each in (size, size + added))
    assert shard_of(identifier, after) % before == shard_of(identifier, before)
    assert 1 <= before <= after <= 256
    assert size / 8 < shard_count("auto", size, False) << 20 <= max(size / 4, 1 << 20)
    assert before == 256 or size / before < 1 << 20


def test_the_defaults_and_the_schema_have_the_same_keys(defaults):
    assert defaults.keys() == schema("config")["properties"].keys()
    for key, rule in schema("config")["properties"].items():
        if "properties" in rule and key not in ("job", "discover"):
            assert rule["properties"].keys() == defaults[key].keys()


@pytest.mark.parametrize("overlay", sorted(CONFIG.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_overlay_gives_a_plan(overlay):
    plan = Plan(load_settings(read_yaml(overlay), [overlay]))
    policies = plan.experiment("policies").policies
    assert len(plan.cards(*policies["P1"])) == 1 and len(plan.fitted(*policies["P4"])) in (1, 2)
    assert len(plan.cards(*plan.experiment("mbpp").steps())) == len(plan.settings["ensemble"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"task": "x"}, "'task' is not a known key; did you mean 'tasks'"),
        ({"engine": {"thread": 2}}, "'engine.thread' is not a known key"),
        ({"engine": {"threads": 0}}, "'engine.threads' must be auto, or"),
        ({"engine": 3}, "'engine' is wrong"),
        ({"shards": 2.0}, "'shards' must be auto, or"),
        ({"tiers": {"tier1": "smollm2-360"}}, "'tiers.tier1' names no model; did you mean"),
        ({"models": {"m": {"repo": "a/b"}}}, "'models.m' must be one of"),
        ({"models": {"m": {"repo": "a/b", "file": "../x.gguf"}}}, "'models.m.file' must be"),
        ({"models": {"../m": {"path": "x"}}}, "'models' must be a name"),
        ({"ensemble": ["smollm2-135"]}, "'ensemble' names no model; did you mean"),
        ({"sweep": {"models": ["x"]}}, "'sweep.models' names no model"),
        ({"models": {"swarm": {"path": "x"}}}, "'models.swarm' has a name that Bureau uses"),
        (
            {"sections": {"elements": {"chef": False}}},
            "'sections.elements.chef' is not a known key",
        ),
        ({"models": {"m": {"embedder": "englsh"}}}, "'models.m' names no embedder; did you mean"),
        ({"speed": {"server": {"write": ["-fa on"]}}}, "'speed.server.write.* must be flags"),
        ({"compare": {"models": ["x"]}}, "'compare.models' names no model"),
        ({"policies": []}, "'policies' must be a list"),
    ],
)
def test_a_bad_key_is_named_with_its_file(tmp_path, given, message):
    overlay = tmp_path / "overlay.yaml"
    overlay.write_text(yaml.safe_dump(given))
    with pytest.raises(BureauError, match=f"overlay.yaml: {message}"):
        load_settings(given, [overlay])
    with pytest.raises(BureauError, match=f"^--config: {message}"):
        load_settings(given, [])


def test_values_from_the_command_line_get_their_types():
    given = {"engine": {"threads": "3"}, "cold": "true", "results": 2026, "policies": "P1,P2"}
    settings = load_settings(given, [])
    assert load_settings({"sweep": {"sizes": ["2", "6"]}}, [])["sweep"]["sizes"] == [2, 6]
    assert settings["engine"]["threads"] == 3 and settings["engine"]["sequences"] == 32
    assert (settings["cold"], settings["results"], settings["policies"]) == (
        True,
        "2026",
        ["P1", "P2"],
    )


def test_a_model_replaces_the_default_of_its_name_whole():
    settings = load_settings({"models": {"smollm2-360m": {"path": "m.gguf"}}}, [])
    assert settings["models"]["smollm2-360m"] == {"path": "m.gguf"}
    with pytest.raises(BureauError, match=r"model smollm2-360m: .*m\.gguf: no such file"):
        Plan(settings)


def test_a_users_prompt_takes_the_place_of_ours(tmp_path):
    step = plan_with(tmp_path, {"triage": METHOD}).experiment("policies").step("mine", "1-a")
    assert step["methods"]["triage"]["prompt"]["user"] == "Mine: {{ text }}"


@pytest.mark.parametrize(
    ("step", "prompt", "message"),
    [
        ({"model": "tier9", "triage": METHOD}, None, "'tier9' is not a tier or model"),
        ({"triagem": METHOD}, None, "did you mean 'triage'"),
        ({}, None, "no step answers tasks of the kind 'triage'"),
        ({"triage": METHOD | {"checks": {}}}, None, "at least one check"),
        ({"triage": METHOD | {"checks": {"evidence": 5}}}, None, "'evidence' is not a known key"),
        ({"triage": METHOD | {"checks": {"confidence": 85}}}, None, "'confidence' is wrong"),
        ({"triage": METHOD | {"prompt": "none"}}, None, "no 'none.yaml' among the prompts"),
        ({"triage": METHOD | {"max_tokens": 9}}, None, "add a closure"),
        ({"triage": METHOD | {"min_merit": 0.5}}, None, "cannot have min_merit"),
        ({"triage": METHOD | {"below_merit": 1}}, None, "cannot have below_merit"),
        ({"triage": METHOD | {"note": "idea"}}, None, "either 'checks' or 'note'"),
        ({"triage": METHOD | {"block": 6}}, None, "'block' is not a known key"),
        ({"model": "ensemble", "triage": METHOD | {"calibrate": True}}, None, "with one model"),
        ({"filter": METHOD}, None, "'ask' is missing"),
        ({"filter": READ | {"block": 6}}, None, "'block' does not go with ask: read"),
        ({"filter": READ | {"checks": {"blocks_agree": True}}}, None, "does not go with"),
        ({"filter": LIST | {"overlap": 6}}, None, "less than 'block'"),
        ({"filter": LIST | {"ask": "yes_no"}}, None, "unknown variable 'records'"),
        ({"model": "tier0", "triage": METHOD}, None, "is an embedder, and can only"),
        ({"triage": METHOD | {"mentions": 1}}, None, "need ask: words"),
        ({"code": VOTE | {"ask": "write", "samples": 2}}, None, "samples needs a temperature"),
        ({"code": VOTE}, None, "a vote needs min_merit"),
        ({"triage": METHOD}, "user: '{{ gold }}'", "unknown variable 'gold'"),
        ({"triage": METHOD}, "user: '{% for %}'", "line 1 of 'user'"),
        ({"triage": METHOD}, "user: '{{ text | loud }}'", "line 1 of 'user'"),
        ({"triage": METHOD}, "user: a\nuser: b", "line 2: .*duplicate key"),
    ],
)
def test_a_bad_policy_or_prompt_is_named(tmp_path, step, prompt, message):
    with pytest.raises(BureauError, match=f"mine.yaml: .*{message}"):
        plan_with(tmp_path, step, prompt)


def test_only_what_the_tasks_need_is_planned(tmp_path):
    plan = Plan(load_settings({"tasks": str(write_tasks(tmp_path / "t", EXTRACT))}, []))
    steps = plan.experiment("policies").policies["P5b"]
    assert len(plan.cards(*steps)) == 2 and not plan.fitted(*steps)


def test_calibration_needs_development_tasks_unless_it_is_the_published_one(tmp_path):
    given = {"dev_tasks": str(write_tasks(tmp_path / "dev", EXTRACT))}
    with pytest.raises(BureauError, match="no triage task with gold"):
        Plan(load_settings(given, []))
    plan = Plan(load_settings(given | {"calibration": "published"}, []))
    step = plan.experiment("policies").step("P4", "1-answer")
    assert step["constants"] == {"bias": 2.5, "temperature": 1.6}


def test_an_english_embedder_of_the_users_serves_every_english_job(defaults):
    own = {"repo": "me/mine", "revision": "main"}
    assert load_settings({"embedders": {"english": own}}, [])["embedders"]["english-large"] == own
    both = load_settings({"embedders": {"english": own, "english-large": {"repo": "me/big"}}}, [])
    assert both["embedders"]["english-large"]["repo"] == "me/big"
    exact = load_settings({"embedders": {"english": {"precision": "float32"}}}, [])["embedders"]
    assert exact["english-large"] == defaults["embedders"]["english-large"]


def test_a_large_file_is_split_on_one_machine_unless_few_rows_may_come_of_it(tmp_path):
    def shards(source, **keys):
        job = {"command": "classify", "input": str(source), "output": str(tmp_path / "out.csv")}
        return len(Plan(load_settings({"job": job | {"labels": ["a", "b"]} | keys}, [])).shards)

    (folder := tmp_path / "texts").mkdir()
    (file := folder / "in.csv").write_bytes(b"text\n" * 2_000_000)
    assert (shards(file), shards(file, limit=20), shards(folder)) == (2, 1, 1)
