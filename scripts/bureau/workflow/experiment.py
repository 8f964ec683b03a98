"""An experiment: several policies on one task set, and the paths of their files."""

from dataclasses import dataclass, field

from bureau.cascade.types import Step


@dataclass(frozen=True)
class Experiment:
    results: str
    name: str  # The name of its folder.
    split: str  # The name of its task set's folder.
    shards: list[str]
    policies: dict[str, list[Step]]
    # For each policy of a job: the files that tune its steps, and the learner's decisions, whose
    # paths contain the placeholder {shard}.
    tuning: dict[str, list[str]] = field(default_factory=dict)
    before: dict[str, list[str]] = field(default_factory=dict)

    def steps(self) -> list[Step]:
        return [step for steps in self.policies.values() for step in steps]

    def step(self, policy: str, name: str) -> Step:
        return next(step for step in self.policies[policy] if step["name"] == name)

    def tasks(self, shard: str) -> str:
        return f"{self.results}/tasks/{self.split}/{shard}.jsonl"

    def task_files(self) -> list[str]:
        return list(map(self.tasks, self.shards))

    def gold(self) -> str:
        return f"{self.results}/tasks/{self.split}/gold.jsonl"

    def _folder(self, policy: str) -> str:
        return f"{self.results}/{self.name}/{policy}"

    def outcome_files(self) -> dict[str, list[str]]:
        """Return the files that the experiment's tables are made from."""
        names = {"concluded": "answers.jsonl", "scores": "scores.jsonl", "costs": "costs.json"}
        files = {
            k: [f"{self._folder(p)}/{name}" for p in self.policies] for k, name in names.items()
        }
        return files | {"tasks": self.task_files(), "gold": [self.gold()]}

    def trial_files(self) -> dict[str, object]:
        """Return what a search among these policies reads."""
        replies = [f for policy in self.policies for f in self.step_files(policy, "replies.jsonl")]
        return {"tasks": self.task_files(), "gold": self.gold(), "replies": replies}

    def step_files(self, policy: str, name: str) -> list[str]:
        return [
            f"{self._folder(policy)}/{step['name']}/{shard}/{name}"
            for step in self.policies[policy]
            for shard in self.shards
        ]

    def decision_files(self) -> list[str]:
        return [f for policy in self.policies for f in self.step_files(policy, "decisions.jsonl")]

    def decisions_before(self, policy: str, step: str, shard: str) -> list[str]:
        names = [each["name"] for each in self.policies[policy]]
        return [each.format(shard=shard) for each in self.before.get(policy, [])] + [
            f"{self._folder(policy)}/{earlier}/{shard}/decisions.jsonl"
            for earlier in names[: names.index(step)]
        ]
