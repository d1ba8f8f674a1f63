import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from convolens.core.errors import InputError
from convolens.core.evaluation.topics.head import cross_validate
from convolens.core.evaluation.topics.metrics import delong, topic_metrics, wilson
from convolens.core.evaluation.topics.splits import TopicSplitter
from convolens.core.evaluation.topics.static import OneAgainstRest, classify, paper_classifier
from convolens.core.inference.raters import fleiss, rater_statistics
from convolens.core.readers.encodings import ANY_ENCODING
from convolens.core.simulation import layouts
from convolens.core.study.graph import ConversationGraph
from convolens.core.study.ratings import read_ratings
from convolens.core.study.table_files import RatingsFile
from tests.helpers import write
from tests.unit.evaluation.test_splits import present


def test_the_papers_accuracy_has_a_wide_interval():
    assert wilson(23, 28) == pytest.approx((0.644, 0.921), abs=1e-3)


def test_delong_equals_its_definition():
    score, positive = np.random.default_rng(0).integers(6, size=30) + np.arange(30) // 15, np.arange(30) >= 15
    wins = np.sign(score[positive, None] - score[~positive]) / 2 + 0.5
    margin = 1.959964 * np.sqrt(wins.mean(axis=1).var(ddof=1) / 15 + wins.mean(axis=0).var(ddof=1) / 15)
    assert delong(positive, score) == pytest.approx((wins.mean() - margin, wins.mean() + margin))


def test_a_perfect_score_is_not_certain():
    labels = np.arange(28) % 2
    metrics = topic_metrics(labels, np.eye(2)[labels], ["a", "b"], np.arange(28), 200, 0)
    assert (metrics["value"].min(), metrics["low"].max() < 0.9) == (1, True)


@pytest.mark.parametrize(
    "rows", [layouts.circles(28, 3), layouts.circles(20, 2, 3), layouts.events(8, 3, 0.4, np.random.default_rng(0))]
)
def test_no_person_is_on_both_sides_of_any_split(rows):
    first = rows.drop_duplicates("conversation").index.to_numpy()
    labels = np.arange(len(first)) % 3
    splitter = TopicSplitter.from_graph(rows, ConversationGraph(rows, first), 0)
    nested = splitter.nested(labels)
    assert sorted(np.concatenate([fold.outer.test for fold in nested])) == list(range(len(first)))
    assert splitter.get_n_splits() == len(nested)
    for outer, inner in ((fold.outer, fold.inner) for fold in nested):
        for fold in (outer, *inner):
            assert not present(rows, first[fold.train]) & present(rows, first[fold.test])
        assert all({*fold.train, *fold.test} <= set(outer.train) for fold in inner)
        assert splitter.fixed_folds or np.ptp(np.bincount(labels[outer.test])) <= 1


