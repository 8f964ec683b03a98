"""One turn of the loop that trains a job's classifier: fit, predict, and select rows to annotate.

A language model annotates within a run. With few labelled rows it labels the training set, and with
more it is evaluated on them. A person annotates between runs, and `rounds` selects those rows in
the same way.
"""

from dataclasses import dataclass

from bureau.cascade import learning
from bureau.cascade.kinds.base import Attempt
from bureau.cascade.kinds.weighing import MANY_LABELS
from bureau.cascade.learning import BLANK
from bureau.cascade.step import tuned
from bureau.cascade.types import Decision, Step, Task
from bureau.files.records import Record
from bureau.jobs.learning import teaching
from bureau.jobs.learning.selection import TRIAL_ROWS, select
from bureau.jobs.learning.tuning import labels_by_id
from bureau.jobs.plan import Plan
from bureau.jobs.spec import Job
from bureau.models.learners import Learner
from bureau.models.request import Reply

_LEAST_ERRORS = 5  # With fewer errors to fix, no model's gain could be significant.


@dataclass(frozen=True)
class Turn:
    job: Job
    plan: Plan
    tasks: list[Task]  # The training set, and the unlabelled texts that a model may be given.
    gold: list[Record]
    annotations: teaching.Lessons  # What the language models have said in earlier turns.

    def fit(self, step: Step, vectors: list[Reply]) -> tuple[Learner | None, dict[str, Attempt]]:
        """Return the learner, and its held-out prediction for each task."""
        step, tasks = tuned(step, self.tasks, [self.plan])
        if not tasks or not all("vector" in each for each in vectors):
            return None, {}
        said = teaching.labels_of(self.job, self.annotations)
        return learning.fit(learning.learner_method(step), tasks, vectors, self.gold, said)

    def _to_teach(self, schedule: Record, attempts: dict[str, Attempt], blank: Task) -> list[str]:
        """Return the rows for this round's share of the budget, or all rows if they fit in it."""
        shared, teachers, read = (
            self.plan["shared"],
            schedule["teachers"],
            teaching.asked_ids(self.annotations),
        )
        if not schedule["rounds"] or teaching.is_stopped(self.annotations):
            return []
        known = {blank["id"], *learning.known_ids(self.gold)}
        costs = {
            t["id"]: teaching.tokens_of(t, shared, teachers)
            for t in self.tasks
            if t["id"] not in known
        }
        left = teaching.budget_of(self.job, self.plan) - sum(costs[i] for i in read & costs.keys())
        unread = costs.keys() - read
        if sum(map(costs.__getitem__, unread)) > left:
            left /= schedule["rounds"]
        # The first round's rows are random, so that they measure how well the model agrees.
        leads = {each: teaching.lead(attempts[each]) for each in unread} if read else None
        chosen = select(unread, left, leads, costs)
        is_choice = self.job.answer_type.has_named_labels and not self.job.multi
        shows_bias = is_choice and len(shared["options"]) <= MANY_LABELS
        return [*chosen, blank["id"]] if shows_bias and chosen and not read else chosen

    def _to_try(self, decisions: list[Decision]) -> list[str]:
        """Return the rows on which each language model is tried."""
        kind, labels = self.job.answer_type, labels_by_id(self.gold)
        if kind.has_named_labels and self.plan["learned"] != "answers":
            known = learning.known_ids(self.gold)
            return [task["id"] for task in self.tasks if task["id"] not in known]
        ids = labels.keys() - {example["id"] for example in self.plan["shared"]["examples"]}
        if self.plan["learned"] != "answers":
            return select(ids, TRIAL_ROWS)
        uncertain = {
            each["id"]: kind.answer(each) for each in decisions if each["outcome"] == "rejected"
        }
        chosen = select(ids & uncertain.keys(), TRIAL_ROWS)
        wrong = sum(not kind.is_right(uncertain[each], labels[each][0]) for each in chosen)
        return chosen if wrong >= _LEAST_ERRORS else []

    def next_tasks(
        self, schedule: Record, attempts: dict[str, Attempt], decisions: list[Decision]
    ) -> list[Task]:
        """Return the tasks for the models. `schedule` has the `teachers` and the `rounds` left."""
        blank = self.job.answer_type.task(BLANK)
        if self.plan["learned"] == "taught":
            ids = self._to_teach(schedule, attempts, blank) if schedule["teachers"] else []
        else:
            ids = [] if self.plan["spares_models"] else self._to_try(decisions)
        tasks = {task["id"]: task for task in (blank, *self.tasks)}
        return [tasks[each] for each in ids]
