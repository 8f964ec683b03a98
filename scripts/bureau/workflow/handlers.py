"""The lock and the provenance of each module in a user's workflow.

Snakemake calls the main Snakefile's handlers alone, and the user may define those after the
module. So ours are registered last, just before the workflow is executed, and call theirs.
"""

import json
from functools import partial
from pathlib import Path

from bureau.files.errors import BureauError, located, warn
from bureau.files.records import Record
from bureau.files.shipped import code_digest
from bureau.workflow import launch
from bureau.workflow.host import Host
from bureau.workflow.job_file import NAME, write_job_file
from bureau.workflow.plan import Plan
from bureau.workflow.provenance import Provenance

_REGISTRY = "bureau_modules"


class Module:
    def __init__(self, name: str, config: Record, plan: Plan, host: Host) -> None:
        self.name, self.plan, self._host = name, plan, host
        # Convert to plain dicts, which YAML can write.
        self._config = json.loads(json.dumps(config))
        self._provenance = Provenance(plan, code_digest())
        self._folder = Path.cwd()

    def check_folder(self) -> None:
        if Path.cwd() != self._folder:
            raise BureauError(f"module {self.name}: put `workdir:` before its `use rule`")

    def may_run(self) -> bool:
        """Return whether the module has jobs to run, or a checkpoint may add some later."""
        return bool(self._host.jobs_to_run().of(self.plan) or self._host.may_add_jobs())

    def claim(self) -> None:
        with located(f"module {self.name}"):
            for path in () if self.plan.job else self.plan.sources.values():
                if path.absolute() in self._awaited():
                    raise BureauError(f"{path}: is read before any rule runs; build it first")
            launch.claim(self.plan, self._host)

    def _awaited(self) -> set[Path]:
        """Return the files that this run has yet to make."""
        return {Path(each).absolute() for each in self._host.jobs_to_run().outputs()}

    def begin(self) -> None:
        if self.plan.job:
            job = self.plan.job.job
            write_job_file(Path(job.work, NAME), self._config | {"job": job.to_record()})
        self._provenance.begin(self._awaited())

    def end(self) -> None:
        """Record the outcome of the module's own jobs, whatever happened to the user's jobs."""
        left = self._host.jobs_to_run().of(self.plan)
        if left or self._host.finished_jobs().of(self.plan):
            launch.conclude(self.plan, self._provenance, self._host, succeeded=not left)
        else:
            self._provenance.discard()


def modules_of(host: Host) -> list[Module]:
    modules: list[Module] = host.shared(_REGISTRY, [])
    return modules


def add(module: Module, host: Host) -> None:
    if not modules_of(host):
        host.before_execution(partial(_register_handlers, host))
    modules_of(host).append(module)


def _register_handlers(host: Host) -> None:
    with launch.plain_errors():
        for module in modules_of(host):
            module.check_folder()
    if host.skips_handlers():
        warn("with --no-hooks, no lock is held and no run is recorded")
    running: list[Module] = []
    host.precede_handlers(partial(_start, host, running), partial(_end, host, running))


def _start(host: Host, running: list[Module]) -> None:
    running += filter(Module.may_run, modules_of(host))
    with launch.unlocking_errors(host):
        for module in running:
            module.claim()
        for module in running:
            module.begin()


def _end(host: Host, running: list[Module]) -> None:
    with launch.unlocking_errors(host):
        for module in running:
            module.end()
