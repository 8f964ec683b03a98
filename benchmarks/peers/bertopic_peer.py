"""BERTopic on given embeddings, in its own environment. It reads JSON, and prints JSON."""

import json
import sys
from typing import Any

import numpy as np
from bertopic import BERTopic
from sklearn.cluster import KMeans
from umap import UMAP


def _topics(texts: list[str], vectors: Any, **settings: object) -> list[str]:
    """Return each text's BERTopic topic, assigning outliers to their nearest topic.

    UMAP has BERTopic's default settings, plus a fixed seed.
    """
    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    model = BERTopic(umap_model=reducer, language=None, **settings)
    topics, _ = model.fit_transform(texts, vectors)
    if -1 in topics and len({*topics}) > 1:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    return list(map(str, topics))


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    texts, vectors, count = asked["texts"], np.load(asked["vectors"]), asked["count"]
    k_means = KMeans(count, n_init=10, random_state=0)
    found = {
        "default": _topics(texts, vectors),
        "k_means": _topics(texts, vectors, hdbscan_model=k_means),
    }
    print(json.dumps(found))
