"""Training on one simulated study and testing on another, without any files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from convolens.core.errors import InputError
from convolens.core.evaluation.plan import plan_models
from convolens.core.evaluation.transfer import judge_transfers
from convolens.core.evaluation.transfer_plan import OtherStudy, plan_transfers
from convolens.core.execution import InProcess
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.partners import partner_means
from convolens.core.features.table import FeatureTable, interval_columns
from convolens.core.simulation.designs import Scenario
from convolens.core.study.outcomes import ClassesOutcome, NumberOutcome, YesNoOutcome
from convolens.core.study.recordings import IDS
from convolens.core.study.settings_file import load_settings

SETTINGS = load_settings(None, ["preset=quick", "statistics.permutations=79"])
KINDS = {"yes_no": YesNoOutcome, "number": NumberOutcome, "classes": ClassesOutcome}


def drawn(scenario, seed):
    """A simulated study as the tables that a run would have read."""
    study = scenario.draw(seed)
    rows = study.recordings.reset_index(drop=True).assign(group="all")
    if "cluster" not in rows:
        rows["cluster"] = pd.Series(None, rows.index, "str")
    declared = study.outcomes["result"]
    outcome = KINDS[declared["kind"]]("result", level=declared["level"])
    rows[outcome.column] = rows["result"]
    names = list(study.features.columns[3:])
    own = study.features[names].to_numpy(float).reshape(len(rows), scenario.intervals, -1)
    values = np.concatenate([own, partner_means(own, rows["conversation"])], axis=2).reshape(len(rows), -1)
    keys = [("visual", side, name) for side in ("self", "partner") for name in names]
    features = FeatureTable(interval_columns(keys, scenario.intervals), values)
    durations = rows["end"].to_numpy(float) if "end" in rows else np.full(len(rows), np.nan)
    dataset = FeatureDataset(features, features.select(np.zeros(values.shape[1], bool)), durations)
    return OtherStudy("other", rows, [outcome.among(rows)], dataset, rows[study.covariates], rows[[]])


def planned(training, other, settings=SETTINGS):
    dataset = training.dataset
    [outcome] = training.outcomes
    plan = plan_models(training.rows, dataset.features, dataset.control(), settings, outcome, training.covariates)
    return plan_transfers(plan.models, other, settings)


def transferred(training, other, settings=SETTINGS):
    return judge_transfers(planned(training, other, settings).transfers, settings, InProcess())


def with_features(study, change):
    return replace(study, dataset=replace(study.dataset, features=change(study.dataset.features)))


def messages(plan):
    return " ".join(note.message for note in plan.record.notes)


@pytest.mark.parametrize("scale", ["yes/no", "rating", "three classes"])
def test_a_planted_effect_transfers_and_a_reversed_one_does_not(scale):
    scenario = Scenario("60 pairs", scale, effect=2.0, behaviours=4)
    training = drawn(scenario, 1)
    same = transferred(training, drawn(replace(scenario, design="three round robins"), 2))
    assert [result.judgement.verdict for result in same] == ["above_chance"] * 2
    assert all(result.tested.headline.low > result.tested.headline.chance for result in same)
    assert same[0].judgement.family == "tested on: other; outcomes: result; groups: all; learners: forest, multiscale"
    for result in transferred(training, drawn(replace(scenario, effect=-2.0), 2)):
        assert result.judgement.verdict == "not_distinguishable"
        assert result.tested.headline.value < result.tested.headline.chance


@pytest.mark.parametrize("scale", ["yes/no", "normal"])
def test_predictions_are_those_of_the_estimator_fitted_by_hand(scale):
    scenario = Scenario("20 pairs", scale, effect=1.0, behaviours=3)
    training, other = drawn(scenario, 1), drawn(scenario, 2)
    ours, theirs = training.dataset.features, other.dataset.features
    labels, observed = training.rows["result"].to_numpy(), other.rows["result"].to_numpy()
    in_reverse = with_features(other, lambda table: FeatureTable(table.columns[::-1], table.values[:, ::-1]))
    for result in transferred(training, in_reverse):
        model = result.transfer.training
        estimator = model.learner.estimator(ours.columns, SETTINGS, for_numbers=scale == "normal")
        who_met = {"model__graph": model.data.graph} if model.learner.name == "multiscale" else {}
        estimator.fit(ours.values, labels, **who_met)
        if scale == "normal":
            expected = estimator.predict(theirs.values)
            headline = spearmanr(observed, expected).statistic
        else:
            expected = estimator.predict_proba(theirs.values)[:, 1]
            headline = roc_auc_score(observed, expected)
        np.testing.assert_allclose(result.fitted.held_out.estimate, expected, atol=1e-5)
        assert result.tested.headline.value == pytest.approx(headline, abs=0.005)


def test_no_prediction_depends_on_the_test_outcomes():
    scenario = Scenario("20 pairs", confound="sex", effect=1.0, behaviours=3)
    training, other = drawn(scenario, 1), drawn(scenario, 2)
    flipped = replace(other, rows=other.rows.assign(**{"outcome:result": 1 - other.rows["result"]}))
    for first, second in zip(transferred(training, other), transferred(training, flipped), strict=True):
        np.testing.assert_array_equal(first.fitted.held_out.estimate, second.fitted.held_out.estimate)


def test_a_shared_confound_passes_only_where_it_is_not_declared():
    scenario = Scenario("60 pairs", "normal", confound="sex", behaviours=3)
    studies = [drawn(scenario, seed) for seed in (1, 2)]
    undeclared = [replace(study, covariates=study.rows[[]], unused=study.rows[["sex"]]) for study in studies]
    assert transferred(*undeclared)[1].judgement.verdict == "above_chance"
    assert "Possible confound" in messages(planned(*undeclared))
    for training in (studies[0], undeclared[0]):
        assert {result.judgement.verdict for result in transferred(training, studies[1])} == {"not_distinguishable"}


def test_an_effect_is_found_though_the_covariates_differ():
    training = drawn(Scenario("60 pairs", confound="site", effect=2.0, behaviours=3), 1)
    other = drawn(Scenario("60 pairs", confound="sex", effect=2.0, behaviours=3), 2)
    results = transferred(training, other)
    assert results[0].transfer.test.covariates.names == ("sex",)
    assert results[1].judgement.verdict == "above_chance"


def test_a_model_that_scores_every_row_alike_is_not_certain():
    scenario = Scenario("20 pairs", behaviours=2)
    other = with_features(drawn(scenario, 2), lambda table: replace(table, values=np.ones_like(table.values)))
    headlines = [result.tested.headline for result in transferred(drawn(scenario, 1), other)]
    assert [(headline.value, headline.low, headline.high) for headline in headlines] == [(0.5, 0, 1)] * 2


def test_features_that_the_other_study_lacks_are_dropped_or_refused():
    scenario = Scenario("20 pairs", behaviours=6)
    training, other = drawn(scenario, 1), drawn(scenario, 2)
    plan = planned(training, with_features(other, lambda table: table.select(table.columns["interval_index"] < 2)))
    assert len(plan.transfers[0].training.data.columns) == 24
    assert "lacks 12 of the 36 features: the interval '2'" in messages(plan)
    plan = planned(training, with_features(other, lambda table: table.select(table.columns["name"] == "behaviour_0")))
    assert not plan.transfers
    assert "the behaviour 'behaviour_1'" in plan.refusals[0]


def test_features_in_other_units_are_noted():
    scenario = Scenario("20 pairs", behaviours=2)
    other = with_features(drawn(scenario, 2), lambda table: replace(table, values=table.values * 100))
    assert "outside the range that was trained on" in messages(planned(drawn(scenario, 1), other))


def test_the_same_recordings_under_new_ids_are_refused():
    training = drawn(Scenario("20 pairs"), 1)
    renamed = replace(training, rows=training.rows.assign(**{name: "x" + training.rows[name] for name in IDS}))
    with pytest.raises(InputError, match="the very same features"):
        planned(training, renamed)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (Scenario("20 pairs", "rating"), "a number for each person there, but was learnt as yes/no"),
        (Scenario("25 groups of four"), "for each conversation there"),
    ],
)
def test_an_outcome_of_another_kind_or_level_is_not_tested(other, cause):
    plan = planned(drawn(Scenario("20 pairs"), 1), drawn(other, 2))
    assert not plan.transfers
    assert cause in plan.refusals[0]


def test_classes_are_matched_by_name():
    scenario = Scenario("60 pairs", "three classes", behaviours=2)
    training, other = drawn(scenario, 1), drawn(scenario, 2)

    def plan_with(classes):
        return planned(training, replace(other, rows=other.rows.assign(**{"outcome:result": classes})))

    classes = other.rows["result"]
    plan = plan_with(classes.str.upper().mask(classes.index < 5, "0"))
    assert plan.transfers[0].test.labels.tolist() == classes[5:].map("abc".index).tolist()
    assert len(plan.record.left_out) == 5
    assert "has fewer of 'c'" in plan_with(classes.replace("c", "d")).refusals[0]
