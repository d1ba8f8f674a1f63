import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from convolens.core.evaluation.surrogates import dependence_of
from convolens.core.evaluation.topics import head
from convolens.core.evaluation.topics.design import TopicDesign
from convolens.core.evaluation.topics.judgement import judge_topics
from convolens.core.evaluation.topics.models import DURATION_MODEL, MAIN_MODEL
from convolens.core.evaluation.topics.plan import plan_topics
from convolens.core.evaluation.topics.recorded import Recorded
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.execution import InProcess
from convolens.core.learners.adjustment import Adjustment
from convolens.core.simulation import layouts
from convolens.core.study.graph import ConversationGraph, Fold
from convolens.core.study.settings import Statistics
from convolens.core.study.settings_file import load_settings

SITE = np.repeat([-1.0, 1.0], 20)[:, None]
LABELS = np.repeat([0, 1, 0, 1], [15, 5, 5, 15])


def design(covariates, labels=LABELS):
    graph = ConversationGraph(layouts.circles(40, 2), np.arange(0, 80, 2))
    return TopicDesign(labels, TopicSplitter(np.arange(40), 0), dependence_of(graph, False, covariates), covariates, 0)


def pairs(**columns):
    """The recordings table of 40 pairs with the topics `LABELS`."""
    topics = np.array(["play", "work"])[LABELS.repeat(2)]
    return layouts.circles(40, 2).assign(group="all", topic=topics, **columns)


def planning(rows, covariates=(), unused=(), lost=0.0, preset="quick"):
    seconds = np.full(len(rows), 60.0)
    recorded = Recorded(seconds, seconds * (1 - lost), np.ones(len(rows), bool))
    settings = load_settings(None, [f"preset={preset}"])
    return plan_topics(rows, recorded, rows[list(covariates)], rows[list(unused)], settings)


def test_a_conversation_has_its_peoples_shares_and_only_what_varies_is_listed():
    rows = pairs(sex=list("fffmmmfm") * 10, room="a")
    found = planning(rows, ["sex", "room", "topic"], lost=np.arange(80) % 3 / 10).plan.data.covariates
    assert found.names == ("sex", "missing data")
    assert found.values[:, 0] == pytest.approx(np.array([1, 0, -1, 0] * 10) * 2**0.5)
    assert planning(rows).plan.data.covariates.values.shape == (40, 0)


def test_a_conversation_is_left_out_if_anyone_lacks_a_covariate():
    rows = pairs(age=np.random.default_rng(0).uniform(20, 60, 80))
    rows.loc[[0, 1, 3], "age"] = np.nan
    found = planning(rows, ["age"])
    first, second, *others = rows["conversation"].unique()
    assert found.plan.conversations == others
    assert [(each.step, each.conversation, each.reason) for each in found.left_out] == [
        ("topics", first, "without the covariate 'age'"),
        ("topics", second, "with someone who lacks the covariate 'age'"),
    ]


def test_an_unused_column_that_predicts_the_topic_is_named():
    rows = pairs(site=np.repeat(["north", "south"], 40), desk=list("aabb") * 20)
    found = planning(rows, unused=["site", "desk"])
    assert found.plan.data.confounds == ("site",)
    assert any(note.startswith("Possible confound") and "'site'" in note for note in found.notes)
    assert planning(rows, ["site"], ["desk"]).plan.data.confounds == ()


def test_nothing_is_tested_where_a_covariate_decides_the_topic():
    rows = pairs(site=np.repeat(["north", "south"], 40), room=np.array(["a", "b"])[LABELS.repeat(2)])
    assert not planning(rows, ["site"]).plan.data.covariates.decide_outcome
    found = planning(rows, ["room"])
    assert any("all but decide" in note for note in found.notes)
    designs = {MAIN_MODEL: TopicDesign.from_data(found.plan.data, found.plan.splitter, 0)}
    designs[DURATION_MODEL] = design(SITE[:, :0])
    grams = {MAIN_MODEL: head.gram_matrices(np.eye(2)[LABELS, None])}
    judged = judge_topics(designs, grams, {DURATION_MODEL: np.ones((40, 1))}, Statistics(), InProcess())
    headline = judged.headline(MAIN_MODEL, 1.0)
    assert judged.judgement(MAIN_MODEL).p_adjusted == 1
    assert (headline.value, headline.low, headline.high) == (0.5, 0, 1)


def test_too_many_covariates_are_declined():
    found = planning(pairs(school=(np.arange(80) // 2 % 25).astype(str)), ["school"])
    assert found.plan is None
    assert "covariates take 24 columns, which is too many for 40 conversations" in found.notes[-1]


@pytest.mark.parametrize(("interviews", "covariates"), [(40, ()), (30, ("participant host",))])
def test_one_interviewer_is_not_held_out(interviews, covariates):
    rows = pairs()
    rows.loc[np.random.default_rng(0).permutation(40)[:interviews] * 2, "participant"] = "host"
    found = planning(rows)
    plan = found.plan
    assert [(len(fold.train), len(fold.test)) for fold in plan.folds] == [(32, 8)] * 5
    assert plan.data.covariates.names == covariates
    assert any("never held out: 'host'" in note for note in found.notes)


def test_the_paper_preset_declines_one_interviewer():
    rows = pairs()
    rows.loc[::2, "participant"] = "host"
    found = planning(rows, preset="paper")
    assert found.plan is None
    assert "'host' recurs most" in found.notes[-1]


def test_removal_is_a_regression_on_the_training_rows_that_does_not_extrapolate():
    random = np.random.default_rng(0)
    values = random.normal(3, size=(20, 4))
    covariates = np.column_stack([random.normal(size=20), 1 + (np.arange(20) == 19)])  # The last varies only in tests.
    covariates[18, 0] = 100
    train = np.arange(15)
    in_range = covariates.clip(covariates[train].min(axis=0), covariates[train].max(axis=0))
    expected = LinearRegression().fit(covariates[train], values[train]).predict(in_range)
    weights = Adjustment.for_fold(covariates, Fold(train, np.arange(20))).prediction_weights
    assert weights @ values[train] == pytest.approx(expected)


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
