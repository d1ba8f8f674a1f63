"""Findings in simulated studies, with planted effects and without."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import convolens
from benchmarks.effect_studies import findings_of, planned, settings
from convolens.core.errors import InputError
from convolens.core.execution import InProcess
from convolens.core.inference.effects.groups import compare_groups
from convolens.core.inference.effects.power import Precision
from convolens.core.inference.effects.timing import stretches_of
from convolens.core.simulation.designs import Scenario
from convolens.core.study.recordings import IDS
from convolens.core.study.settings import Hypothesis


def overall(study, *hypotheses):
    [findings] = findings_of(study, [Hypothesis(outcome="result", **fields) for fields in hypotheses])
    return findings.overall.set_index(["side", "name"])


def own_means(study, name="behaviour_0"):
    return study.recordings.join(study.features.groupby(IDS)[name].mean(), on=IDS)[name]


def with_outcome(study, values):
    return replace(study, recordings=study.recordings.assign(result=values))


@pytest.mark.parametrize(("scale", "least"), [("rating", 0.4), ("yes/no", 2), ("three classes", 0.3)])
def test_a_planted_effect_is_the_only_finding_and_no_minute_is_named(scale, least):
    rows = overall(Scenario("three round robins", scale, effect=0.9, behaviours=6, messy=True).draw(0))
    assert rows.index[rows["finding"]].tolist() == [("self", "behaviour_0")]
    assert rows["effect"].max() > least
    assert rows["stretch_first"].isna().all()
    assert (rows["p_adjusted"] >= rows["p_value"]).all()


def test_skewed_behaviours_and_outcomes_give_few_false_findings():
    scenario = Scenario("20 pairs", "count", behaviours=6, intervals=1, messy=True)
    rows = pd.concat([overall(scenario.draw(seed)) for seed in range(20)], keys=range(20))
    assert rows["finding"].groupby(level=0).any().sum() <= 3
    assert 0.92 < ((rows["low"] < 0) & (rows["high"] > 0)).mean() < 0.99


def test_an_effect_in_one_minute_is_found_there():
    study = Scenario("60 pairs", "normal", effect=1.5, behaviours=3, intervals=10, effect_in=(6,)).draw(0)
    [findings] = findings_of(study)
    planted = findings.overall.iloc[0]
    assert (planted["finding"], planted["stretch_first"], planted["stretch_last"]) == (True, 6, 6)
    assert planted["stretch_low"] > planted["rest_effect"]
    assert findings.effects.course.effect[0, 6] == pytest.approx(planted["stretch_effect"])


def test_an_effect_that_changes_sign_is_a_finding_though_its_mean_is_nothing():
    study = Scenario("60 pairs", "normal", behaviours=3, intervals=2).draw(0)
    minutes = study.features.pivot(index=IDS, columns="interval_index", values="behaviour_0").to_numpy()
    planted = overall(with_outcome(study, study.recordings["result"] + minutes @ [1, -1])).iloc[0]
    assert planted["found_by"] == "stretch"
    assert planted["low"] < 0 < planted["high"]
    assert planted["stretch_effect"] * planted["rest_effect"] < 0


def test_copies_of_a_finding_do_not_weaken_the_test_of_its_timing():
    study = Scenario("60 pairs", "normal", effect=1.5, behaviours=1, intervals=4, effect_in=(1,)).draw(0)
    alone = overall(study)["timing_p"].iloc[0]
    copies = study.features.assign(twin=study.features["behaviour_0"], triplet=-study.features["behaviour_0"])
    timing_p = overall(replace(study, features=copies)).loc["self", "timing_p"]
    assert sorted(timing_p) == pytest.approx([alone, 3 * alone, 3 * alone])


def test_a_value_that_is_repeated_in_every_interval_has_no_timing():
    study = Scenario("60 pairs", "normal", effect=1, behaviours=1).draw(0)
    repeated = study.features.assign(behaviour_0=study.features.groupby(IDS)["behaviour_0"].transform("mean"))
    planted = overall(replace(study, features=repeated)).iloc[0]
    assert planted["finding"]
    assert np.isnan(planted["timing_p"])


def test_stretches_are_intervals_and_equal_parts():
    assert stretches_of(3).tolist() == [[0, 0], [1, 1], [2, 2]]
    assert stretches_of(6).tolist()[6:] == [[0, 2], [3, 5], [0, 1], [2, 3], [4, 5]]


def test_hypotheses_are_adjusted_only_for_each_other():
    study = Scenario("60 pairs", "normal", effect=0.3, behaviours=30, intervals=1).draw(0)
    unnamed = overall(study)
    named = overall(study, {"side": "Self", "name": "Behaviour_0"}, {"side": "partner", "name": "behaviour_1"})
    assert named["hypothesis"].sum() == 2
    assert named["p_adjusted"].iloc[0] == pytest.approx(2 * named["p_value"].iloc[0], abs=0.004)
    assert named["p_adjusted"].iloc[0] < unnamed["p_adjusted"].iloc[0] / 5
    assert named["p_adjusted"][~named["hypothesis"]].equals(unnamed["p_adjusted"][~named["hypothesis"]])
    assert named["q_value"].to_numpy() == pytest.approx(stats.false_discovery_control(named["p_value"]), abs=0.08)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "behavior_0", "side": "self"}, "Did you mean 'behaviour_0'"),
        ({"name": "behaviour_0"}, "Add its 'side': one of 'self', 'partner'"),
        ({"name": "behaviour_0", "side": "pair"}, "no side 'pair'"),
    ],
)
def test_a_hypothesis_must_name_one_behaviour(fields, message):
    with pytest.raises(InputError, match=message):
        planned(Scenario("20 pairs", behaviours=1).draw(0), [Hypothesis(outcome="result", **fields)])


def test_within_and_between_slopes_can_oppose_each_other():
    study = Scenario("three round robins", "normal", behaviours=1).draw(0)
    values = own_means(study)
    between = values.groupby(study.recordings["participant"]).transform("mean")
    outcome = 0.3 * study.recordings["result"] + (values - between) - 2 * between
    [findings] = findings_of(with_outcome(study, outcome))
    unit = values.std() / outcome.std()
    assert findings.effects.levels["within"].effect[0] == pytest.approx(unit, rel=0.1)
    assert findings.effects.levels["between"].effect[0] == pytest.approx(-2 * unit, rel=0.15)


def test_a_persons_constant_outcome_counts_once():
    study = Scenario("three round robins", "normal", behaviours=1).draw(0)
    people = study.recordings["participant"]
    trait = (own_means(study) + study.recordings["result"]).groupby(people).transform("mean")
    planted = overall(with_outcome(study, trait)).iloc[0]
    assert planted["n"] == 21
    assert (
        planted["low"] < np.corrcoef(trait, own_means(study).groupby(people).transform("mean"))[0, 1] < planted["high"]
    )


@pytest.mark.parametrize("partners_effect", [0, 0.5])
def test_ones_own_behaviour_neither_makes_nor_hides_an_effect_of_the_partners(partners_effect):
    study = Scenario("60 pairs", "normal", behaviours=1, intervals=1).draw(0)
    own = own_means(study).to_numpy()
    partners = own.reshape(-1, 2)[:, ::-1].ravel()
    shared = np.random.default_rng(0).normal(size=60).repeat(2)
    outcome = shared + 0.6 * own + partners_effect * partners + 0.5 * study.recordings["result"]
    partner = overall(with_outcome(study, outcome)).iloc[1]
    assert partner["low"] < partners_effect * own.std() / outcome.std() < partner["high"]
    assert partner["finding"] == bool(partners_effect)


def test_one_stray_value_in_a_diagnosis_does_not_hide_its_effect():
    study = Scenario("20 pairs, three times", behaviours=1, intervals=1).draw(0)
    means = (own_means(study) + study.recordings["result"]).groupby(study.recordings["participant"]).transform("mean")
    diagnosis = (means > means.median()) ^ (means.index == 0)
    planted = overall(with_outcome(study, diagnosis.astype(int))).iloc[0]
    assert planted["found_by"] == "between"


def test_a_hypothesis_can_still_be_found_in_a_stretch():
    study = Scenario("60 pairs", "normal", behaviours=1, intervals=2).draw(0)
    minutes = study.features.pivot(index=IDS, columns="interval_index", values="behaviour_0").to_numpy()
    study = with_outcome(study, study.recordings["result"] + minutes @ [1, -1])
    assert overall(study, {"side": "self", "name": "custom.behaviour_0"})["found_by"].iloc[0] == "stretch"


def test_patients_who_only_vary_more_give_no_excess_of_small_p_values():
    study = Scenario("60 people alone", "15% yes", behaviours=150, intervals=1).draw(0)
    features = study.features.copy()
    features.iloc[:, 3:] *= 1 + study.recordings[["result"]].to_numpy()
    assert (overall(replace(study, features=features))["p_value"] < 0.05).mean() < 0.1  # Student's t gives 0.2.


def test_findings_that_correlate_are_one_set_and_a_constant_is_not_tested():
    study = Scenario("60 pairs", "normal", behaviours=2, intervals=1).draw(0)
    features = study.features.assign(twin=lambda table: -table["behaviour_0"] + table.index % 2 / 2, flat=0.1)
    outcome = own_means(study) + own_means(study, "behaviour_1") + 0.3 * study.recordings["result"]
    [findings] = findings_of(replace(with_outcome(study, outcome), features=features))
    rows = findings.overall.query("side == 'self'").set_index("name")
    assert rows["finding_set"]["behaviour_0"] == rows["finding_set"]["twin"] != rows["finding_set"]["behaviour_1"]
    assert findings.correlations["r"].tolist() == pytest.approx([features["twin"].corr(features["behaviour_0"])])
    assert rows.loc["flat", ["effect", "p_adjusted", "q_value"]].isna().all()


def test_groups_are_compared_on_their_own_effects():
    study = Scenario("speed-dating events", "normal", effect=0.6, behaviours=3).draw(0)
    is_male = study.recordings["group"] == "male"
    study = with_outcome(study, study.recordings["result"] + 1.5 * is_male * own_means(study, "behaviour_1"))
    groups = findings_of(study)
    differences = compare_groups([group.subject for group in groups], settings(), InProcess())
    assert differences.query("p_adjusted <= 0.05")[["side", "name"]].to_numpy().tolist() == [["self", "behaviour_1"]]
    assert differences["effect_b"].tolist() == pytest.approx(groups[1].overall["effect"].tolist())


def test_power_is_that_of_a_correlation_in_cohens_table():
    """For r = 0.3, 0.5 and 0.7, Cohen (1988) needs 85, 28 and 13 people, at 80% power and 0.05."""
    for people, correlation in ((85, 0.3), (28, 0.5), (13, 0.7)):
        precision = Precision((people - 2) ** -0.5, people - 2, 1)
        assert precision.detectable_correlation(0.05) == pytest.approx(correlation, abs=0.012)
    assert convolens.power("alone", 85).hypotheses.effect == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("dyads", 9), "design: Input should be"), (("pairs", 2), "too small"), (("pairs", 20_000), "over the limit")],
)
def test_an_impossible_plan_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        convolens.power(*arguments)