def test_scikit_learn_can_use_the_splitter():
    labels = np.arange(30) % 3
    values = np.random.default_rng(0).normal(size=(30, 3)) + np.eye(3)[labels]
    splitter = TopicSplitter(np.arange(30) // 2, 0)
    model = LogisticRegression(class_weight="balanced")
    expected = cross_val_predict(model, values, np.array(list("abc"))[labels], cv=splitter, method="predict_proba")
    assert classify(values, labels, splitter, paper_classifier("logistic", 3, 0), scaled=False) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("topics", [2, 3])
def test_the_tested_controls_regression_is_scikit_learns(topics):
    labels = np.arange(30) % 4 % topics * 2
    values = np.random.default_rng(0).normal(size=(30, 5)) + np.eye(5)[labels]
    expected = OneVsRestClassifier(LogisticRegression(class_weight="balanced", tol=1e-10)).fit(values, labels)
    found = OneAgainstRest().fit(values, labels)
    assert found.classes_.tolist() == expected.classes_.tolist()
    assert found.predict_proba(values) == pytest.approx(expected.predict_proba(values), abs=1e-5)


def test_the_head_learns_three_topics_and_ignores_held_out_labels():
    random = np.random.default_rng(0)
    labels = np.arange(45) % 3
    values = random.normal(size=(45, 60)) + 5 * np.eye(60)[labels]
    splitter = TopicSplitter(np.arange(45), 0)
    fixed = TopicSplitter(np.arange(45), 0, splitter.nested(labels))
    found = cross_validate([values @ values.T], labels, fixed, 0).probability
    assert (found.argmax(axis=1) == labels).mean() > 0.85
    test = fixed.fixed_folds[0].outer.test
    labels[test] = (labels[test] + 1) % 3
    np.testing.assert_allclose(
        cross_validate([values @ values.T], labels, fixed, 0).probability[test], found[test], atol=1e-6
    )
    assert (cross_validate([np.ones((45, 45))], labels, splitter, 0).probability.std(axis=1) < 1e-6).all()


def test_fleiss_kappa_of_the_textbook_example():
    counts = "00005 02021 00320 03200 22100 50000 32000 21110 05000 00122"
    table = np.array([list(map(int, row)) for row in counts.split()])
    agreement, chance = ((table * (table - 1)).sum(axis=1) / 20).mean(), ((table.sum(axis=0) / 50) ** 2).sum()
    assert fleiss(table)[0] == pytest.approx((agreement - chance) / (1 - chance))
    random = np.random.default_rng(0)
    nulls = [fleiss(random.multinomial(4, [0.6, 0.3, 0.1], 60))[1] for _ in range(1000)]
    assert np.mean(np.array(nulls) < 0.05) == pytest.approx(0.05, abs=0.02)


def test_ratings_with_the_papers_counts_give_its_figures():
    random = np.random.default_rng(0)
    topic, guess = np.repeat(["a", "b"], [47, 48]), np.repeat(["a", "b", "a", "b"], [37, 10, 7, 41])
    ratings = pd.DataFrame({"rater": np.arange(95) % 19, "topic": topic, "guess": guess})
    ratings["conversation"] = ratings["topic"] + (ratings.groupby("topic").cumcount() % 14).astype(str)
    ratings["confidence"] = random.normal(size=95) + (topic == guess)
    ratings["decision_time"] = random.normal(size=95) - ratings["confidence"]
    found = pd.DataFrame(rater_statistics(ratings, 500, 0)).set_index(["name", "subject"])
    value = found["value"]
    assert (value["accuracy", "all"], value["mcc", "all"]) == pytest.approx((0.8211, 0.643), abs=1e-3)
    assert found.loc[("chi_square", "topics"), ["value", "p_value"]].tolist() == pytest.approx([0.724, 0.395], abs=1e-3)
    t = stats.ttest_ind(ratings["confidence"][topic == guess], ratings["confidence"][topic != guess]).statistic
    assert value["confidence_t", "correct vs incorrect"] == pytest.approx(t)
    assert value["confidence_d", "correct vs incorrect"] == pytest.approx(t * np.sqrt(1 / 78 + 1 / 17))
    assert value["confidence_time_r", "all"] == pytest.approx(ratings["confidence"].corr(ratings["decision_time"]))
    assert value["fleiss_kappa"].index.tolist() == ["3 raters", "4 raters"]
    assert found.loc[("accuracy", "all"), "low"] < wilson(78, 95)[0]


def test_a_guess_that_is_no_topic_is_refused(tmp_path):
    rows = pd.DataFrame({"conversation": ["c1", "c2"], "topic": ["Work", "Play"]})
    path = write(tmp_path, "r.csv", "Rater;Conversation;Guess\nx;c1;work\nX;C2;WORK\ny;c1;\n")
    layout = RatingsFile(file="r.csv")
    assert (
        read_ratings(path, layout, rows, ANY_ENCODING).guesses[["rater", "guess"]].values.tolist()
        == [["x", "Work"]] * 2
    )
    with pytest.raises(InputError, match="row 2: the guess 'wrok' should be one of 'Work', 'Play'"):
        read_ratings(write(tmp_path, "r.csv", "rater,conversation,guess\nx,c1,wrok\n"), layout, rows, ANY_ENCODING)
