"""Split a task set into shards, and put the gold answers in a file that no step reads."""

from pathlib import Path

from bureau.cascade.kinds.tasks import read_tasks
from bureau.cascade.types import Task
from bureau.files.records import digest, write_records


def shard_of(identifier: str, count: int) -> int:
    """Return a task's shard. It depends only on the id, so adding a task moves no other."""
    return int(digest(identifier), 16) % count if count > 1 else 0


def write_shards(shards: list[Path], tasks: list[Task]) -> None:
    numbers = [shard_of(task["id"], len(shards)) for task in tasks]
    for number, shard in enumerate(shards):
        write_records(shard, (t for t, its in zip(tasks, numbers, strict=True) if its == number))


def run(source: list[Path], shards: list[Path], gold: Path) -> None:
    sets = list(map(read_tasks, source))
    tasks = [task for each in sets for task in each.tasks]
    write_shards(shards, [task | {"position": index} for index, task in enumerate(tasks)])
    write_records(gold, ({"id": k, "gold": v} for each in sets for k, v in each.gold.items()))
