"""Running the learned tier's rules in one process, so that a labeller need not wait for Snakemake.

The same functions run on the same inputs, so the workflow makes the same predictions.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from bureau.cascade import learning
from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import judge, tuned
from bureau.cascade.types import LEARNED, Step, Task
from bureau.jobs.inputs import Inputs
from bureau.jobs.learning.loop import Turn
from bureau.jobs.learning.results import Results, predictions_of, results_of
from bureau.jobs.learning.tuning import tune
from bureau.jobs.rows import text_column
from bureau.jobs.spec import Job
from bureau.models.request import Reply

Embed = Callable[
    [list[Task]], Mapping[str, str]
]  # Returns the available vectors, keyed by the tasks' ids.


def refit(job: Job, inputs: Inputs, step: Step, sandbox: Sandbox, embed: Embed) -> Results | None:
    """Return the results of a job that asks no language model, or None if a vector is missing."""
    turn = Turn(job, inputs.plan, inputs.training_tasks, inputs.training_gold, {})
    step, training = tuned(step, turn.tasks, [turn.plan])
    tasks, method = tuned(step, inputs.tasks, [turn.plan])[1], learning.learner_method(step)
    wanted = [*training, *tasks] if learning.needs_vectors(method) else []
    vectors = embed(wanted)
    if not all(task["id"] in vectors for task in wanted):
        return None

    def replies(its: list[Task]) -> list[Reply]:
        ids = (task["id"] for task in its if wanted)
        return [Reply(id=each, part="vector", model=LEARNED, vector=vectors[each]) for each in ids]

    learner, attempts = turn.fit(step, own := replies(training))
    if not learner:
        return None
    fitted = judge(step, training, [], own, Context(sandbox, None, attempts))
    plan = tune(job, turn.plan, turn.gold, fitted, {})
    predicted = learning.predict(learner, method, tasks, others := replies(tasks))
    decisions = judge(step, tasks, [], others, Context(sandbox, None, predicted))
    texts = text_column(inputs.sheet, job.texts)
    results = results_of(job, plan, inputs.rows, texts, inputs.gold, [decisions])
    left_out = predictions_of(job, plan, fitted) if plan["learned"] == "answers" else {}
    return replace(results, vectors=lambda _: vectors, left_out=left_out)
