"""Planning for Bureau as a module of a user's workflow, and checks that it can be one."""

from pathlib import Path

from bureau.files.errors import BureauError, located
from bureau.files.records import Record
from bureau.files.shipped import ROOT
from bureau.workflow import handlers
from bureau.workflow.host import Host
from bureau.workflow.launch import plain_errors
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings


def make_plan(config: Record, host: Host) -> Plan:
    name = host.module_name()
    with plain_errors():
        with located(f"module {name}"):
            _require_own_rules(host)
            _require_plain_paths(host)
            if not isinstance(config, dict):
                raise BureauError("`config:` must be a mapping of keys to settings")
        settings = load_settings(config, [], f"module {name}")
        modules = handlers.modules_of(host)
        # Snakemake reads the Snakefile again for each `use rule` from the same module.
        for earlier in modules:
            if (earlier.name, earlier.plan.settings) == (name, settings):
                return earlier.plan
        with located(f"module {name}"):
            module = handlers.Module(name, config, Plan(settings, is_module=True), host)
            for other in modules:
                _require_apart(module, other)
        handlers.add(module, host)
        return module.plan


def _require_own_rules(host: Host) -> None:
    """Check that the module's rules are of the same version as the imported package.

    A Snakefile that is loaded from a URL comes without the package.
    """
    if host.source_folder().resolve() == ROOT:
        return
    for ours in (ROOT / "Snakefile", *sorted(ROOT.glob("rules/*.smk"))):
        address, theirs = host.source(ours.relative_to(ROOT).as_posix())
        if (theirs or "").strip() != ours.read_text(encoding="utf-8").strip():
            raise BureauError(
                f"{address} is of another version than the package in {ROOT}; "
                "install that version, or give `snakefile:` bureau.workflow.SNAKEFILE"
            )


def _require_plain_paths(host: Host) -> None:
    """Refuse prefixes and storage providers, which would not move the receipts or the lock."""
    if directive := host.prefix_directive():
        raise BureauError(
            f"`{directive}:` cannot move Bureau's files; "
            "set `results` in its config, or a job's `output` and `work`"
        )
    if host.has_storage_provider():
        raise BureauError("needs a file system for its files; leave out --default-storage-provider")


def _require_apart(module: handlers.Module, other: handlers.Module) -> None:
    def written(plan: Plan) -> set[Path]:
        names = [plan.results, plan.job.job.output] if plan.job else [plan.results]
        return {Path(name).resolve() for name in names}

    for path in written(module.plan) & written(other.plan):
        raise BureauError(f"the module {other.name} writes {path} too; give each its own")
