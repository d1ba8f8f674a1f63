"""Every page, the report and the figures, for several kinds of outcome in one study."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from convolens import InputError, open_results
from convolens.core.results.queries import ResultsFile
from convolens.core.simulation.designs import Scenario
from tests.helpers import convolens, write
from tests.pages import shown_text, texts_of

LIKING = "<b>liking</b> **$x$**"
OF_A_MODEL = ["Overview", "Importance", "Time", "Stability", "Conversation"]
YES_NO_WORDS = r"(?i)\ba yes\b|yes-rate|decision(?!_)|decider"
SETTINGS = f"""features = "features.csv"
preset = "quick"
covariates = ["sex"]
decisions.learners = ["forest"]
search.n_estimators = 9
statistics = {{permutations = 39, bootstraps = 200, stability_permutations = 1}}
analyses.seeds = 1
[outcomes."{LIKING}"]
column = "result"
[outcomes.task]
[outcomes.room]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A decision, a rating with a confound, three classes of conversation, and a room that the covariate decides.

    Run 1 has everything, and run 2 only the verdicts.
    """
    folder = tmp_path_factory.mktemp("outcomes")
    drawn = Scenario("20 pairs", "rating", "sex", effect=1.5, behaviours=2, intervals=2).draw(0)
    rows = drawn.recordings.drop(columns="site")
    random = np.random.default_rng(0)
    rows["decision"] = random.choice(["yes", "no"], len(rows))
    talk = drawn.features.groupby("conversation")["behaviour_1"].mean()
    rows["task"] = rows["conversation"].map(pd.qcut(talk, 3, ["debate", "puzzle", "story"]))
    rows["room"] = rows["sex"].map({"female": "north", "male": "south"})
    rows["mood"] = (rows["result"] + random.normal(0, 0.7, len(rows))).round(1)
    rows.to_csv(folder / "recordings.csv", index=False)
    drawn.features.to_csv(folder / "features.csv", index=False)
    write(folder, "study.toml", SETTINGS)
    write(folder, "printed.txt", convolens("run", folder, "--analysis=seeds"))
    convolens("run", folder, "--only=verdicts")
    return folder


def main_model(study, outcome):
    models = ResultsFile(study / "results.duckdb").models(1)
    return models[(models["outcome"] == outcome) & (models["role"] == "main")].iloc[0]


def headline(model):
    return (
        f"{model['value']:z.2f} ({model['low']:z.2f} to {model['high']:z.2f}), where chance is {model['chance']:z.2f}"
    )


def test_a_number_is_shown_on_its_own_scale(opened, study):
    texts = texts_of(opened, study, OF_A_MODEL, run="1", outcome=LIKING)
    first = texts["Overview", "Observed and estimated"]
    assert f"Spearman's r {headline(main_model(study, LIKING))}" in first
    assert all(words in first for words in ("The covariates alone: Spearman's r", "is not allowed for: mood"))
    assert all(words in texts["Overview", "All models"] for words in ("<th>Chance", "RMSE", "are secondary"))
    assert "<th>p</th>" not in texts["Overview", "Baselines"]
    assert f"push toward a higher {LIKING}" in texts["Importance", "Direction"]
    assert "the model estimated" in texts["Conversation", "Prediction"]
    assert not [place for place, text in texts.items() if place[0] != "Overview" and re.search(YES_NO_WORDS, text)]
    assert "Estimate of &lt;b&gt;liking" in first


def test_classes_of_whole_conversations_are_shown_class_by_class(opened, study):
    texts = texts_of(opened, study, OF_A_MODEL, run="1", outcome="task", **{"class": "story"})
    assert f"ROC-AUC {headline(main_model(study, 'task'))}. Each curve" in texts["Overview", "ROC and confusion"]
    assert "conversation that was predicted as 'story'" in texts["Importance", "Dependence"]
    assert "Spread in behaviour" in texts["Importance", "Top features"]
    assert "block of conversations" in texts["Stability", "Fold by fold"]
    assert "spread (standard deviation)" in texts["Conversation", "Timeline"]
    assert "the most likely" in texts["Conversation", "Prediction"]
    assert not [place for place, text in texts.items() if place[0] != "Overview" and re.search(YES_NO_WORDS, text)]


def test_an_outcome_that_the_covariates_decide_has_no_figure_to_quote(opened, study):
    texts = texts_of(opened, study, ["Overview"], run="1", outcome="room")
    assert "Cannot be tested. The covariates (sex) all but decide" in texts["Overview", "All models"]
    assert "<td>Cannot be tested</td>" in texts["Overview", "All models"]
    assert "False positive rate" not in texts["Overview", "ROC and confusion"]


def test_a_run_of_the_verdicts_alone_has_every_page_and_a_report(opened, study, tmp_path):
    texts = texts_of(opened, study, run="2", outcome="decision")
    assert "False positive rate" in texts["Overview", "ROC and confusion"]
    assert "only the verdicts" in texts["Importance", None]
    assert "SHAP" not in texts["Runs", "History"]
    assert '"name":"chance"' in texts["Runs", "Compare"]
    assert "only the verdicts" in shown_text(opened(study, run="2", outcome=LIKING))
    report = open_results(study, 2).report(tmp_path / "report.html").read_text("utf-8")
    assert headline(main_model(study, "task")) in report


def test_the_command_line_and_the_report_give_each_headline_with_its_controls_and_family(study, tmp_path):
    report = open_results(study, 1).report(tmp_path / "report.html").read_text("utf-8").partition("<body>")[2]
    assert LIKING not in report
    for text in (html.unescape(report), " ".join((study / "printed.txt").read_text("utf-8").split())):
        assert all(headline(main_model(study, outcome)) in text for outcome in ("decision", LIKING, "task"))
        assert "Outcome task, without behaviour. The covariates alone: ROC-AUC" in text
        assert "Holm's adjustment spans 4 tests" in text
    for words in (
        f"<h2>Outcome {LIKING}: a number for each person",
        "'task', a class for each conversation",
        "each leaving out a block of conversations",
        "Spearman's r was a partial correlation",
        "all but decided it",
    ):
        assert words in html.unescape(report)
    ids = open_results(study, 1).table("recordings")[["conversation", "participant"]].stack()
    assert not [name for name in ids if name in re.sub(r'"bdata":"[^"]*"', "", report)]


@pytest.mark.parametrize("outcome", ["decision", "task"])
def test_the_mean_area_under_the_curves_is_the_headline(study, outcome):
    curves = open_results(study, 1).plot("roc", outcome=outcome).data
    areas = [np.trapezoid(curve.y, curve.x) for curve in curves]
    assert np.mean(areas) == pytest.approx(main_model(study, outcome)["value"], abs=0.003)


def test_each_kind_has_its_own_figures(study):
    results = open_results(study, 1)
    model_id = main_model(study, LIKING)["model_id"]
    predictions = results.table("predictions").query(f"model_id == {model_id}")
    dots = results.plot("estimates", outcome=LIKING).data[0]
    assert sorted(zip(dots.x, dots.y, strict=True)) == sorted(map(tuple, predictions[["estimate", "observed"]].values))
    assert "<b>" not in json.loads(results.plot("estimates", outcome=LIKING).to_json())["layout"]["title"]["text"]
    assert "'story'" in results.plot("direction", outcome="task", class_name="Story").layout.xaxis.title.text
    with pytest.raises(InputError, match="it has 'estimates'"):
        results.plot("roc", outcome=LIKING)


def test_a_conversations_features_are_the_mean_and_spread_of_its_peoples(study):
    results = ResultsFile(study / "results.duckdb")
    model_id = int(main_model(study, "task")["model_id"])
    features = results.importance(1, model_id)
    found = results.shap_points(model_id, tuple(features["position"])).merge(features.drop(columns="value"))
    keys = ["conversation", "interval_index", "name"]
    by_hand = pd.read_csv(study / "features.csv").drop(columns="participant").melt(keys[:2], var_name="name")
    expected = by_hand.groupby(keys)["value"].agg(everyone="mean", spread="std").rename_axis(columns="side").stack()
    found = found.set_index([*keys, "side"]).loc[expected.index]
    assert found["value"].tolist() == pytest.approx(expected.tolist(), abs=1e-6)
    shap = results.of_model("shap_values", model_id).set_index([*keys, "side"]).loc[expected.index, "value"]
    assert found["shap"].tolist() == pytest.approx(shap.tolist())


def form_fields(outcomes):
    import streamlit as st

    from convolens.core.study.settings import Settings
    from convolens.pages.shared.rerun import _ask_for_flags

    st.session_state["flags"] = _ask_for_flags(Settings(), "quick", outcomes)


def test_the_rerun_form_narrows_by_outcome(study):
    form = AppTest.from_function(form_fields, args=(["task", LIKING],)).run()
    flags = form.multiselect[0].select(LIKING).run().session_state["flags"]
    plan = json.loads("{" + convolens("check", study, "--json", *flags).partition("{")[2])["plan"]
    assert [line.partition(", group")[0] for line in plan if " models of " in line] == [f"Outcome '{LIKING}'"]
