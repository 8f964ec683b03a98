"""Check a step's replies, and write a decision for each task that reached it."""

from pathlib import Path

from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import judge, tuned
from bureau.cascade.types import Step
from bureau.files.records import Record, read_record, read_records, write_records


def run(
    step: Step,
    tasks: Path,
    tuning: list[Path],
    earlier: list[Path],
    replies: Path,
    fitted: list[Path],
    sandbox: Record,
    decisions: Path,
) -> None:
    calibration = read_record(fitted[0])["constants"] if fitted else step.get("constants")
    context = Context(Sandbox(**sandbox), calibration)
    step, asked = tuned(step, read_records(tasks), read_records(*tuning))
    judged = judge(step, asked, read_records(*earlier), read_records(replies), context)
    write_records(decisions, judged)
