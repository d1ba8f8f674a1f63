import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from convolens.core.evaluation import comparisons
from convolens.core.evaluation.cross_validation import CrossValidator
from convolens.core.evaluation.metrics import Bootstrap
from convolens.core.evaluation.plan import plan_models
from convolens.core.evaluation.removal import has_stalled, survivors
from convolens.core.evaluation.scoring import scoring_for
from convolens.core.evaluation.search import InnerPlan, inner_folds
from convolens.core.learners._fast_forest.forest import Forest, Target, predict
from convolens.core.learners.forest import ForestLearner
from convolens.core.study.outcomes import DECISION
from convolens.core.study.settings import Effect, Removal
from convolens.core.study.settings_file import load_settings
from tests.helpers import dating, ranked, workers_in
from tests.unit.evaluation.test_splits import present

SMALL = ["preset=paper", "search.n_estimators=[4, 9]", "search.max_depth=[2, 'none']", "search.min_samples_split=2"]
SMALL += ["search.min_samples_leaf=[1, 4]", "search.max_features=sqrt"]


def validator_and_models(folder, changes, **study):
    rows, features = dating(**study)
    settings = load_settings(None, changes)
    return CrossValidator(settings, workers_in(folder)), plan_models(rows, features, features, settings).models, rows


def test_the_papers_grid_has_1920_settings_simplest_first():
    grid = [Forest(**entry) for entry in ForestLearner().grid(load_settings(None, ["preset=paper"]), 3650)]
    assert len(set(grid)) == 1920
    assert (grid[0].max_depth, grid[0].min_samples_leaf, grid[0].n_estimators, grid[-1].max_depth) == (3, 8, 50, None)


def test_inner_folds_exclude_counterparts_and_stay_in_the_outer_training_set(tmp_path):
    _, (model, *_), rows = validator_and_models(tmp_path, SMALL, events=9)
    for outer in model.data.trainings:
        for fold in inner_folds(outer, model.data.folds, "all", 0):
            assert {*fold.train, *fold.test} <= set(outer.train)
            assert not present(rows, model.data.graph.rows[fold.train]) & present(
                rows, model.data.graph.rows[fold.test]
            )
        assert len(inner_folds(outer, model.data.folds, 3, 0)) == 3
    plan = InnerPlan.from_folds(model.data.trainings, model.data.folds, "all", 0)
    assert len(plan.sets) < sum(map(len, plan.validations)) / 2


def test_the_search_equals_a_plain_nested_loop(tmp_path):
    validator, (model, *_), _ = validator_and_models(tmp_path, SMALL, events=6)
    grid, values = model.learner.grid(validator.settings, len(model.data.columns)), model.data.features.values
    for outer, choice in zip(model.data.trainings[:3], validator.choose(model), strict=False):
        scores = np.zeros(len(grid))
        for fold in (folds := inner_folds(outer, model.data.folds, "all", 0)):
            for at, entry in enumerate(grid):
                called = predict(
                    ranked(values[fold.train], values[fold.test]),
                    Target.from_answers(model.data.labels[fold.train]),
                    [Forest(**entry)],
                    0,
                )[0]
                scores[at] += f1_score(model.data.labels[fold.test], called > 0.5, average="weighted") / len(folds)
        assert (choice.hyperparameters, choice.inner_score) == (
            grid[scores.round(10).argmax()],
            pytest.approx(scores.max()),
        )
        assert choice.removal.scores[0] == pytest.approx(choice.inner_score)
        assert (
            len(choice.kept) == choice.removal.sizes[choice.removal.scores >= choice.removal.scores.max() - 1e-12][-1]
        )


def test_the_published_removal_rule():
    rule = Removal()
    assert survivors(np.arange(100.0), rule).tolist() == list(range(5, 100))
    assert survivors(np.r_[np.zeros(30), np.ones(70)], rule).tolist() == list(range(30, 100))
    assert len(survivors(np.r_[np.zeros(97), 1, 2, 3], rule)) == 10
    paths = ([0.6, 0.58, 0.58, 0.58], [0.6, 0.58, 0.59, 0.58], [0.6, 0.58, 0.58], [0.5, 0.5, 0.5, 0.6])
    assert [has_stalled(scores, rule) for scores in paths] == [True, False, False, False]


def test_removal_keeps_a_planted_feature(tmp_path):
    effect = Effect(signal="s1", side="self", intervals=[2], size=6)
    validator, (model, *_), _ = validator_and_models(
        tmp_path, [*SMALL, "search.n_estimators=30"], events=10, effects=[effect]
    )
    planted = model.data.columns.query("side == 'self' and interval_index == 2 and name.str.startswith('s1')").index
    choices = validator.choose(model)
    assert min(len(choice.kept) for choice in choices) < 50
    assert np.mean([planted.isin(choice.kept).mean() for choice in choices]) > 0.85


def test_the_logistic_model_equals_scikit_learns_pipeline_with_exact_shap_values(tmp_path):
    import shap

    validator, (model, *_), _ = validator_and_models(tmp_path, ["decisions.learners=logistic"])
    result, fold, values = validator.fit(model), model.data.folds[0], model.data.features.values
    reference = make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000))
    reference.fit(values[fold.train], model.data.labels[fold.train])
    np.testing.assert_allclose(
        result.held_out.estimate[fold.test], reference.predict_proba(values[fold.test])[:, 1], atol=1e-3
    )
    explainer = shap.LinearExplainer(reference[1], reference[0].transform(values[fold.train]))
    expected = explainer.shap_values(reference[0].transform(values[fold.test]))
    np.testing.assert_allclose(
        (result.held_out.shap / result.held_out.shap_factor[:, None])[fold.test], expected, atol=2e-3
    )


def test_baselines_equal_simulated_guessing_and_the_majority_answer():
    random = np.random.default_rng(0)
    labels, rate = (random.random(600) < 0.3).astype(int), np.full(600, 0.3)
    scoring = scoring_for(DECISION)
    baselines = {name: np.tile(guess, (600, 1)) for name, guess in scoring.baselines(1 * (np.arange(10) < 3)).items()}
    bootstrap = Bootstrap("events", np.arange(600) // 8, 999, 0)
    calls = comparisons.Predictions(np.arange(600), labels, scoring.guesses(labels), baselines, bootstrap, scoring)
    guessing, majority = comparisons.against_baselines(calls)
    simulated = np.mean([f1_score(labels, random.random(600) < rate, average="weighted") for _ in range(200)])
    assert guessing.other == pytest.approx(simulated, abs=0.004)
    assert majority.other == pytest.approx(f1_score(labels, 0 * labels, average="weighted"))
    assert guessing.p_value == 0.002
    (same,) = comparisons.against_models(calls, {"part": calls.on(np.arange(100))})
    assert (same.n_rows, same.difference, same.p_value) == (100, 0, 1)
