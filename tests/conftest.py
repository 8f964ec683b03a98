import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.scoring import conclude
from bureau.cascade.step import ask, judge
from bureau.models.card import make_card
from bureau.workflow.policies import load_policy
from bureau.workflow.settings import load_settings
from folders import Folder
from samples import PUBLISHED, TASKS

POLICIES = Path(__file__).with_name("policies")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.register_profile("long", deadline=None, database=None, max_examples=5000)
settings.load_profile("seeded")
# Snakemake's Slurm plugin calls scontrol at every start, which would look for a cluster.
os.environ.setdefault("SLURM_CONF", os.devnull)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """Models are shared with the user's runs, to spare a download. Replies never are."""
    monkeypatch.setenv("BUREAU_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def defaults():
    return load_settings({}, [])


@pytest.fixture(scope="session")
def sandbox(defaults):
    return Sandbox(**defaults["sandbox"])


@pytest.fixture(scope="session")
def card(defaults):
    """The real 135M model."""
    return make_card("smollm2-135m", defaults["models"]["smollm2-135m"])


@pytest.fixture(scope="session")
def studied(tmp_path_factory):
    """Every policy on the real 135M model, with the report. A test that writes takes a copy."""
    folder = Folder(tmp_path_factory.mktemp("it's $my folder"), ("table3", "report.html"))
    folder.write(*TASKS).run()
    return folder


@pytest.fixture
def again(studied, tmp_path):
    return Folder(shutil.copytree(studied.path, tmp_path / "again"))


@pytest.fixture(scope="module")
def disk():
    """In the checkout, as the folder for temporary files is often in memory."""
    with TemporaryDirectory(dir=Path(__file__).parent) as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, unless a test is parametrised with another program."""
    name = getattr(request, "param", "chromium")
    if not (program := shutil.which(name) or shutil.which(f"{name}-browser")):
        pytest.skip(f"needs {name}")
    with sync_playwright() as playwright:
        if name == "chromium":
            yield playwright.chromium.launch(executable_path=program)
        else:
            yield playwright.firefox.launch(executable_path=program, channel="moz-firefox")


@pytest.fixture
def follow(defaults, sandbox):
    def follow(policy, task, *script, edit=dict, ensemble=defaults["ensemble"], **keys):
        """Run a policy on scripted replies: given in turn, or by one function of the request.

        Returns the final answer, the decisions and the requests.
        """
        task = {"question": "", **task}
        del task["gold"]
        script, decisions, requests = list(script), [], []
        context = Context(sandbox, PUBLISHED if task["kind"] == "triage" else None)
        reply = script.pop() if callable(script[0]) else lambda *_: script.pop(0)
        settings = defaults | {"ensemble": ensemble, "policy_folder": str(POLICIES)}
        for step in load_policy(policy, settings, {task["kind"]}, lambda p: edit(p) | keys):
            asked = ask(step, [task], decisions)
            blank = {"text": "", "finish": "end", "logprobs": {}}
            replies = [
                {**blank, **each, "model": model, **reply(model, each)}
                for model in step["models"]
                for each in asked
            ]
            decisions += judge(step, [task], decisions, replies, context)
            requests += asked
        assert not script
        return conclude([task], decisions)[0], decisions, requests

    return follow
