from types import SimpleNamespace

from hypothesis import assume, given
from hypothesis import strategies as st

from bureau.models import machine
from bureau.models.engines.llama.sizing import MIB, PASS_TOKENS, Footprint, choose_shape, obstacle

FOOTPRINT = Footprint(1000 * MIB, 147 << 10, vocabulary=49152, context=8192)


@given(st.integers(1, 8192), st.integers(1, 10**6), st.integers(1300, 6000), st.integers(0, 128))
def test_a_request_that_fits_gets_a_pool_within_the_budget(longest, likely, budget, writers):
    assume(not obstacle(longest, FOOTPRINT, budget * MIB))
    shape = choose_shape(longest, likely, writers, FOOTPRINT, budget * MIB)
    assert 1 <= shape.sequences <= max(1, writers)
    assert shape.first <= shape.most >= longest + PASS_TOKENS
    assert FOOTPRINT.bytes_for(shape.most, shape.sequences) <= budget * MIB


def test_threads_keep_to_the_containers_quota_and_slurms_grant(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_physical_cores", lambda: 64)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert machine.usable_cores(tmp_path) == 64
    (tmp_path / "cpu.max").write_text("650000 100000\n")
    assert machine.usable_cores(tmp_path) == 6
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert machine.usable_cores(tmp_path) == 4


def test_the_default_budget_follows_the_model_and_the_machine(tmp_path, monkeypatch):
    four_billion = Footprint(2400 * MIB, 113 << 10, vocabulary=151_936, context=32_768)
    for longest, least in ((300, 8192), (20_000, 20_000)):
        assert least < four_billion.tokens_in(four_billion.ample(longest), 32) < least + 1024
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: SimpleNamespace(total=8000 * MIB))
    monkeypatch.delenv("SLURM_MEM_PER_NODE", raising=False)
    (tmp_path / "memory.max").write_text("max\n")
    assert machine.usable_memory(tmp_path) == 6000 * MIB
    (tmp_path / "memory.max").write_text(f"{5000 * MIB}\n")
    assert machine.usable_memory(tmp_path) == 4500 * MIB
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1500")
    assert machine.usable_memory(tmp_path) == 1000 * MIB >= four_billion.budget("auto", "auto")


def test_energy_comes_from_the_package_counters_even_when_they_wrap(tmp_path):
    assert machine.PowerMeter(tmp_path).watts() is None
    for folder, name in (("intel-rapl:0", "package-0"), ("intel-rapl:0:0", "core")):
        (tmp_path / folder).mkdir()
        for file, text in {
            "name": name,
            "energy_uj": "9000000",
            "max_energy_range_uj": "10000000",
        }.items():
            (tmp_path / folder / file).write_text(text)
    meter = machine.PowerMeter(tmp_path)
    for counter in tmp_path.glob("*/energy_uj"):
        counter.write_text("2000000")
    assert meter.joules() == 3
    assert meter.watts() > 0
