import shutil

import duckdb
import pandas as pd
import pytest

from convolens import open_results
from convolens.core.errors import InputError
from convolens.core.results.export import csv_bytes
from tests.helpers import HOSTILE, contents, convolens, query, released_results, write


def test_exports_hold_the_tables_and_no_formula(hostile_study, tmp_path):
    for kind in ("csv", "parquet"):
        convolens("export", hostile_study, f"--format={kind}", "--output", tmp_path)
    stored = query(hostile_study, "FROM predictions")
    assert set(pd.read_parquet(tmp_path / "predictions.parquet")["participant"]) == set(stored["participant"])
    written = pd.read_csv(tmp_path / "predictions.csv")
    assert f"'{HOSTILE}F001" in set(written["participant"])
    assert written["probability"].sum() == pytest.approx(stored["probability"].sum())
    for path in tmp_path.glob("*.csv"):
        cells = pd.read_csv(path).select_dtypes("str").stack().dropna()
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert (
        csv_bytes(pd.DataFrame({"=a": ["@b", None], "c": [-1, 2]})).decode("utf-8-sig") == '"\'=a","c"\n"\'@b",-1\n,2\n'
    )


def test_nothing_of_the_users_is_overwritten(hostile_study):
    assert "holds other files" in convolens("export", hostile_study, "--output", hostile_study, status=2)
    assert ".html" in convolens("report", hostile_study, "--output", hostile_study / "results.duckdb", status=2)
    assert "has the runs '1'" in convolens("report", hostile_study, "--run=7", status=2)


