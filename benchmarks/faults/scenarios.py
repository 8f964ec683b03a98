"""The faults. After each one, running the same command again must finish the work."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from sys import prefix

import psutil

from benchmarks.faults.site import BrokenPromiseError, Site, expect
from benchmarks.faults.workloads import EMBEDDER, JOB, MODEL
from bureau.files.folders import models_folder, repository_folder
from bureau.files.shipped import PACKAGE, ROOT
from bureau.workflow.settings import load_settings

_MOST_TRIES = 5
_LONG_AGO = 1_000_000_000
_INSTALLED = ("Snakefile", "config", "data", "envs", "profiles", "rules")
_ODD = "relatórios d'ação {2026} $HOME"


@dataclass(frozen=True)
class Scene:
    site: Site
    chance: Random
    seconds: float  # The duration of an undisturbed run.
    held: ExitStack  # Resources that stay open until the recovery run has been checked.

    def moment(self) -> float:
        return round(self.chance.uniform(0, 0.9 * self.seconds), 2)


@contextmanager
def _mounted(place: Path, *options: object) -> Iterator[None]:
    subprocess.run(["mount", *map(str, options), place], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


def _cut(path: Path, chance: Random) -> str:
    size = path.stat().st_size
    os.truncate(path, kept := chance.randrange(size - 1))
    return f"to {kept:,} of {size:,} bytes"


def _moments(scene: Scene) -> Iterator[float]:
    """Yield ever earlier times for a fault, to retry when the run ends before the fault."""
    moment = scene.moment()
    for _ in range(_MOST_TRIES):
        yield moment
        scene.site.forget_results()
        shutil.rmtree(scene.site.cache)
        moment = round(0.7 * moment, 2)


def kill(scene: Scene) -> str:
    for moment in _moments(scene):
        run = scene.site.start()
        run.after(moment)
        if run.is_running():
            run.kill_all()
            return f"at {moment} s"
    raise BrokenPromiseError("every run ended before it could be killed")


def parent_killed(scene: Scene) -> str:
    run = scene.site.start()
    run.until(lambda: scene.site.segments(MODEL))
    children = run.family()[1:]
    expect(children, "the run ended before it could be killed")
    run.process.kill()

    def none_is_left() -> None:
        for child in children:
            with suppress(psutil.NoSuchProcess):
                expect(child.status() == psutil.STATUS_ZOMBIE, f"{child.cmdline()} still runs")

    scene.held.callback(none_is_left)
    return f"processes under it: {len(children)}"


def interrupt(scene: Scene) -> str:
    run = scene.site.start()
    run.until(lambda: scene.site.segments(MODEL))
    run.after(delay := round(scene.moment() / 20, 2))
    expect(run.is_running(), "the run ended before it could be interrupted")
    os.killpg(run.process.pid, signal.SIGINT)
    status, output = run.end()
    expect(status and "Traceback" not in output, f"exit {status} after Ctrl-C: {output[-3000:]}")
    return f"{delay} s after the first reply"


def older_input(scene: Scene) -> str:
    site = scene.site
    content = site.workload.content()
    site.source().write_text(content.replace(*site.workload.edit, 1), encoding="utf-8")
    site.start().succeed()
    site.source().write_text(content, encoding="utf-8")
    os.utime(site.source(), (_LONG_AGO, _LONG_AGO))
    return "of the same size"


def _run_out_of_space(site: Site, moment: float) -> tuple[int, str]:
    run, filler = site.start(), site.folder / "filler"
    run.after(moment)
    with filler.open("wb", buffering=0) as file:

        def fill() -> None:
            with suppress(OSError):
                while file.write(bytes(1 << 16)):
                    pass

        run.until(fill)
    filler.unlink()
    return run.end()


def full_disk(scene: Scene) -> str:
    site = scene.site
    scene.held.enter_context(_mounted(site.folder, "-t", "tmpfs", "-o", "size=64m", "tmpfs"))
    site.source().write_text(site.workload.content(), encoding="utf-8")
    for moment in _moments(scene):
        status, output = _run_out_of_space(site, moment)
        if status:
            is_told = "the disk is full" in output or "No space left on device" in output
            expect(is_told, f"exit {status} on a full disk: {output[-3000:]}")
            return f"from {moment} s" + ", with Snakemake's own traceback" * ("Traceback" in output)
    raise BrokenPromiseError("no run noticed that the disk was full")


def truncated_cache(scene: Scene) -> str:
    scene.site.start().succeed()
    scene.site.forget_results()
    return _cut(scene.chance.choice(scene.site.segments()), scene.chance)


def _copy_of(source: dict[str, str], folder: Path) -> Path:
    ours = repository_folder(source["repo"], source["revision"])
    return Path(shutil.copytree(ours, folder / ours.relative_to(models_folder())))


def truncated_model(scene: Scene) -> str:
    """Truncate a copy of the model's weights after the run has identified them."""
    site, settings = scene.site, load_settings({}, [])
    site.environment["BUREAU_MODELS"] = str(models := site.folder / "models")
    source = settings["models"][MODEL]
    files = [_copy_of(source, models) / f"{source['quantise']}.gguf"]
    if site.workload is JOB:
        files.append(_copy_of(settings["embedders"][EMBEDDER], models) / "model.safetensors")
    run = site.start()
    run.until(
        (site.results() / "models" / f"{MODEL}.json").exists if len(files) == 1 else site.segments
    )
    run.kill_all()
    return "; ".join(f"{path.name} {_cut(path, scene.chance)}" for path in files)


