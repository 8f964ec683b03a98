"""What each rule asks of a cluster: memory, cores and time, and how many shards."""

import math
from collections.abc import Callable

from bureau.files.records import Record

MOST_SHARDS = 256
_BYTES_A_SHARD = 1 << 19  # Some 8,000 short rows: about an hour of the default model.
_LOCAL_BYTES_A_SHARD = 1 << 22  # A step holds all of its shard in memory.
_PYTHON_MB = 1000  # With the two Snakemake processes that run a job on a node.
_MB_FOR_EACH_MB = 150  # Of the input: its rows, tasks and decisions as Python objects.
_MOST_ROWS_MB = 12_000  # A file's rows are limited, so a larger one has only longer texts.
_USUAL_MODEL_MB = 3000  # For `auto`, as the model is not known yet. It holds one of 4B in 4 bits.
_LIGHT_SHARE = 1 / 8  # Of `cluster.minutes`, for a job that runs no model.


def shard_count(setting: int | str, source_bytes: int, on_cluster: bool) -> int:
    """`auto` is a power of two: added rows move none, until each shard splits in two."""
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
        """A benchmark has its node to itself, and may hold a model or the layers twice."""
        layers = self._table2["processes"] * self._table2["limit_mib"]
        mb = 2 * max(self._model_mb, layers)
        return self._machine(mb) | {"slurm_extra": "--exclusive"}
