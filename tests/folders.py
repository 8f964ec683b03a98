import json
import os
import subprocess
import sys

import pandas as pd

from bureau.files.records import read_records
from bureau.files.shipped import CONFIG, ROOT
from samples import TRIAGE, write_tasks


class Folder:
    """A user's folder, away from the checkout."""

    def __init__(self, path, targets=("table3",)):
        self.targets = targets
        self.path, self.results = path, path / "saída final"
        path.mkdir(exist_ok=True)

    def _target(self, name):
        return name if name == "all" else f"{self.results.name}/{name}{'.csv' * ('.' not in name)}"

    def start(self, *config, cores=1, **options):
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile"]
        command += ["--cores", str(cores), *map(self._target, self.targets)]
        command += [
            "--configfile",
            CONFIG / "tiny.yaml",
            "--config",
            f"results={self.results.name}",
        ]
        if (self.path / "minhas tarefas.jsonl").exists():
            command += ["tasks=minhas tarefas.jsonl", "dev_tasks=dev.jsonl"]
        environment = os.environ | {"BUREAU_CACHE": str(self.path / "cache")}
        return subprocess.Popen(
            [*command, *config], cwd=self.path, env=environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options,
        )  # fmt: skip

    def run(self, *config, fails=False, cores=1):
        process = self.start(*config, cores=cores)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails and "Traceback" not in output, output
        return output

    def write(self, *tasks):
        write_tasks(self.path / "minhas tarefas.jsonl", *tasks)
        if not (self.path / "dev.jsonl").exists():
            write_tasks(self.path / "dev.jsonl", TRIAGE | {"text": "Quero o reembolso."})
        return self

    def table(self, name):
        return pd.read_csv(self.results / f"{name}.csv")

    def records(self, name):
        return read_records(*sorted(self.results.glob(f"policies/*/*/*/{name}.jsonl")))

    def story(self):
        """Every decision of P5b, without its time."""
        decisions = read_records(*self.results.glob("policies/P5b/*/*/decisions.jsonl"))
        return sorted(json.dumps(each | {"seconds": 0}) for each in decisions)

    def cached(self):
        return sum(path.read_bytes().count(b"\n") for path in self.path.rglob("*.segment"))
