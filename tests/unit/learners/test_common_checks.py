"""What every learner has to do: the registered ones, and two that a user might add."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from convolens.core.errors import InputError
from convolens.core.learners.adjustment import Adjustment
from convolens.core.learners.estimator import EstimatorLearner
from convolens.core.learners.registry import (
    learner_for,
    learners,
    register_learner,
    selected_learners,
    unregister_learner,
)
from convolens.core.study.outcomes import ClassesOutcome, NumberOutcome
from convolens.core.study.settings_file import load_settings
from tests.helpers import fold_data, plain_columns

SETTINGS = load_settings(None, ["preset=quick"])
TRAIN, TEST = slice(0, 120), slice(120, 160)
PLANTED = 2
BOOSTING = HistGradientBoostingClassifier(max_iter=15, max_features=0.7)
USERS = [EstimatorLearner("boosting", BOOSTING, grid={"max_depth": [1, 3]}), EstimatorLearner("bayes", GaussianNB())]

every_learner = pytest.mark.parametrize("learner", [*learners().values(), *USERS], ids=lambda learner: learner.name)


@pytest.fixture(scope="module")
def study():
    """Raw values, with gaps and on scales of their own, of which one decides."""
    random = np.random.default_rng(0)
    values = random.normal(size=(160, 6))
    labels = (values[:, PLANTED] + 0.4 * random.normal(size=160) > 0.4).astype(int)
    values = values * [1, 10, 100, 0.1, 1, 1] + 50
    values[random.random(values.shape) < 0.05] = np.nan
    return values, labels


def explained(learner, study, method="fit_and_explain", seed=0):
    values, labels = study
    data = fold_data(values[TRAIN], values[TEST])
    return getattr(learner, method)(data, labels[TRAIN], learner.fixed_hyperparameters(SETTINGS), seed)


@every_learner
@pytest.mark.parametrize("clip", [0, 0.1])
def test_its_estimator_predicts_new_raw_rows_as_the_cross_validation_does(learner, study, clip):
    values, labels = study
    settings = load_settings(None, ["preset=quick", f"decisions.clip_outliers={clip}"])
    estimator = clone(learner.estimator(plain_columns(6), settings))
    data = fold_data(values[TRAIN], values[TEST], clip)
    expected = learner.fit_and_explain(data, labels[TRAIN], learner.fixed_hyperparameters(settings), 0).estimate
    fitted = pickle.loads(pickle.dumps(estimator.fit(values[TRAIN], labels[TRAIN])))
    # The multiscale model's inner folds follow who met whom, which the bare estimator is not told.
    tolerance = 0.05 if learner.name == "multiscale" else 1e-5
    np.testing.assert_allclose(fitted.predict_proba(values[TEST])[:, 1], expected, atol=tolerance)
    assert fitted.predict(values[TEST]).tolist() == fitted.predict_proba(values[TEST]).argmax(axis=1).tolist()


@every_learner
@pytest.mark.parametrize("method", ["fit_and_explain", "refit_and_explain"])
def test_it_finds_a_planted_effect_and_its_shap_values_add_up(learner, study, method):
    result = explained(learner, study, method)
    assert roc_auc_score(study[1][TEST], result.score) > 0.85
    assert np.abs(result.shap).mean(axis=0).argmax() == PLANTED
    np.testing.assert_allclose(result.base_value + result.shap.sum(axis=1), result.estimate, atol=1e-6)


@every_learner
def test_a_pickled_copy_gives_the_same_numbers(learner, study):
    first = explained(learner, study, seed=3)
    second = explained(pickle.loads(pickle.dumps(learner)), study, seed=3)
    np.testing.assert_array_equal(first.score, second.score)
    np.testing.assert_array_equal(first.shap, second.shap)


@every_learner
def test_its_permutations_learn_from_the_labels_that_they_are_given(learner, study):
    values, labels = study
    data = fold_data(values[TRAIN], values[TEST])
    versions = [labels[TRAIN], 1 - labels[TRAIN]]
    real, flipped = learner.permutation_scores(data, versions, learner.fixed_hyperparameters(SETTINGS), 0)
    assert roc_auc_score(labels[TEST], real) > 0.85
    assert roc_auc_score(labels[TEST], flipped) < 0.15


@every_learner
def test_with_one_answer_it_predicts_that_answer(learner, study):
    result = explained(learner, (study[0], np.ones(160, int)))
    assert (result.estimate == 1).all()
    assert not result.score.any()
    assert not result.shap.any()


@every_learner
def test_it_has_a_grid_a_cost_and_words(learner, study):
    values, labels = study
    grid = learner.grid(SETTINGS, 6)
    assert learner.predict_grid(fold_data(values[TRAIN], values[TEST]), labels[TRAIN], grid, 0).shape == (len(grid), 40)
    assert 0 < learner.cost(SETTINGS, 100, 10, 5).fit < learner.cost(SETTINGS, 1000, 1000, 5).fit
    assert learner.label in " ".join(learner.methods(SETTINGS, 160))


@pytest.mark.parametrize(
    "learner", [*learners().values(), EstimatorLearner("ridge", Ridge())], ids=lambda one: one.name
)
@pytest.mark.parametrize("method", ["fit_and_explain", "refit_and_explain"])
def test_it_estimates_a_number_on_its_own_scale(learner, study, method):
    values, _ = study
    numbers = 1000 + np.nan_to_num(values[:, PLANTED] - 50) + np.random.default_rng(1).normal(0, 30, 160)
    learner = learner_for(NumberOutcome("score"), learner)
    data = replace(fold_data(values[TRAIN], values[TEST]), for_numbers=True)
    result = getattr(learner, method)(data, numbers[TRAIN], learner.fixed_hyperparameters(SETTINGS), 0)
    assert np.mean((result.estimate - numbers[TEST]) ** 2) < 0.4 * numbers[TEST].var()
    assert np.abs(result.shap).mean(axis=0).argmax() == PLANTED
    np.testing.assert_allclose(result.base_value + result.shap.sum(axis=1), result.estimate, rtol=1e-6)


@every_learner
@pytest.mark.parametrize("cuts", [[50], [0, 100]])
def test_it_tells_classes_apart_and_explains_the_predicted_one(learner, study, cuts):
    values, _ = study
    classes = np.searchsorted(cuts, np.nan_to_num(values[:, PLANTED], nan=50))
    learner = learner_for(ClassesOutcome("task", class_names=tuple("abc"[: len(cuts) + 1])), learner)
    result = explained(learner, (values, classes), "refit_and_explain")
    assert np.mean(result.estimate.argmax(axis=1) == classes[TEST]) > 0.65
    np.testing.assert_allclose(result.estimate.sum(axis=1), 1)
    np.testing.assert_allclose(result.base_value + result.shap.sum(axis=1), result.estimate.max(axis=1))
    assert np.abs(result.shap).mean(axis=0).argmax() == PLANTED


@every_learner
def test_it_does_not_rely_on_a_feature_that_only_shows_a_covariate(learner):
    random = np.random.default_rng(2)
    sex = random.integers(2, size=400)
    values = random.normal(size=(400, 4))
    values[:, 0] += 4 * sex
    labels = (2 * sex - 1 + values[:, 1] + random.normal(size=400) > 0).astype(int)
    plain = fold_data(values[:360], values[360:])
    adjusted = replace(plain, adjustment=Adjustment.for_fold(sex[:, None].astype(float), plain.fold))
    hyperparameters = learner.fixed_hyperparameters(SETTINGS)
    before, after = (learner.refit_and_explain(data, labels[:360], hyperparameters, 0) for data in (plain, adjusted))
    assert np.abs(before.shap).mean(axis=0).argmax() == 0
    importance = np.abs(after.shap).mean(axis=0)
    assert importance[0] < importance[1] / 2
    assert 0 <= after.estimate.min() <= after.estimate.max() <= 1
    np.testing.assert_allclose(after.base_value + after.shap.sum(axis=1), after.estimate, atol=1e-6)


def test_one_huge_value_does_not_blind_the_forest():
    values = np.random.default_rng(0).normal(size=(500, 5))
    numbers = np.r_[1e4, values[1:400, 0]]
    data = replace(fold_data(values[:400], values[400:]), for_numbers=True)
    assert np.corrcoef(learners()["forest"].predict(data, numbers, {}, 0).estimate, values[400:, 0])[0, 1] > 0.8


def test_a_classifier_is_not_used_for_numbers_nor_a_regressor_for_answers():
    assert learner_for(NumberOutcome("score"), USERS[1]) is None
    assert learner_for(ClassesOutcome("task"), EstimatorLearner("ridge", Ridge())) is None


def test_the_permutations_refit_the_learners_own_estimator(study):
    values, labels = study
    data = fold_data(values[TRAIN], values[TEST])
    scores = EstimatorLearner("blind", DummyClassifier()).permutation_scores(data, [labels[TRAIN]], {}, 0)
    assert not scores.any()


def test_a_class_weighted_models_base_rate_is_not_the_yes_rate():
    values = np.random.default_rng(0).normal(size=(220, 3))
    learner = EstimatorLearner("weighted", LogisticRegression(class_weight="balanced"))
    result = learner.predict(fold_data(values[:200], values[200:]), (np.arange(200) < 40).astype(int), {}, 0)
    assert result.base_rate[0] == pytest.approx(0.5, abs=0.03)


def test_a_registered_learner_is_fitted_unless_the_settings_name_others():
    def selected(*changes):
        return [learner.name for learner in selected_learners(load_settings(None, changes))]

    register_learner(USERS[1])
    try:
        assert selected() == ["forest", "multiscale", "logistic", "bayes"]
        assert selected("preset=quick") == ["forest", "multiscale", "bayes"]
        assert selected("preset=paper") == ["forest", "logistic"]
        assert selected("preset=quick", "decisions.learners=forest") == ["forest"]
        assert selected("preset=paper", "decisions.learners=Bayes") == ["bayes"]
    finally:
        unregister_learner("bayes")
    with pytest.raises(InputError, match=r"'bayes': choose from 'forest'"):
        selected("decisions.learners=bayes")


def test_a_replaced_built_in_learner_comes_back():
    built_in = learners()["logistic"]
    register_learner(EstimatorLearner("logistic", GaussianNB()))
    replaced = learners()["logistic"]
    unregister_learner("logistic")
    assert replaced is not built_in
    assert learners()["logistic"] is built_in


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: EstimatorLearner("bayes", GaussianNB), "predict_proba"),
        (lambda: EstimatorLearner("bayes", GaussianNB(), grid={"smoothing": [1]}), "var_smoothing"),
        (lambda: EstimatorLearner("bayes", GaussianNB(), grid={"var_smoothing": 1}), "list of values"),
        (lambda: EstimatorLearner("Naive Bayes", GaussianNB()), "lower-case"),
        (GaussianNB, "EstimatorLearner"),
    ],
)
def test_slips_in_registering_are_explained(make, message):
    with pytest.raises(InputError, match=message):
        register_learner(make())
