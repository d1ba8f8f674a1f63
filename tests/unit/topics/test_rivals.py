import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from convolens.core.evaluation.topics.rivals import compare_with_control
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.evaluation.verdict import PermutationTest
from convolens.core.features.gadf.traces import Trace
from convolens.core.features.gadf.views import View
from convolens.core.figures.topic_wording import has_other_explanation, reason_sentences
from convolens.core.study.graph import ConversationGraph

LABELS = np.arange(28) % 2
FOLDS = TopicSplitter(np.arange(28), 0).outer(LABELS)


def refitted_auc(effect, random):
    """Nearest means, cross-validated on new data in which one of ten features carries the effect."""
    values = random.normal(size=(28, 10)) + effect * np.outer(LABELS, np.eye(10)[0])
    score = np.zeros(28)
    for fold in FOLDS:
        first, second = (values[fold.train][LABELS[fold.train] == label].mean(axis=0) for label in (0, 1))
        score[fold.test] = (values[fold.test] - (first + second) / 2) @ (second - first)
    return roc_auc_score(LABELS, score)


@pytest.mark.parametrize(("main", "control", "least", "most"), [(1, 1, 0, 0.07), (2, 2, 0, 0.07), (3, 0, 0.85, 1)])
def test_only_a_better_model_beats_its_control(main, control, least, most):
    random = np.random.default_rng(0)
    tests = []
    for effect in (main, control):
        null = np.array([refitted_auc(0, random) for _ in range(60)])
        tests.append([PermutationTest(refitted_auc(effect, random), null, 1) for _ in range(40)])
    beaten = [compare_with_control("", ours, theirs).is_beaten for ours in tests[0] for theirs in tests[1]]
    assert least <= np.mean(beaten) <= most


def test_a_worked_comparison():
    """On the arcsine scale, the AUCs 1, 0.75, 0.5 and 0.25 are 90, 30, 0 and -30 degrees."""
    main = PermutationTest(1.0, np.array([0.75, 0.5, 0.25, 0.9]), 0)
    comparison = compare_with_control("", main, PermutationTest(0.75, np.full(3, 0.5), 0))
    assert comparison.difference == 0.25
    assert comparison.p_value == pytest.approx(0.0918, abs=1e-4)  # t = 60 / 30, with 2 degrees of freedom.
    assert comparison.low < 0 < comparison.difference < comparison.high
    assert compare_with_control("", main, main).p_value == 0.5


@pytest.mark.parametrize(
    ("verdict", "beaten", "not_beaten", "words", "doubtful"),
    [
        ("above_chance", ["speech_timing", "shuffled"], [], "points to facial dynamics.", False),
        ("above_chance", ["shuffled"], [], "may include the movements of speaking.", False),
        ("above_chance", ["shuffled"], ["speech_timing"], "could be speech timing.", True),
        ("above_chance", ["speech_timing", "shuffled"], ["levels"], "could be the faces' overall levels.", True),
        ("above_chance", ["speech_timing", "levels"], ["shuffled"], "timing or the faces' overall levels.", True),
        ("above_chance", None, None, "could be speech timing or the faces' overall levels.", True),
        ("not_distinguishable", ["speech_timing", "shuffled"], [], "", False),
    ],
)
def test_the_sentence_says_what_was_shown(verdict, beaten, not_beaten, words, doubtful):
    model = pd.Series(
        {"analysis": "topics", "verdict": verdict, "controls_beaten": beaten, "controls_not_beaten": not_beaten}
    )
    text = " ".join(reason_sentences(model))
    assert text.endswith(words)
    assert has_other_explanation(model) == doubtful
    assert ("facial dynamics" in text) == (verdict == "above_chance" and not doubtful)


def test_shuffled_frames_keep_the_speech_mask_and_what_occurs_together():
    random = np.random.default_rng(0)
    speech = np.arange(224) % 40 < 10
    trace = Trace(0.1, np.tile(1 + random.random(224), (3, 1)), np.zeros(224, bool), speech)
    masked = View().vectors(trace, random)[0, :, 1]
    shuffled = View(content="shuffled", whole_frames=True).vectors(trace, random)[0, :, 1]
    assert (shuffled[:, speech] == -1).all()
    assert (shuffled == shuffled[0]).all()
    assert (shuffled != masked).any()
    assert np.sort(shuffled) == pytest.approx(np.sort(masked))


def test_fixed_folds_do_not_follow_ids_that_are_sorted_by_topic():
    """One large circle makes the folds fixed. In the order of the ids, the separate pairs fill them topic by topic."""
    pairs = [("host", f"guest{number:02d}") for number in range(25)]
    pairs += [(f"p{number:02d}a", f"p{number:02d}b") for number in range(40)]
    people = [(f"c{number:02d}", person, None) for number, pair in enumerate(pairs) for person in pair]
    rows = pd.DataFrame(people, columns=["conversation", "participant", "cluster"])
    graph = ConversationGraph(rows, np.arange(0, len(rows), 2))
    labels = np.r_[np.arange(25) % 2, np.arange(40) // 20]
    folds = TopicSplitter.from_graph(rows, graph, 0).outer(labels)
    assert all(0 < labels[fold.test].mean() < 1 for fold in folds if len(fold.test) > 5)