def two_runs(scene: Scene) -> str:
    first = scene.site.start()
    first.after(delay := round(scene.moment() / 3, 2))
    second = scene.site.start()
    (status, output), (other_status, other_output) = sorted([first.end(), second.end()])
    expect(status == 0, f"neither run finished: {output[-3000:]}")
    said = other_output.strip().rpartition("\n")[2]
    is_clear = "another run is" in said and "Traceback" not in other_output
    expect(other_status and is_clear, f"the other run ended so: {other_output[-3000:]}")
    return f"{delay} s apart; one stops, and says why"


def two_folders(scene: Scene) -> str:
    site, other = scene.site, Site.at(scene.site.workload, scene.site.folder / "other")
    other.cache = site.cache
    for run in (site.start(), other.start()):
        run.succeed()
    expect(site.answers() == other.answers(), "the two folders have different answers")
    site.forget_results()
    return f"{site.stored().total() - len(site.stored())} requests were in flight in both"


def read_only(scene: Scene) -> str:
    for place in sorted({Path(prefix), PACKAGE, ROOT, models_folder()}):
        scene.held.enter_context(_mounted(place, "--bind", "-o", "ro", place))
        expect(not os.access(place, os.W_OK), f"{place} can still be written")
    return "Python, Bureau and the models"


def odd_paths(scene: Scene) -> str:
    site, odd = scene.site, scene.site.folder / _ODD
    site.folder = Site.at(site.workload, odd / f"work {_ODD}").folder
    site.cache, site.root = odd / "cache", odd / "install"
    shutil.copytree(PACKAGE, site.root / "scripts" / "bureau", ignore=lambda *_: ["shipped"])
    for name in _INSTALLED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, site.root / name)
    (odd / "models").symlink_to(models_folder())
    site.environment |= {"BUREAU_MODELS": str(odd / "models"), "TMPDIR": str(odd)}
    site.environment["PYTHONPATH"] = str(site.root / "scripts")
    return "the install, work, cache, models and temporary files"


FAULTS: dict[str, Callable[[Scene], str]] = {
    each.__name__: each
    for each in (
        *(kill, parent_killed, interrupt, older_input, full_disk, truncated_cache),
        *(truncated_model, two_runs, two_folders, read_only, odd_paths),
    )
}
MOUNTING = ("full_disk", "read_only")
