"""Encoding vectors as text, in the form that replies store them."""

import base64

import numpy as np
from numpy.typing import NDArray

_STORED = np.dtype("<f2")


def as_text(vector: NDArray[np.float32]) -> str:
    return base64.b64encode(vector.astype(_STORED).tobytes()).decode()


def as_matrix(vectors: list[str]) -> NDArray[np.float32]:
    return np.array([np.frombuffer(base64.b64decode(v), _STORED) for v in vectors], np.float32)
