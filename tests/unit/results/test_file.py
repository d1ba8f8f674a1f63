import hashlib
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import numpy as np
import pandas as pd
import pytest

from convolens import open_results
from convolens.core import ROOT
from convolens.core.errors import InputError
from convolens.core.results.file import cause_of, require_intact
from convolens.core.results.queries import ResultsFile
from convolens.core.results.tables import Run
from convolens.core.results.write import require_usable, write_run
from convolens.pipelines.check import check
from convolens.pipelines.cli.serve import serve
from convolens.pipelines.run import run as run_study
from convolens.pipelines.runtime.progress import Reporter
from convolens.pipelines.runtime.request import Request
from tests.helpers import FAST_FLAGS, convolens, dating, feature_study, query, released_results, unprivileged


def small_run():
    run = Run()
    run.add({"runs": pd.DataFrame([{"preset": "quick", "settings": "{}", "feature_table": "x"}])})
    return run


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "it's.duckdb"
    write_run(path, small_run())
    before, broken = path.read_bytes(), small_run()
    broken.add_model({"metrics": pd.DataFrame([{"value": "not a number"}])})
    with pytest.raises(duckdb.Error):
        write_run(path, broken)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@contextmanager
def open_in_another_process(path, read_only):
    write_run(path, small_run())
    code = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        yield
        other.communicate(b"\n")


def test_a_reader_in_another_process_does_not_block_a_run(tmp_path):
    path = tmp_path / "results.duckdb"
    with open_in_another_process(path, read_only=True):
        assert write_run(path, small_run()) == 2
    assert ResultsFile(path).runs()["run_id"].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("change", "message"), [("UPDATE format SET version = 99", "newer"), ("DROP TABLE format", "not a")]
)
def test_other_files_are_refused_and_kept(tmp_path, change, message):
    path = tmp_path / "results.duckdb"
    write_run(path, small_run())
    with duckdb.connect(path) as connection:
        connection.execute(change)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        write_run(path, small_run())
    assert path.read_bytes() == before


def test_older_clients_can_open_the_file(finished_study):
    assert query(finished_study, "SELECT tags FROM duckdb_databases() WHERE database_name = 'r'")["tags"][0][
        "storage_version"
    ].startswith("v1.2")


def test_provenance_is_stored_without_any_absolute_path(finished_study):
    run = query(finished_study, "FROM runs").iloc[0]
    assert json.loads(run["settings"])["statistics"]["permutations"] == 39
    assert {"scikit-learn", "shap", "python"} <= set(json.loads(run["versions"]))
    inputs = query(finished_study, "FROM inputs").set_index("file")["sha256"]
    assert inputs["recordings.csv"] == hashlib.sha256((finished_study / "recordings.csv").read_bytes()).hexdigest()
    for table in ("runs", "inputs", "notes"):
        assert str(finished_study.parent) not in query(finished_study, f"FROM {table}").to_csv()


def test_the_documented_tables_columns_and_queries_are_real(finished_study):
    page = (ROOT / "docs" / "results.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (`.*?`) \|", page, re.MULTILINE)
    assert len(rows) > 10
    for table, columns in rows:
        assert set(re.findall(r"`(\w+)`", columns)) == set(query(finished_study, f"FROM {table} LIMIT 0").columns)
    for sql in re.findall(r"```sql\n(.*?)```", page, re.DOTALL):
        assert len(query(finished_study, sql))


def test_the_dashboards_queries_equal_the_documented_views(finished_study):
    results, keys = ResultsFile(finished_study / "results.duckdb"), ["conversation", "participant", "position"]
    model = int(results.models(1).query("decision_group == 'male' and variant == 'main'")["model_id"].iloc[0])
    expected = (
        query(
            finished_study,
            f"""SELECT conversation, participant, i.position, c.position AS cell, f.value, s.value AS shap
            FROM shap_values s JOIN importance i USING (model_id, interval_index, modality, side, name)
            JOIN features f USING (conversation, participant, interval_index, modality, side, name)
            JOIN feature_columns c USING (interval_index, modality, side, name) WHERE model_id = {model}""",
        )
        .set_index(keys)
        .sort_index()
    )
    positions = (*expected["shap"].abs().groupby("position").mean().nlargest(3).index, 0)
    found = results.shap_points(model, positions).set_index(keys).sort_index()
    wanted = expected.query("position in @positions")[["value", "shap"]]
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False, check_index_type=False)
    conversation, person, _ = expected.index[-1]
    own = expected.loc[conversation, person]
    assert results.explanation(model, conversation, person)["shap"][0].tolist() == own["shap"].tolist()
    assert results.explanation(model, conversation, "nobody").empty
    line = results.conversation_features(1, conversation, tuple(own["cell"][:3])).query("participant == @person")
    assert line["value"].tolist() == own["value"][:3].tolist()


