import numpy as np
import pandas as pd
import pytest

from convolens.core.evaluation.surrogates import dependence_of
from convolens.core.evaluation.verdict import holm, permutation_test
from convolens.core.simulation import layouts
from convolens.core.study.graph import ConversationGraph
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
