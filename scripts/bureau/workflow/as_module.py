"""The plan of a module in a user's workflow, or why Bureau cannot be that module."""

from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError, located
from bureau.files.records import Record
from bureau.files.shipped import ROOT
from bureau.workflow import handlers
from bureau.workflow.launch import plain_errors
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings


def is_module(workflow: Any) -> bool:
    return not workflow.modifier.is_main_snakefile()


def make_plan(config: Record, workflow: Any) -> Plan:
    name = workflow.modifier.namespace
    with plain_errors():
        with located(f"module {name}"):
            _require_own_rules(workflow)
            _require_plain_paths(workflow)
            if not isinstance(config, dict):
                raise BureauError("`config:` must be a mapping of keys to settings")
        settings = load_settings(config, [], f"module {name}")
        modules = handlers.modules_of(workflow)
        # Snakemake reads the Snakefile again for each `use rule` from the same module.
        for earlier in modules:
            if (earlier.name, earlier.plan.settings) == (name, settings):
                return earlier.plan
        with located(f"module {name}"):
            module = handlers.Module(name, config, Plan(settings, is_module=True), workflow)
            for other in modules:
                _require_apart(module, other)
        modules.append(module)
        return module.plan


def _require_own_rules(workflow: Any) -> None:
    """Rules from an address come without the package, and another one may be imported already."""
    folder = workflow.current_basedir
    if Path(str(folder)).resolve() == ROOT:
        return
    for ours in (ROOT / "Snakefile", *sorted(ROOT.glob("rules/*.smk"))):
        theirs = folder.join(ours.relative_to(ROOT).as_posix())
        if workflow.sourcecache.exists(theirs):
            with workflow.sourcecache.open(theirs) as file:
                if file.read().strip() == ours.read_text(encoding="utf-8").strip():
                    continue
        raise BureauError(
            f"{theirs} is of another version than the package in {ROOT}; "
            "install that version, or give `snakefile:` bureau.workflow.SNAKEFILE"
        )


def _require_plain_paths(workflow: Any) -> None:
    """Snakemake would move the declared files alone, and not the receipts or the lock."""
    paths = workflow.modifier.path_modifier
    while paths:
        if paths.prefix or paths.modifies_prefixes:
            raise BureauError(
                f"`{'prefix' if paths.prefix else 'replace_prefix'}:` cannot move Bureau's files; "
                "set `results` in its config, or a job's `output` and `work`"
            )
        paths = paths.inner_modifier
    if workflow.storage_settings.default_storage_provider:
        raise BureauError("needs a file system for its files; leave out --default-storage-provider")


def _require_apart(module: handlers.Module, other: handlers.Module) -> None:
    def written(plan: Plan) -> set[Path]:
        names = [plan.results, plan.job.job.output] if plan.job else [plan.results]
        return {Path(name).resolve() for name in names}

    for path in written(module.plan) & written(other.plan):
        raise BureauError(f"the module {other.name} writes {path} too; give each its own")
