import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cli.main import main
from bureau.files.errors import BureauError
from bureau.files.records import read_records
from bureau.models.cache import ReplyCache

IDENTITY = {"weights": "a"}


def fill(root, numbers):
    with closing(ReplyCache(root, IDENTITY, "tiny-1m")) as cache:
        replies = {cache.key({"n": n}): {"text": f"ação\n{n}"} for n in numbers}
        for key, reply in replies.items():
            cache.save({key: reply})
    return replies


def test_a_reply_is_there_as_soon_as_it_is_saved_and_for_its_model_alone(tmp_path):
    with closing(ReplyCache(tmp_path, IDENTITY)) as writer:
        key = writer.key({"n": 1})
        writer.save({key: {"text": "x"}})
        assert ReplyCache(tmp_path, IDENTITY).find([key]) == {key: {"text": "x"}}
    other = ReplyCache(tmp_path, {"weights": "b"})
    assert other.find([other.key({"n": 1})]) == {}


def test_many_writers_lose_nothing(tmp_path):
    shares = [range(start, start + 60) for start in range(0, 160, 40)]
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        saved = {k: v for each in pool.map(fill, [tmp_path] * 4, shares) for k, v in each.items()}
    assert len(saved) == 180
    assert ReplyCache(tmp_path, IDENTITY).find(saved) == saved


@given(place=st.floats(0, 0.999), byte=st.none() | st.integers(0, 255))
def test_damage_loses_only_what_it_touches(tmp_path_factory, place, byte):
    root = tmp_path_factory.mktemp("damaged")
    saved = fill(root, range(4))
    [segment] = root.rglob("*.segment")
    data = segment.read_bytes()
    at = int(place * len(data))
    segment.write_bytes(data[:at] + (b"" if byte is None else bytes([byte]) + data[at + 1 :]))
    found = ReplyCache(root, IDENTITY).find(saved)
    assert found.items() <= saved.items()
    assert len(found) >= (data[:at].count(b"\n") if byte is None else 2)


def test_a_segment_of_format_1_opens(tmp_path):
    folder = tmp_path / "v1" / "81d13309707b751b"
    folder.mkdir(parents=True)
    key = "0475f255ac01d2f177d2d0029f1031371bfe4de6d5e1212a25e474391766c8c5"
    (folder / "1.segment").write_text(key + ' 96880f0d {"text": "x"}\n')
    cache = ReplyCache(tmp_path, IDENTITY)
    assert cache.find([cache.key({"n": 1})]) == {key: {"text": "x"}}


@pytest.mark.parametrize(("line", "cause"), [('{"format": 2}', "newer Bureau"), ('{"a', "damaged")])
def test_a_result_file_that_cannot_be_read_is_named(tmp_path, line, cause):
    (tmp_path / "r.jsonl").write_text('{"format": 1}\n' + line)
    with pytest.raises(BureauError, match=f"r.jsonl, line 2: .*{cause}"):
        read_records(tmp_path / "r.jsonl")


def test_the_command_shows_the_size_and_prunes_what_was_used_least_lately(tmp_path, capsys):
    root = tmp_path / "cache"
    used, unused, _ = (fill(root, range(start, start + 10)) for start in (0, 10, 20))
    for days, segment in zip((50, 40, 1), sorted(root.rglob("*.segment")), strict=True):
        os.utime(segment, (time.time() - days * 86400,) * 2)
    ReplyCache(root, IDENTITY).find(used)
    assert not main(["cache"]) and re.search(r"tiny-1m +30 +3\.\d kB", capsys.readouterr().out)
    assert not main(["cache", "prune", "--max-size", "0", "--dry-run"])
    assert not main(["cache", "prune", "--older-than", "30"])
    assert len([*root.rglob("*.segment")]) == 2 and not ReplyCache(root, IDENTITY).find(unused)
    assert not main(["cache", "prune", "--max-size", "1.5 kB"])
    assert len([*root.rglob("*.segment")]) == 1 and ReplyCache(root, IDENTITY).find(used) == used


def test_pruning_spares_what_a_run_is_writing(tmp_path, capsys):
    with closing(ReplyCache(tmp_path / "cache", IDENTITY)) as writer:
        writer.save({(key := writer.key({})): {"text": "x"}})
        assert not main(["cache", "prune", "--max-size", "0"]) and writer.find([key])
    assert "were kept: 1" in capsys.readouterr().out


@pytest.mark.parametrize("words", ["prune", "--max-size 1G", "prune --max-size lots"])
def test_an_unclear_request_to_prune_deletes_nothing(tmp_path, words):
    saved = fill(tmp_path / "cache", [1])
    assert main(["cache", *words.split()]) == 1
    assert ReplyCache(tmp_path / "cache", IDENTITY).find(saved) == saved


@pytest.mark.parametrize("line", ['{"a', '{"format": 1}, {"format": 1}', "", "[]"])
def test_a_damaged_line_is_found_in_any_batch(tmp_path, monkeypatch, line):
    monkeypatch.setattr("bureau.files.records._BYTES_A_BATCH", 100)
    lines = [f'{{"n": {n}, "format": 1}}\n' for n in range(30)]
    (path := tmp_path / "r.jsonl").write_text("".join(lines))
    assert read_records(path) == [{"n": n} for n in range(30)]
    path.write_text("".join([*lines[:22], f"{line}\n", *lines[22:]]))
    with pytest.raises(BureauError, match="line 23: damaged"):
        read_records(path)
