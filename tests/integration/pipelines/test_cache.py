"""No damaged or stale entry can change a number."""

import hashlib
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from convolens.core import fingerprints
from convolens.core.errors import InputError, Problems
from convolens.core.fingerprints import FileState, InputVersions
from convolens.core.pretrained import Pretrained, files
from convolens.pipelines.run import run
from convolens.pipelines.runtime.cache import Cache
from convolens.pipelines.runtime.cluster import Cluster
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.runtime.workers import Workers
from convolens.pipelines.steps import inputs
from convolens.pipelines.steps import read as reading
from tests.helpers import dating, feature_study, query, unprivileged, workers_in, write
from tests.integration.pipelines.changing_files import change_briefly, read_disturbed, read_nested, read_number

CHANGED = "changed while the study was being read"


@pytest.mark.skipif(os.name == "nt", reason="Windows may not report the time of the last change")
@pytest.mark.parametrize("way", ["call", "task", "nested", "worker processes"])
def test_a_file_that_changes_while_it_is_read_leaves_no_entry(tmp_path, way):
    paths = [write(tmp_path, f"face{number}.csv", "0.23") for number in range(2)]
    workers = workers_in(tmp_path, jobs=2 if way == "worker processes" else 1)
    workers.started = way == "worker processes"
    tasks = [(path,) for path in paths]

    def compute():
        if way == "call":
            return [workers.cache.call(read_disturbed, path) for path in paths]
        if way == "task":
            return workers.attempt("Reading", read_disturbed, (), tasks, Problems())
        return workers.map("Reading", read_nested, (workers.cache,), tasks)

    (tmp_path / "disturb").touch()
    with pytest.raises(InputError, match=rf"face\d\.csv: it {CHANGED}"):
        compute()
    workers.close()
    assert not list(workers.cache.folder.rglob("*.result"))
    (tmp_path / "disturb").unlink()
    for path in paths:
        path.write_text("0.23", "utf-8")
    assert [result["number"] for result in compute()] == [0.23, 0.23]


def test_a_result_from_a_cluster_is_checked_too(tmp_path):
    class RemoteCluster(Cluster):
        def execute(self, function, shared, tasks):
            yield 0, change_briefly(path, b"3.11", lambda: function(*tasks[0]))

    path = write(tmp_path, "face.csv", "0.23")
    workers = replace(workers_in(tmp_path), cluster=RemoteCluster(None))
    with pytest.raises(InputError, match=CHANGED):
        workers.map("Reading", read_number, (), [(path,)])
    assert workers_in(tmp_path).map("Reading", read_number, (), [(path,)])[0]["number"] == 0.23


def test_a_run_works_with_one_version_of_a_file_and_saves_no_track_of_another(tmp_path):
    path = write(tmp_path, "video.mp4", "0.23")
    workers = Workers(Cache(tmp_path / "cache", InputVersions()), Reporter(), 1)
    workers.cache.fingerprint(path)
    path.write_text("3.11", "utf-8")
    saved = {}
    with pytest.raises(InputError, match=CHANGED):
        workers.perform("Tracking", read_number, (), [(path,)], saved.__setitem__)
    assert saved == {}
    assert workers.cache.fingerprint(path).sha256 == hashlib.sha256(b"0.23").hexdigest()


def test_a_models_folder_must_not_change_before_it_is_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "missing_or_damaged", lambda folder, setting: [])
    config = write(tmp_path, "config.json", "{}")
    model = Pretrained.from_folder(tmp_path, "text.model", lambda path: hashlib.sha256(path.read_bytes()).hexdigest())
    config.write_text("{ }", "utf-8")
    with pytest.raises(InputError, match=CHANGED):
        model.load(str)


@pytest.mark.parametrize(
    ("name", "module", "reader"),
    [
        ("recordings.csv", inputs, "load_study"),
        ("study.toml", inputs, "load_study"),
        ("features.csv", reading, "read_custom"),
    ],
)
def test_a_table_that_changes_while_it_is_read_stops_the_run(tmp_path, monkeypatch, name, module, reader):
    path = feature_study(tmp_path, *dating(events=2, signals=1, intervals=1)) / name
    read = getattr(module, reader)
    longer = path.read_bytes() + b"\n"
    monkeypatch.setattr(module, reader, lambda *arguments: change_briefly(path, longer, lambda: read(*arguments)))
    with pytest.raises(InputError, match=f"{name}: it {CHANGED}"):
        run(Request(tmp_path, only="features", jobs=1))
    assert not (tmp_path / "results.duckdb").exists()


