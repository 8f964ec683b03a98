"""Check each file behind the tables against its receipt, and recompute it if no model is needed."""

import inspect
import io
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.files.errors import BureauError
from bureau.files.receipts import Receipt
from bureau.files.records import Record
from bureau.files.sheets.formats import content_digest
from bureau.files.shipped import code_digest
from bureau.jobs.names import REPORT
from bureau.report.stored import Stored
from bureau.workflow.verify.comparing import difference

# The other rules run a model, download or measure time, so their files are checked only by hash.
REPLAYED = {
    *("split_tasks", "ask_step", "judge_step", "fit_calibration", "conclude_policy"),
    *("score_policy", "cost_policy", "contrast_policies"),
    *("fit_learner", "tune_job", "deliver_job"),
    *("sample_texts", "cluster_texts", "ask_names", "ask_pairs", "propose_labels"),
    *(f"tabulate_{name}" for name in ("policies", "comparison", "speed", "memory", "hosts")),
    *("choose_policies", "tabulate_frontier"),
    *(f"tabulate_{name}" for name in ("sections", "elements", "sweep", "mbpp")),
}
_NO_RECEIPT = "has no receipt; build it again, which takes the replies from the cache"


@dataclass
class Findings:
    faults: dict[str, str] = field(default_factory=dict)  # By the file's name.
    notes: dict[str, str] = field(default_factory=dict)
    checked: int = 0
    recomputed: int = 0
    # Files from another release are checked only by hash, as this code may give other results.
    of_other_release: int = 0


def _stage(name: str) -> Callable[..., object]:
    run: Callable[..., object] = import_module(f"bureau.workflow.rules.{name}").run
    return run


def _stand_ins(stored: Stored, receipt: Receipt, scratch: Path) -> tuple[Record, dict[str, Path]]:
    """Return a job's arguments with all paths moved to `scratch`, so no real file is written."""
    places: dict[str, Path] = {}
    numbers = count()

    def stand_in(name: str) -> Path:
        # Some jobs read a policy's or a step's name from the path.
        parts = [part for part in Path(name).parts[-3:] if part not in ("/", "..")]
        places[name] = path = scratch.joinpath(str(next(numbers)), *parts)
        path.parent.mkdir(parents=True)
        if name in receipt.inputs:
            path.symlink_to((stored.folder / name).absolute())
        return path

    arguments = dict(receipt.arguments)
    run = _stage(receipt.rule)
    for key, parameter in inspect.signature(run).parameters.items():
        if parameter.annotation is Path:
            arguments[key] = stand_in(arguments[key])
        elif parameter.annotation == list[Path]:
            arguments[key] = list(map(stand_in, receipt.names(key)))
    if job := arguments.get("settings", {}).get("job"):
        (scratch / "output").mkdir(exist_ok=True)
        output = str(scratch / "output" / Path(job["output"]).name)  # The summary quotes its name.
        moved = {"output": output, "work": str(scratch / "work")}
        if "summary" in job:
            moved["summary"] = str(scratch / "output" / "summary" / Path(job["summary"]).name)
        arguments["settings"] = arguments["settings"] | {"job": job | moved}
    return arguments, places


def _replay(stored: Stored, receipt: Receipt, may_run_unisolated: bool) -> dict[str, str]:
    """Recompute a job, and return each output's difference, which is "" if it agrees."""
    with TemporaryDirectory() as scratch, redirect_stderr(io.StringIO()):
        try:
            arguments, places = _stand_ins(stored, receipt, Path(scratch))
            if "sandbox" in arguments:
                arguments["sandbox"] = arguments["sandbox"] | {
                    "allow_unisolated": may_run_unisolated,
                    "verdicts": "",
                }
            _stage(receipt.rule)(**arguments)
        except Exception as error:  # A file that was edited can hold anything.
            cause = str(error) if isinstance(error, BureauError) else repr(error)
            raise BureauError(cause.replace(f"{scratch}/", "")) from None
        # A plot's pixels depend on the fonts at hand.
        compared = [n for n in receipt.outputs if n in places and not n.endswith(".png")]
        return {
            name: difference(receipt.rule, stored.folder / name, places[name])
            for name in filter(stored.has, compared)
        }


class _Verifier:
    def __init__(self, stored: Stored, may_run_unisolated: bool) -> None:
        self._stored, self._may_run_unisolated = stored, may_run_unisolated
        self._digest, self._code = cache(self._read_digest), code_digest()
        self.findings = Findings()

    def _read_digest(self, name: str) -> str | None:
        path = self._stored.folder / name
        return content_digest(path) if path.exists() else None

    def _hold_against(self, name: str, recorded: str | None, change: str) -> None:
        if recorded is None or self._digest(name) == recorded:
            return
        if self._digest(name):
            self.findings.faults.setdefault(name, change)
        elif Path(name).is_absolute():
            self.findings.notes[name] = "is not on this machine, and was not checked"
        else:
            self.findings.faults[name] = "is missing"

    def check(self, receipt: Receipt) -> None:
        faults, makers = self.findings.faults, self._stored.makers
        for name, recorded in receipt.outputs.items():
            self._hold_against(name, recorded, "was changed after it was written")
        self.findings.checked += len(receipt.outputs)
        for name in receipt.inputs.keys() - makers.keys():
            self._hold_against(name, receipt.inputs[name], "has changed since the run read it")
            if not Path(name).is_absolute() and receipt.rule != "split_tasks":
                faults.setdefault(name, _NO_RECEIPT)
        sources = {n: each for n, each in receipt.inputs.items() if each}
        changed = [name for name, each in sources.items() if self._digest(name) != each]
        if (
            receipt.rule == "generate_replies"
            and (asked := receipt.names("requests")[0]) in changed
        ):
            faults.setdefault(next(iter(receipt.outputs)), f"was computed from an earlier {asked}")
        if receipt.code != self._code:
            self.findings.of_other_release += len(receipt.outputs)
        elif receipt.rule in REPLAYED and all(map(self._digest, sources)):
            self._recompute(receipt, changed)

    def _recompute(self, receipt: Receipt, changed: list[str]) -> None:
        faults = self.findings.faults
        remark = f"; {changed[0]} has changed since" if changed else ""
        try:
            causes = _replay(self._stored, receipt, self._may_run_unisolated)
        except BureauError as error:
            causes = {next(iter(receipt.outputs)): f"cannot be recomputed ({error})"}
        else:
            self.findings.recomputed += len(causes)
        for name, cause in causes.items():
            if cause:
                faults[name] = f"{faults[name]}; {cause}" if name in faults else cause + remark


def verify_files(stored: Stored, may_run_unisolated: bool) -> Findings:
    verifier = _Verifier(stored, may_run_unisolated)
    for receipt in stored.behind([*stored.outcomes(), *filter(stored.has, [REPORT])]):
        verifier.check(receipt)
    unknown = [name for name in stored.outcomes() if name not in stored.makers]
    verifier.findings.faults |= dict.fromkeys(unknown, _NO_RECEIPT)
    dates = {n: (stored.folder / n).stat().st_mtime for n in stored.outcomes()}
    if stored.has(REPORT) and max(dates.values()) > (stored.folder / REPORT).stat().st_mtime + 1:
        verifier.findings.notes[REPORT] = "is older than a table; build it again"
    return verifier.findings
