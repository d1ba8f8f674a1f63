import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import rankdata, spearmanr
from sklearn.metrics import roc_auc_score

from convolens.core.evaluation.concordance import Strata, stratified_auc, stratified_roc
from convolens.core.learners.numerics import logistic_regression
from convolens.core.study.covariate_basis import CovariateBasis


def pooled(rows, covariates=None):
    return Strata(np.zeros(rows, int), np.empty((rows, 0)) if covariates is None else covariates)


def test_one_stratum_without_covariates_gives_the_textbook_figures():
    random = np.random.default_rng(0)
    values = random.integers(5, size=(1, 80))
    scores = (values + random.normal(0, 3, 80)).round()
    assert pooled(80).roc_auc(values > 2, scores) == pytest.approx(roc_auc_score(values[0] > 2, scores[0]))
    assert pooled(80).spearman_r(values, scores) == pytest.approx(spearmanr(values[0], scores[0]).statistic)


def test_the_stratified_auc_counts_weighted_pairs_within_strata_and_is_the_area_under_its_curve():
    random = np.random.default_rng(1)
    stratum, score, weight = random.integers(4, size=90), random.integers(9, size=90), random.random(90)
    is_yes = (random.random(90) < score / 10) & (stratum != 2)
    pair = np.outer(weight * is_yes, weight * ~is_yes) * (stratum[:, None] == stratum)
    pair /= np.bincount(stratum, weight)[stratum]
    expected = (pair * (np.sign(score[:, None] - score) + 1) / 2).sum() / pair.sum()
    assert stratified_auc(is_yes, score, stratum, weight) == pytest.approx(expected)
    false_positives, true_positives = stratified_roc(is_yes, score, stratum, weight)
    assert np.trapezoid(true_positives, false_positives) == pytest.approx(expected, abs=0.002)


def test_a_score_that_only_knows_the_covariate_is_at_chance():
    random = np.random.default_rng(2)
    age = random.normal(size=4000)
    strata = pooled(4000, CovariateBasis.from_frame(pd.DataFrame({"age": age})).values)
    is_yes = random.random((1, 4000)) < expit(2 * age)
    scores = np.exp(age + random.normal(0, 0.5, (1, 4000)))
    assert roc_auc_score(is_yes[0], scores[0]) > 0.8
    assert strata.roc_auc(is_yes, scores) == pytest.approx(0.5, abs=0.02)
    assert strata.spearman_r(age + random.normal(size=(1, 4000)), scores) == pytest.approx(0, abs=0.04)


def test_the_partial_correlation_has_the_t_value_of_a_regression_on_ranks():
    random = np.random.default_rng(3)
    covariate, values, noise = random.normal(size=(3, 60))
    stratum = np.arange(60) % 3
    scores = values + covariate + stratum + 2 * noise
    [r] = Strata(stratum, covariate[:, None]).spearman_r(values[None], scores[None])
    fit = sm.OLS(rankdata(values), np.column_stack([rankdata(scores), covariate, np.eye(3)[stratum]])).fit()
    assert r * np.sqrt(fit.df_resid / (1 - r**2)) == pytest.approx(fit.tvalues[0])


def test_logistic_regressions_in_a_batch_are_those_of_statsmodels():
    random = np.random.default_rng(4)
    design = sm.add_constant(random.normal(size=(200, 2)))
    labels = random.random((3, 200)) < expit(design @ [0.5, 2, -1])
    expected = [sm.Logit(version, design).fit(disp=False).params for version in labels]
    assert logistic_regression(design, labels, np.zeros(3)).coefficients == pytest.approx(np.array(expected))


def test_a_basis_drops_what_is_constant_or_repeated():
    frame = pd.DataFrame({"sex": ["f", "m"] * 10, "male": [0, 1] * 10, "year": 2020.0, "age": np.arange(20.0)})
    assert CovariateBasis.from_frame(frame).values.shape == (20, 3)  # Sex, age and a bend in age.
    assert CovariateBasis.from_frame(frame[[]]).values.shape == (20, 0)
