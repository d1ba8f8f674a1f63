"""The tests of single behaviours, through whole runs."""

import re

import pandas as pd
import pytest

import convolens
from benchmarks.effect_studies import findings_of
from convolens.core import ROOT
from convolens.core.simulation.designs import Scenario
from tests import helpers

SETTINGS = """preset = "quick"
features = "features.csv"
[outcomes.result]
[outcomes.second]
[[hypotheses]]
outcome = "result"
side = "self"
name = "behaviour_0"
[[hypotheses]]
outcome = "second"
side = "partner"
name = "behaviour_1"
group = "male"
"""


@pytest.fixture
def folder(tmp_path):
    study = Scenario("speed-dating events", "three classes", effect=0.6, behaviours=2).draw(0)
    study.recordings.assign(second=study.recordings.index**2 % 11).to_csv(tmp_path / "recordings.csv", index=False)
    study.features.to_csv(tmp_path / "features.csv", index=False)
    helpers.write(tmp_path, "study.toml", SETTINGS)
    return tmp_path


def test_the_manuals_example_reproduces_the_published_finding(samples, tmp_path, monkeypatch):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "findings.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "LongGaps").symlink_to(samples / "round-robin")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    names = {}
    exec(example, names)
    rows = names["effects"].query("level == 'overall'").set_index(["side", "name"])
    latency = rows.loc["partner", "response_latency"]
    assert (len(rows), rows["finding"].sum(), latency["finding"], latency["n"]) == (23, 7, True, 644)
    assert latency[["effect", "low", "high"]].tolist() == pytest.approx([-0.19, -0.27, -0.12], abs=0.005)
    assert latency["timing_p"] > 0.05
    assert rows["effect"]["partner", "interruption_rate"] == pytest.approx(0.21, abs=0.005)


def test_a_run_gives_the_benchmarks_numbers():
    study = Scenario("4 therapists", "15% yes", "site", behaviours=6, messy=True).draw(0)
    results = convolens.analyse(
        study.recordings, study.features, study.outcomes, study.covariates, only="effects", jobs=1
    )
    stored = results.table("effects").query("level == 'overall'")
    [expected] = findings_of(study)
    for column in ("effect", "low", "p_adjusted"):
        assert stored[column].tolist() == pytest.approx(expected.overall[column].tolist(), abs=1e-3, nan_ok=True)
    assert results.table("models").empty


def test_narrowing_a_run_changes_no_effect(folder):
    study = convolens.load_study(folder, jobs=1)
    whole = study.run(only="effects", analyses="groups")
    narrowed = study.run(only="effects", outcomes="result", groups="male").table("effects").drop(columns="run_id")
    expected = whole.table("effects").query("outcome == 'result' and decision_group == 'male'").drop(columns="run_id")
    pd.testing.assert_frame_equal(narrowed, expected.reset_index(drop=True), check_dtype=False)
    assert whole.table("effects").query("level == 'overall'")["hypothesis"].sum() == 3
    assert len(whole.table("effect_courses")) == 2 * 2 * 4 * 3
    means = whole.table("effect_classes").query("side == 'self' and name == 'behaviour_0'")
    assert means.groupby("class")["mean"].mean().idxmax() == "a"
    assert set(whole.table("group_differences")["class"].dropna()) == {"a", "b", "c"}


def test_check_says_what_can_be_found_and_refuses_a_wrong_hypothesis(folder):
    [before] = re.findall(r"'second', group male: .*? about ([\d.]+) SD per SD", helpers.convolens("check", folder))
    summaries = convolens.load_study(folder, jobs=1).run(only="effects").table("effect_summaries")
    after = summaries.query("outcome == 'second' and decision_group == 'male'")["detectable"].item()
    assert float(before) == pytest.approx(after, abs=0.03)
    helpers.write(folder, "study.toml", SETTINGS.replace('outcome = "second"', 'outcome = "secnod"'))
    assert "no outcome 'secnod' for it. Did you mean 'second'?" in helpers.convolens("check", folder, status=2)


def test_the_power_command():
    said = helpers.convolens("power", "alone", 85, "--behaviours", 1, "--correlation", 0.3)
    assert "With 1 named hypothesis, the smallest effect that is found with 80% power is 0.30 SD per SD" in said
