import pytest
from hypothesis import settings

from bureau.models.card import make_card
from bureau.sandbox.runner import Sandbox
from bureau.workflow.settings import load_settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")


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
