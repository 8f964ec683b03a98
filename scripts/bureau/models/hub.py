"""Downloads from the Hugging Face hub into Bureau's folder of models."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

# Otherwise the client tells the hub which other tools run here. It reads this as it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import httpx2
import huggingface_hub as hf
from huggingface_hub import errors
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

from bureau.files.errors import BureauError, warn
from bureau.files.records import file_digest
from bureau.models.progress import ByteBar

_COMMIT = re.compile("[0-9a-f]{40}")
_CHECKSUM_SECONDS = 30
_ADVICE = {
    errors.GatedRepoError: "the model is gated. Accept its terms on its page, and set HF_TOKEN",
    errors.RepositoryNotFoundError: (
        "there is no such repository. Check `repo`; a private one needs HF_TOKEN"
    ),
    errors.RevisionNotFoundError: "the repository has no such revision. Check `revision`",
}


class NotOnHubError(BureauError):
    """The hub answered that the repository has no such file."""


def is_whole(path: Path) -> bool:
    """These two formats show when they are cut short. A GGUF file has a checksum beside it."""
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, framework="numpy")
    except (FileNotFoundError, ValueError, SafetensorError):
        return False
    return path.exists()


def download(repo: str, revision: str, name: str, folder: Path) -> Path:
    """Return the file's path under `folder`, and fetch it unless it is there and whole."""
    target = folder / name
    if not is_whole(target):
        if target.exists():
            warn(f"{target} is damaged, and is fetched again")
        fetch(repo, revision, name, folder)
    return target


def fetch(repo: str, revision: str, name: str, folder: Path) -> None:
    """Put the hub's file in `folder`, which the caller has locked."""
    # A fixed name: what a killed run leaves behind is deleted by the next.
    draft = folder / ".download"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        path = _copied(repo, revision, name, draft) or _transferred(repo, revision, name, draft)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(folder / name)
    except (httpx2.HTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise _failure(f"{name} of {repo} at revision {revision}", error) from None
    except (ValueError, httpx2.InvalidURL) as error:
        raise BureauError(f"cannot download {name} of {repo}: {error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copied(repo: str, revision: str, name: str, folder: Path) -> Path | None:
    """Copy the file from the cache under HF_HOME, where the hub could not name a newer one."""
    if not (_COMMIT.fullmatch(revision) or hf.is_offline_mode()):
        return None
    cached = hf.try_to_load_from_cache(repo, name, revision=revision)
    if cached is hf._CACHED_NO_EXIST:  # Documented, despite its name.
        raise NotOnHubError(f"{repo} has no {name} at revision {revision}")
    if not isinstance(cached, str) or not is_whole(Path(cached)):
        return None
    folder.mkdir(parents=True)
    return Path(shutil.copyfile(cached, folder / "copy"))


def _transferred(repo: str, revision: str, name: str, folder: Path) -> Path:
    """Download the file. The client checks its size alone, so the checksum is compared here."""
    path = hf.hf_hub_download(repo, name, revision=revision, local_dir=folder, tqdm_class=ByteBar)
    if (checksum := _checksum(repo, revision, name)) and file_digest(Path(path)) != checksum:
        raise BureauError(f"{name} of {repo} arrived damaged (wrong SHA-256); run again")
    return Path(path)


def _checksum(repo: str, revision: str, name: str) -> str | None:
    """Return the SHA-256 that the hub gives for a large file. A mirror's own ETag is none."""
    with suppress(httpx2.HTTPError):
        head = hf.get_session().head(
            hf.hf_hub_url(repo, name, revision=revision),
            headers=build_hf_headers(),
            follow_redirects=False,
            timeout=_CHECKSUM_SECONDS,
        )
        if found := re.search("[0-9a-f]{64}", head.headers.get("X-Linked-Etag", "")):
            return found[0]
    return None


def _failure(place: str, error: BaseException) -> BureauError:
    if hf.is_offline_mode():
        return BureauError(f"{place} is not on this machine, and HF_HUB_OFFLINE is set")
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    if not isinstance(error, errors.HfHubHTTPError):
        return BureauError(f"cannot download {place} ({error}). Check the connection and run again")
    status = error.response.status_code
    start = f"the hub refuses {place} (HTTP {status})"
    for kind, advice in _ADVICE.items():
        if isinstance(error, kind):
            return BureauError(f"{start}: {advice}")
    if status == 404 or isinstance(error, errors.RemoteEntryNotFoundError):
        return NotOnHubError(f"{start}: the repository has no such file")
    if status in (401, 403):
        return BureauError(f"{start}. Check the names, and set HF_TOKEN if the model is gated")
    return BureauError(f"{start}. Run again later")
