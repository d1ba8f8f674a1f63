"""The slopes of single behaviours, against regressions that are written out in full, and against lme4."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from convolens.core.inference.effects.covariance import Whitening
from convolens.core.inference.effects.predictors import Predictors
from convolens.core.inference.effects.sample import OutcomeSample
from convolens.core.inference.effects.standardising import z_scores
from convolens.core.simulation import layouts
from convolens.core.simulation.designs import unexplained_outcome
from convolens.core.study.graph import ConversationGraph


def sample_of(rows, labels, kind="number", covariates=None):
    positions = np.arange(len(rows))
    covariates = np.empty((len(rows), 0)) if covariates is None else covariates
    return OutcomeSample.from_graph(ConversationGraph(rows, positions), "person", kind, labels, covariates, positions)


def fitted(sample, behaviours):
    model = sample.fit()
    predictors = Predictors.from_values(model, behaviours)
    slopes = model.slopes(predictors.whitened)
    return model, slopes, sample.scale.sizes(model, slopes, predictors)


def round_robins(seed=0):
    rows = layouts.round_robins(3, 6).assign(site=0)
    random = np.random.default_rng(seed)
    return rows, unexplained_outcome(rows, random), z_scores(random.normal(size=(len(rows), 3))), random


def dense_covariance(model):
    designs = zip(model.components.ratios, model.effects.designs.values(), strict=True)
    return np.eye(len(model.fixed)) + sum(ratio * (design @ design.T).toarray() for ratio, design in designs)


def test_independent_rows_give_ordinary_regression():
    random = np.random.default_rng(0)
    behaviour = z_scores(random.normal(size=(30, 1)))
    labels = 0.5 * behaviour[:, 0] + random.normal(size=30)
    _, slopes, sizes = fitted(sample_of(layouts.circles(30, 1), labels), behaviour)
    reference = stats.linregress(behaviour[:, 0], stats.zscore(labels, ddof=1))
    found = (sizes.size[0], sizes.standard_error[0], slopes.p_value[0])
    assert found == pytest.approx((reference.slope, reference.stderr, reference.pvalue))


def test_independent_rows_give_logistic_regression():
    random = np.random.default_rng(1)
    covariate, noise = z_scores(random.normal(size=(400, 2))).T
    behaviour = z_scores((covariate + noise)[:, None])
    labels = (0.8 * behaviour[:, 0] - covariate + random.logistic(size=400) > 1).astype(int)
    _, _, sizes = fitted(sample_of(layouts.circles(400, 1), labels, "yes_no", covariate[:, None]), behaviour)
    columns = np.c_[behaviour, covariate]
    reference = LogisticRegression(C=np.inf, tol=1e-8).fit(columns, labels)
    design = np.c_[columns, np.ones(400)]
    information = (design.T * reference.predict_proba(columns).prod(axis=1)) @ design
    assert sizes.size[0] == pytest.approx(reference.coef_[0, 0], rel=0.01)
    assert sizes.standard_error[0] == pytest.approx(np.linalg.inv(information)[0, 0] ** 0.5, rel=0.05)


def test_classes_give_the_analysis_of_variance():
    labels = np.repeat([0, 1, 2], [20, 30, 40])
    behaviour = z_scores(np.random.default_rng(2).normal(size=(90, 1)) + 0.5 * (labels == 1)[:, None])
    sample = sample_of(layouts.circles(90, 1), labels, "classes")
    model, slopes, sizes = fitted(sample, behaviour)
    classes = [behaviour[labels == label, 0] for label in range(3)]
    means = np.array([values.mean() for values in classes])
    assert sample.scale.class_means(model, slopes, Predictors.from_values(model, behaviour)).effect[0] == pytest.approx(
        means
    )
    assert sizes.size[0] == pytest.approx(means[labels].std())
    assert np.log(slopes.p_value[0]) == pytest.approx(np.log(stats.f_oneway(*classes).pvalue), rel=0.05)


def test_class_means_are_those_of_the_analysis_of_covariance_on_the_rows_that_have_the_behaviour():
    random = np.random.default_rng(5)
    labels = np.arange(90) % 3
    age = z_scores((labels + random.normal(size=90))[:, None])
    behaviour = z_scores(np.where(labels == 2, np.nan, 2 * age[:, 0] + labels + random.normal(size=90))[:, None])
    sample = sample_of(layouts.circles(90, 1), labels, "classes", age)
    model, slopes, sizes = fitted(sample, behaviour)
    kept = labels < 2
    difference = np.linalg.lstsq(np.c_[labels, age, np.ones(90)][kept], behaviour[kept, 0])[0][0]
    means = sample.scale.class_means(model, slopes, Predictors.from_values(model, behaviour)).effect[0]
    assert means == pytest.approx([-difference / 2, difference / 2, np.nan], nan_ok=True, rel=0.01)
    assert sizes.size[0] == pytest.approx(abs(difference) / 2, rel=0.01)


def test_a_behaviour_of_the_whole_pair_is_tested_on_the_pairs_means():
    """Also where the partners' outcomes differ more than strangers' do, which gives lme4 a variance of zero."""
    random = np.random.default_rng(3)
    for shared in ([1, 1], [0.7, -0.7]):
        behaviour = random.permutation(12).astype(float)
        labels = (random.normal(size=(12, 1)) * shared + random.normal(size=(12, 2))).ravel()
        _, slopes, _ = fitted(sample_of(layouts.circles(12, 2), labels), z_scores(behaviour.repeat(2)[:, None]))
        assert slopes.degrees_of_freedom[0] == pytest.approx(10)
        reference = stats.linregress(behaviour, labels.reshape(12, 2).mean(axis=1))
        assert slopes.p_value[0] == pytest.approx(reference.pvalue, rel=1e-3)


def test_whitening_inverts_the_covariance():
    rows, labels, *_ = round_robins()
    model = sample_of(rows, labels).fit()
    whitening = Whitening(model.effects, model.components.ratios, len(rows))
    matrix = whitening.whiten(np.eye(len(rows)))
    np.testing.assert_allclose(matrix.T @ matrix @ dense_covariance(model), np.eye(len(rows)), atol=1e-9)
    np.testing.assert_allclose(whitening.transposed(np.eye(len(rows))), matrix.T, atol=1e-12)


def test_a_gap_is_the_same_as_leaving_its_row_out():
    rows, labels, behaviours, random = round_robins()
    behaviours[random.random(behaviours.shape) < 0.3] = np.nan
    sample = sample_of(rows, labels)
    model, _, sizes = fitted(sample, behaviours)
    for slope, behaviour in zip(sizes.size, behaviours.T, strict=True):
        kept = ~np.isnan(behaviour)
        design = np.c_[behaviour[kept], np.ones(kept.sum())]
        weighted = np.linalg.solve(dense_covariance(model)[np.ix_(kept, kept)], design)
        reference = np.linalg.solve(design.T @ weighted, weighted.T @ sample.scale.outcome()[kept])
        assert slope == pytest.approx(reference[0, 0], abs=1e-3)


def test_variances_slopes_and_errors_are_those_of_lme4():
    """By lme4 1.1.31, with (1 | participant) + (1 | partner), on these values."""
    rows = layouts.events(1, 8, 0, np.random.default_rng(0)).query("group == 'female'")
    person, partner = np.divmod(np.arange(64), 8)
    wave = np.sin(np.arange(64) ** 2 / 7)
    behaviour = np.cos(np.arange(64) ** 2 / 5) + np.sin(3 * partner) / 2
    labels = np.sin(2 * person) + np.cos(5 * partner) / 2 + wave + behaviour / 4
    everyone = layouts.events(1, 8, 0, np.random.default_rng(0))
    graph = ConversationGraph(everyone, rows.index.to_numpy())
    sample = OutcomeSample.from_graph(graph, "person", "number", labels, np.empty((64, 0)), np.arange(64))
    model, _, sizes = fitted(sample, z_scores(behaviour[:, None]))
    assert list(model.effects.designs) == ["person", "partner"]
    assert model.components.ratios == pytest.approx([0.8087, 0.1544], rel=0.01)
    assert (sizes.size[0], sizes.standard_error[0]) == pytest.approx((0.1016, 0.0986), rel=0.02)


def test_one_wild_value_moves_no_z_score_far():
    values = np.random.default_rng(4).normal(size=(50, 1))
    spoilt = values.copy()
    spoilt[0] = 1e6
    assert np.abs(z_scores(spoilt) - z_scores(values))[1:].max() < 0.5
    assert z_scores(np.array([[0.0]] * 97 + [[1.0]] * 3)).max() == pytest.approx(0.97 / (0.03 * 0.97 * 100 / 99) ** 0.5)
