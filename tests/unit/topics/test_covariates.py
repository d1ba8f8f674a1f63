import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from convolens.core.evaluation.surrogates import dependence_of
from convolens.core.evaluation.topics import head
from convolens.core.evaluation.topics.covariates import topic_covariates, without_covariates
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.simulation import layouts
from convolens.core.study.graph import ConversationGraph

SITE = np.repeat([-1.0, 1.0], 20)[:, None]
LABELS = np.repeat([0, 1, 0, 1], [15, 5, 5, 15])


def design(covariates, labels=LABELS):
    graph = ConversationGraph(layouts.circles(40, 2), np.arange(0, 80, 2))
    return TopicDesign(labels, TopicSplitter(np.arange(40), 0), dependence_of(graph, False, covariates), covariates, 0)


def test_a_conversation_has_its_peoples_shares_and_only_what_varies_is_listed():
    people = {"sex": list("fffmmmff"), "room": ["a"] * 8}
    declared = pd.DataFrame(people, index=np.repeat(["c1", "c2", "c3", "unused"], 2))
    duration_missing = np.array([[60, 0.1, 0, 0], [60, 0.1, 0, 0], [60, 0.3, 0, 0]])
    found = topic_covariates(declared, ["c3", "c1", "c2"], duration_missing, ["duration", "missing"])
    assert found.names == ["sex", "missing"]
    assert found.values[:, 0] == pytest.approx(np.array([-1, 1, 0]) * 1.5**0.5)
    assert topic_covariates(declared[[]], ["c3", "c1", "c2"], duration_missing, []).values.shape == (3, 0)


def test_removal_is_a_regression_on_the_training_rows():
    random = np.random.default_rng(0)
    values = random.normal(3, size=(20, 4))
    covariates = np.column_stack([random.normal(size=20), 1 + (np.arange(20) == 19)])  # The last varies only in tests.
    train = np.arange(15)
    expected = values - LinearRegression().fit(covariates[train], values[train]).predict(covariates)
    assert without_covariates(values, covariates, train) == pytest.approx(expected)


def test_without_covariates_the_auc_is_the_ordinary_one():
    labels = np.arange(40) % 3
    probability = np.random.default_rng(0).dirichlet(np.ones(3), 40)
    expected = roc_auc_score(labels, probability, multi_class="ovr")
    assert design(SITE[:, :0], labels).auc(labels, probability) == pytest.approx(expected)


def test_knowing_only_the_covariate_scores_chance_and_permutations_keep_its_tie():
    adjusted = design(SITE)
    probability = np.hstack([0.5 - SITE / 4, 0.5 + SITE / 4])
    assert roc_auc_score(LABELS, probability[:, 1]) == 0.75
    assert adjusted.auc(LABELS, probability) == pytest.approx(0.5, abs=0.05)
    assert {labels[:20].sum() for labels in adjusted.dependence.versions(LABELS, 0, range(10))} == {5}


def test_the_head_loses_a_confound_and_keeps_an_effect():
    noise = np.random.default_rng(0).normal(size=(40, 1, 10))
    splitter = TopicSplitter(np.arange(40), 0)

    def probability(site_effect, topic_effect):
        embeddings = noise + site_effect * SITE[:, :, None] + topic_effect * LABELS[:, None, None] * np.eye(10)[0]
        return head.cross_validate(head.gram_matrices(embeddings), LABELS, splitter, 0, SITE).probability

    assert probability(5, 0) == pytest.approx(probability(0, 0), abs=1e-3)
    assert design(SITE).auc(LABELS, probability(5, 4)) > 0.9
