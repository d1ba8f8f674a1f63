"""Outcomes of every kind through the Python API, and the cases in which a headline could mislead."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import r2_score, roc_auc_score

import convolens
from convolens.core.figures.methods import methods
from convolens.core.results.queries import ResultsFile
from convolens.core.simulation import layouts
from convolens.core.simulation.designs import Scenario
from tests.helpers import copy_study, dating, feature_study, write

QUICK = {
    "preset": "quick",
    "jobs": 1,
    "statistics": {"permutations": 39, "bootstraps": 100, "stability_permutations": 0},
}


def judged(results):
    models = results.table("models").merge(results.table("metrics"), on="model_id").query("metric == headline_metric")
    return models[models["verdict"] != "exploratory"], models[models["role"] == "control"].set_index("variant")


def verdicts_of(study, **options):
    options = {"outcomes": study.outcomes, "covariates": study.covariates, **options}
    return judged(convolens.analyse(study.recordings, study.features, only="verdicts", **QUICK, **options))


@pytest.fixture(scope="module")
def two_outcomes():
    """A score of each person in two groups, and a class of each conversation."""
    study = Scenario("20 pairs", "normal", effect=2.5, behaviours=2, intervals=2).draw(0)
    rows = study.recordings.assign(group=["a", "b"] * 20, age=np.arange(40) % 7)
    second = study.features.groupby("conversation")["behaviour_1"].mean()
    rows["task"] = rows["conversation"].map(pd.qcut(second, 3, labels=["x", "y", "z"])).astype(str)
    return convolens.analyse(
        rows,
        study.features,
        outcomes=["result", "task"],
        covariates=["age"],
        analyses={"run": ["groups"]},
        search={"n_estimators": 3},
        decisions={"learners": ["forest", "multiscale", "linear"], "training_shares": [0.5, 1]},
        **QUICK,
    )


def test_every_outcome_is_one_family_and_has_one_headline(two_outcomes):
    models, _ = judged(two_outcomes)
    assert set(models["family"]) == {"outcomes: result, task; groups: a, b, all; learners: forest, multiscale"}
    assert set(models["family_size"]) == {6}
    assert dict(models[["outcome", "headline_metric"]].values) == {"result": "spearman_r", "task": "roc_auc"}
    assert models["value"].tolist() == pytest.approx(models["test_value"].tolist())
    assert (models["value"] > models["chance"] + 0.1)[models["learner"] == "multiscale"].all()
    assert "above_chance" in set(models["verdict"])
    curve = two_outcomes.table("learning_curve").query("share == 1").merge(models, on="model_id")
    assert curve["value_x"].tolist() == pytest.approx(curve["value_y"].tolist())


def test_shap_values_add_up_for_numbers_and_classes(two_outcomes):
    keys = ["model_id", "conversation", "participant"]
    sums = two_outcomes.table("shap_values").groupby(keys, dropna=False, as_index=False)["value"].sum()
    rows = two_outcomes.table("predictions").merge(sums, on=keys)
    assert rows["participant"].isna().any() and rows["estimate"].notna().any()
    np.testing.assert_allclose(
        rows["base_value"] + rows["value"], rows["estimate"].fillna(rows["probability"]), atol=1e-5
    )


def test_a_numbers_other_metrics_and_its_group_test(two_outcomes):
    model_id = two_outcomes.table("models").query("learner == 'linear'")["model_id"].iloc[0]
    rows = two_outcomes.table("predictions").query(f"model_id == {model_id}")
    metrics = two_outcomes.table("metrics").query(f"model_id == {model_id}").set_index("metric")["value"]
    assert metrics["r_squared"] == pytest.approx(r2_score(rows["observed"], rows["estimate"]))
    assert metrics["spearman_r"] == pytest.approx(spearmanr(rows["observed"], rows["score"]).statistic, abs=0.25)
    planted = two_outcomes.table("group_differences").query("side == 'self' and name == 'behaviour_0'").iloc[0]
    assert planted["outcome"] == "result"
    assert min(planted["effect_a"], planted["effect_b"]) > 0.5
    assert two_outcomes.table("comparisons")["p_value"].isna().all()


def test_sex_passes_for_behaviour_until_it_is_a_covariate():
    study = Scenario("60 pairs", confound="sex", behaviours=2).draw(0)
    unadjusted, _ = verdicts_of(study, covariates=[])
    assert "above_chance" in set(unadjusted["verdict"])
    assert "sex" in unadjusted["confounds"].iloc[0]
    adjusted, controls = verdicts_of(study)
    assert set(adjusted["verdict"]) == {"not_distinguishable"}
    assert controls.loc["covariates", "low"] > 0.5


def test_counts_that_grow_with_the_duration_are_not_behaviour():
    models, controls = verdicts_of(Scenario("60 pairs", "rating", "duration", behaviours=2).draw(0))
    assert set(models["verdict"]) == {"not_distinguishable"}
    assert controls.loc["duration_missing", "value"] > 0.5


def test_a_duration_that_decides_the_outcome_leaves_nothing_to_test():
    study = Scenario("20 pairs", confound="duration", behaviours=2).draw(0)
    study.recordings["result"] = 1 * (study.recordings["end"] > study.recordings["end"].median())
    models, _ = verdicts_of(study)
    assert models[["low", "high", "p_value"]].values.tolist() == [[0, 1, 1]] * 2


def test_one_yes_no_behaviour_gets_about_its_own_auc():
    rows = pd.DataFrame({"conversation": range(80), "participant": range(80), "decision": np.arange(80) % 2})
    shown = np.where(np.arange(80) % 20 < 14, rows["decision"], 1 - rows["decision"])
    features = rows.drop(columns="decision").assign(shown=shown)
    models, _ = judged(convolens.analyse(rows, features, only="verdicts", **QUICK))
    assert roc_auc_score(rows["decision"], shown) == pytest.approx(0.7)
    assert models["value"].tolist() == pytest.approx([0.7, 0.7], abs=0.03)


def test_the_methods_tell_of_a_recurring_person_and_cluster_without_naming_them():
    rows = layouts.hosts(1, 20).assign(cluster="Kyoto lab", group="all", decision=[0, 0, 1, 1] * 10)
    features = rows[["conversation", "participant"]].assign(smiling=np.random.default_rng(0).normal(size=len(rows)))
    results = convolens.analyse(rows, features, only="verdicts", decisions={"learners": "multiscale"}, **QUICK)
    assert list(judged(results)[0]["hubs"].iloc[0]) == ["participant", "cluster"]
    paragraph = methods(ResultsFile(results.path), results.run_id)
    assert "Anyone who was in most conversations was not held out" in paragraph
    assert "A cluster with most of the conversations was not held out" in paragraph
    assert not [name for name in ("Kyoto", *rows["participant"]) if name in paragraph]


def test_a_topic_needs_no_faces_and_narrowing_by_outcome_changes_no_verdict(tmp_path):
    rows, features = dating(events=4, signals=1, intervals=1)
    rows["topic"] = pd.factorize(rows["conversation"])[0] % 2
    rows["liking"] = np.random.default_rng(0).normal(size=len(rows))
    folder = feature_study(tmp_path, rows.assign(group="all"), features, "[outcomes.liking]")
    study = convolens.load_study(folder, **QUICK)
    everything, _ = judged(study.run(only="verdicts"))
    assert dict(everything[["outcome", "family_size"]].values) == {"decision": 4, "liking": 4, "topic": 2}
    narrowed, _ = judged(study.run(only="verdicts", outcomes="Liking"))
    assert narrowed["p_adjusted"].tolist() == everything.query("outcome == 'liking'")["p_adjusted"].tolist()
    with pytest.raises(convolens.InputError, match="outcomes are 'decision', 'liking', 'topic'"):
        study.run(outcomes="trust")


def test_connection_in_the_real_round_robins_is_above_chance(samples, tmp_path):
    folder = copy_study(samples / "round-robin", tmp_path / "study")
    write(folder, "study.toml", 'covariates = ["order"]\ndecisions.learners = "multiscale"\n[outcomes.connection]\n')
    models, _ = judged(convolens.load_study(folder, **QUICK).run(only="verdicts"))
    assert models["verdict"].tolist() == ["above_chance"]
