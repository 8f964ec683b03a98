"""The `bureau explain` and `bureau verify` commands, which inspect a folder of results."""

import random
from argparse import Namespace
from pathlib import Path

from bureau.cli.job_file import read_overlays
from bureau.files.errors import BureauError, printable, suggest, warn
from bureau.report.job_rows import JobRows
from bureau.report.stored import Stored, results_folders
from bureau.report.story import Row
from bureau.report.study_rows import STUDIES, is_outdated, study_rows
from bureau.report.terminal import tell
from bureau.workflow.settings import load_settings
from bureau.workflow.verify.replay import verify_files
from bureau.workflow.verify.sampling import ask_again


def _rows(stored: Stored) -> list[Row]:
    if stored.is_job():
        return JobRows(stored).rows
    for study in filter(lambda study: is_outdated(stored, study), STUDIES):
        warn(f"{stored.folder / STUDIES[study]} is older than its tasks or answers; build it again")
    return [row for study in STUDIES for row in study_rows(stored, study)]


def explain(given: Namespace) -> int:
    folders, wanted = results_folders(given.folder), given.id.strip()
    found = [(f, row) for f in folders for row in _rows(Stored(f)) if wanted in row.names]
    if not found:
        places = ", ".join(map(str, folders))
        raise BureauError(f"{places}: no task has the id, and no row the number, {wanted!r}")
    policies = {row.facets["policy"] for _, row in found if "policy" in row.facets}
    if given.policy and given.policy not in policies:
        hint = suggest(given.policy, policies) if policies else "a job has none to choose among"
        raise BureauError(f"the policy {given.policy!r} has no answer to {wanted!r}; {hint}")
    for folder, row in found:
        if given.policy in (None, row.facets.get("policy")):
            print(printable(tell(f"{row.title()}, in {folder}", row.story())))
    return 0


def _verify(folder: Path, given: Namespace, may_run_unisolated: bool) -> bool:
    stored = Stored(folder)
    findings = verify_files(stored, may_run_unisolated)
    lines = [f"{folder / name}: {cause}" for name, cause in findings.faults.items()]
    lines += [f"Note: {folder / name}: {cause}" for name, cause in findings.notes.items()]
    if count := findings.of_other_release:
        lines.append(
            f"Note: another release of Bureau made {count:,} files, so only their hashes were "
            "checked. Run it again to have them recomputed."
        )
    ending = f"{len(findings.faults):,} do not agree" if findings.faults else "all agree"
    counts = f"{findings.checked:,} files checked, {findings.recomputed:,} of them recomputed"
    print(*map(printable, lines), f"{folder}: {counts}; {ending}.", sep="\n", flush=True)
    if not given.sample:
        return not findings.faults
    seed = random.randrange(10_000) if given.seed is None else given.seed
    asked, differences = ask_again(stored, given.sample, seed)
    for difference in differences:
        print(printable(difference))
    ending = f"{len(differences):,} differ" if differences else "all are the same"
    print(f"{folder}: {asked:,} replies asked again (--seed {seed}); {ending}.")
    return not findings.faults and not differences


def verify(given: Namespace) -> int:
    if given.sample is not None and given.sample < 1:
        raise BureauError("--sample must be at least 1")
    # The folder may come from someone else, so its own sandbox setting is not trusted.
    allowed = load_settings(*read_overlays(given.config or []))["sandbox"]["allow_unisolated"]
    agreeing = [_verify(folder, given, allowed) for folder in results_folders(given.folder)]
    return int(not all(agreeing))