@pytest.mark.parametrize(
    ("study", "phrases"),
    [
        ("finished_study", ["112 simulated conversations", "200 bootstrap resamples", "settings were fixed"]),
        ("hostile_study", ["chosen from 16 (n_estimators 5;", "at most 2 inner folds", "Differences between groups"]),
        ("topic_study", ["AU04, AU06 and AU12", "small-resnet", "Fleiss"]),
    ],
)
def test_the_report_states_the_real_settings_and_names_nobody(request, tmp_path, study, phrases):
    folder = request.getfixturevalue(study)
    convolens("report", folder, "--output", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8").partition("<body>")[2]
    assert [phrase for phrase in phrases if phrase not in page] == []
    ids = query(folder, "SELECT conversation, participant FROM recordings").stack()
    assert not [name for name in ids if f'"{name}"' in page or f"{name} " in page or f">{name}<" in page]


def test_every_requested_analysis_is_stored(hostile_study):
    models = query(
        hostile_study, "FROM models JOIN metrics USING (model_id) WHERE metric = 'roc_auc' AND decision_group = 'male'"
    )
    auc = models.query("learner == 'multiscale' and feature_set == 'all'").set_index("variant")["value"]
    assert {"seed_1", "shuffled", "complete_cases", "clip_0.05", "without_interval_2"} <= set(auc.index)
    assert auc.filter(like="only_").idxmax() == "only_interval_1"
    assert auc.filter(like="without_").idxmin() == "without_interval_1"
    assert auc["until_interval_2"] == auc["complete_cases"] == auc["main"]
    tested = models.dropna(subset="pipeline_p").set_index("learner")
    assert tested["pipeline_p"]["multiscale"] == 0.05
    bands = query(
        hostile_study,
        "FROM interval_shares WHERE modality = 'all' AND model_id = ?",
        int(tested["model_id"]["multiscale"]),
    )
    assert (bands["chance_low"] < 1 / 3).all()
    assert (bands["chance_high"] > 1 / 3).all()


@pytest.fixture(scope="module")
def two_studies(tmp_path_factory):
    """Both have a run 1. The first has no ratings and no notes, and the second has other metrics."""
    folder = tmp_path_factory.mktemp("two")
    changes = {
        "first": "DELETE FROM ratings; DELETE FROM notes",
        "second": "UPDATE metrics SET value = 0.25; UPDATE inputs SET sha256 = 'other'; DELETE FROM synchrony",
    }
    looked_at = {"format", "runs", "inputs", "models", "metrics", "synchrony", "ratings", "notes"}
    for name, change in changes.items():
        with duckdb.connect(released_results(folder / name)) as connection:
            connection.execute(change)
            for (table,) in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall():
                if table not in looked_at:
                    connection.execute(f"DELETE FROM {table}")
    return folder / "first", folder / "second"


@pytest.fixture(scope="module")
def first_export(two_studies, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    open_results(two_studies[0]).export(folder, "csv")
    return folder


@pytest.fixture
def exported(first_export, tmp_path):
    return shutil.copytree(first_export, tmp_path / "tables")


def assert_refused(message, study, folder, tables=()):
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        open_results(study).export(folder, "csv", tables)
    assert contents(folder) == before


def test_an_export_can_be_repeated_and_keeps_the_users_own_files(two_studies, exported):
    write(exported, "ratings.csv", "mine")
    before = contents(exported)
    open_results(two_studies[0]).export(exported, "csv")
    open_results(two_studies[0]).export(exported, "parquet", ["metrics"])
    after = contents(exported)
    assert set(after) - set(before) == {"metrics.parquet"}
    assert (after["ratings.csv"], after["metrics.csv"]) == (b"mine", before["metrics.csv"])


def test_an_edited_table_stops_an_export_until_it_is_moved(two_studies, exported):
    write(exported, "metrics.csv", "edited")
    open_results(two_studies[0]).export(exported, "csv", ["models"])
    assert_refused("'metrics.csv' would be lost", two_studies[0], exported, ["models", "metrics"])
    assert_refused("'metrics.csv' would be lost", two_studies[1], exported, ["models"])
    (exported / "metrics.csv").rename(exported / "my metrics.csv")
    open_results(two_studies[0]).export(exported, "csv", ["metrics"])
    assert len(pd.read_csv(exported / "metrics.csv")) == len(query(two_studies[0], "FROM metrics"))


def test_two_runs_are_never_mixed(two_studies, exported):
    open_results(two_studies[0]).export(exported, "parquet", ["metrics"])
    assert_refused("another run", two_studies[1], exported, ["metrics"])
    assert (exported / "synchrony.csv").exists()
    open_results(two_studies[1]).export(exported, "csv")
    assert set(pd.read_csv(exported / "metrics.csv")["value"]) == {0.25}
    assert {"synchrony.csv", "metrics.parquet"}.isdisjoint(contents(exported))


@pytest.mark.parametrize("manifest", [b"", bytes(500)])
def test_a_folder_without_hashes_is_taken_over_only_where_the_bytes_are_the_same(two_studies, exported, manifest):
    (exported / ".convolens-export").write_bytes(manifest)
    assert_refused("'metrics.csv'", two_studies[1], exported, ["models"])
    open_results(two_studies[0]).export(exported, "parquet", ["models"])
    assert {"models.parquet", "metrics.csv"} <= set(contents(exported))
    assert_refused("another run", two_studies[1], exported, ["models"])


def test_links_lead_an_export_to_no_file_elsewhere(two_studies, exported, tmp_path):
    study = shutil.copytree(two_studies[1], tmp_path / "study")
    (study / "export").mkdir()
    (study / "export" / "run-1").symlink_to(exported)
    before = contents(exported)
    with pytest.raises(InputError, match="another run"):
        open_results(study).export(None, "csv")
    assert contents(exported) == before
    thesis = write(tmp_path, "thesis.txt", "mine")
    (exported / "models.parquet").symlink_to(thesis)
    with pytest.raises(InputError, match=r"'models\.parquet'"):
        open_results(two_studies[0]).export(exported, "parquet", ["models"])
    assert thesis.read_text("utf-8") == "mine"


def test_only_an_untouched_report_is_replaced(tmp_path):
    released_results(tmp_path)
    page = tmp_path / "report-run-1.html"
    open_results(tmp_path).report()
    open_results(tmp_path).report()
    edited = page.read_bytes().replace(b"<h1>Convolens report", b"<h1>Convolens Report")
    page.write_bytes(edited)
    with pytest.raises(InputError, match="may hold your own work"):
        open_results(tmp_path).report(page)
    assert page.read_bytes() == edited
