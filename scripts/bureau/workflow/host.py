"""All that Bureau reads from Snakemake's `workflow` object, most of which is undocumented.

Nothing of Snakemake's is replaced. pyproject.toml bounds its version to those that are tested.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

_LOGGER = logging.getLogger("snakemake.logging")
_HANDLERS = ("onstart", "onsuccess", "onerror")


@dataclass(frozen=True)
class Rule:
    inputs: list[str]  # Its input files, without those that are given as functions.
    is_own: bool
    is_requested: bool  # It has no command, and is named as a target.
    makes: Callable[[str], bool]


@dataclass(frozen=True)
class Jobs:
    """Some of the run's jobs."""

    jobs: list[Any]

    def __bool__(self) -> bool:
        return bool(self.jobs)

    def of(self, plan: object) -> "Jobs":
        """Return this plan's jobs, leaving out the user's and those of other modules."""
        return Jobs([job for job in self.jobs if _is_own(job.rule, plan)])

    def outputs(self) -> list[str]:
        return [str(each) for job in self.jobs for each in job.output]

    def logs(self) -> list[Path]:
        return sorted(Path(each) for job in self.jobs for each in job.log)


def _is_own(rule: Any, plan: object) -> bool:
    return rule.module_globals.get("plan") is plan


@dataclass(frozen=True)
class Host:
    """The workflow that runs Bureau's rules: its own, or a user's that has it as a module."""

    workflow: Any

    # The methods below are called while the Snakefile is read.

    def is_module(self) -> bool:
        return not self.workflow.modifier.is_main_snakefile()

    def module_name(self) -> str:
        return str(self.workflow.modifier.namespace)

    def config_files(self) -> list[Path]:
        return list(map(Path, self.workflow.configfiles))

    def source(self, name: str) -> tuple[str, str | None]:
        """Return the address and text of a file beside the Snakefile, which may be remote."""
        address = self.workflow.current_basedir.join(name)
        if not self.workflow.sourcecache.exists(address):
            return str(address), None
        with self.workflow.sourcecache.open(address) as file:
            return str(address), file.read()

    def source_folder(self) -> Path:
        return Path(str(self.workflow.current_basedir))

    def prefix_directive(self) -> str | None:
        """Return the directive with which this module, or one around it, moves its files."""
        paths = self.workflow.modifier.path_modifier
        while paths and not (paths.prefix or paths.modifies_prefixes):
            paths = paths.inner_modifier
        return ("prefix" if paths.prefix else "replace_prefix") if paths else None

    def has_storage_provider(self) -> bool:
        return bool(self.workflow.storage_settings.default_storage_provider)

    def deploys_conda(self) -> bool:
        return any(x.name == "CONDA" for x in self.workflow.deployment_settings.deployment_method)

    def may_use_cluster(self) -> bool:
        """Return whether the run may be on a cluster.

        The executor is not known yet, but only a cluster run sets a number of jobs.
        """
        return bool(self.workflow.remote_exec or self.workflow.resource_settings.nodes is not None)

    def keep_local(self, *names: str) -> None:
        """Mark rules as local, under the names that a module may have given them."""
        self.workflow.localrules(*filter(None, map(self.workflow.modifier.avail_rulename, names)))

    def limit(self, resource: str, amount: int) -> None:
        self.workflow.register_resource(resource, amount)

    def before_execution(self, action: Callable[[], None]) -> None:
        """Call `action` once every Snakefile is read, which Snakemake announces only in its log."""

        def watch(record: logging.LogRecord) -> bool:
            is_start = getattr(record, "event", None) == LogEvent.WORKFLOW_STARTED
            # A program may run several workflows, each with its own list of config files.
            if is_start and getattr(record, "configfiles", None) is self.workflow.configfiles:
                action()
            return True

        _LOGGER.addFilter(watch)

    def shared(self, name: str, initial: Any) -> Any:
        """Return a value that all modules of this workflow have in common."""
        return self.workflow.modifier_stack[0].globals.setdefault(name, initial)

    # The methods below are called after the Snakefile has been read.

    def skips_handlers(self) -> bool:
        return bool(self.workflow.execution_settings.no_hooks and self.workflow.is_main_process)

    def hides_execution(self) -> bool:
        """Return whether the log level is so high that `before_execution` cannot work."""
        return self.workflow.is_main_process and not _LOGGER.isEnabledFor(logging.INFO)

    def precede_handlers(self, start: Callable[[], None], end: Callable[[], None]) -> None:
        """Register handlers that call the user's own afterwards."""

        def handler(ours: Callable[[], None], users: Callable[..., None] | None, log: Any) -> None:
            ours()
            if users:
                users(log=log)

        for name, ours in zip(_HANDLERS, (start, end, end), strict=True):
            getattr(self.workflow, name)(partial(handler, ours, self.workflow.globals.get(name)))

    def local_cores(self) -> int | None:
        """Return the cores of this machine that jobs may use, or None on a cluster."""
        on_cluster = self.workflow.remote_exec or self.workflow.non_local_exec
        return None if on_cluster else int(self.workflow.cores)

    def targets(self) -> Iterable[str]:
        return self.workflow.dag_settings.targets or {self.workflow.default_target}

    def rules(self, plan: object) -> list[Rule]:
        return [
            Rule(
                [each for each in rule.input if isinstance(each, str)],
                _is_own(rule, plan),
                rule.norun and rule.name in self.targets(),
                rule.is_producer,
            )
            for rule in self.workflow.rules
        ]

    def jobs(self) -> Jobs:
        return Jobs(list(self.workflow.dag.jobs))

    def jobs_to_run(self) -> Jobs:
        return Jobs(list(self.workflow.dag.needrun_jobs()))

    def finished_jobs(self) -> Jobs:
        return Jobs(list(self.workflow.dag.finished_jobs))

    def may_add_jobs(self) -> bool:
        return bool(self.workflow.dag.checkpoint_jobs)

    def cluster_ids(self, jobs: Jobs) -> set[str]:
        """Return the cluster's ids of these jobs in a run that was killed."""
        return {n for job in jobs.jobs for n in self.workflow.persistence.external_jobids(job)}

    def starting_folder(self) -> Path:
        return Path(self.workflow.workdir_init)

    def unlock(self) -> None:
        self.workflow.persistence.unlock()
