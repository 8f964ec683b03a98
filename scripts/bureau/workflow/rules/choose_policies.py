"""Search the candidates' orders and thresholds, and write each chosen point as a policy."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.cascade.sandbox.runner import Sandbox
from bureau.files.records import Record, read_gold, read_records, replacing, write_records
from bureau.files.tables import write_table
from bureau.models.request import Reply
from bureau.studies.frontier.candidates import Candidate, can_go_first, settings_of
from bureau.studies.frontier.cascades import Cascade, Option, try_all
from bureau.studies.frontier.points import candidate_rows, named_points, policy_text, unpaid


def _as_first_step(candidate: Candidate) -> Cascade:
    return (Option(candidate, next(filter(can_go_first, settings_of(candidate["method"])))),)


def run(
    tasks: list[Path],
    gold: Path,
    replies: list[Path],
    search: Record,
    sandbox: Record,
    points: Path,
    candidates: Path,
    policies: str,
) -> None:
    right, answered = read_gold(gold), dict[str, list[Reply]]()
    scored = sorted(read_records(*tasks), key=lambda task: task["position"])
    for path in replies:
        answered.setdefault(path.parents[2].name, []).extend(read_records(path))
    by_kind, unsearched = {}, {}
    with TemporaryDirectory() as verdicts:
        runner = replace(Sandbox(**sandbox), verdicts=verdicts)
        for kind in dict.fromkeys(each["kind"] for each in search["candidates"]):
            own = [each for each in search["candidates"] if each["kind"] == kind]
            if own[0]["name"] not in answered:
                unsearched[kind] = _as_first_step(own[-1])
                continue
            its_tasks = [task for task in scored if task["kind"] == kind and task["id"] in right]
            by_kind[kind] = try_all(own, answered, its_tasks, right, runner, search["most_steps"])
    chosen = named_points(by_kind, unsearched, search["within"])
    rows = candidate_rows(by_kind, chosen)
    for point in chosen:
        with replacing(Path(policies, f"{point['policy']}.yaml")) as draft:
            draft.write_text(policy_text(point), encoding="utf-8")
    write_table(candidates, rows)
    write_records(points, (each | {"left_out": unpaid(rows, each["policy"])} for each in chosen))
