"""Which models, rows, splits and covariates a design gets."""

import numpy as np
import pandas as pd
import pytest

from convolens.core.errors import InputError
from convolens.core.evaluation.family import most_permutations
from convolens.core.evaluation.plan import plan_models
from convolens.core.features.conversation_level import conversation_level
from convolens.core.features.dataset import FeatureDataset
from convolens.core.features.leaks import require_no_leaks
from convolens.core.features.table import FeatureTable
from convolens.core.simulation import behaviour, layouts
from convolens.core.study.covariate_basis import residuals
from convolens.core.study.outcomes import DECISION, ClassesOutcome, NumberOutcome
from convolens.core.study.settings_file import load_settings
from convolens.pipelines.runtime.request import Request
from convolens.pipelines.steps.plan import narrow
from tests.helpers import plain_columns

RATING = NumberOutcome("rating")


def features_of(rows, seed=0):
    random = np.random.default_rng(seed)
    return behaviour.measured_features(behaviour.draw_levels(rows, [("visual", "s0")], 2, random), random)


def planned(rows, *changes, outcome=RATING, values=None, durations=600.0, features=None, **columns):
    features = features or features_of(rows)
    values = np.random.default_rng(1).normal(size=len(rows)) if values is None else values
    nothing = features.select(np.zeros(len(features.columns), bool))
    control = FeatureDataset(features, nothing, np.broadcast_to(durations, len(rows))).control()
    rows = rows.assign(**{outcome.column: values})
    return plan_models(rows, features, control, load_settings(None, changes), outcome, **columns)


def notes_of(plan):
    return "\n".join(note.message for note in plan.notes)


def test_a_number_gets_three_learners_and_no_covariates_where_nothing_varies():
    plan = planned(layouts.circles(12, 2))
    assert [(model.spec.learner, model.spec.variant) for model in plan.models] == [
        ("forest", "main"),
        ("multiscale", "main"),
        ("linear", "main"),
        ("forest", "duration_missing"),
    ]
    assert plan.models[0].data.covariates.names == ()


def test_duration_and_missing_data_are_covariates_unless_they_are_taken_out():
    rows = layouts.circles(12, 2)
    features = features_of(rows)
    features.values[:2, :3] = np.nan
    varied = {"durations": np.repeat(np.arange(12) * 10 + 500.0, 2), "features": features}
    assert planned(rows, **varied).models[0].data.covariates.names == ("duration", "missing data")
    assert planned(rows, **varied).models[-1].data.covariates.names == ()
    assert planned(rows, "default_covariates=['missing']", **varied).models[0].data.covariates.names == (
        "missing data",
    )
    assert planned(rows, "default_covariates=[]", **varied).models[0].data.covariates.values.shape == (24, 0)


def test_a_partners_covariate_counts_and_a_row_without_one_is_left_out():
    rows = layouts.circles(15, 2)
    age = pd.DataFrame({"age": np.r_[np.nan, np.random.default_rng(0).normal(30, 5, 29)]})
    plan = planned(rows, covariates=age)
    assert plan.models[0].data.covariates.values.shape == (28, 4)  # Own and partner's, each with a bend.
    assert [(row.participant, row.reason) for row in plan.left_out] == [
        ("P000", "without the covariate 'age'"),
        ("P001", "with someone who lacks the covariate 'age'"),
    ]
    assert plan.models[-1].spec.variant == "covariates"


def test_a_covariate_of_one_role_is_not_needed_of_the_other():
    rows = layouts.hosts(2, 10)
    is_patient = rows["participant"].str.startswith("P")
    severity = pd.DataFrame({"severity": np.where(is_patient, np.arange(40), np.nan)})
    assert len(planned(rows, covariates=severity).models[0].data.labels) == 20


def test_the_number_of_people_is_a_covariate_where_it_varies():
    rows = layouts.circles(16, 3).drop(index=range(0, 24, 3)).reset_index(drop=True)
    assert planned(rows).models[0].data.covariates.names == ("number of people",)


@pytest.mark.parametrize("disguise", [lambda age: np.r_[1e9, age[1:]], lambda age: 20_270_100 + age / 3])
def test_a_covariate_is_removed_despite_an_outlier_or_a_large_offset(disguise):
    age = np.random.default_rng(0).uniform(20, 60, 60)
    data = planned(layouts.circles(60, 1), covariates=pd.DataFrame({"age": disguise(age)})).models[0].data
    assert residuals(age, data.covariates.values)[1:].var() < 0.1 * age.var()


def test_an_unused_column_that_predicts_the_outcome_is_named_until_it_is_a_covariate():
    rows = layouts.circles(30, 2)
    random = np.random.default_rng(0)
    columns = pd.DataFrame({"sex": np.repeat(["f", "m"] * 15, 2), "height": random.normal(size=60)})
    values = 2.0 * (columns["sex"] == "f") + random.normal(size=60)
    plan = planned(rows, values=values, unused=columns)
    assert plan.models[0].data.confounds == ("sex",)
    assert "Possible confound" in notes_of(plan)
    assert planned(rows, values=values, covariates=columns[["sex"]], unused=columns).models[0].data.confounds == ()


def test_the_group_and_any_persons_column_can_confound_a_conversations_outcome():
    random = np.random.default_rng(0)
    is_male = np.repeat([0, 1] * 30, 2)
    age = np.repeat(random.normal(size=60), 2)
    rows = layouts.circles(60, 2).assign(group=np.where(is_male, "male", "female"))
    is_second = rows["conversation"].duplicated()
    unused = pd.DataFrame({"age": age, "old": np.where(age > 0, "yes", "no")})[is_second].reindex(rows.index)
    given = {"outcome": NumberOutcome("rapport", level="conversation"), "values": 2 * is_male + age, "unused": unused}
    assert planned(rows, **given).models[0].data.confounds == ("age", "old", "group")
    assert planned(rows, covariates=rows[["group"]], **given).models[0].data.confounds == ("age", "old")


