"""The labelled rows that are most like a row, which show what its prediction rests on."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from bureau.files.records import Record, read_records, stream_records
from bureau.jobs.answer_types import Gold
from bureau.models.vectors import as_matrix

_SHOWN, _CHUNK_ROWS = 3, 2000


def _embeddings(paths: list[Path]) -> Iterator[Record]:
    return (each for each in stream_records(*filter(Path.is_file, paths)) if "vector" in each)


class SimilarRows:
    def __init__(self, fit: Path, replies: list[Path]) -> None:
        """`fit` is the learner's folder, and `replies` have the other rows' embeddings."""
        gold = read_records(path) if (path := fit / "gold.jsonl").is_file() else []
        self._labels: dict[str, Gold] = {x["id"]: x["gold"] for x in gold if x["is_row"]}
        self._training, self._replies = fit / "replies.jsonl", replies

    @cached_property
    def _nearest(self) -> dict[str, list[str]]:
        labelled = [each for each in _embeddings([self._training]) if each["id"] in self._labels]
        if not labelled:
            return {}
        matrix, found = as_matrix([each["vector"] for each in labelled]), {}
        rows = _embeddings([self._training, *self._replies])
        while chunk := list(islice(rows, _CHUNK_ROWS)):
            distances = -as_matrix([each["vector"] for each in chunk]) @ matrix.T
            # One more is taken, as a labelled row is nearest to itself.
            places = np.argpartition(distances, range(min(_SHOWN + 1, len(labelled))))
            for row, its in zip(chunk, places[:, : _SHOWN + 1].tolist(), strict=True):
                ids = (labelled[place]["id"] for place in its)
                found[row["id"]] = [each for each in ids if each != row["id"]][:_SHOWN]
        return found

    def of(self, identifier: str) -> list[tuple[str, Gold]]:
        """Return the id and label of each, the most similar first."""
        return [(each, self._labels[each]) for each in self._nearest.get(identifier, [])]
