"""Sentence embeddings from a BERT or MPNet model's safetensors, computed in NumPy.

llama.cpp is not used because it lacks MPNet, and was no faster than NumPy with MiniLM. A dense
layer after the pooling is not applied.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from bureau.files.errors import BureauError

Matrix = NDArray[np.float32]
WINDOW_TOKENS = 126  # With two special tokens, this is the models' training length.
_BATCH_TOKENS = 512
# BLAS gives a small product to another kernel, which rounds differently.
_LEAST_ROWS = 32
# MPNet and models that came from TensorFlow name their tensors differently from BERT.
_OTHER_NAMES = {
    "attn.q.": "self.query.",
    "attn.k.": "self.key.",
    "attn.v.": "self.value.",
    "attn.o.": "output.dense.",
    "attention.LayerNorm.": "attention.output.LayerNorm.",
    "LayerNorm.gamma": "LayerNorm.weight",
    "LayerNorm.beta": "LayerNorm.bias",
}


def _bert_name(name: str) -> str:
    for theirs, ours in _OTHER_NAMES.items():
        name = name.replace(theirs, ours)
    return name.removeprefix("bert.").removeprefix("mpnet.")


def _distance_buckets(length: int) -> NDArray[np.intp]:
    """Return MPNet's relative position bucket for each pair of positions.

    There are 16 buckets in each direction: one for each distance below 8, then wider ones up to a
    distance of 128.
    """
    ahead = np.arange(length) - np.arange(length)[:, None]
    far = 8 + (2 * np.log2(np.maximum(abs(ahead), 8) / 8)).astype(int)
    buckets = np.where(abs(ahead) < 8, abs(ahead), np.minimum(far, 15))
    return np.where(ahead > 0, buckets + 16, buckets)


def _gelu(x: Matrix) -> Matrix:
    """Approximate GELU to within 0.0005 with tanh, which NumPy vectorises."""
    inner = x * x
    inner *= 0.0356774081
    inner += 0.7978845608
    inner *= x
    np.tanh(inner, out=inner)
    inner += 1
    inner *= x
    inner *= 0.5
    return inner


class Encoder:
    def __init__(self, folder: Path, threads: int, pooling: str = "mean", prefix: str = "") -> None:
        self._config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        model_type = self._config.get("model_type")
        if model_type not in ("bert", "mpnet") or self._config.get("hidden_act") != "gelu":
            raise BureauError(f"{folder}: is not a BERT or MPNet model; name one that is")
        self._threads, self._pooling, self._is_mpnet = threads, pooling, model_type == "mpnet"
        self._weights: dict[str, Matrix] = {
            _bert_name(name): tensor.astype(np.float32, copy=False)
            for name, tensor in load_file(folder / "model.safetensors").items()
        }
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation = tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._prefix = self._tokenizer.encode(prefix.strip()).ids[1:-1]

    def encode(self, texts: list[str]) -> Matrix:
        """Return a unit vector for each text, averaging a long text's windows by length."""
        by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for owner, text in enumerate(texts):
            for window in self._windows(text):
                by_length[len(window)].append((owner, window))
        # Windows of one length need no padding, so none depends on its neighbours.
        batches = [
            windows[start : start + size]
            for length, windows in sorted(by_length.items())
            for size in [max(1, _BATCH_TOKENS // length)]
            for start in range(0, len(windows), size)
        ]
        sums = np.zeros((len(texts), self._config["hidden_size"]), np.float32)
        with threadpool_limits(1), ThreadPoolExecutor(self._threads) as pool:
            results = pool.map(self._summed, ([ids for _, ids in batch] for batch in batches))
            for batch, result in zip(batches, results, strict=True):
                np.add.at(sums, [owner for owner, _ in batch], result)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        return sums

    def count_tokens(self, text: str) -> int:
        return sum(map(len, self._windows(text)))

    def _windows(self, text: str) -> Iterator[list[int]]:
        opening, *tokens, closing = self._tokenizer.encode(text, encode_special_tokens=True).ids
        count = max(1, -(-len(tokens) // WINDOW_TOKENS))
        for index in range(count):
            start, end = (each * len(tokens) // count for each in (index, index + 1))
            yield [opening, *self._prefix, *tokens[start:end], closing]

    def _dense(self, x: Matrix, name: str) -> Matrix:
        rows = len(x)
        padded = np.pad(x, ((0, -rows % _LEAST_ROWS), (0, 0))) if rows % _LEAST_ROWS else x
        product: Matrix = (padded @ self._weights[f"{name}.weight"].T)[:rows]
        product += self._weights[f"{name}.bias"]
        return product

    def _normal(self, x: Matrix, name: str) -> Matrix:
        x -= x.mean(1, keepdims=True)
        x /= np.sqrt((x * x).mean(1, keepdims=True) + self._config["layer_norm_eps"])
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return x

    def _distance_biases(self, length: int) -> Matrix:
        """Return MPNet's relative position biases, indexed by head, query and key."""
        biases = self._weights["encoder.relative_attention_bias.weight"]
        return biases[_distance_buckets(length)].transpose(2, 0, 1)

    def _attend(self, x: Matrix, name: str, windows: int) -> Matrix:
        shape = (windows, len(x) // windows, self._config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(x, f"{name}.{part}").reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3)
        scores *= query.shape[3] ** -0.5
        if self._is_mpnet:
            scores += self._distance_biases(shape[1])
        weights = np.exp(scores - scores.max(3, keepdims=True))
        weights /= weights.sum(3, keepdims=True)
        attended: Matrix = (weights @ value).swapaxes(1, 2).reshape(x.shape)
        return attended

    def _summed(self, windows: list[list[int]]) -> Matrix:
        ids = np.array(windows)
        x = self._weights["embeddings.word_embeddings.weight"][ids]
        first = 2 if self._is_mpnet else 0  # MPNet counts positions from after its padding token.
        x += self._weights["embeddings.position_embeddings.weight"][first:][: ids.shape[1]]
        if not self._is_mpnet:
            x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._normal(x.reshape(ids.size, -1), "embeddings")
        x = self._layers(x, len(windows)).reshape(*ids.shape, -1)
        summed: Matrix = x[:, 0] * ids.shape[1] if self._pooling == "cls" else x.sum(1)
        return summed

    def _layers(self, x: Matrix, windows: int) -> Matrix:
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(x, f"{layer}.attention.self", windows)
            x += self._dense(attended, f"{layer}.attention.output.dense")
            x = self._normal(x, f"{layer}.attention.output")
            x += self._dense(
                _gelu(self._dense(x, f"{layer}.intermediate.dense")), f"{layer}.output.dense"
            )
            x = self._normal(x, f"{layer}.output")
        return x
