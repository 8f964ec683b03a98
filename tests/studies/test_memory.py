"""The memory benchmark, with small layers and real processes."""

import os
import signal
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.studies.memory import layers
from bureau.studies.memory.conditions import run_condition
from bureau.studies.memory.layers import Network, write_layers
from bureau.studies.memory.table import checked, predictions
from bureau.workflow.rules import compute_reference
from folders import Folder

pytestmark = pytest.mark.slow

SMALL = {"layers": 6, "width": 256, "seed": 0}
SETTINGS = {"network": SMALL, "steps": 3, "in_flight": 2, "processes": 3, "limit_mib": 600}
STREAMED_GIB = 3 * 4 * Network(**SMALL).layer_bytes / 2**30


def make(folder):
    write_layers(Network(**SMALL), folder / "layers")
    compute_reference.run(folder / "layers", SETTINGS, folder / "reference")
    return folder / "layers", folder / "reference"


@pytest.fixture(scope="module")
def files(disk):
    return make(disk)


def test_table2_has_every_condition_with_the_outputs_of_one_process(disk):
    folder = Folder(disk / "run", ["table2"])
    folder.run("table2={layers: 6, width: 256, steps: 3, delays_ms: [0, 5], in_flight: 2}", cores=2)
    table = folder.table("table2")
    assert ",".join(table).startswith("condition,delay_ms,steps_per_s,gain,read_gib,peak_mib,max_d")
    reads = table.groupby("condition").read_gib.max()
    assert reads.streaming == reads.read_ahead == pytest.approx(STREAMED_GIB, abs=1e-4)
    assert reads.pipeline == reads.in_flight == table.max_diff.max() == 0
    assert list(table.measure == "throughput") == list(table.condition == "in_flight")
    steps = folder.table("memory/in_flight-5.0/steps")
    assert len(steps) == 3 * 2 * 3 and {"compute_s", "read_s", "wait_s"} < {*steps}
    assert {*folder.table("table2_break_even").baseline} == {"streaming", "read_ahead"}
    assert (folder.results / "table2.png").stat().st_size


def test_one_changed_weight_shows_as_a_difference(disk, files):
    weights = np.fromfile(files[0], np.float32)
    weights[-1] += 0.5
    weights.tofile(disk / "changed")
    assert run_condition("pipeline", 0, SETTINGS, disk / "changed", files[1])[0]["max_diff"] > 0


def test_a_process_over_the_limit_fails_the_run(files):
    with pytest.raises(BureauError, match=r"held \d+ MiB, and table2.limit_mib is 5"):
        run_condition("pipeline", 0, SETTINGS | {"limit_mib": 5}, *files)


def test_a_file_system_in_memory_gives_no_figure():
    with (
        TemporaryDirectory(dir="/dev/shm") as folder,
        pytest.raises(BureauError, match="page cache"),
    ):
        run_condition("streaming", 0, SETTINGS, *make(Path(folder)))


def test_a_dead_process_is_named_and_none_is_left(files):
    def stages():
        found = psutil.Process().children()
        return [each for each in found if "bureau.studies.memory.stage" in each.cmdline()]

    with ThreadPoolExecutor() as pool:
        run = pool.submit(run_condition, "pipeline", 20, SETTINGS | {"steps": 1000}, *files)
        while len(started := stages()) < 3 and not run.done():
            time.sleep(0.01)
        os.kill(next(p.pid for p in started if "[2, 3]" in p.cmdline()[-1]), signal.SIGKILL)
        with pytest.raises(BureauError, match="process 2 of 3: was killed by SIGKILL"):
            run.result()
    assert not any(each.is_running() for each in started)


def test_too_little_disk_is_said_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(layers.shutil, "disk_usage", lambda _: namedtuple("Use", "free")(1 << 20))
    with pytest.raises(BureauError, match="need 1,536 MiB, and 1 are free"):
        write_layers(Network(24, 4096, 0), tmp_path / "out" / "layers")
    assert not list((tmp_path / "out").iterdir())


@given(st.integers(1, 256), st.integers(0, 30))
def test_slices_are_whole_pages_and_rows_that_cover_their_layer(size, layer):
    network = Network(31, 32 * size, 0)
    offsets, sizes = zip(*network.slices(layer), strict=True)
    assert list(offsets) == list(layer * network.layer_bytes + np.cumsum([0, *sizes[:-1]]))
    assert sum(sizes) == network.layer_bytes and max(sizes) <= 4 << 20
    assert not any(each % 4096 or each % (4 * network.width) for each in sizes)


def test_the_break_even_delay_is_predicted_and_can_be_refuted():
    def run(condition, delay, step_ms):
        return {"condition": condition, "delay_ms": delay, "steps_per_s": 1000 / step_ms}

    runs = [run("streaming", 0, 650), *(run("pipeline", d, 50 + 3 * d) for d in (1, 5, 60))]
    below, above = predictions(runs)
    assert (below["break_even_ms"], below["delay_ms"], above["delay_ms"]) == (200, 160, 250)
    slower = run("pipeline", 0, 700) | {"max_diff": 0}
    assert [checked(each, slower)["as_predicted"] for each in (below, above)] == [0, 1]
