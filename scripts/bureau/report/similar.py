"""The labelled rows nearest to a row, which help to explain its prediction."""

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
        """Load the labels from the learner's folder, `fit`. `replies` hold the other embeddings."""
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
            # One extra neighbour is taken, because a labelled row is its own nearest neighbour.
            places = np.argpartition(distances, range(min(_SHOWN + 1, len(labelled))))
            for row, its in zip(chunk, places[:, : _SHOWN + 1].tolist(), strict=True):
                ids = (labelled[place]["id"] for place in its)
                found[row["id"]] = [each for each in ids if each != row["id"]][:_SHOWN]
        return found

    def of(self, identifier: str) -> list[tuple[str, Gold]]:
        """Return the ids and labels of a row's nearest labelled rows, the most similar first."""
        return [(each, self._labels[each]) for each in self._nearest.get(identifier, [])]
