"""Check a step's replies, and write a decision for each task that reached it."""

from pathlib import Path

from bureau.cascade.kinds.base import Context
from bureau.cascade.learning import learner_method, predict
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import judge, tuned
from bureau.cascade.types import Step
from bureau.files.records import Record, read_records, write_records
from bureau.models.learners.saving import load_learner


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
    """Write the decisions. `fitted` is the step's learner or calibrations, if it has any."""
    step, asked = tuned(step, read_records(tasks), read_records(*tuning))
    answered, predictions = read_records(replies), {}
    calibrations = {("triage", step["models"][0]): step.get("constants", {})}
    if method := learner_method(step):
        if learner := load_learner(fitted[0]):
            predictions = predict(learner, method, asked, answered)
    else:
        # A triage step has one model, which its calibration does not name.
        for each in read_records(*fitted):
            fitted_for = each.get("kind", "triage"), each.get("model", step["models"][0])
            calibrations[fitted_for] = each["constants"]
    context = Context(Sandbox(**sandbox), None, predictions, calibrations)
    write_records(decisions, judge(step, asked, read_records(*earlier), answered, context))
