"""Baselines that an analyst would write, run as `as_a_peer.py PEER EMBEDDER INPUT OUTPUT`.

The script runs in the other library's own environment, and imports nothing from Bureau.
"""

import sys
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

Texts = list[str]
SETFIT_STEPS = 300  # The default trains on every pair of rows, which takes days on a CPU.


def tf_idf(_: str, known: Texts, labels: Texts, others: Texts) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    model = make_pipeline(make_union(words, letters), LogisticRegression(C=30, max_iter=300))
    return model.fit(known, labels).predict(others)


def sentence_transformers(embedder: str, known: Texts, labels: Texts, others: Texts) -> Any:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(embedder, device="cpu")
    own, rest = (
        model.encode(each, batch_size=64, normalize_embeddings=True) for each in (known, others)
    )
    # The default penalty is far too strong for unit vectors, so it is cross-validated.
    head = LogisticRegressionCV(Cs=[1, 10, 100], cv=3, max_iter=300)
    return head.fit(own, labels).predict(rest)


def setfit(embedder: str, known: Texts, labels: Texts, others: Texts) -> Any:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(embedder, head_params={"C": 10, "max_iter": 300})
    rows = Dataset.from_dict({"text": known, "label": labels})
    with TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, num_iterations=20, max_steps=SETFIT_STEPS, save_strategy="no", report_to="none"
        )
        Trainer(model, settings, rows).train()
    return model.predict(others, batch_size=64)


if __name__ == "__main__":
    peer, embedder, source, output = sys.argv[1:]
    table = pd.read_json(source, lines=True, dtype=False)
    given, asked = table[table["label"] != ""], table["label"] == ""
    columns = given["text"], given["label"], table["text"][asked]
    table.loc[asked, "label"] = list(globals()[peer](embedder, *map(list, columns)))
    table.to_json(output, orient="records", lines=True)
