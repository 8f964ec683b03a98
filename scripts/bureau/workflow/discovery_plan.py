"""A discovery of labels: its model, its prompts and the settings of its rules."""

from dataclasses import replace
from pathlib import Path

from bureau.cascade.prompts import check_variables
from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record
from bureau.files.schemas import schema, validate
from bureau.files.sheets.formats import content_digest
from bureau.files.text import read_yaml
from bureau.jobs.discovery.naming import NAME_VARIABLES, PAIR_VARIABLES
from bureau.jobs.discovery.spec import DISCOVER, Discovery
from bureau.jobs.spec import DEFAULT_MODELS
from bureau.models import extra
from bureau.models.engines import engine_of
from bureau.workflow.job_plan import models_of
from bureau.workflow.policies import find_prompt
from bureau.workflow.settings import workers_of

_PROMPTS = {"discover_name": NAME_VARIABLES, "discover_pair": PAIR_VARIABLES}


class DiscoveryPlan:
    def __init__(self, settings: Record) -> None:
        self._settings, results = settings, Path(settings["results"]).expanduser()
        self.discovery = given = Discovery(**settings[DISCOVER])
        self.job = given.job(results / DISCOVER, results)
        if given.embedder and given.embedder not in (known := settings["embedders"]):
            raise BureauError(
                f"'{given.embedder}' is not an embedder; {suggest(given.embedder, known)}"
            )
        names = models_of(replace(self.job, models=given.models or [DEFAULT_MODELS]), settings)
        self.models = names[-1:]  # There are few groups to name, so use the largest model.
        for name in self.models:
            if not (engine := engine_of(settings["models"][name])).can_write:
                raise BureauError(f"{name} is an embedder, and cannot name labels; give --embedder")
            if engine.needs_extra and given.models:
                extra.require(f"the model {name}")
            elif engine.needs_extra and not extra.is_installed():
                self.models = []

    def reading(self) -> Record:
        """Return the settings for reading the input.

        They include its digest, because Snakemake goes by dates and would miss an older
        replacement.
        """
        content = content_digest(Path(self.job.input))
        return {
            DISCOVER: replace(self.discovery, count=0, question="", models=[]).to_record(),
            "content": content,
        }

    def prompt(self, name: str) -> Record:
        content = read_yaml(path := find_prompt(name, self._settings))
        with located(str(path)):
            check_variables(prompt := validate(content, schema("prompt")), _PROMPTS[name])
        return {"name": name, **prompt}

    def embedding(self) -> Record:
        chosen = {key: self._settings[key] for key in ("embedders", "cached_only")}
        return chosen | {"needs_vectors": True, "longer_than": None}

    def engine(self, model: str = "") -> Record:
        """Return the settings for asking this model, or else the embedder."""
        chosen = {key: self._settings[key] for key in ("engine", "cold", "cached_only")}
        workers = {model: workers_of(model, self._settings)} if model else {"embedder": []}
        return chosen | {"tiers": list(workers), "workers": workers}
