"""The lock and the provenance of each module in a user's workflow.

Snakemake calls the main Snakefile's handlers alone, and the user may define those after the
module. So ours are put around them when the workflow is executed.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError, located, warn
from bureau.files.records import Record
from bureau.files.shipped import code_digest
from bureau.workflow import launch
from bureau.workflow.job_file import NAME, write_job_file
from bureau.workflow.plan import Plan
from bureau.workflow.provenance import Provenance
from bureau.workflow.targets import is_own

_REGISTRY = "bureau_modules"


class Module:
    def __init__(self, name: str, config: Record, plan: Plan, workflow: Any) -> None:
        self.name, self.plan, self._workflow = name, plan, workflow
        self._config = json.loads(json.dumps(config))  # YAML writes plain mappings alone.
        self._provenance = Provenance(plan, code_digest())
        self._folder = Path.cwd()

    def _own(self, jobs: Any) -> list[Any]:
        return [job for job in jobs if is_own(job.rule, self.plan)]

    def check_folder(self) -> None:
        if Path.cwd() != self._folder:
            raise BureauError(f"module {self.name}: put `workdir:` before its `use rule`")

    def may_run(self) -> bool:
        """A checkpoint can add any job later on."""
        dag = self._workflow.dag
        return bool(self._own(dag.needrun_jobs()) or dag.checkpoint_jobs)

    def claim(self) -> None:
        with located(f"module {self.name}"):
            for path in () if self.plan.job else self.plan.sources.values():
                if path.absolute() in self._awaited():
                    raise BureauError(f"{path}: is read before any rule runs; build it first")
            launch.claim(self.plan, self._workflow)

    def _awaited(self) -> set[Path]:
        """The files that this run has yet to make."""
        return {
            Path(each).absolute()
            for job in self._workflow.dag.needrun_jobs()
            for each in job.output
        }

    def begin(self) -> None:
        if self.plan.job:
            job = self.plan.job.job
            write_job_file(Path(job.work, NAME), self._config | {"job": job.to_record()})
        self._provenance.begin(self._awaited())

    def end(self) -> None:
        """The outcome is that of the module's own jobs, whatever became of the user's."""
        dag = self._workflow.dag
        left = self._own(dag.needrun_jobs())
        if left or self._own(dag.finished_jobs):
            launch.conclude(self.plan, self._provenance, self._workflow, succeeded=not left)
        else:
            self._provenance.discard()


def modules_of(workflow: Any) -> list[Module]:
    """The first call also arranges for the handlers."""
    if not hasattr(workflow, _REGISTRY):
        setattr(workflow, _REGISTRY, [])
        workflow.execute = partial(_execute, workflow, workflow.execute)
    modules: list[Module] = getattr(workflow, _REGISTRY)
    return modules


def _execute(workflow: Any, execute: Callable[..., object], *args: Any, **options: Any) -> object:
    with launch.plain_errors():
        for module in modules_of(workflow):
            module.check_folder()
    if workflow.execution_settings.no_hooks and workflow.is_main_process:
        warn("with --no-hooks, no lock is held and no run is recorded")
    running: list[Module] = []
    workflow.onstart(partial(_start, workflow, running, workflow._onstart))
    workflow.onsuccess(partial(_end, workflow, running, workflow._onsuccess))
    workflow.onerror(partial(_end, workflow, running, workflow._onerror))
    return execute(*args, **options)


def _start(workflow: Any, running: list[Module], users: Callable[[Any], None], log: Any) -> None:
    running += filter(Module.may_run, modules_of(workflow))
    with launch.unlocking_errors(workflow):
        for module in running:
            module.claim()
        for module in running:
            module.begin()
    users(log)


def _end(workflow: Any, running: list[Module], users: Callable[[Any], None], log: Any) -> None:
    with launch.unlocking_errors(workflow):
        for module in running:
            module.end()
    users(log)
