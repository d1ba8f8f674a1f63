import numpy as np
import pytest
from scipy.special import logit

from convolens.core.evaluation.ablations import Ablation
from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.metrics import roc_auc, within_person_auc
from convolens.core.evaluation.plan import plan_models
from convolens.core.execution import InProcess
from convolens.core.simulation import behaviour, layouts
from convolens.core.study.settings import Effect
from convolens.core.study.settings_file import load_settings
from tests.helpers import dating, fold_data

SETTINGS = load_settings(None, ["preset=quick", "decisions.learners=multiscale"])


def models_of(**study):
    rows, features = dating(**{"events": 10, "per_group": 5, "return_rate": 0.1} | study)
    return [model for model in plan_models(rows, features, features, SETTINGS).models if model.is_main]


@pytest.mark.parametrize("intervals", [[4], [0, 1, 2, 3, 4, 5]])
def test_an_effect_is_found_at_its_own_time_scale(intervals):
    model = models_of(
        signals=10, intervals=6, effects=[Effect(signal="s3", side="partner", intervals=intervals, size=2)]
    )[0]
    result = CrossValidator(SETTINGS, InProcess()).fit(model)
    importance = model.data.columns.assign(value=np.abs(result.held_out.shap).mean(axis=0))
    planted = importance.query("side == 'partner' and name.str.startswith('s3')")
    assert roc_auc(result.labels, result.held_out.score) > 0.75
    assert planted["value"].sum() > 0.5 * importance["value"].sum()
    by_minute = planted.groupby("interval_index")["value"].sum() / planted["value"].sum()
    assert by_minute[intervals].min() > 0.6 / len(intervals)


def test_its_shap_value_is_the_effect_of_replacing_one_feature_by_the_background():
    """That is the definition for a model that is additive, which this also shows it to be."""
    model = models_of(events=4, effects=[Effect(signal="s0", side="self", intervals=[0], size=2)])[0]
    result = CrossValidator(SETTINGS, InProcess()).fit(model).held_out
    fold = model.data.folds[0]
    row = fold.test[0]
    column = np.abs(result.shap[row]).argmax()
    data = model.data.features.sorted().fold(fold)
    fitted = model.learner.fit(data, model.data.labels[fold.train], {}, 0)
    replaced = np.tile(data.test[0], (len(data.train), 1))
    replaced[:, column] = data.train[:, column]
    expected = logit(result.estimate[row]) - logit(fitted.predict_proba(replaced)[:, 1]).mean()
    assert result.shap[row, column] / result.shap_factor[row] == pytest.approx(expected, abs=1e-5)


def test_its_score_leaves_out_the_slope_that_lowers_a_small_studys_auc():
    gaps = []
    for seed in range(8):
        random, rows = np.random.default_rng(seed), layouts.circles(20, 2)
        levels = behaviour.draw_levels(rows, [("visual", "s0"), ("visual", "s1")], 3, random)
        features = behaviour.measured_features(levels, random)
        rows = rows.assign(decision=np.repeat(random.permutation(20) % 2, 2).astype(float))
        result = CrossValidator(SETTINGS, InProcess()).fit(plan_models(rows, features, features, SETTINGS).models[0])
        slope = ((logit(result.held_out.estimate) - logit(result.held_out.base_rate)) / result.held_out.score).reshape(
            20, 2
        )
        np.testing.assert_allclose(slope[:, 0], slope[:, 1], rtol=1e-4)
        gaps.append(
            roc_auc(result.labels, result.held_out.score)
            - roc_auc(result.labels, result.held_out.estimate - result.held_out.base_rate)
        )
    assert np.mean(gaps) > 0.02


def test_within_person_auc_is_blind_to_who_says_yes():
    labels, person = np.array([1, 1, 1, 0, 1, 0, 0, 0]), np.repeat([0, 1], 4)
    score = np.array([0.9, 0.8, 0.7, 0.8, 0.1, 0.2, 0.3, 0.1])
    assert within_person_auc(labels, score, person, [np.ones((1, 8))])[0]["roc_auc_within"] == pytest.approx([2 / 6])
    assert within_person_auc(labels, 1.0 - person, person, [np.ones((1, 8))])[0]["roc_auc_within"] == [0.5]


def test_shuffled_minutes_move_all_behaviours_together():
    table = dating(intervals=4)[1]
    before, after = (
        one.values.reshape(len(one.values), 4, -1) for one in (table, Ablation("shuffled").table(table, 0))
    )
    assert all(sorted(map(tuple, one)) == sorted(map(tuple, other)) for one, other in zip(before, after, strict=True))
    assert (before != after).any(axis=(1, 2)).mean() > 0.8
    assert set(Ablation("until", 1).table(table, 0).columns["interval_index"]) == {0, 1}


def test_clipping_uses_the_training_rows_alone():
    ranked = fold_data(np.arange(21.0)[:, None], np.array([[99], [-5]]), clip=0.05).ranked
    assert (ranked.train[0, [0, -1]].tolist(), ranked.test.tolist(), ranked.ranks[0, [0, 1, -1]].tolist()) == (
        [1, 19],
        [[19, 1]],
        [0, 0, 18],
    )
