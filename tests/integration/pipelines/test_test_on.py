"""`--test-on`, from two study folders to the results."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import convolens as api
from convolens.core.simulation.corpus import Corpus
from convolens.core.simulation.designs import Scenario
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.steps.inputs import read_inputs
from tests.helpers import FAST_FLAGS, contents, convolens, query, workers_in, write

SCENARIO = Scenario("20 pairs", effect=3.0, behaviours=3, intervals=2)
FEATURES = 'features = "features.csv"\n'


def simulated(folder, seed, settings=FEATURES + 'outcomes = ["result"]\n', prefix="", scenario=SCENARIO):
    study = scenario.draw(seed)
    for name, table in (("recordings", study.recordings), ("features", study.features)):
        write(folder, f"{name}.csv", table.assign(participant=prefix + table["participant"]).to_csv(index=False))
    write(folder, "study.toml", settings)
    return folder


def problems(study, other):
    return " ".join(api.load_study(study, jobs=1).check(test_on=other).problems)


def test_a_run_stores_and_labels_the_transfer(tmp_path):
    study = simulated(tmp_path / "first", 1)
    other = simulated(tmp_path / "private" / "second", 2, FEATURES, prefix="B")
    recordings = pd.read_csv(other / "recordings.csv")
    recordings.assign(result=recordings["result"].mask(recordings.index == 0)).to_csv(
        other / "recordings.csv", index=False
    )
    before = contents(other)
    output = convolens("run", study, "--test-on", other, "--only=verdicts", *FAST_FLAGS)
    assert contents(other) == before
    assert "Transfer to 'second' (Outcome result, multiscale): Above chance" in output

    models = query(
        study, "FROM models JOIN metrics USING (model_id) WHERE metric = headline_metric AND role = 'transfer'"
    )
    assert list(map(json.loads, models["parameters"])) == [{"study": "second"}] * 2
    assert set(query(study, "FROM models WHERE role IN ('main', 'transfer')")["family_size"]) == {2}
    for model in models.itertuples():
        predictions = query(study, "FROM predictions WHERE model_id = ?", model.model_id)
        assert len(predictions) == model.n_rows == 39
        assert model.value == pytest.approx(roc_auc_score(predictions["label"] == "yes", predictions["score"]))
        folds = query(study, "FROM folds WHERE model_id = ?", model.model_id)
        assert len(folds) == 79
        assert (folds["participant"].str.startswith("B") == (folds["role"] == "test")).all()
    assert "second/features.csv" in set(query(study, "FROM inputs")["file"])
    assert len(query(study, "FROM exclusions WHERE step = 'transfer' AND reason = 'not observed'")) == 1
    for table in ("runs", "inputs", "notes", "exclusions", "models"):
        assert "private" not in query(study, f"FROM {table}").to_csv()

    report = api.open_results(study).report(tmp_path / "report.html").read_text("utf-8")
    assert "<h2>Outcome result: transfer to &#39;second&#39;</h2>" in report
    assert "To test transfer, Random Forest and multiscale models" in report

    narrowed = api.load_study(study, jobs=1, preset="quick", statistics={"permutations": 39, "bootstraps": 200})
    table = narrowed.run("verdicts", learners="forest", test_on=other).table("models")
    assert table["p_adjusted"][table["role"] == "transfer"].tolist() == [models["p_adjusted"][0]]


def test_the_same_people_folder_or_files_are_refused(tmp_path):
    study = simulated(tmp_path / "first", 1, prefix="a")
    assert "names the study itself" in problems(study, study / ".." / "first")
    same_ids = problems(study, simulated(tmp_path / "second", 2, prefix="A"))
    assert "In the test study 'second': The training study too has 40 participants" in same_ids
    assert "give one study's ids a prefix" in same_ids

    other = simulated(tmp_path / "third", 2, prefix="B")
    both = pd.concat([pd.read_csv(folder / "features.csv") for folder in (study, other)])
    for folder in (study, other):
        both.to_csv(folder / "features.csv", index=False)
    assert "'features.csv' have the same content" in problems(study, other)
    convolens("run", study, "--test-on", other, status=2)
    assert not (study / "results.duckdb").exists()


def test_problems_say_which_study_they_are_in(tmp_path):
    study = simulated(tmp_path / "first", 1)
    assert "In the test study 'absent'" in problems(study, tmp_path / "absent")
    other = simulated(tmp_path / "second", 2, FEATURES + "intervals.seconds = 30\n", prefix="B")
    assert "In the test study 'second': Its features table has intervals of 30 s" in problems(study, other)
    write(other, "study.toml", FEATURES + 'outcomes.result.kind = "number"\n')
    assert "The outcome 'result' cannot be tested: it is a number" in problems(study, other)


def test_the_other_study_takes_on_covariates_that_it_has_columns_for(tmp_path):
    scenario = replace(SCENARIO, confound="sex")
    settings = FEATURES + 'outcomes = ["result"]\ncovariates = ["sex"]\n'
    study = simulated(tmp_path / "first", 1, settings, scenario=scenario)
    with_sex = simulated(tmp_path / "second", 2, FEATURES, "B", replace(scenario, design="60 pairs"))
    assert "tested on 120 answers, with 12 features, allowing for 'sex'" in convolens(
        "check", study, "--test-on", with_sex
    )
    without = simulated(tmp_path / "third", 2, FEATURES, "B")
    assert "It lacks the covariates 'sex'" in convolens("check", study, "--test-on", without)


def test_recordings_are_cut_as_the_training_study_is(tmp_path):
    study, other, alone = (tmp_path / name for name in ("first", "second", "alone"))
    corpus = Corpus(events=1, per_group=2, minutes=2, frame_rate=2, with_talk=False, with_topics=False, effects=())
    list(corpus.write(study))
    list(replace(corpus, minutes=3, seed=5).write(other))
    recordings = pd.read_csv(other / "recordings.csv")
    recordings.assign(participant="B" + recordings["participant"]).to_csv(other / "recordings.csv", index=False)
    shutil.copytree(other, alone)

    workers = workers_in(tmp_path)
    inputs = read_inputs(Request(study, ["intervals.seconds=30"], test_on=other), workers)
    expected = read_inputs(
        Request(alone, ["intervals.seconds=30", "intervals.count=4", "intervals.whole=false"]), workers
    )
    features = inputs.other.data.dataset.features
    pd.testing.assert_frame_equal(features.columns, inputs.require_data().dataset.features.columns)
    pd.testing.assert_frame_equal(pd.DataFrame(features.values), pd.DataFrame(expected.data.dataset.features.values))

    write(other, "study.toml", "face.scale = [0, 100]\n")
    assert "Its action units run from 0 to 100, but the training study's from 0 to 5" in problems(study, other)


def test_features_of_words_are_dropped_for_another_language(tmp_path):
    study, other = tmp_path / "first", tmp_path / "second"
    corpus = Corpus(events=3, per_group=2, minutes=1, frame_rate=2, with_topics=False, effects=())
    list(corpus.write(study))
    list(replace(corpus, seed=5).write(other))
    recordings = pd.read_csv(other / "recordings.csv")
    renamed = recordings.assign(speaker=recordings["participant"], participant="B" + recordings["participant"])
    renamed.to_csv(other / "recordings.csv", index=False)
    write(other, "study.toml", 'language = "de"\n')
    output = convolens("check", study, "--test-on", other, "--preset=quick")
    assert "Its language is 'de'" in output
    assert "the modality 'linguistic'; the behaviour 'speech_rate" in output


@pytest.mark.parametrize(
    ("design", "scale", "preset"), [("25 groups of four", "three classes", "quick"), ("20 pairs", "rating", "paper")]
)
def test_other_kinds_of_outcome_reach_the_report(tmp_path, design, scale, preset):
    scenario = replace(SCENARIO, design=design, scale=scale)
    kind = scenario.draw(1).outcomes["result"]["kind"]
    study = simulated(tmp_path / "first", 1, FEATURES + f'outcomes.result.kind = "{kind}"\n', scenario=scenario)
    other = simulated(tmp_path / "second", 2, FEATURES, "B", scenario)
    statistics = {"permutations": 19, "bootstraps": 100, "stability_permutations": 0}
    decisions = {"learners": ["multiscale"], "training_shares": []}
    search = {"n_estimators": 5}
    loaded = api.load_study(study, jobs=1, preset=preset, statistics=statistics, decisions=decisions, search=search)
    results = loaded.run("verdicts", learners="multiscale", test_on=other)
    [transfer] = results.table("models").query("role == 'transfer'").itertuples()
    assert (transfer.kind, transfer.verdict) == (kind, "above_chance")
    assert "Transfer to &#39;second&#39;" in results.report(tmp_path / "report.html").read_text("utf-8")
