import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_predict

from convolens.core.evaluation.metrics import roc_auc
from convolens.core.evaluation.splits import LeaveOneParticipantOut
from convolens.core.simulation import layouts
from convolens.core.study.folds import block_folds
from convolens.core.study.graph import ConversationGraph
from tests.helpers import dating


def present(rows, positions):
    conversations = rows["conversation"].tolist()
    wanted = {conversations[position] for position in positions}
    return {person for name, person in zip(conversations, rows["participant"].tolist(), strict=True) if name in wanted}


@given(st.integers(0, 10**6), st.booleans())
def test_training_is_exactly_the_rows_without_the_person_or_a_counterpart(seed, one_group):
    random = np.random.default_rng(seed)
    rows = layouts.events(6, 2, 0.3, random)
    chosen = np.flatnonzero((random.random(len(rows)) < 0.8) & (not one_group or rows["group"] == "male"))
    people = {row: present(rows, [row]) for row in chosen}
    for fold in ConversationGraph(rows, chosen).folds:
        (person,) = set(rows["participant"].iloc[chosen[fold.test]])
        banned = present(rows, np.flatnonzero(rows["participant"] == person))  # with unobserved decisions too
        assert chosen[fold.train].tolist() == [row for row in chosen if not people[row] & banned]


@pytest.mark.parametrize("seed", range(3))
def test_block_folds_test_each_row_once_share_nobody_and_keep_most_rows(seed):
    rows = layouts.events(25, 5, 0.42, np.random.default_rng(seed))
    chosen = np.flatnonzero(rows["group"] == "female")
    folds = block_folds(ConversationGraph(rows, chosen), 10, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(625))
    assert len(folds) <= 10
    assert np.mean([len(fold.train) for fold in folds]) > 400
    for fold in folds:
        assert not present(rows, chosen[fold.test]) & present(rows, chosen[fold.train])


@pytest.mark.parametrize("seed", range(3))
def test_a_single_event_is_cut_into_blocks_of_deciders_and_partners(seed):
    rows = layouts.events(1, 10, 0, np.random.default_rng(0))
    chosen = np.flatnonzero(rows["group"] == "female")
    folds = block_folds(ConversationGraph(rows, chosen), 5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(100))
    for fold in folds:
        assert len(fold.train) >= 35
        assert not present(rows, chosen[fold.test]) & present(rows, chosen[fold.train])


def test_block_folds_do_not_follow_the_order_of_the_ids():
    folds = block_folds(ConversationGraph(layouts.circles(50, 2), np.arange(100)), 5, 0)
    assert [len(fold.test) for fold in folds] == [20] * 5
    assert all(fold.test.min() < 50 <= fold.test.max() for fold in folds)


def test_clusters_are_held_out_whole():
    rows = layouts.circles(24, 2)
    rows["cluster"] = pd.Series(np.arange(48) // 4, dtype="str")
    layout = ConversationGraph(rows, np.arange(48))
    for fold in [*layout.folds, *block_folds(layout, 5, 0)]:
        assert not set(rows["cluster"][fold.test]) & set(rows["cluster"][fold.train])
    assert layout.independent_units()[0] == "clusters"


def test_scikit_learn_can_use_the_splitter_and_shows_the_base_rate_trap():
    rows, _ = dating(events=25, per_group=5, return_rate=0.42, signals=1, intervals=1)
    chosen = np.flatnonzero(rows["group"] == "female")
    labels = rows["decision"].to_numpy(int)[chosen]
    raw = cross_val_predict(
        DummyClassifier(),
        labels,
        labels,
        cv=LeaveOneParticipantOut(ConversationGraph(rows, chosen)),
        method="predict_proba",
    )
    assert roc_auc(labels, raw[:, 1]) < 0.45
