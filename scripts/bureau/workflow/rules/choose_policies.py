"""Search the candidates' orders and thresholds, and choose the points of the frontier."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.cascade.sandbox.runner import Sandbox
from bureau.files.records import Record, read_gold, read_records, write_records
from bureau.files.tables import write_table
from bureau.studies.frontier.candidates import Candidate, first_settings
from bureau.studies.frontier.cascades import Cascade, Option, try_all
from bureau.studies.frontier.points import candidate_rows, named_points, unpaid


def _unsearched(candidates: list[Candidate]) -> Cascade:
    """Return the last candidate that can be a first step, for a kind with too few tasks."""
    return next((Option(c, each),) for c in reversed(candidates) for each in first_settings(c))


def run(
    tasks: list[Path],
    gold: Path,
    replies: list[Path],
    search: Record,
    sandbox: Record,
    points: Path,
    candidates: Path,
) -> None:
    """Run the search. `replies` lists all the shards of one candidate, then of the next."""
    right, shards = read_gold(gold), len(tasks)
    scored = sorted(read_records(*tasks), key=lambda task: task["position"])
    answered = {
        name: read_records(*replies[number * shards : (number + 1) * shards])
        for number, name in enumerate(search["tried"])
    }
    by_kind, unsearched = {}, {}
    with TemporaryDirectory() as verdicts:
        runner = replace(Sandbox(**sandbox), verdicts=verdicts)
        for kind in dict.fromkeys(each["kind"] for each in search["candidates"]):
            own = [each for each in search["candidates"] if each["kind"] == kind]
            if own[0]["name"] not in answered:
                unsearched[kind] = _unsearched(own)
                continue
            its_tasks = [task for task in scored if task["kind"] == kind and task["id"] in right]
            by_kind[kind] = try_all(own, answered, its_tasks, right, runner, search["most_steps"])
    chosen = named_points(by_kind, unsearched, search["within"])
    rows = candidate_rows(by_kind, chosen)
    write_table(candidates, rows)
    write_records(points, (each | {"left_out": unpaid(rows, each["policy"])} for each in chosen))