def test_a_single_event_is_held_out_in_blocks_whatever_hold_out_says():
    rows = layouts.events(1, 8, 0, np.random.default_rng(0)).assign(cluster="the event")
    plan = planned(rows, "decisions.hold_out=participant")
    data = plan.models[0].data
    assert not data.by_participant
    for fold in data.folds:
        assert not {person for row in fold.train for person in data.graph.people[row]} & {
            person for row in fold.test for person in data.graph.people[row]
        }
    assert "is not applied" in notes_of(plan)


def test_an_interviewer_who_rates_everyone_is_enough_but_one_pair_is_not():
    rows = layouts.hosts(1, 20)
    rated = np.where(rows["participant"] == "T0", np.arange(40), np.nan)
    plan = planned(rows, values=rated)
    assert [len(fold.train) for fold in plan.models[0].data.folds] == [19] * 20
    assert "never held out: 'T0'" in notes_of(plan)
    assert planned(rows).models[0].data.covariates.names == ("participant T0",)
    assert not planned(layouts.circles(1, 2, meetings=9)).models


def test_a_group_without_values_and_an_outcome_of_few_clusters_are_noted():
    rows = layouts.circles(20, 2).assign(group=["a", "b"] * 20)
    plan = planned(rows, values=np.where(rows["group"] == "a", np.arange(40), np.nan))
    assert {model.spec.group for model in plan.models} == {"a"}
    assert "Not modelled, since no observation is left." in notes_of(plan)
    assert "independent values" not in notes_of(plan)
    site = np.repeat(np.arange(4), 10)
    plan = planned(layouts.circles(20, 2).assign(cluster=site.astype(str)), values=site)
    assert "alike within each of 4 clusters" in notes_of(plan)


def test_a_larger_family_needs_more_permutations():
    rows = layouts.circles(30, 2).assign(group=np.repeat(list("abcde"), 12))
    permutations = most_permutations(planned(rows).models, load_settings())
    assert list(permutations.values()) == [399] * 10


def test_narrowing_to_models_that_an_outcome_lacks_is_refused(tmp_path):
    rows = layouts.circles(12, 2).assign(group=["a", "b"] * 12)
    plan = planned(rows) + planned(rows, outcome=NumberOutcome("rapport", level="conversation"))
    with pytest.raises(InputError, match=r"--group a: .* has models for 'all'"):
        narrow(plan, Request(tmp_path, wanted={"outcome": ["rapport"], "group": ["a"]}))
    with pytest.raises(InputError, match="'linear' takes its place"):
        narrow(plan, Request(tmp_path, wanted={"learner": ["logistic"]}))


def test_a_conversations_outcome_has_one_row_each_without_rare_classes():
    rows = layouts.circles(14, 3)
    task = ClassesOutcome("task", level="conversation", class_names=("a", "b", "odd"))
    plan = planned(rows, outcome=task, values=np.repeat(["a", "b"] * 6 + ["odd"] * 2, 3))
    data = plan.models[0].data
    assert (len(data.labels), data.outcome.class_names) == (12, ("a", "b"))
    assert [row.participant for row in plan.left_out] == [None, None]


def test_a_conversations_features_do_not_depend_on_the_order_of_its_people():
    conversations = pd.Series(["a", "a", "a", "b", "b"])
    values = np.array([[1.0], [2], [6], [4], [np.nan]])
    for order in ([0, 1, 2, 3, 4], [2, 0, 1, 4, 3]):
        table = conversation_level(FeatureTable(plain_columns(1), values[order]), conversations)
        assert table.columns["side"].tolist() == ["everyone", "spread"]
        np.testing.assert_allclose(table.values[[0, 3]], [[3, np.sqrt(7)], [4, np.nan]])


@pytest.mark.parametrize(
    ("make", "is_leak"),
    [
        (lambda liking, noise: 1.0 * (liking > 0), True),
        (lambda liking, noise: 0.05 * noise - (liking > 0), True),
        (lambda liking, noise: liking, True),
        (lambda liking, noise: liking + noise, False),
    ],
)
def test_a_feature_that_gives_the_outcome_away_is_refused(make, is_leak):
    liking, noise = np.random.default_rng(0).normal(size=(2, 80))
    rows = layouts.circles(40, 2).assign(decision=1.0 * (liking > 0))
    table = FeatureTable(plain_columns(2), np.column_stack([noise, make(liking, noise)]))
    if is_leak:
        with pytest.raises(InputError, match="'f001' all but gives away the outcome 'decision'"):
            require_no_leaks(table, rows, [DECISION], rows[[]], "features.csv")
    else:
        assert require_no_leaks(table, rows, [DECISION], rows[[]], "features.csv") is None


def test_a_leak_through_the_partner_or_the_conversations_mean_is_refused():
    rating = np.random.default_rng(0).normal(size=80)
    received = rating.reshape(-1, 2)[:, ::-1].ravel()
    columns = pd.concat([plain_columns(1), plain_columns(1).assign(side="partner")], ignore_index=True)
    table = FeatureTable(columns, np.column_stack([received, rating]))
    rapport = NumberOutcome("rapport", level="conversation")
    rows = layouts.circles(40, 2).assign(**{RATING.column: rating, rapport.column: (rating + received) / 2})
    with pytest.raises(InputError, match="the partner's 'f000' all but gives away the outcome 'rating'"):
        require_no_leaks(table, rows, [RATING], rows[[]], "features.csv")
    with pytest.raises(InputError, match="the conversation's mean of 'f000' all but gives away"):
        require_no_leaks(table, rows, [rapport], rows[[]], "features.csv")
