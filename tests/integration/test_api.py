import gc
import logging

import pandas as pd
import pytest

import convolens
from convolens.core.figures.catalog import FIGURES
from convolens.core.study.settings import Effect
from tests.helpers import convolens as command
from tests.helpers import dating, feature_study, write

FAST = {
    "preset": "quick",
    "jobs": 1,
    "statistics": {"permutations": 39, "bootstraps": 100, "stability_permutations": 1},
}
FAST |= {"search": {"n_estimators": 10}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rows, features = dating(events=6, effects=[Effect(signal="s0", side="self", intervals=[1], size=6)])
    return feature_study(tmp_path_factory.mktemp("api") / "study", rows.assign(group="all"), features)


@pytest.fixture(scope="module")
def results(folder):
    return convolens.load_study(folder, **FAST).run()


def test_a_run_prints_nothing_and_logs_what_the_command_line_prints(folder, results, capfd, caplog):
    study = convolens.load_study(folder, **FAST)
    with caplog.at_level(logging.INFO, "convolens"):
        again = study.run()
    assert capfd.readouterr() == ("", "")
    assert f"Saved as run {again.run_id}" in caplog.messages[-1]
    assert again == convolens.open_results(folder)
    assert convolens.open_results(folder, run=1) == results
    convolens.load_study(folder, verbose=True, **FAST).run(only="features")
    assert "Saved as run" in capfd.readouterr().out


def test_the_features_are_those_that_a_run_stores(folder, results):
    keys = ["conversation", "participant", "interval_index", "modality", "side", "name"]
    computed = convolens.load_study(folder, **FAST).features().sort_values(keys, ignore_index=True)
    stored = results.table("features").drop(columns="run_id").sort_values(keys, ignore_index=True)
    pd.testing.assert_frame_equal(computed, stored, check_dtype=False)


def test_dataframes_give_the_numbers_of_a_folder_and_leave_nothing_behind(folder, results, tmp_path):
    recordings = pd.read_csv(folder / "recordings.csv").rename(columns={"decision": "again"})
    features = pd.read_csv(folder / "features.csv", index_col=[0, 1, 2])
    found = convolens.analyse(recordings, features=features, outcomes=["again"], **FAST)
    pd.testing.assert_frame_equal(found.table("metrics"), results.table("metrics"))
    assert found.table("models")["verdict"][0] == "above_chance"
    saved, temporary = found.save(tmp_path / "kept.duckdb"), found.path
    del found
    gc.collect()
    assert not temporary.parent.exists()
    assert len(convolens.open_results(saved).table("predictions")) == len(results.table("predictions"))


@pytest.mark.parametrize("name", sorted(set(FIGURES) - {"coverage", "estimates"}))
def test_each_figure_names_its_model(results, name):
    assert results.plot(name).layout.title.text == "Group all, Random Forest"


def test_the_importance_figure_shows_the_stored_shares_and_warns_of_noise(finished_study):
    results = convolens.open_results(finished_study, run=1)
    models = results.table("models").query("role == 'main' and learner == 'forest'").set_index("decision_group")
    shares = results.table("importance").query(f"model_id == {models['model_id']['male']}")
    figure = results.plot("importance", group="Male")
    visual = shares[shares["modality"] == "visual"].groupby("interval_index")["share"].sum()
    assert list(figure.data[0].y) == pytest.approx(visual.tolist())
    assert "may be noise" in figure.layout.title.subtitle.text
    assert "only the timing test" in results.plot("importance", group="female").layout.title.subtitle.text
    assert results.plot("coverage").data[0].name == "visual"


def test_the_errors_are_those_of_the_command_line(tmp_path, results):
    write(tmp_path, "recordings.csv", "conversation,participant,face\nc,a,gone.csv\n")
    study = convolens.load_study(tmp_path, jobs=1)
    with pytest.raises(convolens.InputError) as refusal:
        study.run()
    assert f"- {refusal.value}\n" in command("run", tmp_path, status=2)
    assert study.check().problems == refusal.value.problems
    assert "1 problem to fix" in str(study.check())
    for call, message in [
        (lambda: convolens.load_study(tmp_path, intervals={"secnds": 3}), "Did you mean 'intervals.seconds'"),
        (lambda: convolens.load_study(tmp_path / "nowhere"), "expected a study folder"),
        (lambda: results.table("models; DROP TABLE runs"), "There is no table"),
        (lambda: results.plot("pie"), "There is no figure"),
        (lambda: results.plot("roc", group="nobody"), "Choose from 'all'"),
        (lambda: results.save(results.path), "already such a file"),
    ]:
        with pytest.raises(convolens.InputError, match=message):
            call()
