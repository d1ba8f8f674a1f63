import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from convolens.core.evaluation.headline import Headline
from convolens.core.evaluation.surrogates import NullOutcomes, dependence_of
from convolens.core.evaluation.verdict import holm, permutation_test
from convolens.core.simulation import layouts
from convolens.core.study.covariate_basis import residuals
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.outcomes import NumberOutcome
from tests.helpers import dating


def test_permuted_labels_keep_yes_rates_and_popularity_but_not_their_owners():
    rows, _ = dating(events=25, per_group=5, return_rate=0.42, signals=1, intervals=1)
    women = rows[rows["group"] == "female"]
    partners = rows.loc[rows["group"] == "male", "participant"].to_numpy()
    labels = women["decision"].to_numpy(int)
    dependence = dependence_of(ConversationGraph(rows, women.index.to_numpy()))
    permuted = dependence.versions(labels, 0, range(1, 21))

    def spread(values, people):
        return (pd.Series(values - labels.mean()).groupby(people).sum() ** 2).sum()

    for people in (women["participant"].to_numpy(), partners):
        assert spread(np.random.default_rng(0).permutation(labels), people) < 0.8 * spread(labels, people)
        assert [spread(one, people) for one in permuted] == pytest.approx([spread(labels, people)] * 20, rel=0.05)
    assert {one.sum() for one in permuted} == {labels.sum()}
    assert abs(np.mean([np.corrcoef(one, labels)[0, 1] for one in permuted])) < 0.04


def test_a_pairs_shared_outcome_stays_shared():
    labels = np.repeat(np.arange(30) < 12, 2).astype(int)
    dependence = dependence_of(ConversationGraph(layouts.circles(30, 2), np.arange(60)))
    permuted = np.array(dependence.versions(labels, 0, range(1, 201)))
    assert (permuted[:, ::2] == permuted[:, 1::2]).all()
    assert permuted.mean(axis=0) == pytest.approx(0.4, abs=0.12)


def test_a_pair_that_meets_under_every_topic_still_does():
    layout = ConversationGraph(layouts.circles(20, 2, meetings=3), np.arange(0, 120, 2))
    permuted = dependence_of(layout, by_person=False).versions(np.arange(60) % 3, 0, [1])[0].reshape(20, 3)
    assert (np.sort(permuted, axis=1) == [0, 1, 2]).all()
    assert len(np.unique(permuted, axis=0)) > 3


def test_stopping_early_keeps_the_level_and_the_decision():
    values = np.random.default_rng(0).random((2000, 200))
    p = np.array([permutation_test(lambda numbers, row=row: row[numbers], 199).p_value for row in values])
    full = (values >= values[:, :1]).mean(axis=1)
    assert ((p <= 0.05) == (full <= 0.05)).all()
    assert [(p <= level).mean() for level in (0.05, 0.2, 0.5)] == pytest.approx([0.05, 0.2, 0.5], abs=0.025)


def test_ties_count_against_the_model():
    assert permutation_test(lambda numbers: np.full(len(numbers), 0.5), 199).p_value == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    p_values = np.random.default_rng(0).random(20).round(2) ** 3
    assert holm(p_values.tolist()) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_a_test_with_a_headline_keeps_its_level_too():
    values = np.random.default_rng(1).random((2000, 160))
    tests = [permutation_test(lambda numbers, row=row: row[numbers], 159, fewest=39) for row in values]
    p = np.array([test.p_value for test in tests])
    assert min(len(test.null) for test in tests) == 39
    assert [(p <= level).mean() for level in (0.05, 0.2, 0.5)] == pytest.approx([0.05, 0.2, 0.5], abs=0.03)


def test_the_interval_covers_and_reaches_chance_unless_the_test_is_passed():
    random = np.random.default_rng(2)
    covered = []
    for row in random.normal(0.5, 0.07, (600, 160)):
        test = permutation_test(lambda numbers, row=row: row[numbers], 159, fewest=39)
        headline = Headline.from_test("roc_auc", test)
        assert test.p_value <= 0.05 or headline.low <= headline.chance <= headline.high
        borrowed = Headline.from_null("roc_auc", test.observed, test.null)
        covered.append(borrowed.low <= 0.5 <= borrowed.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_permuted_numbers_keep_their_tie_to_a_covariate_and_to_people():
    random = np.random.default_rng(3)
    rows = layouts.round_robins(4, 6)
    graph = ConversationGraph(rows, np.arange(len(rows)))
    age = random.normal(size=len(rows))
    rating = age + random.normal(size=24)[graph.person] + random.normal(size=len(rows))
    values = NumberOutcome("rating").as_numbers(rating)
    null_outcomes = NullOutcomes(values[:, 0], values, dependence_of(graph, covariates=age[:, None]), seed=0)
    real, *permuted = null_outcomes.versions(range(21))

    def slope_and_person_variance(version):
        slope = np.polyfit(age, version, 1)[0]
        return slope, pd.Series(version - slope * age).groupby(graph.person).mean().var()

    for version in permuted:
        assert sorted(version) == sorted(real)
        assert slope_and_person_variance(version) == pytest.approx(slope_and_person_variance(real), rel=0.05)
    unexplained = residuals(np.column_stack([real, *permuted]), age[:, None])
    assert abs(np.corrcoef(unexplained.T)[0, 1:].mean()) < 0.1


def test_a_number_that_belongs_to_a_person_stays_theirs():
    graph = ConversationGraph(layouts.round_robins(3, 5), np.arange(60))
    trait = np.random.default_rng(4).normal(size=15)[graph.person]
    dependence = dependence_of(graph).with_blocks(trait)
    [permuted] = NullOutcomes(trait, trait[:, None], dependence, seed=0).versions([1])
    assert dependence.n_blocks == 15
    assert pd.Series(permuted).groupby(graph.person).nunique().max() == 1
    assert (permuted != trait).mean() > 0.5