def test_settings_edited_during_a_run_are_recorded_as_they_were_read(tmp_path, monkeypatch):
    settings = feature_study(tmp_path, *dating(events=2, signals=1, intervals=1)) / "study.toml"
    as_read = settings.read_bytes()

    def edit_and_go_on(reading, workers):
        settings.write_bytes(as_read + b"seed = 5\n")
        return reading.dataset

    monkeypatch.setattr("convolens.pipelines.run.extract", edit_and_go_on)
    run(Request(tmp_path, only="features", jobs=1))
    stored = query(tmp_path, "FROM inputs WHERE file = 'study.toml'").iloc[0]
    assert (stored["bytes"], stored["sha256"]) == (len(as_read), hashlib.sha256(as_read).hexdigest())


def stop_the_clock(monkeypatch, seconds_ago):
    """Every file has one timestamp, in whole seconds, as within a tick of a FAT drive."""
    stamp = int(time.time() - seconds_ago) * 10**9
    current = FileState.current
    monkeypatch.setattr(FileState, "current", lambda path: replace(current(path), modified_ns=stamp, changed_ns=stamp))


def test_a_fresh_coarse_timestamp_is_not_trusted(tmp_path, monkeypatch):
    stop_the_clock(monkeypatch, 60)
    cache = Cache(tmp_path / "cache")
    path = write(tmp_path, "face.csv", " " * 9000 + "0.23" + " " * 30000)
    key = cache.key(path)
    assert cache.call(read_number, path)["number"] == 0.23
    write(tmp_path, "face.csv", " " * 9000 + "3.11" + " " * 30000)
    assert cache.call(read_number, path)["number"] == 3.11
    with pytest.raises(InputError, match=CHANGED):
        cache.put(key, {})


def test_a_file_is_read_only_after_the_tick_of_its_timestamp(tmp_path, monkeypatch):
    stop_the_clock(monkeypatch, 0)
    waits = []
    monkeypatch.setattr(fingerprints.time, "sleep", waits.append)
    state = FileState.settled(write(tmp_path, "face.csv", "0.23"))
    assert time.time() + waits[0] >= state.modified_ns / 10**9 + 2


def test_another_file_of_the_same_size_and_date_is_told_apart(tmp_path, monkeypatch):
    stop_the_clock(monkeypatch, 10**6)
    cache = Cache(tmp_path / "cache")
    numbers = [cache.call(read_number, write(tmp_path, "face.csv", text))["number"] for text in ("0.23", "3.11")]
    assert numbers == [0.23, 3.11]


def flip_a_bit(paths):
    for path in paths:
        data = bytearray(path.read_bytes())
        data[10] ^= 1
        path.write_bytes(data)


def swap(paths):
    data = [path.read_bytes() for path in paths]
    for path, content in zip(paths, data[1:] + data[:1], strict=True):
        path.write_bytes(content)


def replace_by(make):
    def damage(paths):
        for path in paths:
            path.unlink()
            make(path)

    return damage


DAMAGE = {
    "NUL bytes": lambda paths: [path.write_bytes(bytes(path.stat().st_size)) for path in paths],
    "one hash for all": lambda paths: [path.write_bytes(b"a" * 64) for path in paths],
    "cut short": lambda paths: [os.truncate(path, 64) for path in paths],
    "empty": lambda paths: [path.write_bytes(b"") for path in paths],
    "a flipped bit": flip_a_bit,
    "swapped": swap,
    "folders": replace_by(Path.mkdir),
    "endless links": replace_by(lambda path: path.symlink_to(path)),
}


@pytest.mark.parametrize("pattern", ["files/*", "??/*"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_entries_and_hashes_are_computed_again(tmp_path, damage, pattern):
    cache = Cache(tmp_path / "cache")
    paths = [write(tmp_path, f"{number}/face.csv", f"{number}") for number in range(3)]
    for path in paths:
        cache.call(read_number, path)
    stored = list(cache.folder.glob(pattern))
    assert len(stored) == 3
    DAMAGE[damage](stored)
    for number, path in enumerate(paths * 2):
        assert cache.call(read_number, path)["number"] == number % 3
        assert cache.fingerprint(path).sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_no_single_changed_byte_of_an_entry_goes_unnoticed(tmp_path):
    cache = Cache(tmp_path)
    key = cache.key("work")
    cache.put(key, {"values": np.arange(3.0), "name": np.array("a")})
    assert cache.get(key)["values"].tolist() == [0, 1, 2]
    (entry,) = tmp_path.rglob("*.result")
    whole = entry.read_bytes()
    for position in range(len(whole)):
        entry.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        assert cache.get(key) is None


def test_an_unreadable_entry_is_replaced():
    cache_key = Cache(Path()).key("work")
    with unprivileged() as folder:
        cache = Cache(folder)
        cache.put(cache_key, {"number": np.array(1)})
        next(folder.rglob("*.result")).chmod(0o000)
        assert cache.get(cache_key) is None
        cache.put(cache_key, {"number": np.array(2)})
        assert cache.get(cache_key)["number"] == 2