def test_a_missing_value_stays_missing_in_a_features_effects(tmp_path):
    rows, features = dating(events=4, signals=1, intervals=1)
    features.values[::3] = np.nan
    convolens("run", feature_study(tmp_path, rows, features), *FAST_FLAGS)
    points = ResultsFile(tmp_path / "results.duckdb").shap_points(1, (0,))
    assert 0.2 < points["value"].isna().mean() < 0.5
    assert points["shap"].notna().all()


HEADER_BYTES = 3 * 4096
BLOCK_BYTES = 2**18


def flip_bit(path, position):
    with path.open("rb+") as file:
        file.seek(position)
        byte = file.read(1)[0]
        file.seek(position)
        file.write(bytes([byte ^ 1]))


def test_a_flipped_bit_is_found_in_every_block_of_the_file(tmp_path):
    path = released_results(tmp_path)
    require_intact(path)
    for position in range(HEADER_BYTES + 999, path.stat().st_size, BLOCK_BYTES):
        flip_bit(path, position)
        with pytest.raises(InputError, match="does not match its checksum"):
            require_intact(path)
        flip_bit(path, position)


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_file_that_is_cut_short_is_called_so(tmp_path, share):
    path = released_results(tmp_path)
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(InputError, match="cut short"):
        require_usable(path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: os.truncate(path, path.stat().st_size // 2), "cut short"),
        (lambda path: flip_bit(path, path.stat().st_size // 2), "checksum"),
        (lambda path: path.write_bytes(bytes(2**16)), "damaged"),
        (lambda path: duckdb.connect(path).execute("DROP TABLE ratings").close(), "lacks the tables 'ratings'"),
    ],
)
def test_every_command_names_the_damage_before_it_does_any_work(tmp_path, damage, cause):
    feature_study(tmp_path, *dating(events=2, signals=1, intervals=1))
    damage(released_results(tmp_path))
    assert cause in check(Request(tmp_path, jobs=1), Reporter()).problems[0]
    for command in (
        lambda: run_study(Request(tmp_path, jobs=1)),
        lambda: open_results(tmp_path).export(None, "csv"),
        lambda: open_results(tmp_path).report(),
        lambda: serve(tmp_path, None, "127.0.0.1", False),
    ):
        with pytest.raises(InputError, match=cause):
            command()
    assert "Estimated" not in (tmp_path / ".convolens" / "run.log").read_text("utf-8")


def test_damage_that_a_query_meets_is_a_message(tmp_path):
    path = released_results(tmp_path)
    os.truncate(path, HEADER_BYTES + BLOCK_BYTES)
    with pytest.raises(InputError, match="cut short"):
        ResultsFile(path).of_run("metrics", 1)


def test_a_read_only_file_can_be_exported_but_takes_no_run(tmp_path):
    feature_study(tmp_path, *dating(events=2, signals=1, intervals=1))
    released_results(tmp_path).chmod(0o444)
    assert "the file is read-only" in check(Request(tmp_path, jobs=1), Reporter()).problems[0]
    open_results(tmp_path).export(None, "csv", ["metrics"])
    assert (tmp_path / "export" / "run-1" / "metrics.csv").is_file()


def test_missing_permissions_are_named():
    with unprivileged() as folder:
        path = folder / "results.duckdb"
        folder.chmod(0o555)
        with pytest.raises(InputError, match="its folder is read-only"):
            require_usable(path)
        folder.chmod(0o755)
        path.touch(0o000)
        with pytest.raises(InputError, match="no permission to read"):
            require_usable(path)


def test_a_locked_file_is_called_locked_whatever_its_path_holds(tmp_path):
    path = tmp_path / "block 2, Corrupt database file.duckdb"
    with open_in_another_process(path, read_only=False), pytest.raises(InputError, match="has it open for writing"):
        require_usable(path)
    locked_name = tmp_path / "Could not set lock on file.duckdb"
    locked_name.write_bytes(b"text" * 9999)
    with pytest.raises(InputError, match="not a Convolens results file"):
        require_usable(locked_name)


@pytest.mark.parametrize(
    "windows_says",
    [
        "The process cannot access the file because it is being used by another process.",
        "プロセスはファイルにアクセスできません。",
    ],
)
def test_a_lock_on_windows_is_recognised_in_any_language(windows_says):
    error = duckdb.IOException(f'IO Error: Cannot open file "C:\\study\\results.duckdb": {windows_says}')
    assert "has it open" in cause_of(error)


def test_a_file_that_the_user_has_worked_in_is_still_usable(tmp_path):
    path = released_results(tmp_path)
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE mine AS FROM range(500000); CHECKPOINT; DROP TABLE mine; DELETE FROM notes")
    assert [write_run(path, small_run()) for _ in range(2)] == [2, 3]
