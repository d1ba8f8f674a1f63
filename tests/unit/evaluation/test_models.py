from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from convolens.core.errors import InputError
from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.metrics import roc_auc
from convolens.core.evaluation.plan import plan_models
from convolens.core.execution import InProcess
from convolens.core.features.table import FeatureTable
from convolens.core.learners.forest import ForestLearner
from convolens.core.study.settings_file import load_settings
from tests.helpers import FAST, dating, fold_data, workers_in

SETTINGS = load_settings(None, FAST)


def fit(model, settings, workers):
    return CrossValidator(settings, workers).fit(model)


def first_model(rows, features, settings=SETTINGS):
    return plan_models(rows, features, features, settings).models[0]


NESTED = ["preset=paper", "search.n_estimators=[5, 10]", "search.max_features=sqrt", "removal.percentile=30"]


@pytest.mark.parametrize(
    "changes", [FAST, NESTED, *([*FAST, f"decisions.learners={name}"] for name in ("logistic", "multiscale"))]
)
def test_held_out_labels_change_nothing_that_their_fold_learns(changes):
    settings = load_settings(None, changes)
    model = first_model(*dating(events=5), settings)
    test = model.data.folds[0].test
    flipped = model.data.labels.copy()
    flipped[test] ^= 1
    before = fit(model, settings, InProcess()).held_out
    after = fit(model.with_data(replace(model.data, labels=flipped)), settings, InProcess()).held_out
    for name in ("estimate", "base_value", "base_rate", "score", "shap"):
        np.testing.assert_array_equal(getattr(before, name)[test], getattr(after, name)[test])
    assert (before.estimate != after.estimate).any()
    np.testing.assert_allclose(before.base_value + before.shap.sum(axis=1), before.estimate, atol=1e-6)


@pytest.mark.parametrize("weight", ["none", "balanced"])
def test_a_model_with_no_features_scores_one_half(tmp_path, weight):
    rows, features = dating(events=25, per_group=5, return_rate=0.42, signals=1, intervals=1)
    constant = FeatureTable(features.columns, np.ones_like(features.values))
    result = fit(
        first_model(rows, constant), load_settings(None, [*FAST, f"search.class_weight={weight}"]), workers_in(tmp_path)
    )
    assert weight == "balanced" or roc_auc(result.labels, result.held_out.estimate) < 0.45
    assert roc_auc(result.labels, result.held_out.score) == 0.5


@pytest.mark.parametrize("method", ["fit_and_explain", "refit_and_explain"])
@pytest.mark.parametrize("depth", [2, None])
def test_a_balanced_forests_base_rate_is_what_it_predicts_from_noise(method, depth):
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 200))
    hyperparameters = {"n_estimators": 30, "max_depth": depth, "min_samples_leaf": 1, "class_weight": "balanced"}
    labels = (np.arange(400) < 100).astype(int)
    result = getattr(ForestLearner(), method)(fold_data(values[:400], values[400:]), labels, hyperparameters, 0)
    assert result.base_rate[0] == pytest.approx(result.estimate.mean(), abs=0.025)


def test_odd_folds_and_groups_are_reported(tmp_path):
    rows, features = dating(events=5, return_rate=0)
    rows["decision"] = np.where(rows["participant"] == "F001", 1.0, 0.0)
    rows.loc[rows.index[rows["participant"] == "F009"][0], "decision"] = np.nan
    plan = plan_models(rows, features, features, SETTINGS)
    notes = "\n".join(f"{note.group}: {note.message}" for note in plan.notes)
    for part in ("left out: 1 decision", "one answer only", "Always decided alike", "male: Too small to model: 0 yes"):
        assert part in notes
    result = fit(plan.models[0], SETTINGS, workers_in(tmp_path))
    assert (result.held_out.estimate[result.labels == 1] == 0).all()


def test_the_paper_preset_names_one_interviewer_and_a_preset_that_works():
    rows = pd.DataFrame(
        [(f"c{n:02}", *person) for n in range(12) for person in (("host", "h", np.nan), (f"p{n}", "guest", n % 2))],
        columns=["conversation", "participant", "group", "decision"],
    ).assign(cluster=None)
    features = FeatureTable(dating(events=1)[1].columns[:1], np.ones((24, 1)))
    with pytest.raises(InputError, match=r"'host'.*preset 'standard'"):
        first_model(rows, features, load_settings(None, ["preset=paper"]))
    assert [len(fold.train) for fold in first_model(rows, features).data.folds] == [11] * 12
