"""Downloading, converting and checking the GGUF file for a model in the config."""

import shutil
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from bureau.files.errors import BureauError, warn
from bureau.files.folders import repository_folder
from bureau.files.parts import model_digest, parts_of
from bureau.files.records import Record, replacing
from bureau.models.engines.llama import convert, kernels
from bureau.models.engines.llama.architectures import architecture_of
from bureau.models.engines.llama.model import Model
from bureau.models.hub import NotOnHubError, download
from bureau.models.request import Card


def describe(source: Record) -> Card:
    path, checksum = obtain(source)
    kernels.prepare()  # Compile now, as a cluster's other nodes may have no compiler.
    card: Card = {"sha256": checksum, "path": str(path)}
    with closing(Model(path, vocabulary_only=True)) as model:
        card |= {"chat": model.vocabulary.chat(), "parameters": model.parameters()}
        if model.short_context():
            card["long_rope"] = True
    if not card["chat"]["template"]:
        raise BureauError(f"{path} has no chat template; name an instruct model")
    return card | {"template_options": source.get("template_options", {})}


def obtain(source: Record) -> tuple[Path, str]:
    """Return the model's GGUF file and its SHA-256, fetching and converting it if needed."""
    if "path" in source:
        path = Path(source["path"])
        return path, model_digest(path)
    repo, revision = source["repo"], source.get("revision", "main")
    folder = repository_folder(repo, revision)
    path = folder / (source.get("file") or f"{source['quantise']}.gguf")
    if checksum := _usable(source, path):
        return path, checksum
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another run that is fetching {repo}", file=sys.stderr)
        lock.acquire()
    try:
        return path, _usable(source, path) or _make(source, revision, folder, path)
    finally:
        lock.release()


def _checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _intact(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        recorded = _checksum_path(path).read_text()
        if recorded == model_digest(path):
            return recorded
    return None


def _usable(source: Record, path: Path) -> str | None:
    """Return the file's checksum, or None if it is damaged or its conversion adds a BOS token."""
    checksum = _intact(path)
    if not checksum or "file" in source:
        return checksum
    with closing(Model(path, vocabulary_only=True)) as model:
        return None if model.vocabulary.adds_bos else checksum


def _make(source: Record, revision: str, folder: Path, path: Path) -> str:
    if _intact(path):
        warn(f"{path} puts a stray token before every prompt, and is converted again")
    elif parts_of(path)[-1].exists():  # Otherwise a download of its parts was cut, and goes on.
        warn(f"{path} does not match its checksum, and is fetched again")
        for part in parts_of(path):
            part.unlink(missing_ok=True)
    originals = folder / "originals"
    if "file" in source:
        for part in parts_of(Path(source["file"])):
            download(source["repo"], revision, part.as_posix(), folder)
    else:
        weights = download_originals(source["repo"], revision, originals)
        print(f"Converting {source['repo']} to {source['quantise']}", file=sys.stderr)
        # A fixed name: what a killed run leaves behind is overwritten by the next.
        draft = folder / "quantised.partial"
        try:
            convert.convert(originals, weights, draft, source["quantise"])
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    checksum = model_digest(path)
    with replacing(_checksum_path(path)) as draft:
        draft.write_text(checksum)
    if "quantise" in source:
        shutil.rmtree(originals)
    return checksum


def download_description(repo: str, revision: str, folder: Path) -> None:
    """Download the small files, and check from them that the model can be converted."""
    fetch = partial(download, repo, revision, folder=folder)
    architecture_of(convert.read_json(fetch("config.json")))
    convert.pre_tokenizer_name(convert.read_json(fetch("tokenizer.json")))
    if "chat_template" not in convert.read_json(fetch("tokenizer_config.json")):
        try:
            fetch("chat_template.jinja")
        except NotOnHubError:
            raise BureauError(f"{repo} has no chat template; name an instruct model") from None


def download_originals(repo: str, revision: str, folder: Path) -> list[Path]:
    """Download the original model, and return the paths of its weight files."""
    download_description(repo, revision, folder)
    fetch = partial(download, repo, revision, folder=folder)
    try:
        return [fetch("model.safetensors")]
    except BureauError as refusal:  # A mirror, or the cache with no network, may not say why.
        try:
            index = convert.read_json(fetch("model.safetensors.index.json"))
        except BureauError:
            raise refusal from None
    # Only the last part of a name: the index must not choose where files are written.
    return [fetch(Path(name).name) for name in sorted(set(index["weight_map"].values()))]
