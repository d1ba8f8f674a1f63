"""A scikit-learn estimator, added from outside the package."""

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import convolens
from convolens.core.figures.methods import methods
from convolens.core.results.queries import ResultsFile
from convolens.core.study.settings import Effect
from tests.helpers import FAST, dating, feature_study, query, run_study


@pytest.fixture
def study(tmp_path):
    tree = DecisionTreeClassifier(max_depth=1)
    convolens.register_learner(convolens.EstimatorLearner("tree", tree, label="small tree", grid={"max_depth": [1, 2]}))
    convolens.register_learner(convolens.EstimatorLearner("blind", DummyClassifier()))
    rows, features = dating(
        events=6,
        return_rate=0,
        signals=2,
        intervals=2,
        effects=[Effect(signal="s1", side="self", intervals=[1], size=8)],
    )
    rows["decision"] = rows["decision"].where(rows["group"] == "female")
    yield feature_study(tmp_path / "study", rows, features)
    convolens.unregister_learner("tree")
    convolens.unregister_learner("blind")


def test_check_names_it_and_refuses_an_unknown_one(study):
    assert (
        "Learners: 'forest', 'multiscale', 'tree', 'blind'." in convolens.load_study(study, preset="quick").check().plan
    )
    (study / "study.toml").write_text('features = "features.csv"\ndecisions.learners = "trees"')
    [problem] = convolens.load_study(study).check().problems
    assert "'trees': choose from" in problem


def test_it_gets_its_own_verdict_search_shap_values_and_words(study):
    changes = ["decisions.learners=registered", "search.inner_folds=2"]
    run_study(study, *FAST, *changes, "analyses={run='seeds', seeds=1}")

    models = query(study, "FROM models WHERE role = 'main'").set_index("learner")
    assert models["verdict"].to_dict() == {"tree": "above_chance", "blind": "not_distinguishable"}
    assert models.loc["tree", "p_adjusted"] == 2 * models.loc["tree", "p_value"]
    assert models.loc["blind", "test_auc"] == 0.5
    seeds = query(study, "SELECT learner, parameters, variant FROM models WHERE role = 'seed' ORDER BY ALL")
    assert seeds.to_numpy().tolist() == [["blind", '{"seed": 1}', "seed_1"], ["tree", '{"seed": 1}', "seed_1"]]

    tree = int(models.loc["tree", "model_id"])
    top = query(study, "FROM importance WHERE model_id = ? ORDER BY value DESC", tree).iloc[0]
    assert (top["name"][:2], top["side"], top["interval_index"]) == ("s1", "self", 1)
    sums = query(
        study,
        """SELECT first(base_value) + sum(value) - first(probability) AS error
        FROM shap_values JOIN predictions USING (model_id, conversation, participant)
        WHERE model_id = ? GROUP BY conversation, participant""",
        tree,
    )
    assert sums["error"].abs().max() < 1e-5
    choices = query(study, "SELECT DISTINCT hyperparameters FROM fold_settings WHERE model_id = ?", tree)
    assert {"max_depth=1"} <= set(choices["hyperparameters"]) <= {"max_depth=1", "max_depth=2"}

    words = query(study, "FROM learners").set_index("learner")
    assert words["has_verdict"].to_dict() == {"tree": True, "blind": True, "forest": False}
    paragraph = methods(ResultsFile(study / "results.duckdb"), 1)
    assert "The small tree model was DecisionTreeClassifier(max_depth=1)" in paragraph
    assert "Holm's adjustment spans 2 tests on all features" in paragraph
