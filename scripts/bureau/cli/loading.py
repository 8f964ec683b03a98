"""`bureau.load`, which loads a job's trained model to make predictions on new texts."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from bureau.cli.frames import sheet_of
from bureau.cli.predicting import FittedJob
from bureau.files.sheets.sheet import with_floats
from bureau.report.stored import results_folders

# A promise holds only for the rows that were audited, so a new text gets no status.
_LEFT_OUT = ("status", "model")


class Predictor:
    def __init__(self, fitted: FittedJob) -> None:
        self._fitted = fitted

    def predict(self, texts: str | Iterable[str] | pd.DataFrame) -> pd.DataFrame:
        """Return one row of predictions per text, keeping the index of a series or data frame."""
        if isinstance(texts, Mapping):
            texts = pd.DataFrame(texts)
        names = self._fitted.job.texts if isinstance(texts, pd.DataFrame) else []
        if isinstance(texts, pd.Series):
            texts = texts.to_frame()
        elif not isinstance(texts, pd.DataFrame):
            texts = pd.Series([texts] if isinstance(texts, str) else [*texts]).to_frame()
        kind = self._fitted.job.answer_type
        rows = [
            list(map(with_floats, kind.cells(verdict)))
            for verdict in self._fitted.verdicts(sheet_of(texts, "the texts"), names)
        ]
        # If a field has the same name as one of Bureau's columns, Bureau's comes later and wins.
        places = {name: place for place, name in enumerate(kind.columns())}
        kept = sorted({*range(len(kind.columns()))} - {places[name] for name in _LEFT_OUT})
        return pd.DataFrame(rows, texts.index, kind.columns()).iloc[:, kept]


def load(work: str | Path) -> Predictor:
    """Load a job's trained model, given the path of its work folder or its output file."""
    [results] = results_folders(str(work))
    fitted = FittedJob(results)
    if fitted.tuning["learned"] != "answers" or not fitted.tuning["scale"]:
        warnings.warn(f"{work}: has too few labels, so its confidences mean little", stacklevel=2)
    predictor = Predictor(fitted)
    predictor.predict("1")  # A warm-up: the first call takes most of a second to load modules.
    return predictor
