"""A fitted learner as a NumPy archive: its arrays, and a header in JSON. Nothing is pickled."""

import json
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from bureau.files.errors import BureauError
from bureau.files.records import Record, replacing
from bureau.models.learners import Learner, all_learners

FORMAT = 1


def save_learner(path: Path, name: str, learner: Learner | None) -> None:
    state = learner.state if learner else {}
    arrays: Record = {key: each for key, each in state.items() if isinstance(each, np.ndarray)}
    rest = {key: each for key, each in state.items() if key not in arrays}
    header = {"format": FORMAT, "learner": learner and name, "state": rest}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=json.dumps(header).encode(), **arrays)


def read_saved(path: Path) -> tuple[str | None, Record]:
    """Return the saved learner's name, or None if none was trained, and its state."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").item())
        if header["format"] != FORMAT:
            raise BureauError(f"{path}: format {header['format']} needs a newer Bureau")
        return header["learner"], header["state"] | arrays
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        raise BureauError(f"{path}: damaged; delete the file and run again") from None


def load_learner(path: Path) -> Learner | None:
    name, state = read_saved(path)
    return all_learners()[name](state) if name else None
