"""What each rule asks of a cluster: memory, cores and time, and how many shards."""

import math
from collections.abc import Callable

from bureau.files.records import Record

MOST_SHARDS = 256
_BYTES_A_SHARD = 1 << 19  # Some 8,000 short rows: about an hour of the default model.
_LOCAL_BYTES_A_SHARD = 1 << 22  # A step holds all of its shard in memory.
_PYTHON_MB = 1000  # With the two Snakemake processes that run a job on a node.
# Memory for each MB of input, whose rows, tasks and decisions become Python objects.
_MB_FOR_EACH_MB = 150
_MOST_ROWS_MB = 12_000  # The number of rows is limited, so a larger file only has longer texts.
# Used for `auto`, as the model is not known yet. It is enough for a 4B model in 4 bits.
_USUAL_MODEL_MB = 3000
_LIGHT_SHARE = 1 / 8  # Of `cluster.minutes`, for a job that runs no model.


def shard_count(setting: int | str, source_bytes: int, on_cluster: bool) -> int:
    """Return the number of shards.

    `auto` gives a power of two, so adding rows moves no other row until every shard splits in two.
    """
    if isinstance(setting, int):
        return setting
    wanted = max(1, source_bytes // (_BYTES_A_SHARD if on_cluster else _LOCAL_BYTES_A_SHARD))
    return min(MOST_SHARDS, 1 << (wanted.bit_length() - 1))


class Resources:
    """Each method gives a rule's `resources`. Memory and time double with each attempt."""

    def __init__(self, settings: Record, source_bytes: int, shards: int) -> None:
        self._cluster, self._engine = settings["cluster"], settings["engine"]
        self._table2, self._is_replay = settings["table2"], settings["recorded"]
        self._file_mb = min(_MOST_ROWS_MB, _MB_FOR_EACH_MB * source_bytes / 1e6)
        self._shard_mb = self._file_mb / shards
        budget = self._engine["memory_mib"]
        self._model_mb: int = budget if isinstance(budget, int) else _USUAL_MODEL_MB
        own = self._engine["threads"]
        self.cores: int = own if isinstance(own, int) else self._cluster["cores"]

    def _resources(self, mb: float, share_of_time: float) -> Record:
        def doubling(first: float) -> Callable[[object, int], int]:
            return lambda wildcards, attempt: math.ceil(first * 2 ** (attempt - 1))

        return {
            "mem_mb": doubling((_PYTHON_MB + mb) * self._cluster["memory_factor"]),
            "runtime": doubling(self._cluster["minutes"] * share_of_time),
        }

    def light(self) -> Record:
        return self._resources(self._shard_mb, _LIGHT_SHARE)

    def whole_file(self) -> Record:
        return self._resources(self._file_mb, _LIGHT_SHARE)

    def arrays(self) -> Record:
        return self._resources(_PYTHON_MB + self._shard_mb, _LIGHT_SHARE)

    def _machine(self, mb: float) -> Record:
        # Snakemake cuts `threads` down to --cores, and leaves `cpus_per_task` as it is.
        return self._resources(mb, 1) | {"models": 1, "cpus_per_task": self.cores}

    def learner(self) -> Record:
        return self._machine(_PYTHON_MB + self._shard_mb)

    def model(self) -> Record:
        if self._is_replay:
            return self.light()
        return self._machine(self._model_mb + self._shard_mb)

    def timed(self) -> Record:
        """Return a benchmark's resources: a whole node, and room for the model or layers twice."""
        layers = self._table2["processes"] * self._table2["limit_mib"]
        mb = 2 * max(self._model_mb, layers)
        return self._machine(mb) | {"slurm_extra": "--exclusive"}
