"""Compare the logits of converted models with PyTorch's. `make reference` runs this."""

import argparse
import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import log_softmax

from benchmarks.reference.chats import CHATS, tokens_of_both
from bureau.files.errors import BureauError, describe, suggest
from bureau.files.folders import repository_folder
from bureau.files.records import Record
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.pool import Logits, Pool, Row
from bureau.models.engines.llama.sizing import Shape, pool_for
from bureau.models.engines.llama.store import download_originals, obtain
from bureau.models.machine import usable_cores
from bureau.workflow.settings import load_settings

# The largest mean KL divergence allowed, in nats per token: for 8 bits or more, and for fewer.
_MOST_DIVERGENCE = {"F16": 0.02, "Q8_0": 0.02}
_MOST_OTHERWISE = 0.25


def _our_logits(model: Model, prompts: list[list[int]]) -> Logits:
    size, logits = pool_for(sum(map(len, prompts))), []
    with closing(Pool(model, Shape(size, size, 1), usable_cores())) as pool:
        for prompt in prompts:
            stream = pool.open()
            rows = [Row([stream], at, token, True) for at, token in enumerate(prompt)]
            logits.append(np.array(pool.decode(rows)))
    return np.concatenate(logits)


def compare(name: str, source: Record, python: str) -> bool:
    path, revision = obtain(source)[0], source.get("revision", "main")
    with (
        TemporaryDirectory(dir=repository_folder(source["repo"], revision)) as scratch,
        closing(Model(path, own_kernels=True)) as model,
    ):
        download_originals(source["repo"], revision, folder := Path(scratch))
        pairs = [
            tokens_of_both(c, model.vocabulary, folder / "tokenizer.json", source) for c in CHATS
        ]
        prompts, saved = [reference for _, reference in pairs], folder / "logits.npy"
        script = Path(__file__).with_name("torch_logits.py")
        if subprocess.call([python, "-P", script, folder, json.dumps(prompts), saved]):
            raise BureauError(f"{name}: transformers failed in {python}")
        theirs = log_softmax(np.load(saved), axis=1)
        ours = log_softmax(_our_logits(model, prompts), axis=1)
    same_tokens = all(own == reference for own, reference in pairs)
    divergence = (np.exp(theirs) * (theirs - ours)).sum(axis=1).mean()
    same_top = (theirs.argmax(axis=1) == ours.argmax(axis=1)).mean()
    passed = same_tokens and divergence <= _MOST_DIVERGENCE.get(source["quantise"], _MOST_OTHERWISE)
    print(
        f"{name}, {source['quantise']}: {'the same' if same_tokens else 'OTHER'} tokens; "
        f"divergence {divergence:.4f}, and the same likeliest token at {same_top:.0%} of "
        f"{len(ours)} positions: {'passed' if passed else 'FAILED'}",
        flush=True,
    )
    return bool(passed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has PyTorch and transformers")
    parser.add_argument("models", nargs="*", help="by default, every model that Bureau converts")
    arguments = parser.parse_args()
    known = {n: s for n, s in load_settings({}, [])["models"].items() if "quantise" in s}
    for name in set(arguments.models) - known.keys():
        raise BureauError(f"'{name}' is no converted model; {suggest(name, known)}")
    verdicts = [compare(name, known[name], arguments.python) for name in arguments.models or known]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BureauError, OSError) as error:
        sys.exit(describe(error))
